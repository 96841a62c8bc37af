import { ErrorModel, errorDesign } from "../covariance/error-model.js";
import { sortByCluster } from "../model/clusters.js";
import type { Design } from "../model/design.js";
import type { Parameters } from "../model/parameters.js";
import type { Effects } from "../posterior/effects.js";
import { pluggedIn } from "../prediction/means.js";
import { posteriorSpread } from "./posterior-spread.js";

/**
 * (V⁻¹r)ⱼ / √(V⁻¹)ⱼⱼ. With R the errors' covariance and e the conditional residuals, V⁻¹r = R⁻¹e and
 * V⁻¹ = R⁻¹ − R⁻¹Z V̂ ZᵀR⁻¹. R⁻¹ is tridiagonal under serial correlation, and otherwise diagonal.
 */
export function leaveOneOut(design: Design, parameters: Parameters, posterior: Effects): Float64Array {
  const { y, serial } = design;
  const clusters = serial && sortByCluster(design.groups[serial.group], serial.positions);
  const errors = new ErrorModel(errorDesign(design, clusters));
  errors.set(parameters);
  const { variances, scales, carries } = errors;
  const { eta } = pluggedIn(design, parameters, posterior.estimates);
  const spread = posteriorSpread(design, posterior);
  const standardized = new Float64Array(y.length);
  if (!clusters) {
    for (let j = 0; j < y.length; j++) standardized[j] = (y[j] - eta[j]) / Math.sqrt(variances[j] - spread(j, j));
    return standardized;
  }

  const { order } = clusters;
  const band = new Float64Array(3);
  for (let j = 0; j < y.length; j++) {
    // Row j of R⁻¹, at the row before, the row itself and the row after.
    const nextCarry = j + 1 < y.length ? carries[j + 1] : 0;
    band[0] = -carries[j] * scales[j];
    band[1] = scales[j] ** 2 + nextCarry ** 2;
    band[2] = nextCarry && -nextCarry * scales[j + 1];
    let weighted = 0;
    let variance = band[1];
    for (let a = 0; a < 3; a++) {
      if (band[a] === 0) continue;
      const row = order[j + a - 1];
      weighted += band[a] * (y[row] - eta[row]);
      for (let b = 0; b <= a; b++) {
        if (band[b] !== 0) variance -= (a === b ? 1 : 2) * band[a] * band[b] * spread(row, order[j + b - 1]);
      }
    }
    standardized[order[j]] = weighted / Math.sqrt(variance);
  }
  return standardized;
}
