// AssemblyScript: products of small matrices, on a 4 × 4 SIMD tile. Places and strides are in bytes.

import { addProduct, rowProducts } from "./tile";

/**
 * C = A B, where B and C are row-major. A tile that overhangs an edge reads and writes past it, so each matrix needs
 * three spare rows and columns. Tiles go from right to left, so that what spills into the next row is written over.
 */
export function multiply(
  rows: usize,
  columns: usize,
  inner: usize,
  left: usize,
  leftRow: usize,
  leftStep: usize,
  right: usize,
  rightStep: usize,
  out: usize,
): void {
  const stride = columns * 8;
  for (let i: usize = 0; i < rows; i += 4) {
    for (let j = <isize>((columns - 1) & ~3); j >= 0; j -= 4) {
      let a0 = f64x2.splat(0);
      let a1 = a0;
      let b0 = a0;
      let b1 = a0;
      let c0 = a0;
      let c1 = a0;
      let d0 = a0;
      let d1 = a0;
      let from = left + i * leftRow;
      let at = right + j * 8;
      for (let k: usize = 0; k < inner; k++, from += leftStep, at += rightStep) {
        const first = v128.load(at);
        const second = v128.load(at, 16);
        const a = v128.load64_splat(from);
        a0 = addProduct(a0, a, first);
        a1 = addProduct(a1, a, second);
        const b = v128.load64_splat(from + leftRow);
        b0 = addProduct(b0, b, first);
        b1 = addProduct(b1, b, second);
        const c = v128.load64_splat(from + 2 * leftRow);
        c0 = addProduct(c0, c, first);
        c1 = addProduct(c1, c, second);
        const d = v128.load64_splat(from + 3 * leftRow);
        d0 = addProduct(d0, d, first);
        d1 = addProduct(d1, d, second);
      }
      const to = out + i * stride + j * 8;
      storeFour(to, a0, a1);
      storeFour(to + stride, b0, b1);
      storeFour(to + 2 * stride, c0, c1);
      storeFour(to + 3 * stride, d0, d1);
    }
  }
}

function storeFour(to: usize, first: v128, second: v128): void {
  v128.store(to, first);
  v128.store(to, second, 16);
}

/** Writes a matrix with any strides as a row-major one. */
export function gather(rows: usize, columns: usize, from: usize, rowStep: usize, columnStep: usize, out: usize): void {
  for (let j: usize = 0; j < columns; j++) {
    let at = from + j * columnStep;
    let to = out + j * 8;
    for (let i: usize = 0; i < rows; i++, at += rowStep, to += columns * 8) store<f64>(to, load<f64>(at));
  }
}

/**
 * C(i, j) = Σₖ wₖ A(i, k) B(j, k), or with `lowerOnly` about its lower triangle. The weighted A is written to `work`
 * with rows of even length. Tiles of 4 × 2 overhang as above, and an odd row of B is read one number past its end.
 */
export function multiplyWeighted(
  rows: usize,
  columns: usize,
  inner: usize,
  left: usize,
  right: usize,
  weights: usize,
  work: usize,
  lowerOnly: bool,
  out: usize,
): void {
  const length = inner * 8;
  const padded = (length + 15) & ~15;
  for (let i: usize = 0; i < rows; i++) {
    const from = left + i * length;
    const to = work + i * padded;
    for (let k: usize = 0; k < padded; k += 16)
      v128.store(to + k, f64x2.mul(v128.load(from + k), v128.load(weights + k)));
    if (padded > length) store<f64>(to + length, 0);
  }
  for (let i: usize = 0; i < rows; i += 4) {
    for (let j = <isize>(((lowerOnly ? min(i + 4, columns) : columns) - 1) & ~1); j >= 0; j -= 2) {
      rowProducts(
        work + i * padded,
        padded,
        right + j * length,
        length,
        padded,
        out + (i * columns + j) * 8,
        columns * 8,
      );
    }
  }
}
