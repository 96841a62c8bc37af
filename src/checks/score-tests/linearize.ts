import type { Family } from "../../families/family.js";
import { dotAt } from "../../numeric/matrix.js";
import { informationTable } from "./discrete-law.js";
import type { PosteriorGrid } from "./posterior-grid.js";

/** A non-Gaussian response as a weighted Gaussian one. */
export interface WorkingResponse {
  /** The root of each row's information. */
  scales: Float64Array;
  /** Reduced, as a working model has them: each row's, then each cluster's E(v | y). */
  residuals: Float64Array;
}

/** The posterior means of the rows' curvatures; and those of their scores, followed by those of the effects. */
function posteriorMeans(grid: PosteriorGrid): { curvatures: Float64Array; residuals: Float64Array } {
  const { dimension, y, starts } = grid.rows;
  const curvatures = new Float64Array(y.length);
  const residuals = new Float64Array(y.length + (starts.length - 1) * dimension);
  grid.sweep((cluster, from, to, count) => {
    const { posterior, nodes } = grid;
    for (let row = from; row < to; row++) {
      residuals[row] = dotAt(posterior, 0, grid.scores, (row - from) * count, count);
      curvatures[row] = dotAt(posterior, 0, grid.curvatures, (row - from) * count, count);
    }
    for (let a = 0; a < dimension; a++)
      residuals[y.length + cluster * dimension + a] = dotAt(posterior, 0, nodes, a * count, count);
  }, true);
  return { curvatures, residuals };
}

/** Whether the curvature is free of y, as it is for Poisson counts and for logistic regression. */
const isCanonical = ({ discrete, dispersion, shape, truncated, zeroModel, trials, link }: Family): boolean =>
  discrete && !dispersion && !shape && !truncated && !zeroModel && link.name === (trials ? "logit" : "log");

/**
 * Overwrites observed curvatures with the information that is expected at each cluster's mean effects, so that a score
 * and its standard error do not move together. For a continuous response that is the curvature at y = μ, scaled so that
 * the total stays: Student's t has much less information than its curvature at the centre suggests.
 */
function expectCurvatures({ rows }: PosteriorGrid, curvatures: Float64Array, effects: Float64Array): void {
  const { family, starts, dimension } = rows;
  const table = informationTable(family);
  const replaced: number[] = [];
  let [observed, expected] = [0, 0];
  for (let i = 0; i < starts.length - 1; i++) {
    for (let j = starts[i]; j < starts[i + 1]; j++) {
      const point = rows.aim(j, effects, i * dimension);
      if (family.discrete) {
        // Under an asymmetric link a surprising response is much more informative than was expected.
        curvatures[j] = Math.max(point.weight * table.near(point), family.dispersion ? 0 : curvatures[j] / 2);
      } else if (!point.censoring && !(family.zeroModel && point.y === 0)) {
        point.y = family.link.inverse(point.eta);
        family.evaluate(point);
        if (!(point.curvature > 0)) continue;
        observed += curvatures[j] / (point.weight * point.curvature);
        expected++;
        curvatures[j] = point.weight * point.curvature;
        if (!family.logConcave) replaced.push(j);
      }
    }
  }
  if (observed > 0) for (const j of replaced) curvatures[j] *= observed / expected;
}

/** A row's working residual is its exact score, E(s | y), over the root of its information. */
export function linearize(grid: PosteriorGrid): WorkingResponse {
  const { residuals, curvatures } = posteriorMeans(grid);
  const { family, y } = grid.rows;
  const hasExtraZeros = family.discrete && family.zeroModel !== undefined;
  if (!hasExtraZeros && !isCanonical(family)) expectCurvatures(grid, curvatures, residuals.subarray(y.length));
  for (let j = 0; j < y.length; j++) {
    // A zero that may be structural has a negative curvature, and half its squared score stands in for that.
    const least = hasExtraZeros && y[j] === 0 ? residuals[j] ** 2 / 2 : 0;
    curvatures[j] = Math.sqrt(Math.max(curvatures[j], least, LEAST_INFORMATION));
    residuals[j] /= curvatures[j];
  }
  return { scales: curvatures, residuals };
}

/** Keeps a row without information from dividing by zero, whatever the units of η. */
const LEAST_INFORMATION = 1e-200;
