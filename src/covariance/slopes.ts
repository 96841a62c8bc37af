// Products with the derivatives of V = ZDZᵀ + R, the covariance of a Gaussian response. V itself is never formed.

import type { Shard } from "../model/shard.js";
import { type Matrix, zeros } from "../numeric/matrix.js";
import type { ErrorParameters } from "./error-design.js";
import type { ErrorModel } from "./error-model.js";

/** How far a standardized parameter moves in a central difference, whose errors are then about 1e-10. */
const STEP = 1e-5;

/** The slope of R along a direction, times a matrix. It leaves `errors` set to other parameters. */
export function errorSlopeTimes(
  errors: ErrorModel,
  at: ErrorParameters,
  along: ErrorParameters,
  matrix: Matrix,
): Matrix {
  const longest = Math.max(...along.variance.map(Math.abs), ...along.correlation.map(Math.abs));
  if (longest === 0) return zeros(matrix.rows, matrix.columns);
  const step = STEP / longest;
  const [upper, lower] = [step, -step].map((length) => {
    const move = (block: keyof ErrorParameters) => at[block].map((value, i) => value + length * along[block][i]);
    errors.set({ variance: move("variance"), correlation: move("correlation") });
    return errors.timesCovariance(matrix.values.slice(), matrix.columns);
  });
  for (let k = 0; k < upper.length; k++) upper[k] = (upper[k] - lower[k]) / (2 * step);
  return { ...matrix, values: upper };
}

/** Adds ZΔZᵀ times a matrix to `out`, where Δ is a change in the covariance matrix of one factor's effects. */
export function addEffectSlope(shard: Shard, group: number, change: Matrix, matrix: Matrix, out: Matrix): void {
  const { rows, columns: width, values } = matrix;
  const { columns: q, values: random } = shard.random[group];
  const { levels, index } = shard.groups[group] ?? clustersOf(shard.starts);
  const sums = new Float64Array(levels.length * q * width);
  for (let j = 0; j < rows; j++) {
    for (let a = 0, to = index[j] * q * width; a < q; a++)
      for (let c = 0; c < width; c++) sums[to++] += random[j * q + a] * values[j * width + c];
  }
  for (let j = 0; j < rows; j++) {
    for (let a = 0, from = index[j] * q * width; a < q; a++, from += width) {
      let weight = 0;
      for (let b = 0; b < q; b++) weight += random[j * q + b] * change.values[b * q + a];
      for (let c = 0; weight !== 0 && c < width; c++) out.values[j * width + c] += weight * sums[from + c];
    }
  }
}

function clustersOf(starts: Int32Array) {
  const length = starts.length - 1;
  const index = new Int32Array(starts[length]);
  for (let cluster = 0; cluster < length; cluster++) index.fill(cluster, starts[cluster], starts[cluster + 1]);
  return { levels: { length }, index };
}
