/**
 * Satterthwaite's degrees of freedom 2v²/Var(v) for the contrast cᵀβ̂, whose variance is v and whose c starts at `at`.
 * `covarianceSlopes` are those of Cov β̂ along a root of the variance parameters' covariance.
 */
export function satterthwaite(
  covarianceSlopes: Float64Array[],
  variance: number,
  contrast: Float64Array,
  at = 0,
): number {
  let spread = 0;
  for (const slope of covarianceSlopes) {
    const size = Math.round(Math.sqrt(slope.length));
    let total = 0;
    for (let i = 0; i < size; i++) {
      const weight = contrast[at + i];
      for (let j = 0; weight !== 0 && j < size; j++) total += weight * slope[i * size + j] * contrast[at + j];
    }
    spread += (total / variance) ** 2;
  }
  return spread > 0 ? 2 / spread : Number.POSITIVE_INFINITY;
}
