import { chiSquareTail } from "../numeric/distributions.js";
import { checkAgainst } from "../options/spec.js";
import { canStayRestricted, requireComparable } from "./comparable.js";
import { integratedAlike, integrationErrorOf } from "./comparable-integrals.js";
import { byMaximumLikelihood, type Fit, requireMaximum, statisticsOf } from "./fits.js";
import { jointNestingOf } from "./joint-nesting.js";
import { type ModelNesting, responseNestingOf } from "./nesting.js";
import { COMPARE_OPTIONS, type CompareOptions } from "./options.js";

export interface ComparedModel {
  /** The 1-based position among the models given. */
  model: number;
  formula: string;
  parameterCount: number;
  logLik: number;
  /** The error that the integration may leave in `logLik`, where that is known. */
  integrationError?: number;
  aic: number;
  bic: number;
  /** The likelihood-ratio test against the largest of the other models that is a special case of this one. */
  against?: number;
  statistic?: number;
  df?: number;
  /** Whether that case is on the boundary, so that `p` comes from a mixture of χ² distributions. */
  boundary?: boolean;
  p?: number;
}

export interface Comparison {
  method: "REML" | "ML";
  /** Whether any model was fitted again: by ML in place of REML, or so that all are integrated by one method. */
  refitted: boolean;
  /** From the fewest parameters to the most. */
  models: ComparedModel[];
  notes: string[];
}

/** Log-likelihoods are this accurate, so a larger model may fall this far short of a smaller one. */
const SLACK = 0.01;
/** An error in a log-likelihood below this moves a p-value by a twentieth of itself at most. */
const NOTICEABLE_ERROR = 0.05;

function nestingBetween(small: Fit, large: Fit): ModelNesting {
  if (small.parameterCount >= large.parameterCount) return undefined;
  if (small.kind === "joint" && large.kind === "joint") return jointNestingOf(small.design, large.design);
  return small.kind === "mixed" && large.kind === "mixed" ? responseNestingOf(small.design, large.design) : undefined;
}

/**
 * On the boundary, P = ½ P(χ² with df − 1) + ½ P(χ² with df). That is the limit for one such constraint (Stram and Lee),
 * and an upper bound for several (Kodde and Palm).
 */
function tail(statistic: number, df: number, boundary: boolean): number {
  if (statistic < 1e-6) return 1;
  if (!boundary) return chiSquareTail(statistic, df);
  return (chiSquareTail(statistic, df) + (df > 1 ? chiSquareTail(statistic, df - 1) : 0)) / 2;
}

function describe(fit: Fit, model: number): ComparedModel {
  const { parameterCount, logLik, integrationError, aic, bic } = statisticsOf(fit);
  const { event = [], recurrent = [] } = fit.kind === "joint" ? fit.design.coding.options : {};
  return {
    model,
    formula: [fit.design.coding.options.formula, event, recurrent].flat().join("; "),
    parameterCount,
    logLik,
    ...(integrationError !== undefined && { integrationError }),
    aic,
    bic,
  };
}

/** The likelihood-ratio test of a model against a special case of it. What qualifies it is added to `notes`. */
function testAgainst(large: Fit, small: Fit, nesting: NonNullable<ModelNesting>, pair: string, notes: string[]) {
  const { boundary: onBoundary, widensMixture } = nesting;
  if (widensMixture) {
    notes.push(
      `There is no test of ${pair}: no χ² law holds for adding a component, or a random effect, to a mixture. Use BIC.`,
    );
    return undefined;
  }
  const gain = large.logLik - small.logLik;
  const error = (integrationErrorOf(large) || 0) + (integrationErrorOf(small) || 0);
  if (gain < -SLACK - error) {
    notes.push(
      `There is no test of ${pair}: its likelihood is lower, so it is at a local maximum or was approximated worse.`,
    );
    return undefined;
  }
  if (onBoundary > 1)
    notes.push(`The p-value of ${pair} is an upper bound, as several parameters are on the boundary.`);
  const [statistic, df, boundary] = [
    Math.max(0, 2 * gain),
    large.parameterCount - small.parameterCount,
    onBoundary > 0,
  ];
  if (error <= NOTICEABLE_ERROR) return { statistic, df, boundary, p: tail(statistic, df, boundary) };
  notes.push(`The p-value of ${pair} is for the smallest statistic that the errors of integration allow.`);
  return { statistic, df, boundary, p: tail(statistic - 2 * error, df, boundary) };
}

/** AIC and BIC of models of the same rows, and likelihood-ratio tests between those that are nested. */
export async function compareFits(given: Fit[], options: CompareOptions = {}): Promise<Comparison> {
  checkAgainst(COMPARE_OPTIONS, options);
  requireComparable(given);
  const restricted = options.method !== "ML" && given[0].method === "REML" && canStayRestricted(given);
  const byOneCriterion: Fit[] = [];
  for (const fit of given) byOneCriterion.push(restricted ? fit : await byMaximumLikelihood(fit, options));
  const { fits, notes } = await integratedAlike(byOneCriterion, options);
  for (const fit of fits) requireMaximum(fit, "Comparisons");
  if (byOneCriterion.some((fit, k) => fit !== given[k]))
    notes.push("REML fits were fitted again by ML: restricted likelihoods compare only with the same fixed effects.");
  for (const [k, error] of fits.map(integrationErrorOf).entries()) {
    if (error > NOTICEABLE_ERROR)
      notes.push(
        `The integration may leave an error of ${(2 * error).toPrecision(2)} in the AIC and BIC of model ${k + 1}.`,
      );
  }

  const order = [...fits.keys()].sort((a, b) => fits[a].parameterCount - fits[b].parameterCount);
  const models = order.map((k, place): ComparedModel => {
    const row = describe(fits[k], k + 1);
    for (const smaller of order.slice(0, place).reverse()) {
      const nesting = nestingBetween(fits[smaller], fits[k]);
      if (!nesting) continue;
      const test = testAgainst(fits[k], fits[smaller], nesting, `model ${k + 1} against model ${smaller + 1}`, notes);
      return test ? { ...row, against: smaller + 1, ...test } : row;
    }
    if (place > 0)
      notes.push(`No smaller model is a special case of model ${k + 1}, so it has AIC and BIC but no test.`);
    return row;
  });
  return { method: restricted ? "REML" : "ML", refitted: fits.some((fit, k) => fit !== given[k]), models, notes };
}
