import { cholesky, invertLower } from "../numeric/cholesky.js";
import { crossProduct, type Matrix } from "../numeric/matrix.js";
import type { SerialRows } from "./error-design.js";

/** The subjects of one arm who have the same visits, and so share a covariance matrix. */
export interface VisitPattern {
  arm: number;
  visits: number[];
  /** Each subject's first row. */
  firstRows: number[];
}

export function visitPatterns({ gaps, visits, arms }: SerialRows): VisitPattern[] {
  const patterns = new Map<string, VisitPattern>();
  for (let first = 0, end = 1; visits && first < gaps.length; first = end++) {
    const own = [visits[first]];
    for (; gaps[end] < Number.POSITIVE_INFINITY; end++) own.push(visits[end]);
    const arm = arms ? arms[first] : 0;
    const key = String.fromCharCode(arm, ...own);
    const pattern = patterns.get(key) ?? { arm, visits: own, firstRows: [] };
    if (pattern.firstRows.push(first) === 1) patterns.set(key, pattern);
  }
  return [...patterns.values()];
}

/**
 * L⁻¹, where LLᵀ holds some visits' rows and columns of a `matrix` over `count` visits. Undefined if those are not
 * positive definite.
 */
export function inverseRoot(matrix: Float64Array, count: number, visits: number[]): Matrix | undefined {
  const size = visits.length;
  const factor = new Float64Array(size * size);
  for (let a = 0; a < size; a++)
    for (let b = 0; b <= a; b++) factor[a * size + b] = matrix[visits[a] * count + visits[b]];
  return cholesky(factor, size) ? { rows: size, columns: size, values: invertLower(factor, size) } : undefined;
}

/** (LLᵀ)⁻¹ from L⁻¹. */
export const precisionOf = (root: Matrix): Matrix => ({ ...root, values: crossProduct(root) });
