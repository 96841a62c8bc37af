import { errorDesign } from "../covariance/error-design.js";
import { ErrorModel } from "../covariance/error-model.js";
import { sortByCluster } from "../model/clusters.js";
import type { Design } from "../model/design.js";
import { hasRandomEffects } from "../model/effects.js";
import type { Parameters } from "../model/parameters.js";
import type { Effects } from "../posterior/effects.js";
import { pluggedIn } from "../prediction/means.js";
import { posteriorSpread } from "./posterior-spread.js";

/**
 * (V⁻¹r)ⱼ / √(V⁻¹)ⱼⱼ. With R the errors' covariance and e the conditional residuals, V⁻¹r = R⁻¹e and
 * V⁻¹ = R⁻¹ − R⁻¹Z V̂ ZᵀR⁻¹. R⁻¹ = TᵀT is zero outside the band of the whitening T.
 */
export function leaveOneOut(design: Design, parameters: Parameters, posterior: Effects): Float64Array {
  const { y, serial } = design;
  const clusters = serial && sortByCluster(design.groups[serial.group], serial.positions);
  const errors = new ErrorModel(errorDesign(design, clusters));
  errors.set(parameters);
  const { variances, reach } = errors;
  const { eta } = pluggedIn(design, parameters, posterior.estimates);
  const spread = posteriorSpread(design, posterior);
  const standardized = new Float64Array(y.length);
  if (!clusters) {
    for (let j = 0; j < y.length; j++) standardized[j] = (y[j] - eta[j]) / Math.sqrt(variances[j] - spread(j, j));
    return standardized;
  }

  const { order } = clusters;
  const hasEffects = hasRandomEffects(design.coding);
  const precisions = new Float64Array(2 * errors.band + 1);
  for (let j = 0; j < y.length; j++) {
    // Row j of R⁻¹, in the columns from `first` to before `end`.
    const [first, end] = [j - reach[j], errors.endOf(j)];
    precisions.fill(0);
    for (let k = j; k < end; k++)
      for (let c = k - reach[k]; c <= k; c++) precisions[c - first] += errors.entry(k, j) * errors.entry(k, c);
    let weighted = 0;
    let variance = precisions[j - first];
    for (let a = first; a < end; a++) {
      const row = order[a];
      weighted += precisions[a - first] * (y[row] - eta[row]);
      for (let b = first; b <= a && hasEffects; b++)
        variance -= (a === b ? 1 : 2) * precisions[a - first] * precisions[b - first] * spread(row, order[b]);
    }
    standardized[order[j]] = weighted / Math.sqrt(variance);
  }
  return standardized;
}
