// What the optimizer needs when the maximum is on the edge of the parameter space: at a variance of zero, or with a
// parameter at infinity.
import { symmetricEigen } from "./eigen.js";
import { type Inversion, invertInformation } from "./information.js";
import { dot, identity, mirror, multiply, times } from "./matrix.js";
import type { Objective } from "./objective.js";

/** Standardized parameters are of order 1, so a direction with a standard error past this is running to infinity. */
export const RUNAWAY_ERROR = 100;
/**
 * A parameter with a smaller share of such a direction takes no part in it. The first cut that leaves the direction flat is
 * used, or else the last. A single cut could keep one end of a ridge and drop the other, which would spoil the ridge's errors.
 */
const STRAY_SHARES = [0.1, 0.03, 0.01];

/** A logarithm or a logit that is running to infinity is at least this large. */
const FAR_OUT = 5;

/**
 * The length of a difference along one direction of the estimates: `share` of a standard error, unless that would move a
 * large parameter by over 1%. One at infinity has so vast a standard error that any share of it would overflow.
 */
export function stepAlong(values: Float64Array, direction: Float64Array, share: number): number {
  return values.reduce(
    (step, value, i) => (Math.abs(value) > FAR_OUT ? Math.min(step, 0.01 * Math.abs(value / direction[i])) : step),
    share,
  );
}

/** The two parameters that have shrunk by the largest factor between two points. */
export function vanishing(earlier: Float64Array, later: Float64Array): number[] {
  const left = later.map((value, i) => Math.abs(value / earlier[i]));
  return [...left.keys()]
    .filter((i) => left[i] < 1)
    .sort((i, j) => left[i] - left[j])
    .slice(0, 2);
}

/** The objective with one parameter held at zero. That parameter has no slope, and a curvature of 1. */
export function holdingAtZero(objective: Objective, index: number): Objective {
  const { information } = objective;
  let whole: Float64Array;
  return {
    newton: objective.newton,
    noise: objective.noise,
    async evaluate(point, gradient) {
      const value = await objective.evaluate(point[index] ? point.with(index, 0) : point, gradient);
      whole = gradient.slice();
      gradient[index] = -point[index];
      return value;
    },
    information:
      information &&
      (async (position) => {
        const size = whole.length;
        const held = (await information.call(objective, { ...position, gradient: whole })).slice();
        for (let i = 0; i < size; i++) held[i * size + index] = held[index * size + i] = +(i === index);
        return held;
      }),
  };
}

/**
 * The information, with the directions that run to infinity made independent of the other parameters.
 *
 * As theta grows or a probability falls to zero, the likelihood tends to that of a smaller model. The curvature d along
 * that direction and its cross terms c vanish together, so c²/d, which they take from the other parameters'
 * information, tends to zero. Computed, it is one rounding error over another, and can have any size.
 * A direction that lies mostly among the parameters from `finiteFrom` on is merely weak, and is left as it is.
 */
export function separateRunaways(
  given: Float64Array,
  size: number,
  finiteFrom = size,
): { information: Float64Array; inversion: Inversion } {
  const inversion = invertInformation(given, size);
  const isRegular = inversion.root.values.every((value) => Math.abs(value) < RUNAWAY_ERROR / Math.sqrt(size));
  if (isRegular || !given.every(Number.isFinite)) return { information: given, inversion };

  const square = (values: Float64Array) => ({ rows: size, columns: size, values });
  const symmetric = mirror(given.slice(), size);
  const { values, vectors } = symmetricEigen(symmetric, size);
  const runaways = [...values.keys()].filter(
    (k) =>
      Math.abs(values[k]) < RUNAWAY_ERROR ** -2 &&
      Math.hypot(...vectors.subarray(k * size, k * size + finiteFrom)) > 0.5,
  );
  const withoutStrays = (k: number, share: number) =>
    vectors
      .slice(k * size, (k + 1) * size)
      .map((entry, i) => (runaways.some((other) => Math.abs(vectors[other * size + i]) > share) ? entry : 0));
  const isFlat = (direction: Float64Array) =>
    Math.abs(dot(direction, times(square(symmetric), direction))) < 2 * RUNAWAY_ERROR ** -2;
  const share =
    STRAY_SHARES.find((cut) => runaways.every((k) => isFlat(withoutStrays(k, cut)))) ?? Math.min(...STRAY_SHARES);
  // The projection onto all other directions, and the runaways' own curvature.
  const others = identity(size);
  const own = new Float64Array(size * size);
  for (const k of runaways) {
    const direction = times(others, withoutStrays(k, share));
    const squaredLength = dot(direction, direction);
    for (let at = 0; at < own.length; at++) {
      const product = (direction[at % size] * direction[Math.floor(at / size)]) / squaredLength;
      others.values[at] -= product;
      own[at] += values[k] * product;
    }
  }
  const information = multiply(multiply(others, square(symmetric)), others).values.map((value, at) => value + own[at]);
  return { information, inversion: invertInformation(information, size) };
}

/** A parameter is on its boundary if putting it there costs about a millionth of a unit of log-likelihood. */
const BOUNDARY_COST = 1e-5;

/** Whether a standardized parameter counts as on its boundary, given its distance from there and its information. */
export const isOnBoundary = (distance: number, information: number): boolean =>
  Math.abs(distance) < 0.05 && distance ** 2 * Math.abs(information) < BOUNDARY_COST;
