import { dot, type Matrix, zeros } from "../../numeric/matrix.js";

/** Reduced columns H and residuals e, laid out as in a working model. */
export interface Deletion {
  starts: Int32Array;
  dimension: number;
  fixedBasis: Matrix;
  residuals: Float64Array;
}

/**
 * Each cluster's pull on the coefficients of H: to first order Hᵢᵀeᵢ, and in whole (I − HᵢᵀHᵢ)⁻¹Hᵢᵀeᵢ, by conjugate
 * gradients, which take one step where clusters are many. What a cluster alone determines stays as it is.
 */
export function deletionSteps({ starts, dimension, fixedBasis, residuals }: Deletion): {
  first: Matrix;
  whole: Matrix;
} {
  const { columns: size, values } = fixedBasis;
  const clusters = starts.length - 1;
  const [first, whole] = [zeros(clusters, size), zeros(clusters, size)];
  const [left, direction, image] = [new Float64Array(size), new Float64Array(size), new Float64Array(size)];
  /** The k-th row of cluster i: its own rows, then those of its effects. */
  const rowAt = (i: number, k: number): number =>
    starts[i] + k < starts[i + 1] ? starts[i] + k : starts[clusters] + i * dimension + starts[i] + k - starts[i + 1];
  for (let i = 0; i < clusters; i++) {
    const length = starts[i + 1] - starts[i];
    for (let c = 0; c < size; c++) left[c] = 0;
    for (let k = 0; k < length + dimension; k++)
      for (let c = 0, row = rowAt(i, k); c < size; c++) left[c] += values[row * size + c] * residuals[row];
    for (let c = 0; c < size; c++) first.values[i * size + c] = direction[c] = left[c];
    const start = dot(left, left);
    for (let step = 0, squares = start; step < size && squares > 1e-6 * start + 1e-16; step++) {
      for (let c = 0; c < size; c++) image[c] = direction[c];
      for (let k = 0; k < length + dimension; k++) {
        const at = rowAt(i, k) * size;
        let along = 0;
        for (let c = 0; c < size; c++) along += values[at + c] * direction[c];
        for (let c = 0; c < size; c++) image[c] -= along * values[at + c];
      }
      const curvature = dot(direction, image);
      if (!(curvature > 1e-4 * dot(direction, direction))) break;
      for (let c = 0; c < size; c++) {
        whole.values[i * size + c] += (squares / curvature) * direction[c];
        left[c] -= (squares / curvature) * image[c];
      }
      const before = squares;
      squares = dot(left, left);
      for (let c = 0; c < size; c++) direction[c] = left[c] + (squares / before) * direction[c];
    }
  }
  return { first, whole };
}
