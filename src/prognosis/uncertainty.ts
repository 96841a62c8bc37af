import { type JointParameters, jointLayout, unpackJoint } from "../model/joint/parameters.js";
import { stepAlong } from "../numeric/boundary.js";
import { rowsOf } from "../numeric/matrix.js";
import type { Posteriors } from "../posterior/posteriors.js";
import type { Prognosis } from "./request.js";

/** In standard errors. */
const STEP = 1e-3;

export const parametersAt = ({ coding, estimates }: Prognosis): JointParameters =>
  unpackJoint(jointLayout(coding), estimates.values);

/** The slopes of some quantities along each of the estimates' directions. Their squares sum to the delta method's variance. */
export function parameterSlopes(
  { coding, estimates }: Prognosis,
  evaluate: (parameters: JointParameters) => Float64Array,
): Float64Array[] {
  const layout = jointLayout(coding);
  const at = (point: Float64Array) => evaluate(unpackJoint(layout, point));
  const centre = at(estimates.values);
  if (estimates.directions.rows === 0) return [centre.map(() => Number.NaN)];
  return rowsOf(estimates.directions).map((direction) => {
    const step = stepAlong(estimates.values, direction, STEP);
    const moved = at(estimates.values.map((value, i) => value + step * direction[i]));
    return moved.map((value, i) => (value - centre[i]) / step);
  });
}

/**
 * The delta-method variances of some quantities, over all parameters. Each time `evaluate` is called, `posteriors`
 * has been set to the same parameters, so that the patients' effects move with them.
 */
export function parameterVariances(
  model: Prognosis,
  posteriors: Posteriors<JointParameters>,
  evaluate: (parameters: JointParameters) => Float64Array,
): Float64Array {
  const slopes = parameterSlopes(model, (parameters) => {
    posteriors.set(parameters);
    return evaluate(parameters);
  });
  const variances = new Float64Array(slopes[0].length);
  for (const along of slopes) for (let i = 0; i < along.length; i++) variances[i] += along[i] ** 2;
  return variances;
}

/** The quantile at the normal score z of a gamma distribution with these cumulants, by Wilson and Hilferty's cube. */
export function skewedQuantile(mean: number, variance: number, third: number, z: number): number {
  if (variance === 0) return mean;
  const skew = Math.max(-2, Math.min(2, third / variance ** 1.5));
  const shift = z - skew / 6;
  const bend = (skew * shift) / 6;
  return mean + Math.sqrt(variance) * shift * (1 + bend + (bend * bend) / 3);
}
