import { chiSquareTail } from "../numeric/distributions.js";
import { checkAgainst } from "../options/spec.js";
import { canStayRestricted, requireComparable } from "./comparable.js";
import { byMaximumLikelihood, type Fit, requireMaximum, statisticsOf } from "./fits.js";
import { jointNestingOf, type Nesting, nestingOf } from "./nesting.js";
import { COMPARE_OPTIONS, type CompareOptions } from "./options.js";

export interface ComparedModel {
  /** The 1-based position among the models given. */
  model: number;
  formula: string;
  parameterCount: number;
  logLik: number;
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
  /** Whether REML fits were fitted again by ML. */
  refitted: boolean;
  /** From the fewest parameters to the most. */
  models: ComparedModel[];
  notes: string[];
}

/** Log-likelihoods are this accurate, so a larger model may fall this far short of a smaller one. */
const SLACK = 0.01;

function nestingBetween(small: Fit, large: Fit): Nesting {
  if (small.parameterCount >= large.parameterCount) return undefined;
  if (small.kind === "joint" && large.kind === "joint") return jointNestingOf(small.design, large.design);
  return small.kind === "mixed" && large.kind === "mixed" ? nestingOf(small.design, large.design) : undefined;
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
  const { parameterCount, logLik, aic, bic } = statisticsOf(fit);
  const event = fit.kind === "joint" ? fit.design.coding.options.event : [];
  return {
    model,
    formula: [fit.design.coding.options.formula, event].flat().join("; "),
    parameterCount,
    logLik,
    aic,
    bic,
  };
}

/** AIC and BIC of models of the same rows, and likelihood-ratio tests between those that are nested. */
export async function compareFits(given: Fit[], options: CompareOptions = {}): Promise<Comparison> {
  checkAgainst(COMPARE_OPTIONS, options);
  requireComparable(given);
  const restricted = options.method !== "ML" && given[0].method === "REML" && canStayRestricted(given);
  const fits: Fit[] = [];
  for (const fit of given) fits.push(restricted ? fit : await byMaximumLikelihood(fit, options));
  for (const fit of fits) requireMaximum(fit, "Comparisons");
  const refitted = fits.some((fit, k) => fit !== given[k]);
  const notes = refitted
    ? ["REML fits were fitted again by ML: restricted likelihoods compare only with the same fixed effects."]
    : [];

  const order = [...fits.keys()].sort((a, b) => fits[a].parameterCount - fits[b].parameterCount);
  const models = order.map((k, place): ComparedModel => {
    const row = describe(fits[k], k + 1);
    for (const smaller of order.slice(0, place).reverse()) {
      const nesting = nestingBetween(fits[smaller], fits[k]);
      if (!nesting) continue;
      const gain = fits[k].logLik - fits[smaller].logLik;
      const pair = `model ${k + 1} against model ${smaller + 1}`;
      if (gain < -SLACK) {
        notes.push(
          `There is no test of ${pair}: its likelihood is lower, so it is at a local maximum or was approximated differently.`,
        );
        return row;
      }
      if (nesting.boundary > 1)
        notes.push(`The p-value of ${pair} is an upper bound, as several parameters are on the boundary.`);
      const [statistic, df, boundary] = [
        Math.max(0, 2 * gain),
        row.parameterCount - fits[smaller].parameterCount,
        nesting.boundary > 0,
      ];
      return { ...row, against: smaller + 1, statistic, df, boundary, p: tail(statistic, df, boundary) };
    }
    if (place > 0)
      notes.push(`No smaller model is a special case of model ${k + 1}, so it has AIC and BIC but no test.`);
    return row;
  });
  return { method: restricted ? "REML" : "ML", refitted, models, notes };
}
