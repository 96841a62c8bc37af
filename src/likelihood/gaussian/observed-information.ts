// The observed information of a Gaussian model, from its derivatives in the covariance. With one error variance the
// optimizer's point is Λ and then s = log σ², and the effects have covariance σ²Γ with Γ = ΛΛᵀ/σ². Otherwise σ is 1.
import { type Layout, unpack } from "../../model/parameters.js";
import { invertLower } from "../../numeric/cholesky.js";
import { dot, type Matrix, multiply, rowsOf, times, transpose, zeros } from "../../numeric/matrix.js";
import type { Position } from "../../numeric/objective.js";
import type { CovarianceDerivatives } from "./covariance-derivatives.js";
import { type CoefficientSlopes, combine, type FixedSolution } from "./sensitivity.js";

export const inverseOf = (lower: Matrix): Matrix => ({ ...lower, values: invertLower(lower.values, lower.rows) });

/** ABAᵀ. */
export const sandwiched = (outer: Matrix, inner: Matrix): Matrix => multiply(multiply(outer, inner), transpose(outer));

/** A factor's block of a vector of `CovarianceDerivatives`. */
export function blockOf(vector: Float64Array, at: number, q: number): Matrix {
  return { rows: q, columns: q, values: vector.subarray(at, at + q * q) };
}

/** Where the likelihood was evaluated, with β̂ there and, if there is one error variance, the sum of squares rᵀV⁻¹r. */
export interface Evaluated extends Pick<Position, "point" | "gradient"> {
  solution: FixedSolution;
  squares?: number;
}

/**
 * In Γ the observed information is twice the average less the expected one. The chain rule turns it to the point's
 * parameters. `derivatives` were taken at `regular`, which is the point or a neighbour whose Λ can be inverted.
 * Where the errors have several parameters, their rows and columns are left at zero.
 */
export function observedInformation(
  layout: Layout,
  { point, gradient, solution, squares }: Evaluated,
  { derivatives, regular }: { derivatives: CovarianceDerivatives; regular: Float64Array },
  probes: number,
): Omit<CoefficientSlopes, "slopes"> & { slopes(): FixedSolution[] } {
  const { size } = layout;
  const scaleAt = squares === undefined ? -1 : size - 1;
  const inverses = unpack(layout, regular).factors.map(inverseOf);
  const directions = directionsOf(layout, point, inverses, derivatives, scaleAt);
  const expected = sandwiched(directions, derivatives.expected(probes)).values;
  const information = derivatives.average(directions).values.map((value, at) => 2 * value - expected[at]);

  if (squares !== undefined) {
    // At a fixed Γ, s scales the sum of squares alone. Then come the second derivatives of Γ in s.
    const withScale = times(directions, derivatives.squares);
    for (let i = 0; i < size; i++) {
      const cross = withScale[i] + (i < scaleAt ? gradient[i] : 0);
      information[i * size + scaleAt] += cross;
      information[scaleAt * size + i] += cross;
    }
    information[size * size - 1] += (squares - dot(gradient.subarray(0, scaleAt), point)) / 2;
  }

  // Two entries of one column of Λ have a second derivative in Γ too.
  const inChange = derivatives.squares.map((value, at) => value - derivatives.traces[at]);
  layout.factors.forEach(({ at, rows, columns, effects: q }, group) => {
    const slope = sandwiched(transpose(inverses[group]), blockOf(inChange, derivatives.offsets[group], q)).values;
    for (let e = 0; e < rows.length; e++)
      for (let f = 0; f < rows.length; f++)
        if (columns[e] === columns[f]) information[(at + e) * size + at + f] -= 2 * slope[rows[e] * q + rows[f]];
  });

  const scaled = { estimates: solution.estimates.map(() => 0), covariance: solution.covariance };
  const slopes = () =>
    rowsOf(directions).map((row, i) => combine([derivatives.fixedSlope(row), scaled], [1, +(i === scaleAt)]));
  return { information, solution, slopes };
}

/** The change Δ that each parameter makes. With M = Λ̃⁻¹Λ, entry (r, c) of Λ gives (Λ̃⁻¹eᵣ)(Me_c)ᵀ and its mirror image, and s gives −MMᵀ. */
function directionsOf(
  layout: Layout,
  point: Float64Array,
  inverses: Matrix[],
  derivatives: CovarianceDerivatives,
  scaleAt: number,
) {
  const directions = zeros(layout.size, derivatives.size);
  const { factors } = unpack(layout, point);
  layout.factors.forEach(({ at, rows, columns, effects: q }, group) => {
    const inverse = inverses[group].values;
    const relative = multiply(inverses[group], factors[group]);
    const placeOf = (parameter: number) => parameter * derivatives.size + derivatives.offsets[group];
    rows.forEach((row, e) => {
      const half = (a: number, b: number) => inverse[a * q + row] * relative.values[b * q + columns[e]];
      for (let a = 0, to = placeOf(at + e); a < q; a++)
        for (let b = 0; b < q; b++) directions.values[to++] = half(a, b) + half(b, a);
    });
    const whole = multiply(relative, transpose(relative)).values.map((value) => -value);
    if (scaleAt >= 0) directions.values.set(whole, placeOf(scaleAt));
  });
  return directions;
}
