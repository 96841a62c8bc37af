// The algebra of one step of the optimizer.
import { applyRoot, type Inversion, invertInformation } from "./information.js";
import { dot, times } from "./matrix.js";

/** The Newton decrement at which any search ends: 0.0001 standard errors from the maximum. */
const CONVERGED = 1e-8;

export const moveBy = (point: Float64Array, step: Float64Array, length: number): Float64Array =>
  point.map((value, i) => value + length * step[i]);

/** H⁻¹g. A direction with no curvature still counts if it has a slope. */
export const newtonStep = ({ root, flat }: Inversion, gradient: Float64Array): Float64Array =>
  flat.reduce((step, along) => moveBy(step, along, 100 * dot(along, gradient)), applyRoot(root, gradient));

/** The largest change that a step makes, as a share of what is allowed. */
export function reach(step: Float64Array, point: Float64Array): number {
  return step.reduce((most, change, i) => Math.max(most, Math.abs(change) / (2 + Math.abs(point[i]) / 2)), 0);
}

/** The place of the parameter that a step moves most. */
export const largestMove = (step: Float64Array): number =>
  step.reduce((most, change, i) => (Math.abs(change) > Math.abs(step[most]) ? i : most), 0);

/** A short step along a direction, on the side where the value rises. */
export function uphill(direction: Float64Array, point: Float64Array, gradient: Float64Array): Float64Array {
  const length = (dot(direction, gradient) < 0 ? -1 : 1) / Math.max(1, 4 * reach(direction, point));
  return direction.map((value) => value * length);
}

/** Damps a step that goes too far (Levenberg), which holds back the flat directions and leaves the others alone. */
export function bounded(step: Float64Array, information: Float64Array, point: Float64Array, gradient: Float64Array) {
  const size = point.length;
  let damped = step;
  let ridge = Math.max(dot(step, gradient) / dot(step, step), 1e-9);
  for (let tries = 0; reach(damped, point) > 1 && tries < 60; tries++, ridge *= 3) {
    const ridged = information.map((value, at) => (at % (size + 1) ? value : value + ridge));
    damped = applyRoot(invertInformation(ridged, size).root, gradient);
  }
  return damped;
}

/** BFGS: H ← H − (Hs)(Hs)ᵀ/(sᵀHs) + yyᵀ/(sᵀy). False, with no change, if the curvature along s is not positive. */
export function update(information: Float64Array, step: Float64Array, change: Float64Array): boolean {
  const size = step.length;
  const expected = times({ rows: size, columns: size, values: information }, step);
  const [predicted, met] = [dot(step, expected), dot(step, change)];
  if (!(predicted > 0 && met > 0.01 * predicted)) return false;
  for (let i = 0; i < size; i++) {
    for (let j = 0; j < size; j++) {
      information[i * size + j] += (change[i] * change[j]) / met - (expected[i] * expected[j]) / predicted;
    }
  }
  return true;
}

/** The share by which a variance may be off for having been taken one step short of the maximum. */
const VARIANCE_ERROR = 0.005;

/**
 * Off the crest of a curved ridge, the curvature along it is wrong by about the gradient. A variance v is then wrong by
 * v times that, which matters where a parameter is weakly determined.
 */
export function isOnCrest({ root }: Inversion, gradient: Float64Array): boolean {
  const slope = Math.sqrt(dot(gradient, gradient));
  return root.values.every((value) => value * value * slope < VARIANCE_ERROR);
}

/**
 * A step that is too short for the information to change is taken unchecked. With much data, it may be a tenth of a
 * standard error long; where every pass brings the information, and so costs more, three thousandths.
 */
export function hasArrived(decrement: number, step: Float64Array, point: Float64Array, newton = false): boolean {
  const within = (share: number) => step.every((change, i) => Math.abs(change) < share * (0.3 + Math.abs(point[i])));
  const muchData = decrement > 1e3 * dot(step, step);
  return (
    decrement < CONVERGED ||
    (muchData && decrement < 1e-2 && within(3e-4)) ||
    (newton && decrement < 1e-5 && within(1e-3))
  );
}
