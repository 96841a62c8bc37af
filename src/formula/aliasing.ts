import { cholesky } from "../numeric/cholesky.js";
import { dot, type Matrix } from "../numeric/matrix.js";
import { sparseCrossProduct } from "../numeric/sparse-product.js";
import type { Alias } from "./coding.js";

const BLOCK = 64;
/** R's tolerance, but on the spread of a column's non-zero entries, so that the origin of time does not matter. */
const OF_SPREAD = 1e-7;
/** What rounding can leave of a column, relative to its whole length. */
const OF_LENGTH = 1e-11;
/** The rounding in an earlier column, which a later one inherits in proportion to its part in that direction. */
const INHERITED = 1e-14;
/** A column that keeps this share of its sum of squares beside the earlier ones is independent, whatever the rounding. */
const CLEAR = 1e-4;

/** Folds a block of rows into R, by Householder reflections. Both are stored by column. */
function absorb(factor: Float64Array, block: Float64Array, size: number): void {
  for (let j = 0; j < size; j++) {
    const from = j * BLOCK;
    let squares = 0;
    for (let i = 0; i < BLOCK; i++) squares += block[from + i] * block[from + i];
    if (squares < 1e-280) continue;
    const pivot = factor[j * size + j];
    const length = Math.sqrt(squares + pivot * pivot) * (pivot < 0 ? -1 : 1);
    const head = pivot + length;
    factor[j * size + j] = -length;
    for (let k = j + 1; k < size; k++) {
      const to = k * BLOCK;
      let along = head * factor[k * size + j];
      for (let i = 0; i < BLOCK; i++) along += block[from + i] * block[to + i];
      along /= length * head;
      factor[k * size + j] -= along * head;
      for (let i = 0; i < BLOCK; i++) block[to + i] -= along * block[from + i];
    }
  }
}

/** A shortcut for factors with many levels, whose every level the QR factorization would have to meet. */
function isSparseAndIndependent(matrix: Matrix): boolean {
  const size = matrix.columns;
  const products = sparseCrossProduct(matrix);
  const factor = products?.slice();
  if (!products || !factor || !cholesky(factor, size)) return false;
  for (let at = 0; at < size * size; at += size + 1) if (factor[at] ** 2 < CLEAR * products[at]) return false;
  return true;
}

/**
 * The columns that earlier ones determine, which R drops. A QR factorization takes rows from all over the matrix, and
 * stops as soon as those show every column to be independent: usually after the first few dozen.
 */
export function aliasedColumns(matrix: Matrix): Alias[] {
  if (isSparseAndIndependent(matrix)) return [];
  const { rows, columns: size, values } = matrix;
  const factor = new Float64Array(size * size);
  const block = new Float64Array(size * BLOCK);
  const sums = new Float64Array(size);
  const squares = new Float64Array(size);
  const counts = new Float64Array(size);
  const tolerance = (j: number) =>
    Math.max(
      OF_SPREAD * Math.sqrt(Math.max(0, squares[j] - sums[j] ** 2 / (counts[j] || 1))),
      OF_LENGTH * Math.sqrt(squares[j]),
    );

  const stride = Math.ceil(rows / BLOCK);
  for (let first = 0; first < stride; first++) {
    block.fill(0);
    for (let i = 0, row = first; row < rows; i++, row += stride) {
      for (let j = 0; j < size; j++) {
        const value = values[row * size + j];
        block[j * BLOCK + i] = value;
        if (value !== 0) counts[j]++;
        sums[j] += value;
        squares[j] += value * value;
      }
    }
    absorb(factor, block, size);
    let clear = 0;
    while (clear < size && Math.abs(factor[clear * size + clear]) > 100 * tolerance(clear)) clear++;
    if (clear === size) return [];
  }

  const aliases: Alias[] = [];
  // `weights` make each direction from the columns.
  const directions: { direction: Float64Array; weights: Float64Array; noise: number }[] = [];
  for (let j = 0; j < size; j++) {
    const column = factor.subarray(j * size, (j + 1) * size);
    const mix = new Float64Array(j + 1).fill(1, j);
    let allowed = tolerance(j);
    // Gram–Schmidt keeps its accuracy only when done twice.
    for (const { direction, weights, noise } of [...directions, ...directions]) {
      const along = dot(direction, column);
      allowed += Math.abs(along) * noise;
      for (let i = 0; i <= j; i++) column[i] -= along * direction[i];
      for (let i = 0; i < weights.length; i++) mix[i] -= along * weights[i];
    }
    const left = Math.sqrt(dot(column, column));
    const unit = (vector: Float64Array) => vector.map((value) => value / left);
    const noise = (INHERITED * Math.sqrt(squares[j])) / left;
    if (left > allowed) directions.push({ direction: unit(column), weights: unit(mix), noise });
    else aliases.push({ column: j, weights: [...mix], slack: (100 * allowed) / Math.sqrt(counts[j] || 1) });
  }
  return aliases;
}
