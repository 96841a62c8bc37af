import { cholesky } from "../../numeric/cholesky.js";
import { dotAt } from "../../numeric/matrix.js";
import type { Guess } from "./likelihood.js";
import type { Reduction } from "./reduction.js";

/** The variance of a standardized effect that the weights suit best. Any value leaves the estimate unbiased. */
const TYPICAL_VARIANCE = 0.3;
/** Fewer clusters than this for each effect give too noisy an estimate to start from. */
const FEWEST_CLUSTERS = 6;
/** Clusters past this many add nothing that a start needs. */
const MOST_CLUSTERS = 2000;

/** A guess from the reduction of so many `rows`. The errors' share is the residual variance of least squares within clusters. */
export function momentGuess(reduction: Reduction, rows: number): Guess {
  const width = reduction.between.columns;
  const freedom = rows - reduction.ranks.reduce((total, rank) => total + rank, 0);
  const factor = reduction.within.slice();
  for (let c = 0; c < width; c++) factor[c * width + c] += (c < width - 1 ? 1e-12 : 1e-26) * rows;
  if (freedom <= width || !cholesky(factor, width)) return { errorShare: 0.5 };
  const errorShare = factor[width * width - 1] ** 2 / freedom;
  return { errorShare, covariance: momentCovariance(reduction, errorShare) };
}

/**
 * The method of moments' D, from each cluster's own least squares b̂ = R⁻¹Qᵀy: a weighted mean of b̂b̂ᵀ − σ²(RᵀR)⁻¹, in
 * the lower triangle. In a balanced design it is nearly the maximum. Undefined unless it is positive definite by a
 * margin, since a search that starts near a singular D may stay there.
 */
function momentCovariance({ random, between, ranks }: Reduction, variance: number): Float64Array | undefined {
  const q = random.columns;
  const [covariance, noise, inverse] = [0, 1, 2].map(() => new Float64Array(q * q));
  const effects = new Float64Array(q);
  let [used, weights] = [0, 0];
  for (let cluster = 0; cluster < ranks.length; cluster += Math.ceil(ranks.length / MOST_CLUSTERS)) {
    if (ranks[cluster] < q) continue;
    // Back substitution gives b̂ and the rows of R⁻¹ together.
    for (let a = q - 1; a >= 0; a--) {
      const row = cluster * q + a;
      effects[a] = between.values[(row + 1) * between.columns - 1];
      for (let c = 0; c < q; c++) inverse[a * q + c] = +(a === c);
      for (let b = a + 1; b < q; b++) {
        const entry = random.values[row * q + b];
        effects[a] -= entry * effects[b];
        for (let c = b; c < q; c++) inverse[a * q + c] -= entry * inverse[b * q + c];
      }
      effects[a] /= random.values[row * q + a];
      for (let c = a; c < q; c++) inverse[a * q + c] /= random.values[row * q + a];
    }
    const weight = (TYPICAL_VARIANCE + (variance * dotAt(inverse, 0, inverse, 0, q * q)) / q) ** -2;
    for (let a = 0; a < q; a++) {
      for (let b = 0; b <= a; b++) {
        const own = variance * dotAt(inverse, a * q, inverse, b * q, q);
        covariance[a * q + b] += weight * (effects[a] * effects[b] - own);
        noise[a * q + b] += weight * own;
      }
    }
    used++;
    weights += weight;
  }
  if (q === 0 || used < FEWEST_CLUSTERS * q) return undefined;
  // Were D zero, this much would be two standard errors of the estimate.
  const margin = covariance.map((entry, at) => entry - 2 * Math.sqrt(2 / used) * noise[at]);
  return cholesky(margin, q) ? covariance.map((entry) => entry / weights) : undefined;
}
