import { limits } from "../limits.js";

/** Nodes in ascending order, and their weights. */
export interface Rule {
  nodes: Float64Array;
  weights: Float64Array;
}

/**
 * The Gauss rule of the symmetric orthonormal polynomials x pₖ = aₖ₊₁ pₖ₊₁ + aₖ pₖ₋₁, with weights that sum to 1.
 * Newton's method descends to each root in turn from above, with the roots already found divided out.
 */
function gaussRule(count: number, bound: number, coefficient: (degree: number) => number): Rule {
  const links = Float64Array.from({ length: count + 1 }, (_, degree) => (degree ? coefficient(degree) : 0));
  const nodes = new Float64Array(count);
  const weights = new Float64Array(count);
  for (let i = count - 1, x = bound; 2 * i >= count - 1; i--) {
    if (2 * i === count - 1) x = 0;
    let squares = 0;
    for (let step = 1, tries = 0; Math.abs(step) > 1e-15 * bound && tries < 500; tries++) {
      let [value, lower, slope, lowerSlope] = [1, 0, 0, 0];
      squares = 0;
      for (let k = 0; k < count; k++) {
        squares += value * value;
        const nextValue = (x * value - links[k] * lower) / links[k + 1];
        const nextSlope = (value + x * slope - links[k] * lowerSlope) / links[k + 1];
        lower = value;
        lowerSlope = slope;
        value = nextValue;
        slope = nextSlope;
      }
      let poles = 0;
      for (let j = i + 1; j < count; j++) poles += 1 / (x - nodes[j]);
      step = value / (slope - value * poles);
      x -= step;
    }
    nodes[count - 1 - i] = -x;
    nodes[i] = x;
    weights[i] = weights[count - 1 - i] = 1 / squares;
    x -= (0.1 * bound) / count ** 2;
  }
  return { nodes, weights };
}

function remembered<Value>(make: (count: number) => Value): (count: number) => Value {
  const made: Value[] = [];
  return (count) => {
    made[count] ??= make(count);
    return made[count];
  };
}

/** E f(x) ≈ Σ wₖ f(xₖ) for a standard normal x. */
export const gaussHermite = remembered((count) => gaussRule(count, 2 * Math.sqrt(count), Math.sqrt));

/** The largest Gauss–Hermite rule reaches this many SDs. */
const REACH = 34;
/** The nodes of a trapezoid rule are about evenly spaced within this many SDs, and further apart beyond. */
const EVEN_WITHIN = 6;

/** The same mean by the trapezoid rule in t, with x = c sinh(t/c) and c = `EVEN_WITHIN`. */
const normalTrapezoid = remembered((count): Rule => {
  const step = (2 * Math.asinh(REACH / EVEN_WITHIN)) / (count - 1);
  const angles = Float64Array.from({ length: count }, (_, k) => step * (k - (count - 1) / 2));
  const nodes = angles.map((angle) => EVEN_WITHIN * Math.sinh(angle));
  const density = (x: number) => Math.exp(-0.5 * x * x) / Math.sqrt(2 * Math.PI);
  return { nodes, weights: nodes.map((x, k) => density(x) * EVEN_WITHIN * Math.cosh(angles[k]) * step) };
});

/**
 * A rule of any size for a standard normal x. An integrand that the largest Gauss–Hermite rule does not settle has a
 * cliff or a corner. The spacing of such rules falls only as 1/√count, so a trapezoid rule takes over.
 */
export const normalRule = (count: number): Rule =>
  count > limits.nodesPerDimension ? normalTrapezoid(count) : gaussHermite(count);

/** ∫₀¹ f(x) dx ≈ Σ wₖ f(xₖ). */
export const gaussLegendre = remembered((count): Rule => {
  const { nodes, weights } = gaussRule(count, 1, (degree) => degree / Math.sqrt(4 * degree * degree - 1));
  return { nodes: nodes.map((x) => (x + 1) / 2), weights };
});
