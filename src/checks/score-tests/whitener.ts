import { errorDesign, errorVariances } from "../../covariance/error-design.js";
import type { Clusters } from "../../model/clusters.js";
import type { Design } from "../../model/design.js";
import type { Parameters } from "../../model/parameters.js";
import { gatherRows } from "../../numeric/columns.js";
import type { Matrix } from "../../numeric/matrix.js";
import { orthogonalize } from "../../numeric/standardize.js";
import { whitenInOrder } from "../../posterior/whitening.js";

/** Takes rows in the data's order, and writes them sorted by cluster with errors that are independent N(0, 1). */
export interface Whitener {
  write(matrix: Matrix, out: Float64Array): void;
  /** The same for XT, whose columns are orthogonal, so that a column far from zero keeps its digits. Returns T. */
  writeOrthogonal(matrix: Matrix, out: Float64Array): Matrix;
}

const within = (out: Float64Array, matrix: Matrix): Matrix => ({
  ...matrix,
  values: out.subarray(0, matrix.values.length),
});

/** For independent errors, whose SDs are one over `scales`. It makes no copy but the one in `out`. */
export function scalingWhitener(order: Int32Array, scales: Float64Array): Whitener {
  return {
    write: (matrix, out) => gatherRows(matrix, order, out, scales),
    writeOrthogonal(matrix, out) {
      const { columns } = matrix;
      gatherRows(matrix, order, out);
      const transform = orthogonalize(within(out, matrix));
      for (let j = 0, at = 0; j < scales.length; j++) for (let c = 0; c < columns; c++) out[at++] *= scales[j];
      return transform;
    },
  };
}

export function gaussianWhitener(design: Design, parameters: Parameters, clusters: Clusters): Whitener {
  if (!design.serial) {
    const scales = errorVariances(errorDesign(design, clusters), parameters);
    for (let j = 0; j < scales.length; j++) scales[j] = 1 / Math.sqrt(scales[j]);
    return scalingWhitener(clusters.order, scales);
  }
  const { apply } = whitenInOrder(design, parameters, clusters);
  return {
    write: (matrix, out) => out.set(apply(matrix)),
    writeOrthogonal(matrix, out) {
      out.set(matrix.values);
      const transform = orthogonalize(within(out, matrix));
      out.set(apply(within(out, matrix)));
      return transform;
    },
  };
}
