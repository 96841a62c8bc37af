// AssemblyScript: sparse products and vector arithmetic on batches of eight vectors. A batch keeps the eight entries
// of each row together, in 64 bytes, so that one trip to memory serves them all. src/numeric/batch.ts lays them out.
import { addProduct } from "./tile";

const ROW: usize = 64;

/** Whether only the first two vectors of a batch are in use, so that the products can leave the others at zero. */
let isNarrow = false;

export function setNarrow(narrow: bool): void {
  isNarrow = narrow;
}

/** For each column j in the range: row j of `out` = Σᵢ Aᵢⱼ × row i of x. */
export function gatherColumns(
  first: usize,
  end: usize,
  starts: usize,
  rows: usize,
  values: usize,
  x: usize,
  out: usize,
): void {
  const narrow = isNarrow;
  for (let j = first; j < end; j++) {
    let a = f64x2.splat(0);
    let b = a;
    let c = a;
    let d = a;
    for (let at = <usize>load<u32>(starts + j * 4), last = <usize>load<u32>(starts + j * 4, 4); at < last; at++) {
      const from = x + load<u32>(rows + at * 4) * ROW;
      const entry = v128.load64_splat(values + at * 8);
      a = addProduct(a, entry, v128.load(from));
      if (narrow) continue;
      b = addProduct(b, entry, v128.load(from, 16));
      c = addProduct(c, entry, v128.load(from, 32));
      d = addProduct(d, entry, v128.load(from, 48));
    }
    const to = out + j * ROW;
    v128.store(to, a);
    v128.store(to, b, 16);
    v128.store(to, c, 32);
    v128.store(to, d, 48);
  }
}

/** For each column j in the range: row i of `out` gains `scale` × Aᵢⱼ × row j of x. */
export function scatterColumns(
  first: usize,
  end: usize,
  starts: usize,
  rows: usize,
  values: usize,
  x: usize,
  out: usize,
  scale: f64,
): void {
  const factor = f64x2.splat(scale);
  const narrow = isNarrow;
  for (let j = first; j < end; j++) {
    const from = x + j * ROW;
    const a = f64x2.mul(factor, v128.load(from));
    const b = f64x2.mul(factor, v128.load(from, 16));
    const c = f64x2.mul(factor, v128.load(from, 32));
    const d = f64x2.mul(factor, v128.load(from, 48));
    for (let at = <usize>load<u32>(starts + j * 4), last = <usize>load<u32>(starts + j * 4, 4); at < last; at++) {
      const to = out + load<u32>(rows + at * 4) * ROW;
      const entry = v128.load64_splat(values + at * 8);
      v128.store(to, addProduct(v128.load(to), entry, a));
      if (narrow) continue;
      v128.store(to, addProduct(v128.load(to, 16), entry, b), 16);
      v128.store(to, addProduct(v128.load(to, 32), entry, c), 32);
      v128.store(to, addProduct(v128.load(to, 48), entry, d), 48);
    }
  }
}

/** The products of two rows' eight entries, summed into two lanes. */
function rowProduct(left: usize, right: usize): v128 {
  const a = f64x2.mul(v128.load(left), v128.load(right));
  const b = f64x2.mul(v128.load(left, 16), v128.load(right, 16));
  return f64x2.add(
    addProduct(a, v128.load(left, 32), v128.load(right, 32)),
    addProduct(b, v128.load(left, 48), v128.load(right, 48)),
  );
}

/** Adds `scale` × (XYᵀ + YXᵀ) to the entries that A keeps in the columns of the range. */
export function addOuterProducts(
  first: usize,
  end: usize,
  starts: usize,
  rows: usize,
  values: usize,
  x: usize,
  y: usize,
  scale: f64,
): void {
  for (let j = first; j < end; j++) {
    for (let at = <usize>load<u32>(starts + j * 4), last = <usize>load<u32>(starts + j * 4, 4); at < last; at++) {
      const row = load<u32>(rows + at * 4) * ROW;
      const lanes = f64x2.add(rowProduct(x + j * ROW, y + row), rowProduct(y + j * ROW, x + row));
      const total = f64x2.extract_lane(lanes, 0) + f64x2.extract_lane(lanes, 1);
      store<f64>(values + at * 8, load<f64>(values + at * 8) + scale * total);
    }
  }
}

/** Writes the eight inner products of x and y, over the rows in the range. */
export function innerProducts(first: usize, end: usize, x: usize, y: usize, out: usize): void {
  let a = f64x2.splat(0);
  let b = a;
  let c = a;
  let d = a;
  for (let at = first * ROW; at < end * ROW; at += ROW) {
    a = addProduct(a, v128.load(x + at), v128.load(y + at));
    b = addProduct(b, v128.load(x + at, 16), v128.load(y + at, 16));
    c = addProduct(c, v128.load(x + at, 32), v128.load(y + at, 32));
    d = addProduct(d, v128.load(x + at, 48), v128.load(y + at, 48));
  }
  v128.store(out, a);
  v128.store(out, b, 16);
  v128.store(out, c, 32);
  v128.store(out, d, 48);
}

/** `out` = x + y × the eight numbers at `scales`, over the rows in the range. */
export function addScaled(first: usize, end: usize, x: usize, y: usize, scales: usize, out: usize): void {
  const a = v128.load(scales);
  const b = v128.load(scales, 16);
  const c = v128.load(scales, 32);
  const d = v128.load(scales, 48);
  for (let at = first * ROW; at < end * ROW; at += ROW) {
    v128.store(out + at, addProduct(v128.load(x + at), a, v128.load(y + at)));
    v128.store(out + at, addProduct(v128.load(x + at, 16), b, v128.load(y + at, 16)), 16);
    v128.store(out + at, addProduct(v128.load(x + at, 32), c, v128.load(y + at, 32)), 32);
    v128.store(out + at, addProduct(v128.load(x + at, 48), d, v128.load(y + at, 48)), 48);
  }
}
