import { limits } from "../limits.js";

const COUNTS = [3, 5, 7, 9, 11, 13, 17, 21, 27, 35, 45, 59, 77, 101, 133, 175, 229, 301];

export const countBelow = (count: number, rungs: number): number => COUNTS[Math.max(0, COUNTS.indexOf(count) - rungs)];

/** How close a log-likelihood of this size must be to the exact integral. */
export const integrationTolerance = (logLik: number): number => Math.max(1e-3, 1e-7 * Math.abs(logLik));

/** Each cluster's number of quadrature nodes per dimension, raised until its integral settles. */
export class NodeLadder {
  /** The sum over clusters of the error estimated to be left in the log integral; as a rule, more than the true one. */
  error = Number.NaN;
  /** What the finest counts tried add to the sum of the log integrals. */
  correction = 0;
  private readonly rungs: Uint8Array;
  private readonly top: number;

  constructor(clusters: number, dimension: number, first = 5, mostNodes: number = limits.nodesPerCluster) {
    this.top = Math.max(
      0,
      COUNTS.findLastIndex((count) => count ** dimension <= mostNodes),
    );
    this.rungs = new Uint8Array(clusters).fill(Math.min(this.top, COUNTS.indexOf(first)));
  }

  count(cluster: number): number {
    return COUNTS[this.rungs[cluster]];
  }

  /** The fewest and the most nodes per dimension in use. */
  range(): [number, number] {
    const { rungs } = this;
    return [COUNTS[rungs.reduce((a, b) => Math.min(a, b))], COUNTS[rungs.reduce((a, b) => Math.max(a, b))]];
  }

  /**
   * Shares `tolerance` among the clusters, and climbs with each until the error left, extrapolated from the last two
   * changes, is within its share. Errors oscillate, so a last change that is suddenly tiny is not believed. The cluster
   * then keeps the fewest nodes that come within `slack` of the finest value; that is for 7 nodes, and less for more,
   * whose errors swing faster with the parameters. True if any count rose.
   */
  refine(tolerance: number, logIntegral: (cluster: number, count: number) => number, slack = 0): boolean {
    const { rungs, top } = this;
    const share = tolerance / rungs.length;
    const values = new Float64Array(COUNTS.length);
    let raised = false;
    this.error = top > 0 ? 0 : Number.NaN;
    this.correction = 0;
    for (let cluster = 0; cluster < rungs.length && top > 0; cluster++) {
      let finest = Math.max(top > 2 ? 1 : 0, rungs[cluster] - 1);
      let error = Number.POSITIVE_INFINITY;
      values[finest] = logIntegral(cluster, COUNTS[finest]);
      for (let before = -1; !(error < share) && finest < top; ) {
        finest++;
        values[finest] = logIntegral(cluster, COUNTS[finest]);
        const change = Math.abs(values[finest] - values[finest - 1]);
        error =
          before < 0
            ? 100 * change
            : Math.max(before / 10, change * Math.min(1, Math.max(0.25, (2 * change) / (before || 1))));
        before = change;
      }
      // Five nodes can give the value and still miss the information, which is a small difference of large moments.
      let rung = finest;
      while (
        rung > Math.max(rungs[cluster], 2) &&
        Math.abs(values[finest] - values[rung - 1]) < Math.max(share, slack * (7 / COUNTS[rung - 1]) ** 2)
      )
        rung--;
      raised ||= rung > rungs[cluster];
      rungs[cluster] = rung;
      this.correction += values[finest] - values[rung];
      this.error += Math.min(error, Math.abs(values[finest] - values[finest - 1]) + share);
    }
    return raised;
  }
}
