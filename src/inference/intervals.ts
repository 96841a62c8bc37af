import { InputError } from "../errors.js";
import { unboundedAt } from "../fit/limit.js";
import type { MixedFit } from "../fit/result.js";
import { parametersOf } from "../fit/result.js";
import type { Design } from "../model/design.js";
import { layoutOf, unpack } from "../model/parameters.js";
import { criticalValue } from "../numeric/distributions.js";
import { checkAgainst } from "../options/spec.js";
import { checkLevel } from "../prediction/predict.js";
import { nearest } from "../table/nearest.js";
import { runJobs } from "../threads/queue.js";
import { bootstrapTask, percentileInterval } from "./bootstrap.js";
import { sharesFunction } from "./explained.js";
import { byMaximumLikelihood, type Fit, requireMaximum } from "./fits.js";
import { INTERVAL_OPTIONS, type IntervalOptions } from "./options.js";
import { profileTask } from "./profile.js";
import { type Label, reportedOf } from "./reported.js";

export interface Interval extends Omit<Label, "component"> {
  /** As in `parameters()`. The bootstrap adds `explained`, for the ICC and R². */
  component: Label["component"] | "explained";
  estimate: number;
  /** Infinite where the data set no limit; NaN where none could be found. */
  lower: number;
  upper: number;
}

export interface Intervals {
  method: "profile" | "bootstrap";
  level: number;
  /** The bootstrap's refits, and how many of them gave no estimates. */
  replicates?: number;
  failed?: number;
  parameters: Interval[];
  notes: string[];
}

const TRUSTS_MODEL = "Unlike the robust standard errors, these intervals hold only if the model is right.";

const SHARES = ["icc", "r2Marginal", "r2Conditional"] as const;

/** A design without its table, which a refit does not read and which would be copied to each worker. */
const withoutTable = (design: Design): Design => ({
  ...design,
  table: { rowCount: design.table.rowCount, columns: new Map() },
});

function chosenRows(labels: { term: string }[], terms: IntervalOptions["terms"]): number[] {
  if (terms === undefined) return [...labels.keys()];
  const known = labels.map(({ term }) => term);
  const wanted = [terms].flat();
  const unknown = wanted.find((term) => !known.includes(term));
  if (unknown === undefined) return [...known.keys()].filter((row) => wanted.includes(known[row]));
  const suggestion = nearest(unknown, known);
  throw new InputError(
    `The model has no term ${unknown}. ${suggestion ? `Did you mean ${suggestion}?` : `It has ${known.join(", ")}.`}`,
  );
}

/** The estimate as `parameters()` has it, which is infinite or NaN under separation. */
function estimateOf(fit: Fit, label: Label, held: number): number {
  const open = fit.kind === "mixed" && unboundedAt(fit, label);
  return open ? open.sign * Number.POSITIVE_INFINITY : held;
}

async function profileIntervals(given: Fit, options: IntervalOptions, level: number): Promise<Intervals> {
  const { signal, onProgress, threads } = options;
  if (options.replicates !== undefined) throw new InputError('replicates goes with the method "bootstrap".');
  const rows = chosenRows(reportedOf(given).labels, options.terms);
  const refit = await byMaximumLikelihood(given, options);
  requireMaximum(refit, "Intervals");
  const fit = refit.kind === "mixed" ? { ...refit, design: withoutTable(refit.design) } : refit;
  const settings = { signal, onProgress, threads, label: "Profiling" };
  const limits = await runJobs(profileTask, { fit, rows, z: criticalValue(level) }, rows.length, settings);
  const { labels, at } = reportedOf(fit);
  const estimates = at(fit.estimates.values);
  const parameters = rows.map((row, k) => ({
    ...labels[row],
    estimate: estimateOf(fit, labels[row], estimates[row]),
    lower: limits[k][0],
    upper: limits[k][1],
  }));
  const notes = refit === given ? [] : ["Profiles are of the full likelihood, so these estimates are by ML, not REML."];
  if (fit.design.coding.options.se === "robust") notes.push(TRUSTS_MODEL);
  const lost = parameters
    .filter(({ lower, upper }) => Number.isNaN(lower) || Number.isNaN(upper))
    .map(({ term }) => term);
  if (lost.length)
    notes.push(`The profile of ${lost.join(", ")} could not be followed to its limit. Try the bootstrap.`);
  return { method: "profile", level, parameters, notes };
}

async function bootstrapIntervals(fit: MixedFit, options: IntervalOptions, level: number): Promise<Intervals> {
  const { signal, onProgress, threads, replicates = 1000, seed = fit.design.coding.options.seed } = options;
  const reported = reportedOf(fit);
  const labels = [...reported.labels, ...SHARES.map((term) => ({ component: "explained" as const, term }))];
  const rows = chosenRows(labels, options.terms);
  const sharesAt = await sharesFunction(fit, { signal, onProgress, threads });
  const layout = layoutOf(fit.design.coding);
  const valuesAt = (values: Float64Array) => {
    const shares = sharesAt(unpack(layout, values));
    return [...reported.at(values), ...SHARES.map((term) => shares[term])];
  };
  const shared = { design: withoutTable(fit.design), parameters: parametersOf(fit), seed };
  const results = await runJobs(bootstrapTask, shared, replicates, { signal, onProgress, threads, label: "Bootstrap" });
  const draws = results.filter((values) => values !== undefined).map(valuesAt);
  const failed = replicates - draws.length;
  if (failed > replicates / 2) {
    throw new InputError(
      `${failed} of ${replicates} bootstrap refits gave no estimates: the data say too little about this model.`,
    );
  }
  const estimates = valuesAt(fit.estimates.values);
  const parameters = rows.map((row): Interval => {
    const [lower, upper] = percentileInterval(
      Float64Array.from(draws, (draw) => draw[row]),
      level,
    );
    // Every replicate is separated as the data are, so the bootstrap says nothing about such a parameter.
    const open = unboundedAt(fit, labels[row]);
    if (open) return { ...labels[row], estimate: open.sign * Infinity, lower: Number.NaN, upper: Number.NaN };
    return { ...labels[row], estimate: estimates[row], lower, upper };
  });
  const notes = fit.design.coding.options.se === "robust" ? [TRUSTS_MODEL] : [];
  if (failed)
    notes.push(`${failed} of ${replicates} refits gave no estimates and are left out, which may narrow the intervals.`);
  if (fit.singular.length)
    notes.push(
      "The fit is on the boundary, where the bootstrap understates the upper limits of variances. Use the profile.",
    );
  if ((draws.length + 1) * (1 - level) < 20)
    notes.push("Fewer than 10 refits lie beyond each limit, so the limits are rough. Use more replicates.");
  return { method: "bootstrap", level, replicates, failed, parameters, notes };
}

/** Profile-likelihood or parametric-bootstrap intervals for a fit's parameters, and for the correlations in D. */
export async function intervals(fit: Fit, options: IntervalOptions = {}): Promise<Intervals> {
  checkAgainst(INTERVAL_OPTIONS, options);
  const level = checkLevel(options.level);
  requireMaximum(fit, "Intervals");
  if (options.method !== "bootstrap") return profileIntervals(fit, options, level);
  if (fit.kind === "mixed") return bootstrapIntervals(fit, options, level);
  throw new InputError(
    'The bootstrap cannot be combined with a joint model, which has no model of visits or censoring. Use "profile".',
  );
}
