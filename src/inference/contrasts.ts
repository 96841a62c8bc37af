import type { ResponseModel } from "../model/parameters.js";
import { dot } from "../numeric/matrix.js";
import { sum } from "../numeric/summary.js";
import { type ContrastLabel, type PlannedContrast, sumsToZero } from "./contrast-plan.js";
import { type Linearized, mapped, uncertaintyOf, weightedSum } from "./linearized.js";
import { adjustFamily } from "./multiplicity.js";
import type { Adjustment } from "./options.js";

export interface Contrast extends ContrastLabel {
  kind: "difference" | "ratio" | "odds ratio";
  /** NaN where the data do not determine it. */
  estimate: number;
  se: number;
  df?: number;
  /** The interval and the p-value carry the adjustment for multiplicity, if one was asked for. */
  lower: number;
  upper: number;
  p: number;
}

/** Each kind of contrast is a weighted sum of the means on its own scale: as they are, as logarithms or as logits. */
const SCALES: Record<Contrast["kind"], (mean: Linearized) => Linearized> = {
  difference: (mean) => mean,
  ratio: (mean) => mapped(mean, Math.log(mean.value), 1 / mean.value),
  "odds ratio": (mean) => mapped(mean, Math.log(mean.value / (1 - mean.value)), 1 / (mean.value * (1 - mean.value))),
};

/** A contrast whose standard error is below this share of its means' is the rounding error of two equal things. */
const CANCELLED = 1e-7;

function combine({ terms }: PlannedContrast, means: Linearized[]): Linearized {
  const total = weightedSum(terms.map(({ cell, weight }) => [weight, means[cell]]));
  const uncancelled = sum(terms.map(({ cell, weight }) => weight ** 2 * dot(means[cell].slopes, means[cell].slopes)));
  return dot(total.slopes, total.slopes) < CANCELLED ** 2 * uncancelled ? mapped(total, 0, 0) : total;
}

/**
 * The contrasts of one kind. Tukey's and Dunnett's adjustments are for one set of means, so each family has its own.
 * Holm's needs no such structure, and covers all the families together.
 */
export function estimateContrasts(
  kind: Contrast["kind"],
  families: PlannedContrast[][],
  means: Linearized[],
  model: ResponseModel,
  { adjust, level }: { adjust: Adjustment; level: number },
): Contrast[] {
  const isRatio = kind !== "difference";
  const back = isRatio ? Math.exp : (value: number) => value;
  const scaled = means.map(SCALES[kind]);
  return (adjust === "holm" ? [families.flat()] : families).flatMap((family) => {
    const rows = family
      .filter((planned) => !isRatio || sumsToZero(planned.terms.map(({ weight }) => weight)))
      .map((planned) => {
        const contrast = combine(planned, scaled);
        const { se, df } = uncertaintyOf(contrast, model);
        return { planned, ...contrast, se, df, t: contrast.value / se };
      });
    const adjusted = adjustFamily(rows, adjust, level);
    return rows.map(({ planned: { terms: _, ...label }, value, se, df }, k): Contrast => {
      const { p, critical } = adjusted[k];
      const estimate = back(value);
      const [lower, upper] = [back(value - critical * se), back(value + critical * se)];
      return { kind, ...label, estimate, se: isRatio ? se * estimate : se, ...(df && { df }), lower, upper, p };
    });
  });
}
