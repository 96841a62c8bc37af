/** A dense matrix, row-major. */
export interface Matrix {
  rows: number;
  columns: number;
  values: Float64Array;
}

export function zeros(rows: number, columns: number): Matrix {
  return { rows, columns, values: new Float64Array(rows * columns) };
}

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
  const inner = left.columns;
  const width = right.columns;
  for (let i = 0; i < left.rows; i++) {
    for (let j = 0; j < width; j++) {
      let total = 0;
      for (let k = 0; k < inner; k++) total += left.values[i * inner + k] * right.values[k * width + j];
      product.values[i * width + j] = total;
    }
  }
  return product;
}

export function transpose({ rows, columns, values }: Matrix): Matrix {
  const turned = zeros(columns, rows);
  for (let i = 0; i < rows; i++)
    for (let j = 0; j < columns; j++) turned.values[j * rows + i] = values[i * columns + j];
  return turned;
}

/** The given rows, in the given order. */
export function takeRows({ columns, values }: Matrix, rows: ArrayLike<number>): Matrix {
  const taken = new Float64Array(rows.length * columns);
  for (let i = 0, at = 0; i < rows.length; i++) {
    for (let j = 0, from = rows[i] * columns; j < columns; j++) taken[at++] = values[from + j];
  }
  return { rows: rows.length, columns, values: taken };
}

/** The given entries, in the given order. */
export function take(values: Float64Array, rows: ArrayLike<number>): Float64Array {
  return takeRows({ rows: values.length, columns: 1, values }, rows).values;
}

/** The lower triangle of Σᵢ wᵢ aᵢ aᵢᵀ over the rows aᵢ of A. Four rows at a time, to store a quarter as often. */
export function crossProduct({ rows, columns, values }: Matrix, weights?: Float64Array): Float64Array {
  const product = new Float64Array(columns * columns);
  let i = 0;
  for (; i + 4 <= rows; i += 4) {
    const first = i * columns;
    const second = first + columns;
    const third = second + columns;
    const fourth = third + columns;
    for (let j = 0; j < columns; j++) {
      const a = weights ? weights[i] * values[first + j] : values[first + j];
      const b = weights ? weights[i + 1] * values[second + j] : values[second + j];
      const c = weights ? weights[i + 2] * values[third + j] : values[third + j];
      const d = weights ? weights[i + 3] * values[fourth + j] : values[fourth + j];
      for (let k = 0, at = j * columns; k <= j; k++) {
        product[at + k] +=
          a * values[first + k] + b * values[second + k] + c * values[third + k] + d * values[fourth + k];
      }
    }
  }
  for (; i < rows; i++) {
    for (let j = 0; j < columns; j++) {
      const scaled = (weights ? weights[i] : 1) * values[i * columns + j];
      for (let k = 0; k <= j; k++) product[j * columns + k] += scaled * values[i * columns + k];
    }
  }
  return product;
}

/** Copies the lower triangle of a square matrix over the upper. */
export function mirror(square: Float64Array, size: number): Float64Array {
  for (let i = 0; i < size; i++) for (let j = 0; j < i; j++) square[j * size + i] = square[i * size + j];
  return square;
}

/** Aᵀv, added to `out`. */
export function addTransposed(
  { rows, columns, values }: Matrix,
  vector: Float64Array,
  out: Float64Array,
): Float64Array {
  for (let i = 0, at = 0; i < rows; i++) {
    const weight = vector[i];
    for (let j = 0; j < columns; j++) out[j] += weight * values[at++];
  }
  return out;
}

/** Aᵀv/n: least squares, when the columns of A are orthogonal with mean square 1. */
export function project(matrix: Matrix, vector: Float64Array): Float64Array {
  return addTransposed(matrix, vector, new Float64Array(matrix.columns)).map((total) => total / matrix.rows);
}
