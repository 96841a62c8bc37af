import type { Family, Point } from "./family.js";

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
    const { curvature, dispersionScore, zeroScore } = point;
    point.eta = eta + STEP;
    family.evaluate(point);
    this.curvatureByEta = (point.curvature - curvature) / (2 * STEP);
    this.scoreByDispersion = (point.dispersionScore - dispersionScore) / (2 * STEP);
    this.scoreByZero = (point.zeroScore - zeroScore) / (2 * STEP);
    const dispersionSum = point.dispersionScore + dispersionScore;
    const zeroSum = point.zeroScore + zeroScore;
    point.eta = eta;
    family.evaluate(point);
    this.curvatureByDispersion = (2 * point.dispersionScore - dispersionSum) / STEP ** 2;
    this.curvatureByZero = (2 * point.zeroScore - zeroSum) / STEP ** 2;
  }
}
