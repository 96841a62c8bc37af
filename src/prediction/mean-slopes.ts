import type { Family } from "../families/family.js";
import { meanOf } from "../families/moments.js";
import { Point } from "../families/point.js";
import type { Predictors } from "../model/design.js";
import type { ResponseModel } from "../model/parameters.js";
import { times } from "../numeric/matrix.js";
import { posteriorSpread } from "../residuals/posterior-spread.js";
import { type KnownClusters, pairKey } from "./known-clusters.js";
import { addEffects, addSpread, aim, type LinearPredictors, meansOf, zeroEffect } from "./means.js";

/** For each grouping factor: average over it, set it to zero, or plug in the effects of these levels. */
export type Treatment = "average" | "zero" | { index: Int32Array };

export interface MeanSlopes {
  means: Float64Array;
  linear: LinearPredictors;
  /** ∂mean/∂η. */
  byEta: Float64Array;
  /** Each row's slope along direction k of the estimates. Their squares sum to its delta-method variance. */
  along(k: number): Float64Array;
  /** The posterior variance of the effects plugged in, on the scale of η. */
  posterior?: Float64Array;
}

const STEP = 1e-4;

/** The fitted means of some rows, and how they move with the parameters, D included. */
export function meanSlopes(
  model: ResponseModel,
  predictors: Predictors,
  treatments: Treatment[],
  known?: KnownClusters,
): MeanSlopes {
  const { family, parameters, directions } = model;
  const { rows } = predictors.fixed;
  const linear = zeroEffect(predictors, parameters);
  const curved = family.link.name !== "identity";
  const spread = curved && treatments.includes("average") ? new Float64Array(rows) : undefined;
  const groups = treatments.map((treatment) => (typeof treatment === "string" ? undefined : treatment));
  predictors.random.forEach((random, g) => {
    if (spread && treatments[g] === "average") addSpread(spread, random, parameters.factors[g]);
    if (known && groups[g]) addEffects(linear.eta, random, groups[g].index, known.estimates[g]);
  });
  linear.spread = spread;
  const means = meansOf(family, linear);
  const { byEta, bySpread, byDispersion } = meanPartials(family, linear, means);

  const along = (k: number): Float64Array => {
    const direction = directions[k];
    const slopes = times(predictors.fixed, direction.fixed);
    const spreadSlopes = new Float64Array(spread ? rows : 0);
    predictors.random.forEach((random, g) => {
      if (treatments[g] === "average") addSpread(spreadSlopes, random, parameters.factors[g], direction.factors[g]);
      if (known && groups[g])
        addEffects(slopes, random, groups[g].index, { ...known.estimates[g], values: known.slopes[k][g] });
    });
    for (let i = 0; i < rows; i++) slopes[i] *= byEta[i];
    for (let i = 0; i < bySpread.length; i++) slopes[i] += 2 * bySpread[i] * spreadSlopes[i];
    if (predictors.zero && linear.zeroLogits) {
      // The mean is proportional to 1 − π.
      const zeroSlopes = times(predictors.zero.fixed, direction.zero);
      const dispersionSlopes = predictors.dispersion && times(predictors.dispersion.fixed, direction.dispersion);
      for (let i = 0; i < rows; i++) {
        slopes[i] +=
          byDispersion[i] * (dispersionSlopes?.[i] ?? direction.dispersion[0] ?? 0) -
          (means[i] * zeroSlopes[i]) / (1 + Math.exp(-linear.zeroLogits[i]));
      }
    }
    return slopes;
  };
  if (!known) return { means, linear, byEta, along };
  const covariance = (first: number, second: number) => known.pairs.get(pairKey(first, second)) ?? 0;
  const variance = posteriorSpread({ random: predictors.random, groups }, { ...known, covariance });
  return { means, linear, byEta, along, posterior: means.map((_, i) => Math.max(0, variance(i, i))) };
}

/** By central differences. A normal average obeys the heat equation, so ∂/∂spread is half the second one in η. */
export function meanPartials(family: Family, linear: LinearPredictors, means: Float64Array) {
  const { spread, zeroLogits } = linear;
  const byEta = new Float64Array(means.length).fill(1);
  const bySpread = new Float64Array(spread ? means.length : 0);
  const byDispersion = new Float64Array(zeroLogits ? means.length : 0);
  const point = new Point();
  for (let i = 0; family.link.name !== "identity" && i < means.length; i++) {
    const variance = spread ? spread[i] : 0;
    const step = 10 * STEP * Math.sqrt(1 + variance);
    aim(point, linear, i).eta += step;
    const above = meanOf(family, point, variance);
    point.eta -= 2 * step;
    const below = meanOf(family, point, variance);
    byEta[i] = (above - below) / (2 * step);
    if (spread) bySpread[i] = (above - 2 * means[i] + below) / (2 * step * step);
    if (!zeroLogits || !family.dispersion) continue;
    aim(point, linear, i).dispersion *= Math.exp(STEP);
    byDispersion[i] = (meanOf(family, point, variance) - means[i]) / STEP;
  }
  return { byEta, bySpread, byDispersion };
}
