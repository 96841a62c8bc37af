import type { Integration } from "../integration.js";

/**
 * H = I + AᵀWA, the precision of all the effects, as every likelihood and posterior with several factors uses it.
 * It is a Cholesky factorization (`TiledMatrix`), or where that would be slow, an iterative solver (`IterativeMatrix`).
 */
export interface PrecisionMatrix {
  readonly size: number;
  /** The entries that are kept: of H until `factor`, and of H⁻¹ after `invert`. */
  readonly values: Float64Array;
  /** Whether the determinant and the inverse are estimates. */
  readonly isEstimated?: boolean;
  /** The standard error of the last log determinant, where that is an estimate. */
  readonly determinantError?: number;
  /** Where entry (i, j) is in `values`; −1 if it is not kept. */
  placeOf(i: number, j: number): number;
  setIdentity(): void;
  /** Prepares for the other methods. Returns log|H|, which is not finite unless H is positive definite. */
  factor(): number;
  /** The same, but the determinant is left until it is asked for. False if H is then known not to be positive definite. */
  factorForSolves(): boolean;
  logDeterminant(): number;
  /** Where that is long work: does it in parts, for a caller that must pause between them. */
  estimateInParts?(): Iterable<void>;
  invert(): void;
  /** Overwrites X, which has `width` columns, with H⁻¹X. A caller that needs few digits says so by `tolerance`. */
  solve(vectors: Float64Array, width?: number, tolerance?: number): Float64Array;
}

/**
 * A search on estimated determinants. Their slopes are good to about 0.01 standard errors, and the value follows them
 * only as closely: so it may fall by `noise` in a good step, and the search ends within this Newton `decrement`.
 * Such models have much data, so a `difference` can be this many standard errors long, and then a `mode` need only be
 * found to this decrement.
 */
export const ESTIMATED = { noise: 0.02, decrement: 1e-3, difference: 0.1, mode: 1e-5 };

/** Adds to a method what the iterative solver contributes, if any shard's `determinantError` shows that it was used. */
export function describeSolver(method: Integration, errors: (number | undefined)[]): Integration {
  if (errors.every((error) => error === undefined)) return method;
  const solver = "conjugate gradients, with a stochastic log determinant";
  const error = Math.hypot(...errors.map((own = 0) => own / 2));
  if (method.description === "exact") return { description: solver, error, isSampled: true };
  const note = `Estimating the determinant leaves a standard error of ${error.toPrecision(2)} in the log-likelihood.`;
  return { ...method, description: `${method.description}; ${solver}`, notes: [...(method.notes ?? []), note] };
}

/** Factors H and says whether it is positive definite. Unless it `isSure` to be, only its determinant shows that. */
export const factorAndCheck = (matrix: PrecisionMatrix, isSure: boolean): boolean =>
  isSure ? matrix.factorForSolves() : Number.isFinite(matrix.factor());
