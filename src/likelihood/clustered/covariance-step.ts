import { diagonalOf, type Layout, unpackFactor } from "../../model/parameters.js";
import { cholesky, invert, invertLower } from "../../numeric/cholesky.js";
import { dot, type Matrix, mirror, multiply, times, transpose } from "../../numeric/matrix.js";
import type { Position } from "../../numeric/objective.js";
import { maximize } from "../../numeric/optimizer.js";

/** Dividing by a smaller diagonal entry of Λ would magnify the quadrature's errors. */
const SMALLEST_PIVOT = 0.02;
/** A Newton step that moves Λ by less than this share of its smallest diagonal entry meets no bend. */
const STRAIGHT = 0.1;

/**
 * The peak of the quadratic model of a one-factor log-likelihood in β and D = ΛΛᵀ. Near a singular D, the ridge of the
 * likelihood is straight in D and curved in Λ, where Newton's steps creep along it. Undefined if they serve as well.
 *
 * A step Δ changes D as much as δ = Δ + ΛΦ(AAᵀ) would to first order, where A = Λ⁻¹Δ and Φ keeps the lower triangle with
 * half the diagonal. The model is g·δ − ½ δᵀCδ, with the C that gives it the likelihood's own information at Δ = 0.
 */
export async function peakInCovariance(
  layout: Layout,
  { point, gradient }: Position,
  information: Float64Array,
  newtonStep: Float64Array,
): Promise<Float64Array | undefined> {
  const { size } = layout;
  const { at, effects: q, rows, columns } = layout.factors[0];
  const pivot = Math.min(...diagonalOf(layout.factors).map((i) => Math.abs(point[i])));
  const bends = rows.some((_, e) => Math.abs(newtonStep[at + e]) > STRAIGHT * pivot);
  if (q === 1 || pivot < SMALLEST_PIVOT || !bends || !mayBeSingular(layout, point, information)) return undefined;

  const factorOf = (values: Float64Array): Matrix => unpackFactor(layout.factors[0], values);
  const plus = (values: Float64Array, { values: entries }: Matrix): Float64Array => {
    const sum = values.slice();
    for (let e = 0; e < rows.length; e++) sum[at + e] += entries[rows[e] * q + columns[e]];
    return sum;
  };
  const factor = factorOf(point);
  const inverse = { ...factor, values: invertLower(factor.values, q) };
  /** The M with w·(δ − Δ) = ½ tr ΔᵀMΔ: twice the slope in D of what has the slope w in Λ. */
  const bendOf = (slope: Float64Array): Matrix => {
    const inner = multiply(transpose(factor), factorOf(slope));
    mirror(inner.values, q);
    return multiply(multiply(transpose(inverse), inner), inverse);
  };

  const curvature: Matrix = { rows: size, columns: size, values: information.slice() };
  const bend = bendOf(gradient).values;
  for (let e = 0; e < rows.length; e++) {
    for (let f = 0; f < rows.length; f++)
      if (columns[e] === columns[f]) curvature.values[(at + e) * size + at + f] += bend[rows[e] * q + rows[f]];
  }
  if (!cholesky(curvature.values.slice(), size)) return undefined;

  const evaluate = (moved: Float64Array, out: Float64Array): number => {
    const step = moved.map((value, i) => value - point[i]);
    const relative = multiply(inverse, factorOf(step));
    const square = multiply(relative, transpose(relative));
    for (let a = 0; a < q; a++) for (let b = a; b < q; b++) square.values[a * q + b] *= a === b ? 0.5 : 0;
    const change = plus(step, multiply(factor, square));
    const slope = times(curvature, change).map((pull, i) => gradient[i] - pull);
    out.set(plus(slope, multiply(bendOf(slope), factorOf(step))));
    return (dot(gradient, change) + dot(slope, change)) / 2;
  };
  const peak = await maximize({ evaluate }, point);
  return peak.converged ? peak.point : undefined;
}

/** Whether a diagonal entry of Λ is within a few standard errors of zero. Further out, Λ is the straighter scale. */
function mayBeSingular(layout: Layout, point: Float64Array, information: Float64Array): boolean {
  const { size } = layout;
  const factor = information.slice();
  if (!cholesky(factor, size)) return false;
  const covariance = invert(factor, size);
  return diagonalOf(layout.factors).some((i) => point[i] ** 2 < 16 * covariance[i * size + i]);
}
