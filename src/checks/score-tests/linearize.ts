import { MEAN, Point } from "../../families/point.js";
import { dotAt } from "../../numeric/matrix.js";
import type { PosteriorGrid } from "./posterior-grid.js";

/** A non-Gaussian response as a weighted Gaussian one. */
export interface WorkingResponse {
  /** The root of each row's information. */
  scales: Float64Array;
  /** Reduced, as a working model has them: each row's, then each cluster's E(v | y). */
  residuals: Float64Array;
}

/** Starts `residuals` as the posterior means of the rows' scores, and `scales` as those of their curvatures. */
function posteriorMeans(grid: PosteriorGrid): WorkingResponse {
  const { integrand } = grid;
  const { dimension, sums, predictor, modes } = integrand;
  const scales = new Float64Array(predictor.length);
  const residuals = new Float64Array(scales.length + modes.length);
  grid.sweep((cluster, from, to, count) => {
    const { posterior, nodes } = integrand;
    for (let row = from; row < to; row++) {
      residuals[row] = dotAt(posterior, 0, sums.scores[MEAN], (row - from) * count, count);
      scales[row] = dotAt(posterior, 0, sums.curvatures[0], (row - from) * count, count);
    }
    for (let a = 0; a < dimension; a++)
      residuals[scales.length + cluster * dimension + a] = dotAt(posterior, 0, nodes, a * count, count);
  });
  return { scales, residuals };
}

/**
 * A row's working residual is its exact score, E(s | y), over the root of its information. Where the curvature
 * depends on y, it is taken at the mean of y, so that a score and its standard error do not move together.
 */
export function linearize(grid: PosteriorGrid): WorkingResponse {
  const { residuals, scales } = posteriorMeans(grid);
  const { dimension, predictor, loadings, rows } = grid.integrand;
  const { family, starts, weights, zero } = rows;
  const canonical = family.name === "poisson" || (family.name === "binomial" && family.link.name === "logit");
  const point = Object.assign(new Point(), { dispersion: grid.integrand.point.dispersion, needsKernel: false });
  const effects = residuals.subarray(scales.length);
  for (let i = 0; i < starts.length - 1; i++) {
    for (let j = starts[i]; j < starts[i + 1]; j++) {
      if (zero) scales[j] = Math.max(scales[j], rows.y[j] === 0 ? residuals[j] ** 2 / 2 : 0);
      else if (!canonical) {
        point.eta = predictor[j];
        for (let a = 0; a < dimension; a++)
          point.eta += loadings.values[j * dimension + a] * effects[i * dimension + a];
        point.y = family.link.inverse(point.eta);
        family.evaluate(point);
        const expected = point.curvature * (weights ? weights[j] : 1);
        if (expected > 0) scales[j] = family.name === "binomial" ? Math.max(expected, scales[j] / 2) : expected;
      }
      scales[j] = Math.sqrt(Math.max(scales[j], 1e-12));
      residuals[j] /= scales[j];
    }
  }
  return { scales, residuals };
}
