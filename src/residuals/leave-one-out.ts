import { sortByCluster } from "../mixed/clusters.js";
import type { Design } from "../mixed/design.js";
import type { Effects } from "../mixed/effects.js";
import { ErrorModel, errorDesign } from "../mixed/error-model.js";
import type { Parameters } from "../mixed/parameters.js";
import { pluggedIn } from "./means.js";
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
  const { scales, carries } = errors;
  const { eta } = pluggedIn(design, parameters, posterior.estimates);
  const spread = posteriorSpread(design, posterior);
  const standardized = new Float64Array(y.length);
  const band = new Float64Array(3);
  const rowAt = (position: number) => (clusters ? clusters.order[position] : position);

  for (let j = 0; j < y.length; j++) {
    const carry = serial ? carries[j] : 0;
    const nextCarry = serial && j + 1 < y.length ? carries[j + 1] : 0;
    band[0] = -carry * scales[j];
    band[1] = scales[j] ** 2 + nextCarry ** 2;
    band[2] = nextCarry && -nextCarry * scales[j + 1];
    let weighted = 0;
    let variance = band[1];
    for (let a = 0; a < 3; a++) {
      if (band[a] === 0) continue;
      const row = rowAt(j + a - 1);
      weighted += band[a] * (y[row] - eta[row]);
      for (let b = 0; b <= a; b++) {
        if (band[b] !== 0) variance -= (a === b ? 1 : 2) * band[a] * band[b] * spread(row, rowAt(j + b - 1));
      }
    }
    standardized[rowAt(j)] = weighted / Math.sqrt(variance);
  }
  return standardized;
}
