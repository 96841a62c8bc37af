import { errorDesign, errorVariances, phiOf } from "../covariance/error-model.js";
import { type Clusters, sortByCluster } from "../model/clusters.js";
import type { Design } from "../model/design.js";
import type { Parameters } from "../model/parameters.js";
import { logOfProduct } from "../numeric/log-product.js";
import { type Matrix, takeRows } from "../numeric/matrix.js";

export interface Whitening {
  /** The rows in the clusters' order, less what earlier rows' errors predict of theirs, over the SD that is left. */
  apply(matrix: Matrix): Float64Array;
  /** Of the errors' covariance matrix. */
  logDeterminant: number;
}

/**
 * Makes the errors independent N(0, 1) in any order within clusters, not only that of their serial positions.
 * They are Markov, so an error depends on the earlier ones through the nearest on each side, with correlations l and r:
 * its weights on them are l(1 − r²)/(1 − l²r²) and r(1 − l²)/(1 − l²r²), and (1 − l²)(1 − r²)/(1 − l²r²) of its variance is left.
 */
export function whitenInOrder(design: Design, parameters: Parameters, clusters: Clusters): Whitening {
  const { order } = clusters;
  const { serial } = design;
  const sds = errorVariances(errorDesign(design), parameters.variance);
  for (let j = 0; j < sds.length; j++) sds[j] = Math.sqrt(sds[j]);
  const scales = new Float64Array(order.length);
  const sides = serial ? earlierNeighbours(order, sortByCluster(design.groups[serial.group], serial.positions)) : [];
  const weights = sides.map(() => new Float64Array(order.length));
  const phi = serial ? phiOf(serial.kind, parameters.correlation[0]) : 0;
  const rate = serial?.kind === "car1" ? -Math.exp(parameters.correlation[0]) : 0;
  const correlation = (row: number, other: number): number => {
    if (!serial || other < 0) return 0;
    const distance = Math.abs(serial.positions[row] - serial.positions[other]);
    return rate ? Math.exp(rate * distance) : phi ** distance;
  };
  for (let j = 0; j < order.length; j++) {
    const row = order[j];
    scales[j] = 1 / sds[row];
    if (serial) {
      const left = correlation(row, sides[0][row]);
      const right = correlation(row, sides[1][row]);
      const both = 1 - (left * right) ** 2;
      const inverse = Math.sqrt(both / ((1 - left * left) * (1 - right * right)));
      scales[j] *= inverse;
      if (left) weights[0][j] = (inverse * left * (1 - right * right)) / (both * sds[sides[0][row]]);
      if (right) weights[1][j] = (inverse * right * (1 - left * left)) / (both * sds[sides[1][row]]);
    }
  }

  const apply = (matrix: Matrix): Float64Array => {
    const { columns } = matrix;
    const { values } = takeRows(matrix, order);
    for (let j = 0; j < order.length; j++) for (let c = 0; c < columns; c++) values[j * columns + c] *= scales[j];
    sides.forEach((side, s) => {
      for (let j = 0; j < order.length; j++) {
        for (let c = 0; weights[s][j] && c < columns; c++)
          values[j * columns + c] -= weights[s][j] * matrix.values[side[order[j]] * columns + c];
      }
    });
    return values;
  };
  return { apply, logDeterminant: -2 * logOfProduct(scales) };
}

/** Each row's nearest row on either side, in position, among those before it in `order`; −1 for none. */
function earlierNeighbours(order: Int32Array, byPosition: Clusters): Int32Array[] {
  const left = new Int32Array(order.length).fill(-1);
  const right = left.slice();
  for (let cluster = 0; cluster < byPosition.starts.length - 1; cluster++) {
    for (let j = byPosition.starts[cluster] + 1; j < byPosition.starts[cluster + 1]; j++) {
      left[byPosition.order[j]] = byPosition.order[j - 1];
      right[byPosition.order[j - 1]] = byPosition.order[j];
    }
  }
  // Unlinking the rows from last to first leaves each with the links that it had when its turn came.
  for (let j = order.length - 1; j >= 0; j--) {
    const row = order[j];
    if (left[row] >= 0) right[left[row]] = right[row];
    if (right[row] >= 0) left[right[row]] = left[row];
  }
  return [left, right];
}
