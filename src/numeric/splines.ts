/** The B-splines of one degree on one set of knots. At any point, at most `degree + 1` of them are not zero. */
export interface BSplines {
  /** How many there are: the interior knots, plus the degree, plus one. */
  size: number;
  /**
   * Writes into `out` the `degree + 1` splines that are active at `x`, or their derivatives of the given order, and
   * returns the index of the first. Outside the boundary, the polynomial of the nearest piece continues.
   */
  evaluate(x: number, out: Float64Array, derivative?: number): number;
}

/**
 * The Cox–de Boor recursion, Bᵢ,ₖ = (x − tᵢ) Bᵢ,ₖ₋₁ / (tᵢ₊ₖ − tᵢ) + (tᵢ₊ₖ₊₁ − x) Bᵢ₊₁,ₖ₋₁ / (tᵢ₊ₖ₊₁ − tᵢ₊₁).
 * A derivative replaces the two linear factors by k and −k. `interior` ascends, strictly inside the boundary.
 */
export function bSplines(lower: number, upper: number, interior: ArrayLike<number>, degree = 3): BSplines {
  const size = interior.length + degree + 1;
  const knots = new Float64Array(size + degree + 1).fill(lower).fill(upper, size);
  knots.set(interior, degree + 1);
  return {
    size,
    evaluate(x, out, derivative = 0) {
      let piece = degree;
      while (piece < size - 1 && x >= knots[piece + 1]) piece++;
      out[0] = derivative > degree ? 0 : 1;
      for (let k = 1; k <= degree; k++) {
        const differentiate = k > degree - derivative;
        let carried = 0;
        for (let i = 0; i < k; i++) {
          const left = knots[piece + 1 + i - k];
          const right = knots[piece + 1 + i];
          const share = out[i] / (right - left);
          out[i] = carried + (differentiate ? -k : right - x) * share;
          carried = (differentiate ? k : x - left) * share;
        }
        out[k] = carried;
      }
      return piece - degree;
    },
  };
}
