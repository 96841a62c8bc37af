import { sortByCluster } from "../model/clusters.js";
import type { Design } from "../model/design.js";
import type { Parameters } from "../model/parameters.js";
import { asColumn } from "../numeric/columns.js";
import { times, zeros } from "../numeric/matrix.js";
import { LOG_TWO_PI } from "../numeric/special.js";
import type { Effects } from "./effects.js";
import { whitenInOrder } from "./whitening.js";

export interface Filtered {
  effects: Effects;
  /** Each row's error of prediction from the cluster's earlier rows, over its SD: L⁻¹r, in the design's order. */
  innovations: Float64Array;
  /** The unrestricted log-likelihood. */
  logLik: number;
}

/**
 * Takes each cluster's rows one at a time, in order of `time` or else of the data, updating the normal posterior of
 * b. Its covariance is carried as a root SSᵀ (Potter's update), which survives errors far smaller than the effects.
 */
export function filterGaussian(design: Design, parameters: Parameters): Filtered {
  const clusters = sortByCluster(design.groups[0], design.time);
  const { order, starts } = clusters;
  const errors = whitenInOrder(design, parameters, clusters);
  const residuals = times(design.fixed, parameters.fixed, design.offset);
  for (let j = 0; j < residuals.length; j++) residuals[j] = design.y[j] - residuals[j];
  const white = errors.apply(asColumn(residuals));
  const factor = parameters.factors[0];
  const { rows: q, columns: width } = factor;
  const random = errors.apply(design.random[0]);

  const estimates = zeros(starts.length - 1, q);
  const covariances = zeros(starts.length - 1, q * q);
  const innovations = residuals;

  const spread = new Float64Array(q * width);
  const loading = new Float64Array(width);
  const means = estimates.values;
  let deviance = errors.logDeterminant + order.length * LOG_TWO_PI;
  for (let cluster = 0; cluster < estimates.rows; cluster++) {
    for (let k = 0; k < spread.length; k++) spread[k] = factor.values[k];
    let volume = 1;
    for (let j = starts[cluster]; j < starts[cluster + 1]; j++) {
      let innovation = white[j];
      for (let a = 0; a < q; a++) innovation -= random[j * q + a] * means[cluster * q + a];
      let variance = 1;
      for (let c = 0; c < width; c++) {
        let total = 0;
        for (let a = 0; a < q; a++) total += random[j * q + a] * spread[a * width + c];
        loading[c] = total;
        variance += total * total;
      }
      const sd = Math.sqrt(variance);
      for (let a = 0; a < q; a++) {
        let gain = 0;
        for (let c = 0; c < width; c++) gain += spread[a * width + c] * loading[c];
        means[cluster * q + a] += (gain * innovation) / variance;
        for (let c = 0, shrink = gain / (variance + sd); c < width; c++) spread[a * width + c] -= shrink * loading[c];
      }
      innovations[order[j]] = innovation / sd;
      deviance += (innovation * innovation) / variance;
      volume *= variance;
    }
    deviance += Math.log(volume);
    for (let a = 0, at = cluster * q * q; a < q; a++) {
      for (let b = 0; b < q; b++, at++) {
        for (let c = 0; c < width; c++) covariances.values[at] += spread[a * width + c] * spread[b * width + c];
      }
    }
  }
  return { effects: { estimates: [estimates], covariances: [covariances] }, innovations, logLik: -deviance / 2 };
}
