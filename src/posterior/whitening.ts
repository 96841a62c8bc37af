import { errorDesign, errorVariances } from "../covariance/error-design.js";
import { correlationMatrix } from "../covariance/forms.js";
import { inverseRoot } from "../covariance/patterns.js";
import { CovarianceLayout } from "../covariance/structures.js";
import { type Clusters, largestCluster, sortByCluster } from "../model/clusters.js";
import type { Design } from "../model/design.js";
import type { Parameters } from "../model/parameters.js";
import { logOfProduct } from "../numeric/log-product.js";
import type { Matrix } from "../numeric/matrix.js";

export interface Whitening {
  /** The rows in the clusters' order, less what earlier rows' errors predict of theirs, over the SD that is left. */
  apply(matrix: Matrix): Float64Array;
  /** Of the errors' covariance matrix. */
  logDeterminant: number;
}

/**
 * The standardized errors z in some order, each regressed on those before it: scaleⱼ zⱼ − Σ weight × z of an earlier row is
 * N(0, 1). All is by the design's rows. A row has `width` places in `others` and `weights`; an unused one has weight 0.
 */
interface Regressions {
  width: number;
  scales: Float64Array;
  others: Int32Array;
  weights: Float64Array;
}

function emptyRegressions(count: number, width: number): Regressions {
  const [others, weights] = [new Int32Array(count * width), new Float64Array(count * width)];
  return { width, scales: new Float64Array(count).fill(1), others, weights };
}

/** Makes the errors independent N(0, 1) in any order within clusters, not only that of their serial positions. */
export function whitenInOrder(design: Design, parameters: Parameters, { order }: Clusters): Whitening {
  const { width, scales, others, weights } = regressionsOf(design, parameters.correlation, order);
  const variances = errorVariances(errorDesign(design), parameters);
  for (let j = 0; j < scales.length; j++) scales[j] /= Math.sqrt(variances[j]);
  for (let at = 0; at < weights.length; at++) weights[at] /= Math.sqrt(variances[others[at]]);
  const apply = ({ columns, values }: Matrix): Float64Array => {
    const white = new Float64Array(order.length * columns);
    for (let j = 0; j < order.length; j++) {
      const row = order[j];
      for (let c = 0; c < columns; c++) white[j * columns + c] = scales[row] * values[row * columns + c];
      for (let at = row * width; at < (row + 1) * width; at++) {
        for (let c = 0; weights[at] !== 0 && c < columns; c++)
          white[j * columns + c] -= weights[at] * values[others[at] * columns + c];
      }
    }
    return white;
  };
  return { apply, logDeterminant: -2 * logOfProduct(scales) };
}

function regressionsOf({ coding, serial, groups }: Design, block: Float64Array, order: Int32Array): Regressions {
  if (!serial || !coding.serial) return emptyRegressions(order.length, 0);
  const layout = new CovarianceLayout(coding.serial);
  const { form, visitCount } = layout;
  const subjects = groups[serial.group];
  if (form.markov) {
    const { positions, arms } = serial;
    const between = (row: number, other: number): number =>
      form.at(block[layout.firstOf(arms ? arms[row] : 0)], Math.abs(positions[row] - positions[other]));
    return onNeighbours(earlierNeighbours(order, sortByCluster(subjects, positions)), between);
  }
  const matrices = Array.from({ length: layout.armCount }, (_, arm) =>
    correlationMatrix(form, layout.reportedOf(block, arm), visitCount),
  );
  const turns = new Float64Array(order.length);
  for (let j = 0; j < order.length; j++) turns[order[j]] = j;
  return onAllEarlier(serial, sortByCluster(subjects, turns), matrices, visitCount);
}

/**
 * A Markov error depends on the earlier ones through the nearest on each side, with correlations l and r: its weights on
 * them are l(1 − r²)/(1 − l²r²) and r(1 − l²)/(1 − l²r²), and (1 − l²)(1 − r²)/(1 − l²r²) of its variance is left.
 */
function onNeighbours([lefts, rights]: Int32Array[], between: (row: number, other: number) => number): Regressions {
  const regressions = emptyRegressions(lefts.length, 2);
  const { scales, others, weights } = regressions;
  for (let row = 0; row < lefts.length; row++) {
    const left = lefts[row] < 0 ? 0 : between(row, lefts[row]);
    const right = rights[row] < 0 ? 0 : between(row, rights[row]);
    const both = 1 - (left * right) ** 2;
    scales[row] = Math.sqrt(both / ((1 - left * left) * (1 - right * right)));
    others[2 * row] = Math.max(lefts[row], 0);
    others[2 * row + 1] = Math.max(rights[row], 0);
    weights[2 * row] = (scales[row] * left * (1 - right * right)) / both;
    weights[2 * row + 1] = (scales[row] * right * (1 - left * left)) / both;
  }
  return regressions;
}

/** By the inverse Cholesky factor of each subject's correlations, with the visits in the order that its rows have. */
function onAllEarlier(
  { visits: places, arms }: NonNullable<Design["serial"]>,
  { order, starts }: Clusters,
  matrices: Float64Array[],
  visitCount: number,
): Regressions {
  const regressions = emptyRegressions(order.length, Math.max(0, largestCluster(starts) - 1));
  const { width, scales, others, weights } = regressions;
  const roots = new Map<string, Matrix | undefined>();
  for (let subject = 0; places && subject < starts.length - 1; subject++) {
    const rows = order.subarray(starts[subject], starts[subject + 1]);
    const visits = Array.from(rows, (row) => places[row]);
    const arm = arms?.[rows[0]] ?? 0;
    const key = String.fromCharCode(arm, ...visits);
    const root = roots.get(key) ?? inverseRoot(matrices[arm], visitCount, visits);
    roots.set(key, root);
    rows.forEach((row, a) => {
      scales[row] = root ? root.values[a * rows.length + a] : Number.NaN;
      for (let b = 0; root && b < a; b++) {
        others[row * width + b] = rows[b];
        weights[row * width + b] = -root.values[a * rows.length + b];
      }
    });
  }
  return regressions;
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
