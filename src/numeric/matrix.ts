import { smallProduct } from "./product.js";

/** A dense matrix, row-major. */
export interface Matrix {
  rows: number;
  columns: number;
  values: Float64Array;
}

export function zeros(rows: number, columns: number): Matrix {
  return { rows, columns, values: new Float64Array(rows * columns) };
}

/** A buffer with room for `length` numbers: the same one if it has it. */
export const withRoom = (buffer: Float64Array, length: number): Float64Array =>
  buffer.length < length ? new Float64Array(Math.ceil(1.3 * length)) : buffer;

export function identity(size: number): Matrix {
  const matrix = zeros(size, size);
  for (let i = 0; i < size; i++) matrix.values[i * size + i] = 1;
  return matrix;
}

export function dot(left: ArrayLike<number>, right: ArrayLike<number>): number {
  let total = 0;
  for (let i = 0; i < left.length; i++) total += left[i] * right[i];
  return total;
}

/** The inner product of `length` entries, from the given places. */
export function dotAt(
  left: Float64Array,
  leftAt: number,
  right: Float64Array,
  rightAt: number,
  length: number,
): number {
  let total = 0;
  for (let i = 0; i < length; i++) total += left[leftAt + i] * right[rightAt + i];
  return total;
}

/** The sum of some vectors. That of one is the vector itself. */
export function addUp(vectors: Float64Array[]): Float64Array {
  const total = vectors.length > 1 ? vectors[0].slice() : vectors[0];
  for (let k = 1; k < vectors.length; k++) for (let i = 0; i < total.length; i++) total[i] += vectors[k][i];
  return total;
}

/** The product A x, plus `offset` where given. */
export function times(
  { rows, columns, values }: Matrix,
  vector: ArrayLike<number>,
  offset?: Float64Array,
  out: Float64Array = new Float64Array(rows),
): Float64Array {
  for (let i = 0, at = 0; i < rows; i++) {
    let total = offset ? offset[i] : 0;
    for (let j = 0; j < columns; j++) total += values[at++] * vector[j];
    out[i] = total;
  }
  return out;
}

/** The product A B. */
export function multiply(left: Matrix, right: Matrix, product: Matrix = zeros(left.rows, right.columns)): Matrix {
  const { rows, columns: inner, values } = left;
  const width = right.columns;
  for (let from = 0, batch = batchRows(inner); from < rows; from += batch) {
    smallProduct(
      Math.min(batch, rows - from),
      width,
      inner,
      values,
      from * inner,
      inner,
      1,
      right.values,
      width,
      1,
      product.values,
      from * width,
    );
  }
  return product;
}

export function transpose({ rows, columns, values }: Matrix): Matrix {
  const turned = zeros(columns, rows);
  for (let i = 0; i < rows; i++)
    for (let j = 0; j < columns; j++) turned.values[j * rows + i] = values[i * columns + j];
  return turned;
}

/** Views of the rows. */
export const rowsOf = ({ rows, columns, values }: Matrix): Float64Array[] =>
  Array.from({ length: rows }, (_, i) => values.subarray(i * columns, (i + 1) * columns));

/** The matrix with these rows. */
export function matrixOf(rows: ArrayLike<number>[], columns: number): Matrix {
  const matrix = zeros(rows.length, columns);
  for (const [i, row] of rows.entries()) matrix.values.set(row, i * columns);
  return matrix;
}

/** Copies `length` numbers. A view costs more to make than a short loop does to run. */
export function copy(source: Float64Array, from: number, length: number, target: Float64Array, to: number): void {
  if (length > 64) target.set(source.subarray(from, from + length), to);
  else for (let k = 0; k < length; k++) target[to + k] = source[from + k];
}

/** The given rows, in the given order. */
export function takeRows({ columns, values }: Matrix, rows: ArrayLike<number>): Matrix {
  const taken = new Float64Array(rows.length * columns);
  for (let i = 0, end = 1; i < rows.length; i = end++) {
    while (end < rows.length && rows[end] === rows[end - 1] + 1) end++;
    // Data are often sorted already, and a run is copied at once.
    copy(values, rows[i] * columns, (end - i) * columns, taken, i * columns);
  }
  return { rows: rows.length, columns, values: taken };
}

/** The given entries, in the given order. */
export function take(values: Float64Array, rows: ArrayLike<number>): Float64Array {
  return takeRows({ rows: values.length, columns: 1, values }, rows).values;
}

/**
 * Rows of a tall matrix that are worked on together: about as many as stay in the fastest cache. A wide matrix gets more,
 * as far as the kernel takes them, since each batch also copies a square of its width.
 */
export const batchRows = (columns: number): number =>
  Math.floor(Math.max(16, 2048 / (columns + 1), Math.min(64, 1.9e7 / columns ** 2)));

let weighted = new Float64Array(0);

/** Σᵢ wᵢ aᵢ aᵢᵀ over the rows aᵢ of A. */
export function crossProduct({ rows, columns, values }: Matrix, weights?: Float64Array, out?: Float64Array) {
  const product = out?.fill(0) ?? new Float64Array(columns * columns);
  const batch = batchRows(columns);
  const part = rows > batch ? product.slice() : product;
  if (weights && weighted.length < batch * columns) weighted = new Float64Array(batch * columns);
  for (let from = 0; from < rows; from += batch) {
    const count = Math.min(batch, rows - from);
    const at = from * columns;
    for (let i = 0, k = 0; weights && i < count; i++) {
      for (let j = 0, weight = weights[from + i]; j < columns; j++, k++) weighted[k] = weight * values[at + k];
    }
    smallProduct(
      columns,
      columns,
      count,
      values,
      at,
      1,
      columns,
      weights ? weighted : at ? values.subarray(at) : values,
      columns,
      1,
      part,
      0,
    );
    for (let k = 0; part !== product && k < part.length; k++) product[k] += part[k];
  }
  return product;
}

/** Copies the lower triangle of a square matrix over the upper. */
export function mirror(square: Float64Array, size: number): Float64Array {
  for (let i = 0; i < size; i++) for (let j = 0; j < i; j++) square[j * size + i] = square[i * size + j];
  return square;
}

/** Aᵀv, added to `out`. It may be kept to the rows from `from` to before `to`. */
export function addTransposed(
  { rows, columns, values }: Matrix,
  vector: Float64Array,
  out: Float64Array,
  from = 0,
  to = rows,
): Float64Array {
  let i = from;
  // Four rows at a time read and write `out` a quarter as often.
  for (; i + 4 <= to; i += 4) {
    const first = vector[i];
    const second = vector[i + 1];
    const third = vector[i + 2];
    const fourth = vector[i + 3];
    for (let j = 0, at = i * columns; j < columns; j++, at++)
      out[j] +=
        first * values[at] +
        second * values[at + columns] +
        third * values[at + 2 * columns] +
        fourth * values[at + 3 * columns];
  }
  for (; i < to; i++) for (let j = 0; j < columns; j++) out[j] += vector[i] * values[i * columns + j];
  return out;
}

/** Aᵀv/n: least squares, when the columns of A are orthogonal with mean square 1. */
export function project(matrix: Matrix, vector: Float64Array): Float64Array {
  return addTransposed(matrix, vector, new Float64Array(matrix.columns)).map((total) => total / matrix.rows);
}
