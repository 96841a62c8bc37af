import type { Family } from "../../families/family.js";
import type { Point } from "../../families/point.js";
import { logNormalCdf } from "../../numeric/distributions.js";
import { divideDifferences, interpolated } from "../../numeric/interpolation.js";
import { gaussHermite } from "../../numeric/quadrature.js";
import { LOG_TWO_PI, logistic } from "../../numeric/special.js";
import { normalScore } from "../../residuals/sequential.js";
import { NEGLIGIBLE_WEIGHT, type PosteriorGrid } from "../score-tests/posterior-grid.js";
import { RowScores } from "../score-tests/row-scores.js";
import type { WorkingModel } from "../score-tests/working-model.js";

/**
 * The posterior means of the Hermite polynomials of each row's error t, which is standard normal under the model:
 * t² − 1, t³ − 3t and t⁴ − 6t² + 3. For a Gaussian response the last two follow from the residuals, and are left out.
 */
export interface RowMoments {
  /** The share of each error's variance that its residual keeps. It is 0 for a row that has no error. */
  shares: Float64Array;
  second: Float64Array;
  third?: Float64Array;
  fourth?: Float64Array;
  /** Outside the Gaussian family: the tests of (t² − 1)/2, which is the score in the log of the errors' variance. */
  spread?: RowScores;
}

/** t = Φ⁻¹ F(y). Behind a hurdle, F is the distribution function of the positive responses. */
function errorOf(family: Family, point: Point): number {
  const zeroChance = family.zeroModel ? logistic(point.zeroLogit) : 0;
  return normalScore((family.cdf(point) - zeroChance) / (1 - zeroChance));
}

/** Past this many posterior SDs of η, the cubic below is not trusted, and the nodes have no weight to speak of. */
const CUBIC_REACH = 4;

/** Writes a row's t at each node. Where that is smooth in η alone, a cubic through four values spares the rest. */
function errorsAtNodes(grid: PosteriorGrid): (row: number, out: Float64Array) => void {
  const { family, hasAuxiliaryEffects } = grid.rows;
  const isSmooth = !hasAuxiliaryEffects && (family.logConcave || !family.shape);
  const { nodes } = gaussHermite(4);
  const differences = new Float64Array(4);
  return (row, out) => {
    const { count, posterior } = grid;
    if (!isSmooth || count <= nodes.length) {
      for (let k = 0; k < count; k++) out[k] = posterior[k] > NEGLIGIBLE_WEIGHT ? errorOf(family, grid.aim(row, k)) : 0;
      return;
    }
    let [mean, variance] = [0, 0];
    for (let k = 0; k < count; k++) {
      out[k] = grid.etaAt(row, k);
      mean += posterior[k] * out[k];
    }
    for (let k = 0; k < count; k++) variance += posterior[k] * (out[k] - mean) ** 2;
    const sd = Math.sqrt(variance);
    const point = grid.aim(row, 0);
    for (let a = 0; a < 4; a++) {
      point.eta = mean + sd * nodes[a];
      differences[a] = errorOf(family, point);
    }
    divideDifferences(nodes, differences);
    for (let k = 0; k < count; k++)
      out[k] = interpolated(
        nodes,
        differences,
        Math.max(-CUBIC_REACH, Math.min((out[k] - mean) / sd || 0, CUBIC_REACH)),
      );
  };
}

/**
 * A censored row, or a Tweedie zero, is known only to have its error beyond t. It gives the mean of each polynomial over
 * that tail: E Hₖ = ±Hₖ₋₁(t) φ(t)/P(tail).
 */
export function rowMoments(working: WorkingModel): RowMoments {
  const { grid, residuals, family } = working;
  const shares = working.residualVariances();
  const second = new Float64Array(shares.length);
  if (!grid) {
    for (let j = 0; j < shares.length; j++) second[j] = residuals[j] ** 2 - shares[j];
    return { shares, second };
  }
  const [third, fourth] = [second.slice(), second.slice()];
  const { y, censoring } = grid.rows;
  const writeErrors = errorsAtNodes(grid);
  const spread = new RowScores(working, grid, (row, { values, variances, thirds }) => {
    if (family.zeroModel && y[row] === 0) {
      shares[row] = 0;
      return false;
    }
    const side = family.massAtZero && y[row] === 0 ? -1 : (censoring?.[row] ?? 0);
    writeErrors(row, values);
    for (let k = 0; k < grid.count; k++) {
      const t = values[k];
      const [square, cube] = [t * t - 1, t * (t * t - 3)];
      const ratio = side && side * Math.exp(-(t * t + LOG_TWO_PI) / 2 - logNormalCdf(-side * t));
      values[k] = (side ? t * ratio : square) / 2;
      // The moments of (χ²₁ − 1)/2. A row in a tail takes away what its error varies over that tail, which is not seen.
      variances[k] = side ? Math.max(0, 0.5 - tailVariance(t, ratio)) : 0.5;
      thirds[k] = 1;
      second[row] += 2 * grid.posterior[k] * values[k];
      third[row] += grid.posterior[k] * (side ? square * ratio : cube);
      fourth[row] += grid.posterior[k] * (side ? cube * ratio : t * cube - 3 * square);
    }
    return true;
  });
  return { shares, second, third, fourth, spread };
}

/** The variance of (t² − 1)/2 over a tail, from H₂² = H₄ + 4H₂ + 2. */
const tailVariance = (t: number, ratio: number): number => (t * (t * t + 1) * ratio + 2 - (t * ratio) ** 2) / 4;
