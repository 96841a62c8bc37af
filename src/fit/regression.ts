import { predictorsOf } from "../families/family.js";
import { MEAN, Point, pairOf, SHAPE } from "../families/point.js";
import type { ResponseRows } from "../model/rows.js";
import { addTransposed, copy, crossProduct, dot, mirror, times } from "../numeric/matrix.js";
import type { Objective } from "../numeric/objective.js";
import { maximize } from "../numeric/optimizer.js";

/** A step that moves no linear predictor by more than this ends the regression. Under separation there is none. */
const SMALL_SHIFT = 0.05;
/** A row whose score and curvature are both below this has a probability of 1 for every purpose. */
const CERTAIN = 1e-5;

export interface Regression {
  /** β, followed by the thresholds if the family has them. */
  estimates: Float64Array;
  /** If there is no finite maximum, or no single one: a direction in which the likelihood does not fall. */
  runaway?: Float64Array;
  /** With `runaway`, the score in η of each row that is predicted perfectly, and NaN for the others. */
  certain?: Float64Array;
}

/** The likelihood of β and any thresholds, with no random effects. A dispersion is left at 1, which moves β little. */
class RegressionLikelihood implements Objective {
  readonly newton = true;
  /** Each row's weighted score and curvature in η. */
  readonly scores: Float64Array;
  readonly curvatures: Float64Array;
  private readonly point = new Point();
  /** The rows of the information that belong to thresholds. */
  private readonly byThresholds: Float64Array;
  private readonly thresholds: number[];

  constructor(
    private readonly rows: ResponseRows,
    private readonly size: number,
  ) {
    this.scores = new Float64Array(rows.y.length);
    this.curvatures = new Float64Array(rows.y.length);
    this.byThresholds = new Float64Array((size - rows.fixed.columns) * size);
    this.thresholds = predictorsOf(rows.family).filter((k) => k >= SHAPE);
    this.point.needsCurvatures = this.thresholds.length > 0;
  }

  evaluate(values: Float64Array, gradient: Float64Array): number {
    const { point, scores, curvatures } = this;
    const { y, weights, censoring, fixed, offset, family } = this.rows;
    const etas = times(fixed, values, offset, scores);
    point.shape = values.subarray(fixed.columns);
    gradient.fill(0);
    this.byThresholds.fill(0);
    let total = 0;
    for (let i = 0; i < y.length; i++) {
      const weight = weights ? weights[i] : 1;
      point.y = y[i];
      point.weight = weight;
      point.eta = etas[i];
      if (censoring) point.censoring = censoring[i];
      family.evaluate(point);
      if (point.needsCurvatures) this.addThresholds(i, gradient);
      total += weight * point.logKernel;
      scores[i] = weight * point.score;
      curvatures[i] = weight * point.curvature;
    }
    addTransposed(fixed, scores, gradient);
    return total;
  }

  private addThresholds(row: number, gradient: Float64Array): void {
    const { point, size, byThresholds, thresholds } = this;
    const { family, fixed } = this.rows;
    const { weight, scores, curvatures } = point;
    const { columns, values } = fixed;
    family.addConstant(point);
    for (const k of thresholds) {
      const entry = this.entryOf(k);
      if (entry < 0) continue;
      gradient[columns + entry] += weight * scores[k];
      const withMean = weight * curvatures[pairOf(k, MEAN)];
      for (let j = 0; j < columns; j++) byThresholds[entry * size + j] += withMean * values[row * columns + j];
      for (const l of thresholds) {
        const other = this.entryOf(l);
        if (other >= 0) byThresholds[entry * size + columns + other] += weight * curvatures[pairOf(k, l)];
      }
    }
  }

  private entryOf(predictor: number): number {
    const { y, shape } = this.point;
    return this.rows.family.shape?.entryOf?.(y, predictor - SHAPE, shape.length) ?? 0;
  }

  information(): Float64Array {
    const { size, rows } = this;
    const { columns } = rows.fixed;
    const ofCoefficients = crossProduct(rows.fixed, this.curvatures);
    const information = new Float64Array(size * size);
    for (let j = 0; j < columns; j++) copy(ofCoefficients, j * columns, columns, information, j * size);
    information.set(this.byThresholds, columns * size);
    return mirror(information, size);
  }

  /** The most that a step moves a linear predictor or a threshold. */
  largestShift(step: Float64Array): number {
    const { fixed } = this.rows;
    const largest = (values: Float64Array) => values.reduce((most, shift) => Math.max(most, Math.abs(shift)), 0);
    return Math.max(largest(times(fixed, step)), largest(step.subarray(fixed.columns)));
  }

  arrived(decrement: number, step: Float64Array): boolean {
    return decrement < 1e-7 || (dot(step, step) < SMALL_SHIFT ** 2 && this.largestShift(step) < SMALL_SHIFT);
  }
}

/** Newton's method for the regression without random effects, to the accuracy that a start needs. */
export async function regress(rows: ResponseRows, start: Float64Array): Promise<Regression> {
  if (start.length === 0) return { estimates: start };
  const likelihood = new RegressionLikelihood(rows, start.length);
  const { point: estimates, evaluated, flat, value } = await maximize(likelihood, start);
  if (!Number.isFinite(value)) return { estimates: start };
  const lastStep = estimates.map((estimate, i) => estimate - evaluated[i]);
  const runaway = flat[0] ?? (likelihood.largestShift(lastStep) > SMALL_SHIFT ? lastStep : undefined);
  if (!runaway) return { estimates };
  likelihood.evaluate(estimates, new Float64Array(start.length));
  const certain = likelihood.scores.map((score, i) =>
    Math.abs(score) < CERTAIN && Math.abs(likelihood.curvatures[i]) < CERTAIN ? score : Number.NaN,
  );
  return { estimates, runaway, certain };
}
