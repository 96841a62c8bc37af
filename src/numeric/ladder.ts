import { limits } from "../limits.js";
import { extent } from "./summary.js";

const HERMITE_RUNGS = [3, 4, 5, 7, 9, 11, 13, 17, 21, 27, 35, 45, 59, 77, 101, 133, 175, 229, limits.nodesPerDimension];
/** The numbers of nodes that an axis may have. The last are trapezoid rules: see `normalRule`. */
const RUNGS = [...HERMITE_RUNGS, 451, 677, 1015];

/** The highest rung with at most `count` nodes, or else the lowest. */
function rungWithin(count: number): number {
  let rung = 0;
  while (rung + 1 < RUNGS.length && RUNGS[rung + 1] <= count + 1e-9) rung++;
  return rung;
}

/** The fewest nodes of a Gauss–Hermite rung that are at least `count`, or else the most. */
export const countFrom = (count: number): number =>
  HERMITE_RUNGS.find((rung) => rung >= count) ?? limits.nodesPerDimension;

/** How close a log-likelihood of this size must be to the exact integral. */
export const integrationTolerance = (logLik: number): number => Math.max(1e-3, 1e-7 * Math.abs(logLik));

/** The search for the number of nodes that one integral needs. Its settings are fields, as it runs for every cluster. */
export class Climb {
  /** The error to be left in the finest value. */
  tolerance = 0.5;
  /**
   * How far the count that is kept may be from that value. It is for up to 7 nodes, and less for more, whose errors
   * swing faster with the parameters.
   */
  slack = 0.5;
  /** The coarsest rule whose value says anything about the error, and the range of the count to keep. */
  coarsest = 5;
  fewest = 7;
  most = 7.5;
  /** A bound on the share of the error that a rung leaves, where one is known. */
  decay = Number.POSITIVE_INFINITY;

  /** After `from`: the log integral on the count kept, what the finest count adds, and the error left after that. */
  value = 0.5;
  correction = 0.5;
  error = 0.5;
  private readonly values = new Float64Array(RUNGS.length);

  /**
   * Climbs until the error left, extrapolated from the last two changes, is within the tolerance. Errors oscillate, so a
   * last change that is suddenly tiny is not believed. Returns the count to keep, which is not below `count`.
   */
  from(count: number, logIntegral: (count: number) => number): number {
    const { values, tolerance, slack } = this;
    const current = rungWithin(count);
    const top = Math.max(current, rungWithin(this.most));
    const lowest = Math.max(current, Math.min(top, rungWithin(this.fewest)));
    let finest = Math.max(0, Math.min(top - 1, current, Math.max(rungWithin(this.coarsest), current - 1)));
    let error = Number.POSITIVE_INFINITY;
    let change = Number.NaN;
    values[finest] = logIntegral(RUNGS[finest]);
    while (finest < top && (finest < lowest || !(error < tolerance))) {
      const before = change;
      finest++;
      values[finest] = logIntegral(RUNGS[finest]);
      change = Math.abs(values[finest] - values[finest - 1]);
      const rate = Math.min(1, Math.max(0.25, (2 * change) / (before || 1)));
      error = Number.isNaN(before) ? 100 * change : Math.max(before / 10, change * rate);
      if (this.decay <= 1) error = Math.min(error, change * this.decay);
    }
    let rung = finest;
    for (; rung > lowest; rung--) {
      const allowed = Math.max(tolerance, slack * Math.min(1, (7 / RUNGS[rung - 1]) ** 2));
      if (!(Math.abs(values[finest] - values[rung - 1]) < allowed)) break;
    }
    this.value = values[rung];
    this.correction = values[finest] - values[rung];
    this.error = Math.min(error, change + tolerance);
    return RUNGS[rung];
  }
}

/** Each cluster's number of nodes, the same on every axis, raised until its integral settles. */
export class NodeLadder {
  /** The sum over clusters of the error estimated to be left in the log integral; as a rule, more than the true one. */
  error = Number.NaN;
  /** What the finest counts tried add to the sum of the log integrals. */
  correction = 0;
  private readonly counts: Uint16Array;
  private readonly climb = new Climb();

  constructor(
    clusters: number,
    private readonly dimension: number,
    first = 5,
    private readonly mostNodes: number = limits.nodesPerCluster,
  ) {
    this.counts = new Uint16Array(clusters).fill(Math.min(first, this.highestCount(1)));
  }

  private highestCount(room: number): number {
    return RUNGS[rungWithin((room * this.mostNodes) ** (1 / this.dimension))];
  }

  /** The most nodes that a cluster may have, over the most that one has. */
  spare(): number {
    return this.mostNodes / this.range()[1] ** this.dimension;
  }

  count(cluster: number): number {
    return this.counts[cluster];
  }

  /** The fewest and the most nodes per dimension in use. */
  range(): [number, number] {
    return extent(this.counts);
  }

  /** Shares `tolerance` among the clusters, each of which may have `room` times the most nodes. True if any count rose. */
  refine(tolerance: number, logIntegral: (cluster: number, count: number) => number, room = 1): boolean {
    const { counts, climb } = this;
    let raised = false;
    climb.most = this.highestCount(room);
    climb.tolerance = tolerance / counts.length;
    climb.slack = 0;
    this.error = this.correction = 0;
    for (let cluster = 0; cluster < counts.length; cluster++) {
      const count = climb.from(counts[cluster], (tried) => logIntegral(cluster, tried));
      raised ||= count > counts[cluster];
      counts[cluster] = count;
      this.correction += climb.correction;
      this.error += climb.error;
    }
    return raised;
  }
}
