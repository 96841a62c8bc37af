import { crossProduct, dot, dotAt, type Matrix, times, zeros } from "../numeric/matrix.js";

/**
 * How much each cluster weighs in β̂. In coordinates where XᵀV⁻¹X = I, cluster i has XᵢᵀVᵢ⁻¹Xᵢ = Bᵢ = Σ hₖuₖuₖᵀ, with
 * leverages hₖ between 0 and 1 along orthonormal axes uₖ.
 */
export interface Leverages {
  /** Takes a contrast of the user's coefficients to those coordinates. */
  root: Matrix;
  /** The axes of cluster i are the rows `starts`[i] to `starts`[i + 1] − 1. */
  starts: Int32Array;
  axes: Matrix;
  values: Float64Array;
}

/** Closer to 1 than this, a cluster alone determines a combination of the coefficients, and has no residual along it. */
const COMPLETE = 1e-8;

/** 1/√(1 − h), by which CR2 enlarges a residual; 0 where there is none, as in the Moore–Penrose inverse. */
export const inflationAt = (leverage: number): number => (leverage < 1 - COMPLETE ? 1 / Math.sqrt(1 - leverage) : 0);

/**
 * Bell and McCaffrey's (2002) degrees of freedom. Under the fitted covariance, the CR2 variance of the contrast a is a sum
 * of squares of normal variables with a covariance matrix G, and so has (tr G)²/tr G². Gᵢᵢ = aᵀBᵢa, and
 * Gᵢⱼ = −tᵢᵀtⱼ with tᵢ = Bᵢ(I − Bᵢ)^(−½)a.
 */
export function robustDf({ root, starts, axes, values }: Leverages, contrast: Float64Array): number {
  const along = times(axes, times(root, contrast));
  const size = axes.columns;
  const pulls = zeros(starts.length - 1, size);
  let trace = 0;
  let squares = 0;
  for (let i = 0; i < pulls.rows; i++) {
    let diagonal = 0;
    for (let k = starts[i]; k < starts[i + 1]; k++) {
      const weight = values[k] * inflationAt(values[k]) * along[k];
      trace += values[k] * along[k] ** 2;
      // Without a residual the model's variance stands in, which is taken as known.
      if (weight !== 0) diagonal += values[k] * along[k] ** 2;
      for (let c = 0; c < size; c++) pulls.values[i * size + c] += weight * axes.values[k * size + c];
    }
    squares += diagonal ** 2 - dotAt(pulls.values, i * size, pulls.values, i * size, size) ** 2;
  }
  const products = crossProduct(pulls);
  squares += dot(products, products);
  return squares > 0 ? trace ** 2 / squares : Number.POSITIVE_INFINITY;
}
