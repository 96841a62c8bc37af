import { cholesky, invertLower } from "./cholesky.js";
import { batchRows, copy, crossProduct, identity, type Matrix, multiply, transpose, zeros } from "./matrix.js";
import { smallProduct } from "./product.js";
import { sparseCrossProduct } from "./sparse-product.js";

/**
 * Overwrites X with XT, whose columns are orthogonal with mean square 1, and returns the upper triangular T.
 * Coefficients map back as β = Tβ̃. Columns mix only within the successive `blocks`.
 */
export function orthogonalize(matrix: Matrix, blocks: number[] = [matrix.columns]): Matrix {
  const { rows, columns, values } = matrix;
  const blockStart = blocks.flatMap((size, b) =>
    Array<number>(size).fill(blocks.slice(0, b).reduce((s, n) => s + n, 0)),
  );
  const shift = subtractFirstRow(matrix, blockStart);

  const products = sparseCrossProduct(matrix) ?? crossProduct(matrix);
  for (let i = 0; i < columns; i++) {
    for (let j = 0; j <= i; j++) products[i * columns + j] *= j < blockStart[i] ? 0 : 1 / rows;
  }
  // T need only be invertible, so a ridge for collinear or empty columns costs no accuracy.
  let factor = products.slice();
  for (let ridge = 1e-12; !cholesky(factor, columns) && ridge < 1e3; ridge *= 1e3) {
    factor = products.map((value, at) => (at % (columns + 1) ? value : value * (1 + ridge) || 1));
  }
  const transform = transpose({ rows: columns, columns, values: invertLower(factor, columns) });
  const product = zeros(Math.min(rows, batchRows(columns)), columns);
  for (let from = 0; from < rows; from += product.rows) {
    const count = Math.min(product.rows, rows - from);
    smallProduct(
      count,
      columns,
      columns,
      values,
      from * columns,
      columns,
      1,
      transform.values,
      columns,
      1,
      product.values,
      0,
    );
    copy(product.values, 0, count * columns, values, from * columns);
  }
  return multiply(shift, transform);
}

/** Where a block starts with an intercept, moves those of its columns that lie far from zero: time stamps would swamp XᵀX. */
function subtractFirstRow({ rows, columns, values }: Matrix, blockStart: number[]): Matrix {
  const shift = identity(columns);
  const origin = new Float64Array(columns);
  for (let j = 0, intercept = false; j < columns; j++) {
    if (blockStart[j] === j) {
      intercept = true;
      for (let i = 0; intercept && i < rows; i++) intercept = values[i * columns + j] === 1;
    } else if (intercept) {
      const spread =
        Math.abs(values[(rows >> 1) * columns + j] - values[j]) +
        Math.abs(values[(rows - 1) * columns + j] - values[j]);
      origin[j] = Math.abs(values[j]) > Math.max(10 * spread, 1) ? values[j] : 0;
      shift.values[blockStart[j] * columns + j] = -origin[j];
    }
  }
  if (origin.every((value) => value === 0)) return shift;
  for (let at = 0; at < rows * columns; at += columns) for (let j = 0; j < columns; j++) values[at + j] -= origin[j];
  return shift;
}

/** Overwrites β with T⁻¹β, for an upper triangular T. */
export function standardizeCoefficients({ columns, values }: Matrix, coefficients: Float64Array): Float64Array {
  for (let i = columns - 1; i >= 0; i--) {
    for (let j = i + 1; j < columns; j++) coefficients[i] -= values[i * columns + j] * coefficients[j];
    coefficients[i] /= values[i * columns + i];
  }
  return coefficients;
}
