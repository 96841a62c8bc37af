import type { Objective } from "../../numeric/objective.js";
import { EXACT } from "../clustered/integrand.js";
import type { JointLikelihood } from "./likelihood.js";

/** From this many nodes, the posterior mean of the score serves as the gradient. */
export const ENOUGH_NODES = 7;
const STEP = 1e-5;

/**
 * The approximation with so few nodes that it needs a gradient of its own, which is taken by central differences.
 * The information is that of `finer`, which is closer to the exact likelihood's.
 */
export function onFewNodes(finer: JointLikelihood, count: number): Objective {
  const valueAt = (point: Float64Array) => finer.valueOn(point, count, EXACT);
  return {
    newton: true,
    noise: 1e-6,
    evaluate(point, gradient) {
      const value = valueAt(point);
      for (let i = 0; i < point.length && Number.isFinite(value); i++) {
        gradient[i] = (valueAt(point.with(i, point[i] + STEP)) - valueAt(point.with(i, point[i] - STEP))) / (2 * STEP);
      }
      return value;
    },
    information: ({ point }) => finer.information(finer.measure(point)),
  };
}
