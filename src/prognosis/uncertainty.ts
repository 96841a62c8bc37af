import { type JointParameters, jointLayout, unpackJoint } from "../model/joint/parameters.js";
import type { Posteriors } from "../posterior/joint.js";
import type { Prognosis } from "./request.js";

/** In standard errors. */
const STEP = 1e-3;

export const parametersAt = ({ coding, estimates }: Prognosis): JointParameters =>
  unpackJoint(jointLayout(coding), estimates.values);

/**
 * The delta-method variances of some quantities, over all parameters. Each time `evaluate` is called, `posteriors`
 * has been set to the same parameters, so that the patients' effects move with them.
 */
export function parameterVariances(
  model: Prognosis,
  posteriors: Posteriors,
  evaluate: (parameters: JointParameters) => Float64Array,
): Float64Array {
  const { values, directions } = model.estimates;
  const layout = jointLayout(model.coding);
  const at = (point: Float64Array) => {
    const parameters = unpackJoint(layout, point);
    posteriors.set(parameters);
    return evaluate(parameters);
  };
  const centre = at(values);
  const variances = new Float64Array(centre.length).fill(directions.rows ? 0 : Number.NaN);
  for (let k = 0; k < directions.rows; k++) {
    const moved = at(values.map((value, i) => value + STEP * directions.values[k * values.length + i]));
    for (let i = 0; i < moved.length; i++) variances[i] += ((moved[i] - centre[i]) / STEP) ** 2;
  }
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
