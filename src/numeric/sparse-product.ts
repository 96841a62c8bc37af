import type { Matrix } from "./matrix.js";

/** With fewer columns, or a larger share of entries that are not zero, the dense product is about as fast. */
const WIDE = 64;
const SPARSE = 0.1;

/** The lower triangle of AᵀA, for a wide matrix that is mostly zeros, as that of a factor with many levels is. Else undefined. */
export function sparseCrossProduct({ rows, columns, values }: Matrix): Float64Array | undefined {
  if (columns < WIDE) return undefined;
  const product = new Float64Array(columns * columns);
  const places = new Int32Array(columns);
  for (let at = 0; at < rows * columns; at += columns) {
    let count = 0;
    for (let j = 0; j < columns; j++) if (values[at + j] !== 0) places[count++] = j;
    if (count > SPARSE * columns) return undefined;
    for (let a = 0; a < count; a++)
      for (let b = 0; b <= a; b++)
        product[places[a] * columns + places[b]] += values[at + places[a]] * values[at + places[b]];
  }
  return product;
}
