import { correlationMatrix, type VisitForm } from "./forms.js";
import { type CovarianceLayout, logRatioOf } from "./structures.js";

/** The place of the entry (a, b) of a symmetric matrix, when its lower triangle is listed row by row. */
export const entryIndex = (a: number, b: number): number => (a >= b ? (a * (a + 1)) / 2 + b : (b * (b + 1)) / 2 + a);

/** Each arm's covariance matrix Σ over all the visits, at a point that holds log σ² and then the block `correlation`. */
export function covarianceMatrices(layout: CovarianceLayout, form: VisitForm, point: Float64Array): Float64Array[] {
  const { visitCount: count } = layout;
  const block = point.subarray(1);
  return Array.from({ length: layout.armCount }, (_, arm) => {
    const matrix = correlationMatrix(form, layout.reportedOf(block, arm), count);
    for (let a = 0; a < count; a++) {
      const sd = Math.exp(point[0] / 2 + logRatioOf(block, layout.cellOf(arm, a)));
      for (let b = 0; b < count; b++) {
        matrix[a * count + b] *= sd;
        matrix[b * count + a] *= sd;
      }
    }
    return matrix;
  });
}

/** The lower triangles of some symmetric matrices, one after another. */
export function lowerTriangles(matrices: Float64Array[], count: number): Float64Array {
  const entries = new Float64Array(matrices.length * entryIndex(count, 0));
  let at = 0;
  for (const matrix of matrices)
    for (let a = 0; a < count; a++) for (let b = 0; b <= a; b++) entries[at++] = matrix[a * count + b];
  return entries;
}
