import { RUNAWAY_SD } from "../../fit/verdict.js";
import { diagonalOf, type Layout } from "../../model/parameters.js";
import type { NodeLadder } from "../../numeric/ladder.js";

/** The nodes per dimension of each cluster of one factor. */
export type NodeCounts = Pick<NodeLadder, "count" | "range" | "refine" | "spare" | "error" | "correction"> & {
  /** True if the user chose the count, which every axis then has. */
  isFixed?: boolean;
};

/** The same count for every cluster, never raised. */
export const fixedCounts = (count: number): NodeCounts => ({
  isFixed: true,
  count: () => count,
  range: () => [count, count],
  refine: () => false,
  spare: () => 1,
  error: Number.NaN,
  correction: 0,
});

/** Whether a search by quadrature can learn no more: a variance has run away, or the step is lost in the error. */
export function isSpent(layout: Layout, point: Float64Array, decrement: number, error: number): boolean {
  const runaway = diagonalOf(layout.factors).some((i) => Math.abs(point[i]) > RUNAWAY_SD);
  return runaway || decrement < error / 1000;
}

/** Derivatives need higher moments than the value does, so a few clusters may not share the whole of its tolerance. */
export const forDerivatives = (tolerance: number, clusters: number): number => Math.min(tolerance, 3e-6 * clusters);
