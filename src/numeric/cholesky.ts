// Matrices here are square and row-major, and only their lower triangle is read.

/** Overwrites A with L in A = LLᵀ. False if A is not positive definite. */
export function cholesky(matrix: Float64Array, size: number): boolean {
  for (let i = 0; i < size; i++) {
    const row = i * size;
    for (let j = 0; j <= i; j++) {
      const above = j * size;
      let remainder = matrix[row + j];
      for (let k = 0; k < j; k++) remainder -= matrix[row + k] * matrix[above + k];
      if (j < i) matrix[row + j] = remainder / matrix[above + j];
      else if (remainder > 0) matrix[row + j] = Math.sqrt(remainder);
      else return false;
    }
  }
  return true;
}

/**
 * A lower triangular L with A = LLᵀ for a covariance matrix that may be singular; its upper triangle is zero.
 * Undefined if A is further from positive semidefinite than `tolerance`, relative to its diagonal.
 */
export function semidefiniteFactor(matrix: Float64Array, size: number, tolerance = 1e-9): Float64Array | undefined {
  const factor = new Float64Array(size * size);
  for (let i = 0; i < size; i++) {
    const variance = matrix[i * size + i];
    for (let j = 0; j <= i; j++) {
      let remainder = matrix[i * size + j];
      for (let k = 0; k < j; k++) remainder -= factor[i * size + k] * factor[j * size + k];
      if (j === i) {
        if (remainder < -tolerance * Math.abs(variance)) return undefined;
        factor[i * size + i] = remainder > 1e-15 * variance ? Math.sqrt(remainder) : 0;
      } else if (factor[j * size + j] > 0) factor[i * size + j] = remainder / factor[j * size + j];
      else if (remainder ** 2 > tolerance * variance * matrix[j * size + j]) return undefined;
    }
  }
  return factor;
}

/** Rows rₖ with Σ rₖrₖᵀ equal to a covariance matrix, which may be singular. */
export function covarianceRoot(covariance: Float64Array, size: number): Float64Array[] {
  const factor = semidefiniteFactor(covariance, size, Number.POSITIVE_INFINITY) ?? covariance;
  return Array.from({ length: size }, (_, k) => Float64Array.from({ length: size }, (_, i) => factor[i * size + k]));
}

/** Overwrites x, which starts at `at`, with L⁻¹x. */
export function solveLower(factor: Float64Array, size: number, vector: Float64Array, at = 0): void {
  for (let i = 0; i < size; i++) {
    let remainder = vector[at + i];
    for (let j = 0; j < i; j++) remainder -= factor[i * size + j] * vector[at + j];
    vector[at + i] = remainder / factor[i * size + i];
  }
}

/** Overwrites x, which starts at `at`, with L⁻ᵀx. */
export function solveUpper(factor: Float64Array, size: number, vector: Float64Array, at = 0): void {
  for (let i = size - 1; i >= 0; i--) {
    let remainder = vector[at + i];
    for (let j = i + 1; j < size; j++) remainder -= factor[j * size + i] * vector[at + j];
    vector[at + i] = remainder / factor[i * size + i];
  }
}

/** Overwrites x with (LLᵀ)⁻¹x. */
export function solve(factor: Float64Array, size: number, vector: Float64Array, at = 0): void {
  solveLower(factor, size, vector, at);
  solveUpper(factor, size, vector, at);
}

/** L⁻¹, written from `at`. Its rows rₖ are a root of the inverse: (LLᵀ)⁻¹ = Σ rₖ rₖᵀ. */
export function invertLower(
  factor: Float64Array,
  size: number,
  out: Float64Array = new Float64Array(size * size),
  at = 0,
) {
  for (let i = 0, row = at; i < size; i++, row += size) {
    for (let j = 0; j < size; j++) out[row + j] = i === j ? 1 : 0;
    for (let k = 0, above = at; k < i; k++, above += size) {
      const entry = factor[i * size + k];
      for (let j = 0; j <= k; j++) out[row + j] -= entry * out[above + j];
    }
    for (let j = 0, pivot = factor[i * size + i]; j <= i; j++) out[row + j] /= pivot;
  }
  return out;
}

/** (LLᵀ)⁻¹, both triangles. */
export function invert(factor: Float64Array, size: number, out: Float64Array = new Float64Array(size * size)) {
  for (let i = 0; i < size; i++) {
    for (let j = 0; j < size; j++) out[i * size + j] = i === j ? 1 : 0;
    solve(factor, size, out, i * size);
  }
  return out;
}

/** log |LLᵀ|. */
export function logDeterminant(factor: Float64Array, size: number): number {
  let total = 0;
  for (let i = 0; i < size; i++) total += Math.log(factor[i * size + i]);
  return 2 * total;
}
