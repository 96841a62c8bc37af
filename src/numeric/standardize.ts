import { cholesky, invertLower } from "./cholesky.js";
import { crossProduct, identity, type Matrix, multiply, transpose } from "./matrix.js";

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

  const products = crossProduct(matrix);
  for (let i = 0; i < columns; i++) {
    for (let j = 0; j <= i; j++) products[i * columns + j] *= j < blockStart[i] ? 0 : 1 / rows;
  }
  // T need only be invertible, so a ridge for collinear or empty columns costs no accuracy.
  let factor = products.slice();
  for (let ridge = 1e-12; !cholesky(factor, columns) && ridge < 1e3; ridge *= 1e3) {
    factor = products.map((value, at) => (at % (columns + 1) ? value : value * (1 + ridge) || 1));
  }
  const inverse = invertLower(factor, columns);
  for (let at = 0; at < rows * columns; at += columns) {
    for (let j = columns - 1; j >= 0; j--) {
      let total = 0;
      for (let k = 0, row = j * columns; k <= j; k++) total += inverse[row + k] * values[at + k];
      values[at + j] = total;
    }
  }
  return multiply(shift, transpose({ rows: columns, columns, values: inverse }));
}

/** Where a block starts with an intercept, moves its other columns near zero: time stamps would swamp XᵀX. */
function subtractFirstRow({ rows, columns, values }: Matrix, blockStart: number[]): Matrix {
  const shift = identity(columns);
  const origin = new Float64Array(columns);
  for (let j = 0, intercept = false; j < columns; j++) {
    if (blockStart[j] === j) {
      intercept = true;
      for (let i = 0; intercept && i < rows; i++) intercept = values[i * columns + j] === 1;
    } else if (intercept) {
      origin[j] = values[j];
      shift.values[blockStart[j] * columns + j] = -origin[j];
    }
  }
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
