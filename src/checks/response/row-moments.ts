import { divideDifferences, interpolated } from "../../numeric/interpolation.js";
import { dotAt } from "../../numeric/matrix.js";
import { gaussHermite } from "../../numeric/quadrature.js";
import { normalScore } from "../../residuals/sequential.js";
import type { WorkingModel } from "../score-tests/working-model.js";

/**
 * The posterior means of the Hermite polynomials of each row's error t, which is standard normal under the model:
 * t² − 1, t³ − 3t and t⁴ − 6t² + 3. For a Gaussian response the last two follow from the residuals, and are left out.
 */
export interface RowMoments {
  /** The share of each error's variance that its residual keeps. */
  shares: Float64Array;
  second: Float64Array;
  third?: Float64Array;
  fourth?: Float64Array;
}

/** Outside the Gaussian family t = Φ⁻¹ F(y | η). It is smooth in η, so a cubic through four values spares the rest. */
export function rowMoments(working: WorkingModel): RowMoments {
  const { grid, residuals, family } = working;
  const shares = working.residualVariances();
  const second = new Float64Array(shares.length);
  if (!grid) {
    for (let j = 0; j < shares.length; j++) second[j] = residuals[j] ** 2 - shares[j];
    return { shares, second };
  }
  const [third, fourth] = [second.slice(), second.slice()];
  const { integrand } = grid;
  const { nodes } = gaussHermite(4);
  const differences = new Float64Array(4);
  grid.sweep((cluster, from, to, count) => {
    const { posterior } = integrand;
    for (let j = from; j < to; j++) {
      const etas = grid.predictorAt(j, count);
      const mean = dotAt(posterior, 0, etas, 0, count);
      let variance = 1e-12;
      for (let k = 0; k < count; k++) variance += posterior[k] * (etas[k] - mean) ** 2;
      const sd = Math.sqrt(variance);
      const point = integrand.select(cluster, j);
      for (let a = 0; a < 4; a++) {
        point.eta = mean + sd * nodes[a];
        differences[a] = normalScore(family.cdf(point));
      }
      divideDifferences(nodes, differences);
      for (let k = 0; k < count; k++) {
        const t = interpolated(nodes, differences, Math.max(-4, Math.min((etas[k] - mean) / sd, 4)));
        second[j] += posterior[k] * (t * t - 1);
        third[j] += posterior[k] * t * (t * t - 3);
        fourth[j] += posterior[k] * (t * t * (t * t - 6) + 3);
      }
    }
  }, false);
  return { shares, second, third, fourth };
}
