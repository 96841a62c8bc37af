import { type Matrix, zeros } from "./matrix.js";

export const asColumn = (values: Float64Array): Matrix => ({ rows: values.length, columns: 1, values });

export const columnOf = (matrix: Matrix, at: number): Float64Array => columnRange(matrix, { at, size: 1 }).values;

export const columnsOf = (matrix: Matrix): Float64Array[] =>
  Array.from({ length: matrix.columns }, (_, column) => columnOf(matrix, column));

/** The `size` columns from the one `at`. */
export function columnRange({ rows, columns, values }: Matrix, { at, size }: { at: number; size: number }): Matrix {
  const taken = zeros(rows, size);
  for (let j = 0; j < rows; j++)
    for (let c = 0; c < size; c++) taken.values[j * size + c] = values[j * columns + at + c];
  return taken;
}

/** Writes the rows of a matrix to `out` in the given order, each times its scale if there are any. */
export function gatherRows(
  { columns, values }: Matrix,
  order: Int32Array,
  out: Float64Array,
  scales?: Float64Array,
): void {
  for (let j = 0, at = 0; j < order.length; j++) {
    const scale = scales ? scales[j] : 1;
    for (let c = 0, from = order[j] * columns; c < columns; c++) out[at++] = scale * values[from + c];
  }
}

/** The mean and the SD. The SD is 0 if the values differ by rounding alone. */
export function spreadOf(values: Float64Array): { mean: number; sd: number } {
  const count = values.length;
  let shift = 0;
  for (let j = 0; j < count; j++) shift += values[j] - values[0];
  const mean = values[0] + shift / count;
  let squares = 0;
  for (let j = 0; j < count; j++) squares += (values[j] - mean) * (values[j] - mean);
  const sd = Math.sqrt(squares / count);
  return { mean, sd: sd > 1e-14 * Math.abs(mean) ? sd : 0 };
}

/** The values less their mean, over their SD; zeros if they are constant. `scores` may be `values` itself. */
export function standardized(
  values: Float64Array,
  scores: Float64Array = new Float64Array(values.length),
): { scores: Float64Array; sd: number } {
  const { mean, sd } = spreadOf(values);
  for (let j = 0, inverse = sd && 1 / sd; j < values.length; j++) scores[j] = (values[j] - mean) * inverse;
  return { scores, sd };
}

/** The k-th of some places spread evenly among `count`. Steps of the golden ratio fall in with no period of the rows. */
export const spreadPlace = (k: number, count: number): number => Math.floor(((k * 0.6180339887498949) % 1) * count);

const SAMPLE = 20_000;

/** At least `size` ascending places among `count`, one from each of as many runs; all of them if that is over half. */
export function evenSample(count: number, size: number): Int32Array {
  const stride = Math.max(1, Math.floor(count / size));
  return new Int32Array(Math.floor(count / stride)).map((_, k) => stride * k + spreadPlace(k, stride));
}

/** The values in ascending order; of very many, an even sample. */
export function sortedSample(values: Float64Array): Float64Array {
  if (values.length <= SAMPLE) return values.toSorted();
  return new Float64Array(SAMPLE).map((_, k) => values[spreadPlace(k, values.length)]).sort();
}

/** How many of the ascending values are at most `value`, by bisection. */
export function countUpTo(sorted: ArrayLike<number>, value: number): number {
  let low = 0;
  for (let high = sorted.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (sorted[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}

export const quantile = (sorted: Float64Array, share: number): number =>
  sorted[Math.round(share * (sorted.length - 1))];

/** The places of the values that are further than `limit` from zero, the furthest first. */
export function placesBeyond(values: Float64Array, limit: number): number[] {
  const places: number[] = [];
  for (let j = 0; j < values.length; j++) if (Math.abs(values[j]) > limit) places.push(j);
  return places.sort((a, b) => Math.abs(values[b]) - Math.abs(values[a]));
}

/** The numbers from 0 to `count` − 1 in runs, so that what is made for each run stays small. */
export function batches(count: number, size = 10_000): Int32Array[] {
  return Array.from({ length: Math.ceil(count / size) }, (_, k) =>
    new Int32Array(Math.min(size, count - k * size)).map((_, i) => k * size + i),
  );
}
