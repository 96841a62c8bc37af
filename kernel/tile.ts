// AssemblyScript: dense Cholesky factor, solves and inverse, on one SIMD tile.
//
// The matrix has `size` rows, a multiple of 4, each of `size` + 4 numbers, from byte 128. The factor L takes the lower
// triangle. The upper one, moved 4 columns to the right, holds A on entry and A⁻¹ after `invertDense`.

const MATRIX: usize = 128;
/** Rows worked on together, so that they stay in the cache while the others stream past. */
const PANEL: usize = 32;

export function lower(stride: usize, row: usize, column: usize): usize {
  return MATRIX + row * stride + column * 8;
}

export function upper(stride: usize, row: usize, column: usize): usize {
  return lower(stride, row, column + 4);
}

export function addProduct(total: v128, left: v128, right: v128): v128 {
  return f64x2.add(total, f64x2.mul(left, right));
}

/** The 8 inner products of four rows from `left` with two from `right`, over `length` bytes, as four rows of `out`. */
export function rowProducts(
  left: usize,
  leftRow: usize,
  right: usize,
  rightRow: usize,
  length: usize,
  out: usize,
  outRow: usize,
): void {
  let a0 = f64x2.splat(0);
  let a1 = a0;
  let b0 = a0;
  let b1 = a0;
  let c0 = a0;
  let c1 = a0;
  let d0 = a0;
  let d1 = a0;
  const end = left + length;
  const twice = 2 * leftRow;
  const thrice = 3 * leftRow;
  for (let from = left, other = right; from < end; from += 16, other += 16) {
    const first = v128.load(other);
    const second = v128.load(other + rightRow);
    const a = v128.load(from);
    a0 = addProduct(a0, a, first);
    a1 = addProduct(a1, a, second);
    const b = v128.load(from + leftRow);
    b0 = addProduct(b0, b, first);
    b1 = addProduct(b1, b, second);
    const c = v128.load(from + twice);
    c0 = addProduct(c0, c, first);
    c1 = addProduct(c1, c, second);
    const d = v128.load(from + thrice);
    d0 = addProduct(d0, d, first);
    d1 = addProduct(d1, d, second);
  }
  storeSums(out, a0, a1);
  storeSums(out + outRow, b0, b1);
  storeSums(out + 2 * outRow, c0, c1);
  storeSums(out + 3 * outRow, d0, d1);
}

/** Stores the sum of the first pair, then that of the second. */
function storeSums(to: usize, first: v128, second: v128): void {
  v128.store(to, f64x2.add(f64x2.shuffle(first, second, 0, 2), f64x2.shuffle(first, second, 1, 3)));
}

/** The 16 inner products of four rows from `left` with four from `right`, for `product` to read. */
function tile(left: usize, right: usize, stride: usize, length: usize): void {
  rowProducts(left, stride, right, stride, length * 8, 0, 32);
  rowProducts(left, stride, right + 2 * stride, stride, length * 8, 16, 32);
}

function product(left: usize, right: usize): f64 {
  return load<f64>(left * 32 + right * 8);
}

/** Lᵢⱼ = (Aᵢⱼ − Σₖ LᵢₖLⱼₖ)/Lⱼⱼ for the block at (i, j). */
function factorBlock(stride: usize, i: usize, j: usize): void {
  tile(lower(stride, i, 0), lower(stride, j, 0), stride, j);
  for (let b: usize = 0; b < 4; b++) {
    const above = lower(stride, j + b, j);
    for (let a: usize = i === j ? b : 0; a < 4; a++) {
      const row = lower(stride, i + a, j);
      let rest = load<f64>(upper(stride, j + b, i + a)) - product(a, b);
      for (let k: usize = 0; k < b * 8; k += 8) rest -= load<f64>(row + k) * load<f64>(above + k);
      store<f64>(row + b * 8, row === above ? Math.sqrt(rest) : rest / load<f64>(above + b * 8));
    }
  }
}

/** Unless A is positive definite, the diagonal of L comes out zero or NaN. */
export function factorDense(size: usize): void {
  const stride = (size + 4) * 8;
  for (let first: usize = 0; first < size; first += PANEL) {
    const end = min(first + PANEL, size);
    for (let j: usize = 0; j < end; j += 4) for (let i = max(first, j); i < end; i += 4) factorBlock(stride, i, j);
  }
}

/** Y = L⁻ᵀ has Yᵢⱼ = (δᵢⱼ − Σₖ YᵢₖLⱼₖ)/Lⱼⱼ. */
function invertBlock(stride: usize, i: usize, j: usize): void {
  tile(upper(stride, i, i), lower(stride, j, i), stride, j - i);
  for (let b: usize = 0; b < 4; b++) {
    const factorRow = lower(stride, j + b, j);
    for (let a: usize = 0; a < 4; a++) {
      const row = upper(stride, i + a, j);
      let rest = (i + a === j + b ? 1.0 : 0.0) - product(a, b);
      for (let k: usize = 0; k < b * 8; k += 8) rest -= load<f64>(row + k) * load<f64>(factorRow + k);
      store<f64>(row + b * 8, rest / load<f64>(factorRow + b * 8));
    }
  }
}

/** A⁻¹ = YYᵀ. In this order, a block of Y is overwritten after its last use. */
function squareBlock(stride: usize, size: usize, i: usize, j: usize): void {
  tile(upper(stride, i, j), upper(stride, j, j), stride, size - j);
  for (let a: usize = 0; a < 4; a++) {
    for (let b: usize = 0; b < 4; b++) store<f64>(upper(stride, i + a, j + b), product(a, b));
  }
}

export function invertDense(size: usize): void {
  const stride = (size + 4) * 8;
  for (let first: usize = 0; first < size; first += PANEL) {
    for (let j = first; j < size; j += 4) {
      for (let i = first; i <= j && i < first + PANEL; i += 4) invertBlock(stride, i, j);
    }
  }
  for (let first: usize = 0; first < size; first += PANEL) {
    for (let j = first; j < size; j += 4) {
      for (let i = first; i <= j && i < first + PANEL; i += 4) squareBlock(stride, size, i, j);
    }
  }
}

/** Overwrites the four rows that follow the matrix, each a vector x, with A⁻¹x. */
export function solveDense(size: usize): void {
  const stride = (size + 4) * 8;
  for (let j: usize = 0; j < size; j += 4) {
    tile(lower(stride, size, 0), lower(stride, j, 0), stride, j);
    for (let b: usize = 0; b < 4; b++) {
      const factorRow = lower(stride, j + b, j);
      for (let a: usize = 0; a < 4; a++) {
        const row = lower(stride, size + a, j);
        let rest = load<f64>(row + b * 8) - product(a, b);
        for (let k: usize = 0; k < b * 8; k += 8) rest -= load<f64>(row + k) * load<f64>(factorRow + k);
        store<f64>(row + b * 8, rest / load<f64>(factorRow + b * 8));
      }
    }
  }
  for (let j = size; j-- > 0; ) {
    for (let a: usize = 0; a < 4; a++) substitute(lower(stride, size + a, 0), lower(stride, j, 0), j * 8);
  }
}

/** One step of solving Lᵀx = y: finishes the entry at byte `last`, and takes it out of those before. */
function substitute(vector: usize, factorRow: usize, last: usize): void {
  const value = load<f64>(vector + last) / load<f64>(factorRow + last);
  const negated = f64x2.splat(-value);
  for (let k: usize = 0; k < last; k += 16) {
    v128.store(vector + k, addProduct(v128.load(vector + k), negated, v128.load(factorRow + k)));
  }
  store<f64>(vector + last, value);
}
