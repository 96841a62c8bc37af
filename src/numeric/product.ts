import type { Matrix } from "./matrix.js";

/** Multiplications from which the SIMD kernel repays its copying, and up to which its memory stays modest. */
const SIMD_FROM = 300;
const SIMD_UP_TO = 2e7;

let simdProduct: typeof smallProduct | undefined;

/** The code that fits hands in the kernel, so that a page that only predicts needs no WebAssembly. */
export function useKernel(product: typeof smallProduct): void {
  simdProduct = product;
}

/**
 * C = A B for the small matrices of one cluster or one batch of rows, in 2 × 4 tiles held in registers.
 * A(i, k) is at `leftAt` + i × `leftRow` + k × `leftStep`; B(k, j) is at k × `rightStep` + j × `rightColumn`;
 * C is `rows` × `columns`, row-major from `outAt`.
 */
export function smallProduct(
  rows: number,
  columns: number,
  inner: number,
  left: Float64Array,
  leftAt: number,
  leftRow: number,
  leftStep: number,
  right: Float64Array,
  rightStep: number,
  rightColumn: number,
  out: Float64Array,
  outAt: number,
): void {
  const work = rows * columns * inner;
  if (simdProduct && work > SIMD_FROM && work < SIMD_UP_TO) {
    simdProduct(rows, columns, inner, left, leftAt, leftRow, leftStep, right, rightStep, rightColumn, out, outAt);
    return;
  }
  for (let i = 0; i < rows; i += 2) {
    // A tile that overhangs the edge repeats the last row or column, and so writes the same sums twice.
    const down = i + 1 < rows ? 1 : 0;
    const below = down * leftRow;
    for (let j = 0; j < columns; j += 4) {
      const last = columns - 1 - j;
      const second = Math.min(last, 1);
      const third = Math.min(last, 2);
      const fourth = Math.min(last, 3);
      const secondAt = second * rightColumn;
      const thirdAt = third * rightColumn;
      const fourthAt = fourth * rightColumn;
      let a0 = 0;
      let a1 = 0;
      let a2 = 0;
      let a3 = 0;
      let b0 = 0;
      let b1 = 0;
      let b2 = 0;
      let b3 = 0;
      for (
        let k = 0, from = leftAt + i * leftRow, at = j * rightColumn;
        k < inner;
        k++, from += leftStep, at += rightStep
      ) {
        const a = left[from];
        const b = left[from + below];
        const r0 = right[at];
        const r1 = right[at + secondAt];
        const r2 = right[at + thirdAt];
        const r3 = right[at + fourthAt];
        a0 += a * r0;
        a1 += a * r1;
        a2 += a * r2;
        a3 += a * r3;
        b0 += b * r0;
        b1 += b * r1;
        b2 += b * r2;
        b3 += b * r3;
      }
      const upper = outAt + i * columns + j;
      const lower = upper + down * columns;
      out[upper] = a0;
      out[upper + second] = a1;
      out[upper + third] = a2;
      out[upper + fourth] = a3;
      out[lower] = b0;
      out[lower + second] = b1;
      out[lower + third] = b2;
      out[lower + fourth] = b3;
    }
  }
}

/** Rows of two tall matrices that are multiplied at a time, so that they stay in the cache. */
const PANEL_ROWS = 128;

/** AᵀB, for two matrices with the same rows. */
export function transposedProduct(left: Matrix, right: Matrix): Matrix {
  const [rows, columns] = [left.columns, right.columns];
  const [values, part] = [new Float64Array(rows * columns), new Float64Array(rows * columns)];
  for (let from = 0; from < left.rows; from += PANEL_ROWS) {
    const count = Math.min(PANEL_ROWS, left.rows - from);
    const panel = right.values.subarray(from * columns);
    smallProduct(rows, columns, count, left.values, from * rows, 1, rows, panel, columns, 1, part, 0);
    for (let at = 0; at < values.length; at++) values[at] += part[at];
  }
  return { rows, columns, values };
}
