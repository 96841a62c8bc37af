/** Overwrites a function's values at some points with its divided differences: Newton's form of the polynomial through them. */
export function divideDifferences(points: ArrayLike<number>, values: Float64Array): void {
  for (let order = 1; order < values.length; order++) {
    for (let k = values.length - 1; k >= order; k--)
      values[k] = (values[k] - values[k - 1]) / (points[k] - points[k - order]);
  }
}

/** That polynomial at x. */
export function interpolated(points: ArrayLike<number>, differences: Float64Array, x: number): number {
  let total = 0;
  for (let k = differences.length - 1; k >= 0; k--) total = total * (x - points[k]) + differences[k];
  return total;
}
