import { limits } from "../limits.js";

const COUNTS = [3, 5, 7, 9, 11, 13, 17, 21, 27, 35, 45, 59, 77, 101, 133, 175, 229, 301];

/** How close a log-likelihood of this size must be to the exact integral. */
export const integrationTolerance = (logLik: number): number => Math.max(1e-3, 1e-7 * Math.abs(logLik));

/** Each cluster's number of quadrature nodes per dimension, raised until its integral settles. */
export class NodeLadder {
  /** The sum over clusters of the last change in the log integral: as a rule, more than the error that is left. */
  error = Number.NaN;
  /** What the next finer counts add to the sum of the log integrals. */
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
   * Shares `tolerance` among the clusters, and climbs with each until the last change is within its share. Errors
   * oscillate, so two counts can agree by accident: the change before must be small too. The cluster keeps the count
   * below the last, whose error is then known. True if any count rose.
   */
  refine(tolerance: number, logIntegral: (cluster: number, count: number) => number): boolean {
    const { rungs, top } = this;
    const share = tolerance / rungs.length;
    let raised = false;
    this.error = top > 0 ? 0 : Number.NaN;
    this.correction = 0;
    for (let cluster = 0; cluster < rungs.length && top > 0; cluster++) {
      let rung = Math.max(0, rungs[cluster] - 1);
      let value = logIntegral(cluster, COUNTS[rung]);
      let change = Number.POSITIVE_INFINITY;
      let settled = false;
      while (!settled && rung < top) {
        const before = Math.abs(change);
        const finer = logIntegral(cluster, COUNTS[++rung]);
        change = finer - value;
        value = finer;
        settled = Math.abs(change) < (before < 30 * share ? share : share / 100) && rung >= rungs[cluster];
      }
      // Five nodes can give the value and still miss the information, which is a small difference of large moments.
      if (settled && rung > Math.max(rungs[cluster], 2)) {
        rung--;
        this.correction += change;
      }
      raised ||= rung > rungs[cluster];
      rungs[cluster] = rung;
      this.error += Math.abs(change);
    }
    return raised;
  }
}
