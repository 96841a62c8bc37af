import type { Family } from "./family.js";
import { DISPERSION, type Point, ZERO } from "./point.js";

const STEP = 1e-3;

/**
 * How a row's score and curvature move with η, log dispersion and the zero logit, per unit of weight: what the
 * derivative of a Laplace approximation needs. Central differences in η spare each family its third derivatives.
 */
export class HigherDerivatives {
  curvatureByEta = 0.5;
  scoreByDispersion = 0.5;
  curvatureByDispersion = 0.5;
  scoreByZero = 0.5;
  curvatureByZero = 0.5;

  /** Leaves `point` evaluated at its own η. */
  evaluate(family: Family, point: Point): void {
    const { eta } = point;
    point.eta = eta - STEP;
    family.evaluate(point);
    const { curvature } = point;
    const [, dispersionScore, zeroScore] = point.scores;
    point.eta = eta + STEP;
    family.evaluate(point);
    this.curvatureByEta = (point.curvature - curvature) / (2 * STEP);
    this.scoreByDispersion = (point.scores[DISPERSION] - dispersionScore) / (2 * STEP);
    this.scoreByZero = (point.scores[ZERO] - zeroScore) / (2 * STEP);
    const dispersionSum = point.scores[DISPERSION] + dispersionScore;
    const zeroSum = point.scores[ZERO] + zeroScore;
    point.eta = eta;
    family.evaluate(point);
    this.curvatureByDispersion = (2 * point.scores[DISPERSION] - dispersionSum) / STEP ** 2;
    this.curvatureByZero = (2 * point.scores[ZERO] - zeroSum) / STEP ** 2;
  }
}
