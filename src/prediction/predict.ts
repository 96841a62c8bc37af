import { InputError } from "../errors.js";
import type { Link } from "../families/links.js";
import { refuseUndetermined } from "../formula/apply.js";
import { codePredictors, groupLabels } from "../model/coding/rows.js";
import { contrastDf, forManyContrasts } from "../model/degrees-of-freedom.js";
import type { MixedCoding } from "../model/design.js";
import { hasRandomEffects } from "../model/effects.js";
import type { ResponseModel } from "../model/parameters.js";
import { criticalValue } from "../numeric/distributions.js";
import { describeRow, findColumn } from "../table/lookup.js";
import type { Table } from "../table/table.js";
import type { KnownClusters } from "./known-clusters.js";
import { meanSlopes, meanVariances } from "./mean-slopes.js";
import type { Target, Treatment } from "./means.js";
import {
  asGeometric,
  originalMeanSlopes,
  type ResponseScale,
  requireTransformation,
  transformedInterval,
} from "./original-scale.js";

export interface PredictOptions {
  target: Target;
  /** `conditional` only: the grouping factors to condition on, by default all. The rest are averaged over. */
  given?: string[];
  /** For a response such as log(y): the mean of y itself, or its geometric mean, in place of that of log(y). */
  scale?: ResponseScale;
  /** Of the intervals; 0.95 by default. */
  level?: number;
}

/** One entry for each new row; NaN where a predictor is missing. Intervals are for the mean, not for a new response. */
export interface Prediction {
  estimate: Float64Array;
  se: Float64Array;
  lower: Float64Array;
  upper: Float64Array;
  /** Of an ordinal response: the probability of each level, from the lowest. */
  probabilities?: (Omit<Prediction, "probabilities"> & { level: string })[];
}

export function checkLevel(level = 0.95): number {
  if (typeof level === "number" && level > 0 && level < 1) return level;
  throw new InputError(`level must be between 0 and 1, such as 0.95, not ${level}.`);
}

/** The interval that is symmetric on the link's scale, and so stays within the response's range. */
export function linkInterval(link: Link, mean: number, halfWidth: number): [number, number] {
  if (link.name === "identity") return [mean - halfWidth, mean + halfWidth];
  const eta = link.apply(mean);
  const reach = (halfWidth * 2e-4) / (link.inverse(eta + 1e-4) - link.inverse(eta - 1e-4));
  return Number.isFinite(reach) || Number.isNaN(halfWidth)
    ? [link.inverse(eta - reach), link.inverse(eta + reach)]
    : [mean, mean];
}

/** A fitted mean of new rows. A conditional one also carries the posterior variance of the cluster's effects. */
export async function predictMeans(
  model: ResponseModel,
  table: Table,
  options: PredictOptions,
  clusters: () => Promise<KnownClusters>,
): Promise<Prediction> {
  const { coding, family, directions } = model;
  const dfBasis = model.dfBasis && forManyContrasts(model.dfBasis);
  const conditioned = conditionedGroups(coding, options);
  const level = checkLevel(options.level);
  const predictors = codePredictors(coding, table);
  const { rows, fixed } = predictors;
  refuseUndetermined(coding.fixed, { table, rows });
  const known = options.target === "conditional" && hasRandomEffects(coding) ? await clusters() : undefined;
  const treatments = coding.groups.map((_, group): Treatment => {
    if (known && conditioned[group] && coding.groups[group].names.length > 0)
      return { index: findLevels(coding, group, known.levels[group], table, rows), effects: known.estimates[group] };
    return options.target === "zero" ? "zero" : "average";
  });
  const { scale = "formula" } = options;
  const transformation = scale === "formula" ? undefined : requireTransformation(model, scale);
  const original = scale === "original" && transformation;
  const slopes = original
    ? originalMeanSlopes(model, original, { table, rows }, predictors, treatments)
    : meanSlopes(model, predictors, treatments);
  const { means } = slopes;
  const variances = meanVariances(slopes, directions, treatments, known);

  const critical = rememberedCriticalValues(level);
  const column = () => new Float64Array(table.rowCount).fill(Number.NaN);
  const prediction = { estimate: column(), se: column(), lower: column(), upper: column() };
  rows.forEach((row, i) => {
    const df = dfBasis && !known ? contrastDf(dfBasis, fixed.values, i * fixed.columns) : Infinity;
    const se = Math.sqrt(variances[i]);
    const halfWidth = critical(df) * se;
    const [lower, upper] = original
      ? transformedInterval(original, means[i], halfWidth)
      : linkInterval(family.link, means[i], halfWidth);
    const own = { estimate: means[i], se, lower, upper };
    const result = transformation && !original ? asGeometric(transformation, own) : own;
    prediction.estimate[row] = result.estimate;
    prediction.se[row] = result.se;
    prediction.lower[row] = result.lower;
    prediction.upper[row] = result.upper;
  });
  return prediction;
}

/** Degrees of freedom are taken to about four digits, so that many rows share few quantiles. */
function rememberedCriticalValues(level: number): (df: number) => number {
  const values = new Map<number, number>();
  return (df) => {
    const key = df < 1e8 ? Math.round(2000 * Math.log(df)) : Infinity;
    const value = values.get(key) ?? criticalValue(level, Math.exp(key / 2000));
    values.set(key, value);
    return value;
  };
}

function conditionedGroups({ groups }: MixedCoding, options: PredictOptions | undefined): boolean[] {
  if (!options || !["conditional", "marginal", "zero"].includes(options.target)) {
    throw new InputError(
      'predict needs a target: "conditional" (a known cluster), "marginal" (the average over clusters) or "zero" (effects of zero).',
    );
  }
  const { target, given } = options;
  const names = groups.map(({ name }) => name);
  if (given === undefined) return names.map(() => true);
  if (target !== "conditional") throw new InputError(`given goes with the target "conditional", not "${target}".`);
  if (!Array.isArray(given) || !given.length || given.some((name) => !names.includes(name))) {
    throw new InputError(
      `given must list some of the grouping factors (${names.join(", ")}), not ${JSON.stringify(given)}.`,
    );
  }
  return names.map((name) => given.includes(name));
}

function findLevels(
  { groups }: MixedCoding,
  group: number,
  levels: string[],
  table: Table,
  rows: Int32Array,
): Int32Array {
  const { name, columns } = groups[group];
  const advice = `For a new cluster use the target "marginal"${groups.length > 1 ? ", or list in `given` only the factors that are known" : ""}.`;
  const absent = columns.find((column) => !findColumn(table, column));
  if (absent) throw new InputError(`A conditional prediction needs the column ${absent}. ${advice}`);
  const places = new Map(levels.map((level, place) => [level, place]));
  return Int32Array.from(groupLabels(groups[group], table, rows), (label, i) => {
    const place = places.get(label);
    if (place !== undefined) return place;
    throw new InputError(
      `${name} "${label ?? ""}" in ${describeRow(table, rows[i])} was not in the fitted data, so it has no estimated effect. ${advice}`,
    );
  });
}
