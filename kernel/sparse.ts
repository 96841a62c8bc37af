// AssemblyScript: the Cholesky factor, solves and selected inverse of a matrix whose first columns are sparse, and
// whose last share the dense block of tile.ts. src/numeric/tile.ts lays out the memory.
import { addProduct, factorDense, invertDense, lower, solveDense, upper } from "./tile";

export { addOuterProducts, addScaled, gatherColumns, innerProducts, scatterColumns, setNarrow } from "./batch";

let size: usize = 0;
let sparse: usize = 0;
/** The dense block's size as a multiple of 4, and the bytes in one of its rows. */
let padded: usize = 0;
let stride: usize = 0;
/** Sparse column j has the entries starts[j] … starts[j + 1] − 1, its diagonal first, in the ascending `rows`. */
let starts: usize = 0;
let rows: usize = 0;
/** Row i has the pairs uses[useStarts[i] …]: an entry below the diagonal, and the end of that entry's column. */
let useStarts: usize = 0;
let uses: usize = 0;
/** The sparse entries of A, later of A⁻¹; those of L; and four numbers of work space for each row. */
let values: usize = 0;
let factorValues: usize = 0;
let work: usize = 0;

function index(list: usize, at: usize): usize {
  return load<u32>(list + at * 4);
}

function entry(list: usize, at: usize): f64 {
  return load<f64>(list + at * 8);
}

/** The arrays lie end to end from `from`. The caller has filled `starts` and `rows`. */
export function prepare(columns: usize, sparseColumns: usize, entries: usize, from: usize): void {
  size = columns;
  sparse = sparseColumns;
  padded = (size - sparse + 3) & ~3;
  stride = (padded + 4) * 8;
  values = from;
  work = values + entries * 8;
  factorValues = work + size * 32;
  starts = factorValues + entries * 8;
  rows = starts + (sparse + 1) * 4;
  useStarts = rows + entries * 4;
  uses = useStarts + (size + 1) * 4;
  // A counting sort of the entries by row, filled from the back.
  for (let j: usize = 0; j < sparse; j++) {
    for (let at = index(starts, j) + 1; at < index(starts, j + 1); at++) advance(index(rows, at), 1);
  }
  for (let i: usize = 0; i < size; i++) advance(i + 1, index(useStarts, i));
  for (let j = sparse; j-- > 0; ) {
    for (let at = index(starts, j) + 1; at < index(starts, j + 1); at++) {
      const use = uses + advance(index(rows, at), -1) * 8;
      store<u32>(use, at);
      store<u32>(use + 4, index(starts, j + 1));
    }
  }
}

function advance(row: usize, by: usize): usize {
  const moved = index(useStarts, row) + by;
  store<u32>(useStarts + row * 4, moved);
  return moved;
}

/** Puts row i of a column at 8i + the address returned, where it stays in the cache while other columns stream past. */
function open(column: usize): usize {
  if (column >= sparse) return upper(stride, column - sparse, 0) - sparse * 8;
  for (let at = index(starts, column); at < index(starts, column + 1); at++) {
    store<f64>(work + index(rows, at) * 8, entry(values, at));
  }
  return work;
}

/**
 * A column that has every row of the dense block needs no indexes for them. Of its entries `from` … `end` − 1, this is
 * the first of an even number that are in successive rows to the last one, or `end` if the column is not so full.
 */
function runStart(from: usize, end: usize): usize {
  const length = min(end - from, size - sparse) & ~1;
  return length && index(rows, end - length) === size - length ? end - length : end;
}

/** Takes from a column what the sparse columns before it contribute. */
function updateColumn(column: usize, base: usize): void {
  for (let use = index(useStarts, column); use < index(useStarts, column + 1); use++) {
    const own = index(uses, 2 * use);
    const last = index(uses, 2 * use + 1);
    const run = runStart(own, last);
    const end = rows + run * 4;
    const scale = entry(factorValues, own);
    let from = factorValues + own * 8;
    for (let row = rows + own * 4; row < end; row += 4, from += 8) {
      const to = base + load<u32>(row) * 8;
      store<f64>(to, load<f64>(to) - scale * load<f64>(from));
    }
    const negated = f64x2.splat(-scale);
    for (let to = base + (size - last + run) * 8, stop = base + size * 8; to < stop; to += 16, from += 16) {
      v128.store(to, addProduct(v128.load(to), negated, v128.load(from)));
    }
  }
}

/** Unless A is positive definite, some pivot comes out zero or NaN. The pivots are left in the work space. */
export function factor(): void {
  for (let j: usize = 0; j < size; j++) {
    const base = open(j);
    updateColumn(j, base);
    if (j >= sparse) continue;
    const inverse = 1 / Math.sqrt(entry(base, j));
    for (let at = index(starts, j); at < index(starts, j + 1); at++) {
      store<f64>(factorValues + at * 8, entry(base, index(rows, at)) * inverse);
    }
  }
  for (let i = size - sparse; i < padded; i++) store<f64>(upper(stride, i, i), 1);
  factorDense(padded);
  for (let j: usize = 0; j < size; j++) {
    const pivot = j < sparse ? factorValues + index(starts, j) * 8 : lower(stride, j - sparse, j - sparse);
    store<f64>(work + j * 8, load<f64>(pivot));
  }
}

/** Adds this column of A⁻¹, and its mirror image, to the products A⁻¹l of the columns l of L before it. */
function multiplyColumn(column: usize, base: usize): void {
  const toValues = values - factorValues;
  for (let use = index(useStarts, column); use < index(useStarts, column + 1); use++) {
    const own = index(uses, 2 * use);
    const last = index(uses, 2 * use + 1);
    const run = runStart(own + 1, last);
    const end = rows + run * 4;
    const scale = entry(factorValues, own);
    let total = entry(values, own) + entry(base, column) * scale;
    let from = factorValues + own * 8 + 8;
    for (let row = rows + own * 4 + 4; row < end; row += 4, from += 8) {
      const inverse = entry(base, load<u32>(row));
      total += inverse * load<f64>(from);
      store<f64>(from + toValues, load<f64>(from + toValues) + inverse * scale);
    }
    const scales = f64x2.splat(scale);
    let totals = f64x2.splat(0);
    for (let at = base + (size - last + run) * 8, stop = base + size * 8; at < stop; at += 16, from += 16) {
      const inverses = v128.load(at);
      totals = addProduct(totals, inverses, v128.load(from));
      v128.store(from + toValues, addProduct(v128.load(from + toValues), inverses, scales));
    }
    store<f64>(values + own * 8, total + f64x2.extract_lane(totals, 0) + f64x2.extract_lane(totals, 1));
  }
}

/** A⁻¹ on the pattern of L, last column first (Takahashi's recurrence). The factor survives it. */
export function invert(): void {
  invertDense(padded);
  memory.fill(values, 0, work - values);
  for (let j = size; j-- > 0; ) {
    if (j < sparse) {
      const diagonal = index(starts, j);
      const inverse = 1 / entry(factorValues, diagonal);
      let total = 1.0;
      for (let at = diagonal + 1; at < index(starts, j + 1); at++) {
        total += entry(values, at) * entry(factorValues, at);
        store<f64>(values + at * 8, -inverse * entry(values, at));
      }
      store<f64>(values + diagonal * 8, total * inverse * inverse);
    }
    multiplyColumn(j, open(j));
  }
}

function subtractProduct(rest: v128, left: v128, right: v128): v128 {
  return f64x2.sub(rest, f64x2.mul(left, right));
}

function forward(column: usize): void {
  const diagonal = index(starts, column);
  const pivot = v128.load64_splat(factorValues + diagonal * 8);
  const own = work + column * 32;
  const first = f64x2.div(v128.load(own), pivot);
  const second = f64x2.div(v128.load(own, 16), pivot);
  v128.store(own, first);
  v128.store(own, second, 16);
  // Right sides are often sparse.
  if (!v128.any_true(v128.or(first, second))) return;
  for (let at = diagonal + 1, end = index(starts, column + 1); at < end; at++) {
    const to = work + index(rows, at) * 32;
    const scale = v128.load64_splat(factorValues + at * 8);
    v128.store(to, subtractProduct(v128.load(to), scale, first));
    v128.store(to, subtractProduct(v128.load(to, 16), scale, second), 16);
  }
}

function backward(column: usize): void {
  const diagonal = index(starts, column);
  const own = work + column * 32;
  let first = v128.load(own);
  let second = v128.load(own, 16);
  for (let at = diagonal + 1, end = index(starts, column + 1); at < end; at++) {
    const from = work + index(rows, at) * 32;
    const scale = v128.load64_splat(factorValues + at * 8);
    first = subtractProduct(first, scale, v128.load(from));
    second = subtractProduct(second, scale, v128.load(from, 16));
  }
  const pivot = v128.load64_splat(factorValues + diagonal * 8);
  v128.store(own, f64x2.div(first, pivot));
  v128.store(own, f64x2.div(second, pivot), 16);
}

/** Overwrites the work space, a matrix X of four columns, with A⁻¹X. */
export function solve(): void {
  for (let j: usize = 0; j < sparse; j++) forward(j);
  for (let c: usize = 0; c < 4; c++) {
    for (let i: usize = 0; i < padded; i++) {
      store<f64>(lower(stride, padded + c, i), sparse + i < size ? entry(work, 4 * (sparse + i) + c) : 0);
    }
  }
  solveDense(padded);
  for (let c: usize = 0; c < 4; c++) {
    for (let i = sparse; i < size; i++)
      store<f64>(work + i * 32 + c * 8, load<f64>(lower(stride, padded + c, i - sparse)));
  }
  for (let j = sparse; j-- > 0; ) backward(j);
}
