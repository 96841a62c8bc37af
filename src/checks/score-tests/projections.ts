import { batchRows, copy, type Matrix } from "../../numeric/matrix.js";
import { smallProduct } from "../../numeric/product.js";

/** Rows are taken at least this many at a time, so that adding up the parts costs little beside computing them. */
const LEAST_BATCH = 64;

/** Adds Aᵀv to each total, for several vectors v of one length, where A is that many rows of the matrix from `first`. */
export function addProjections(
  { columns, values }: Matrix,
  first: number,
  vectors: Float64Array[],
  totals: Float64Array[],
): void {
  const length = vectors[0]?.length ?? 0;
  const batch = Math.max(LEAST_BATCH, batchRows(columns));
  const [left, part] = [batch, columns].map((width) => new Float64Array(vectors.length * width));
  for (let from = 0; from < length; from += batch) {
    const count = Math.min(batch, length - from);
    for (let v = 0; v < vectors.length; v++) copy(vectors[v], from, count, left, v * count);
    const rows = values.subarray((first + from) * columns);
    smallProduct(vectors.length, columns, count, left, 0, count, 1, rows, columns, 1, part, 0);
    for (let v = 0, at = 0; v < totals.length; v++) for (let c = 0; c < columns; c++) totals[v][c] += part[at++];
  }
}
