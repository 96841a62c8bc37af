import type { NodeLadder } from "../../numeric/ladder.js";

/** The nodes per dimension of each cluster of one factor. */
export type NodeCounts = Pick<NodeLadder, "count" | "range" | "refine" | "error" | "correction">;

/** The same count for every cluster, never raised. */
export const fixedCounts = (count: number): NodeCounts => ({
  count: () => count,
  range: () => [count, count],
  refine: () => false,
  error: Number.NaN,
  correction: 0,
});
