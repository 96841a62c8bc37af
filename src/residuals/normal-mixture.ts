// Residuals of a Gaussian response whose random effects are a mixture. Each component alone is a linear mixed model.

import { sortByCluster } from "../model/clusters.js";
import type { Design } from "../model/design.js";
import { componentsOf } from "../model/mixture.js";
import type { Parameters } from "../model/parameters.js";
import { normalCdf } from "../numeric/distributions.js";
import { times } from "../numeric/matrix.js";
import { sharesOf } from "../numeric/special.js";
import { sum } from "../numeric/summary.js";
import { filterGaussian } from "../posterior/gaussian-filter.js";
import { leaveOneOut } from "./leave-one-out.js";
import { normalScore } from "./sequential.js";

/** What one component predicts of a row, and the logarithm of its probability before that row is seen, up to a constant. */
export interface ComponentPrediction {
  logMass: number;
  /** The row less its predicted mean, and the variance of that. */
  error: number;
  variance: number;
}

/** A row's error of prediction from all the components, over its SD. */
export function pooledResidual(parts: ComponentPrediction[]): number {
  const shares = sharesOf(parts.map(({ logMass }) => logMass));
  const mean = sum(parts.map(({ error }, k) => shares[k] * error));
  return mean / Math.sqrt(sum(parts.map(({ error, variance }, k) => shares[k] * (variance + (error - mean) ** 2))));
}

/** Φ⁻¹ P(Y ≤ y), from the same under each component. */
export function pooledScore(parts: { logMass: number; score: number }[]): number {
  if (parts.length === 1) return parts[0].score;
  const shares = sharesOf(parts.map(({ logMass }) => logMass));
  return normalScore(sum(parts.map(({ score }, k) => shares[k] * normalCdf(score))));
}

/** Each component's own model, in which its mean is an offset, with the result of filtering the rows through it. */
function componentModels(design: Design, parameters: Parameters) {
  return componentsOf(parameters).map(({ weight, mean }) => {
    const own = { ...design, offset: times(design.random[0], mean, design.offset) };
    return { logWeight: Math.log(weight), design: own, ...filterGaussian(own, parameters) };
  });
}

/** The components give a row the same variance, so their likelihoods differ only through the squared innovations. */
export function mixtureSequential(design: Design, parameters: Parameters): Float64Array {
  const models = componentModels(design, parameters);
  const { order, starts } = sortByCluster(design.groups[0], design.time);
  const residuals = new Float64Array(order.length);
  for (let cluster = 0; cluster < starts.length - 1; cluster++) {
    const parts = models.map(({ logWeight }) => ({ logMass: logWeight, score: 0 }));
    for (const row of order.subarray(starts[cluster], starts[cluster + 1])) {
      for (const [k, part] of parts.entries()) part.score = models[k].innovations[row];
      residuals[row] = pooledScore(parts);
      for (const part of parts) part.logMass -= part.score ** 2 / 2;
    }
  }
  return residuals;
}

export function mixtureLeaveOneOut(design: Design, parameters: Parameters): Float64Array {
  const { index, levels } = design.groups[0];
  const parts = componentModels(design, parameters).map(({ logWeight, design: own, effects, innovations }) => {
    const logMasses = new Float64Array(levels.length).fill(logWeight);
    for (let row = 0; row < index.length; row++) logMasses[index[row]] -= innovations[row] ** 2 / 2;
    return { logMasses, errors: leaveOneOut(own, parameters, effects) };
  });
  return design.y.map((_, row) =>
    pooledResidual(
      parts.map(({ logMasses, errors }) => ({
        logMass: logMasses[index[row]] + errors[row] ** 2 / 2,
        error: errors[row],
        variance: 1,
      })),
    ),
  );
}
