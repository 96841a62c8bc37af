import { type Partition, sortByCluster } from "../../model/clusters.js";
import { inflationAt, type Leverages } from "../../model/leverages.js";
import { unpack } from "../../model/parameters.js";
import type { StandardizedDesign } from "../../model/standardized.js";
import { cholesky, invertLower } from "../../numeric/cholesky.js";
import { symmetricEigen } from "../../numeric/eigen.js";
import {
  addTransposed,
  crossProduct,
  dot,
  type Matrix,
  matrixOf,
  multiply,
  rowsOf,
  take,
  takeRows,
  times,
  transpose,
} from "../../numeric/matrix.js";
import { inverseCovariance } from "./marginal-covariance.js";
import type { GaussianOptimum } from "./solve.js";

/** A leverage below this is rounding error. */
const NO_LEVERAGE = 1e-12;

/**
 * The bias-reduced sandwich CR2 of Bell and McCaffrey (2002), on whitened rows. In the coordinates of `Leverages` it is
 * Σ sᵢsᵢᵀ, with sᵢ = (I − Bᵢ)^(−½)XᵢᵀVᵢ⁻¹rᵢ, which is unbiased if V is right. Where a cluster has no residual because it
 * alone determines some coefficients, the model's own variance stands in; `alone` lists such clusters.
 * `clusters` are of the sorted rows, and the results are in standardized units.
 */
export function clusterRobust(standard: StandardizedDesign, optimum: GaussianOptimum, clusters: Partition) {
  const { fixed, y, layout } = standard;
  const p = fixed.columns;
  const solved = inverseCovariance(standard, unpack(layout, optimum.point))(fixed);
  const factor = multiply(transpose(fixed), solved).values;
  cholesky(factor, p);
  const root = { rows: p, columns: p, values: invertLower(factor, p) };
  const [plain, weighted] = [fixed, solved].map((matrix) => multiply(matrix, transpose(root)));
  const residuals = times(fixed, optimum.fixed).map((fitted, j) => y[j] - fitted);

  const { order, starts } = sortByCluster(clusters);
  const [axes, scores]: Float64Array[][] = [[], []];
  const [values, alone]: number[][] = [[], []];
  const axisStarts = new Int32Array(starts.length);
  for (let cluster = 0; cluster < starts.length - 1; cluster++) {
    const rows = order.subarray(starts[cluster], starts[cluster + 1]);
    const own = takeRows(weighted, rows);
    const score = addTransposed(own, take(residuals, rows), new Float64Array(p));
    const adjusted = new Float64Array(p);
    for (const { value, axis } of principalAxes(multiply(transpose(takeRows(plain, rows)), own))) {
      const length = inflationAt(value) * dot(axis, score);
      for (let c = 0; c < p; c++) adjusted[c] += length * axis[c];
      values.push(value);
      axes.push(axis);
      if (inflationAt(value) > 0) continue;
      scores.push(axis);
      if (alone.at(-1) !== cluster) alone.push(cluster);
    }
    scores.push(adjusted);
    axisStarts[cluster + 1] = axes.length;
  }
  const leverages: Leverages = { root, starts: axisStarts, axes: matrixOf(axes, p), values: Float64Array.from(values) };
  return { covariance: crossProduct(multiply(matrixOf(scores, p), root)), leverages, alone };
}

/**
 * The positive eigenvalues of a matrix B, with their vectors. Its rank is often far below its size, so a pivoted
 * Cholesky factor with B = FᵀF comes first, and then the eigenvalues of the small FFᵀ.
 */
function principalAxes({ rows: size, values: rest }: Matrix): { value: number; axis: Float64Array }[] {
  const rows: Float64Array[] = [];
  while (rows.length < size) {
    let pivot = 0;
    for (let c = 1; c < size; c++) if (rest[c * size + c] > rest[pivot * size + pivot]) pivot = c;
    const largest = rest[pivot * size + pivot];
    if (!(largest > NO_LEVERAGE)) break;
    const row = rest.slice(pivot * size, (pivot + 1) * size).map((value) => value / Math.sqrt(largest));
    for (let c = 0; c < size; c++) for (let d = 0; d < size; d++) rest[c * size + d] -= row[c] * row[d];
    rows.push(row);
  }
  const factor = matrixOf(rows, size);
  const { values, vectors } = symmetricEigen(crossProduct(transpose(factor)), rows.length);
  const axes = rowsOf(multiply({ rows: rows.length, columns: rows.length, values: vectors }, factor));
  return axes.flatMap((axis, k) =>
    values[k] > NO_LEVERAGE ? { value: values[k], axis: axis.map((entry) => entry / Math.sqrt(values[k])) } : [],
  );
}
