import { bSplines } from "../numeric/splines.js";
import type { Basis, Input } from "./coding.js";
import type { Dual } from "./evaluate.js";

type Poly = Extract<Basis, { kind: "poly" }>;
type Spline = Exclude<Basis, Poly>;

export const HIGHEST_DEGREE = 20;
export const MOST_KNOTS = 200;

function basisWidth(basis: Basis): number {
  if (basis.kind === "poly") return basis.lengths.length;
  return basis.knots.length + (basis.kind === "ns" ? 1 : basis.degree) + Number(basis.intercept);
}

/** The columns of numbers that an input gives, before any factor's levels share them out. */
export const widthOf = ({ basis }: Input): number => (basis ? basisWidth(basis) : 1);

function fillPoly({ centres, ratios, lengths }: Poly, x: Float64Array, derivative: number, out: Float64Array[]): void {
  for (let i = 0; i < x.length; i++) {
    let value = 1;
    let before = 0;
    let slope = 0;
    let slopeBefore = 0;
    for (let k = 0; k < out.length; k++) {
      const shifted = x[i] - centres[k];
      const nextSlope = value + shifted * slope - ratios[k] * slopeBefore;
      const next = shifted * value - ratios[k] * before;
      slopeBefore = slope;
      slope = nextSlope;
      before = value;
      value = next;
      out[k][i] = (derivative ? slope : value) / lengths[k];
    }
  }
}

function fillBSplines(basis: Spline, x: Float64Array, derivative: number, out: Float64Array[]): void {
  const splines = bSplines(basis.lower, basis.upper, basis.knots, basis.degree);
  const active = new Float64Array(basis.degree + 1);
  const skipped = basis.intercept ? 0 : 1;
  for (let i = 0; i < x.length; i++) {
    const first = splines.evaluate(x[i], active, derivative) - skipped;
    for (let k = first < 0 ? 1 : 0; k < active.length; k++) out[first + k][i] = active[k];
  }
}

/**
 * Each cubic B-spline's weight in each natural spline. The natural splines are those with no curvature at either
 * boundary: the last columns of Q in the Householder QR of the two constraints, which is the basis that R uses.
 */
function naturalWeights({ lower, upper, knots, intercept }: Spline): Float64Array[] {
  const splines = bSplines(lower, upper, knots);
  const skipped = intercept ? 0 : 1;
  const active = new Float64Array(4);
  const constraints = [lower, upper].map((edge) => {
    const curvatures = new Float64Array(splines.size);
    const first = splines.evaluate(edge, active, 2);
    curvatures.set(active, first);
    return curvatures.subarray(skipped);
  });
  const units = Array.from({ length: splines.size }, (_, k) =>
    new Float64Array(splines.size - skipped).map((_, j) => Number(j === k - skipped)),
  );
  constraints.forEach((constraint, step) => {
    const normal = constraint.slice().fill(0, 0, step);
    const length = Math.hypot(...normal) * (normal[step] < 0 ? -1 : 1);
    normal[step] += length;
    for (const vector of [...constraints.slice(step + 1), ...units]) {
      const along = vector.reduce((total, value, j) => total + value * normal[j], 0) / (length * normal[step]);
      for (let j = 0; j < vector.length; j++) vector[j] -= along * normal[j];
    }
  });
  return units.map((unit) => unit.subarray(2));
}

function fillNatural(basis: Spline, x: Float64Array, derivative: number, out: Float64Array[]): void {
  const { lower, upper } = basis;
  const splines = bSplines(lower, upper, basis.knots);
  const weights = naturalWeights(basis);
  const active = new Float64Array(4);
  const tangent = new Float64Array(4);
  for (let i = 0; i < x.length; i++) {
    const inside = Math.min(upper, Math.max(lower, x[i]));
    const first = splines.evaluate(inside, active, derivative);
    if (inside !== x[i] && !derivative) {
      splines.evaluate(inside, tangent, 1);
      for (let k = 0; k < 4; k++) active[k] += (x[i] - inside) * tangent[k];
    }
    for (let j = 0; j < out.length; j++) {
      let total = 0;
      for (let k = 0; k < 4; k++) total += active[k] * weights[first + k][j];
      out[j][i] = total;
    }
  }
}

/** The columns of a basis at the given points, with their derivatives where the points have them. */
export function expandBasis(basis: Basis, { values, slopes }: Dual): Dual[] {
  const fill = (derivative: number) => {
    const out = Array.from({ length: basisWidth(basis) }, () => new Float64Array(values.length));
    if (basis.kind === "poly") fillPoly(basis, values, derivative, out);
    else (basis.kind === "ns" ? fillNatural : fillBSplines)(basis, values, derivative, out);
    return out;
  };
  const columns: Dual[] = fill(0).map((column) => ({ values: column }));
  if (!slopes) return columns;
  fill(1).forEach((outer, j) => {
    for (let i = 0; i < outer.length; i++) outer[i] *= slopes[i];
    columns[j].slopes = outer;
  });
  return columns;
}
