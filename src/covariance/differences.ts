// A structure gives only its matrix. That is cheap and free of the data, so differences give its derivatives.
import { type Matrix, matrixOf, zeros } from "../numeric/matrix.js";

/** Central differences of this length have truncation and rounding errors of about 1e-10. */
const STEP = 1e-5;

/** The derivatives of a cheap, smooth function, such as a structure's matrix: a row for each of its arguments. */
export function derivativesOf(f: (point: Float64Array) => Float64Array, point: Float64Array): Matrix {
  const rows = Array.from(point, (value, i) => {
    const [upper, lower] = [f(point.with(i, value + STEP)), f(point.with(i, value - STEP))];
    for (let k = 0; k < upper.length; k++) upper[k] = (upper[k] - lower[k]) / (2 * STEP);
    return upper;
  });
  return matrixOf(rows, rows[0].length);
}

/** Second differences of this length have truncation and rounding errors of about 1e-7. */
const LONG_STEP = 3e-4;

/** The second derivatives of a cheap, smooth function. */
export function secondDerivatives(f: (point: Float64Array) => number, point: Float64Array): Matrix {
  const size = point.length;
  const derivatives = zeros(size, size);
  for (let i = 0; i < size; i++) {
    for (let j = 0; j <= i; j++) {
      const at = (first: number, second: number): number => {
        const moved = point.slice();
        moved[i] += first * LONG_STEP;
        moved[j] += second * LONG_STEP;
        return f(moved);
      };
      const value = (at(1, 1) - at(1, -1) - at(-1, 1) + at(-1, -1)) / (4 * LONG_STEP * LONG_STEP);
      derivatives.values[i * size + j] = derivatives.values[j * size + i] = value;
    }
  }
  return derivatives;
}
