import { AxisLadder } from "../../numeric/axis-ladder.js";
import { type Grid, gridOf } from "../../numeric/grid.js";
import { integrationTolerance } from "../../numeric/ladder.js";
import type { Integrand } from "./integrand.js";

/** What one cluster's log integral may be off by: in the end, and on the grid that the search goes on with. */
export interface Allowance {
  tolerance: number;
  slack: number;
}

/**
 * An error e in each cluster moves the estimates by about e √clusters standard errors, so they need fewer nodes than the
 * value does. With few clusters it moves them further still, and in one or two dimensions costs little to remove.
 */
export function allowanceOf(logLik: number, clusters: number, dimension: number): Allowance {
  const few = dimension < 3 ? 500 : 100;
  return {
    tolerance: integrationTolerance(logLik) / (clusters + few),
    slack: Math.min((1e-5 * clusters) / few, 1.5e-4 / Math.sqrt(clusters)) / Math.min(dimension, 2),
  };
}

/**
 * The fewest nodes for an axis, before refining and after. The information is a small difference of large moments where
 * the data's share is near 1, so it needs nodes there that the value does not.
 */
const roughCount = (share: number): number => (share > 0.6 ? 5 : 3);
const fewestCount = (share: number): number => (share > 0.75 ? 7 : share > 0.3 ? 5 : share > 0.03 ? 4 : 3);

/** Below this share, each further node leaves less than that share of the error. */
const SLIGHT = 0.5;

/**
 * The number of nodes on each axis of each history's grid. Only the share of an axis's curvature that is not exactly
 * normal needs nodes, and that share falls fast from axis to axis.
 */
export class NodeChoice {
  private readonly counts: Uint16Array;
  /** How many axes each history had when it was last placed. */
  private readonly actives: Uint8Array;
  private readonly dimension: number;
  /** After `refine`, it has that history's error, correction and move. */
  readonly ladder: AxisLadder;

  /** `first` is the count to start with on the first axis, and `others` that on the rest. */
  constructor(
    { histories, grid }: Integrand,
    first: number,
    others: number,
    private readonly mostNodes: number,
  ) {
    const { dimension } = grid;
    this.dimension = dimension;
    this.counts = new Uint16Array(histories * dimension).map((_, at) => (at % dimension ? others : first));
    this.actives = new Uint8Array(histories);
    this.ladder = new AxisLadder(mostNodes);
  }

  /** Where the integrand is not concave, its curvature at the mode says little, and every axis counts as hard. */
  private shareOf({ grid, isConcave }: Integrand, axis: number): number {
    return isConcave ? grid.shares[axis] : 1;
  }

  /** The rule for a history that the integrand has just placed. */
  rule(integrand: Integrand, history: number): Grid {
    const { counts, dimension, mostNodes } = this;
    const { active } = integrand.grid;
    const at = history * dimension;
    this.actives[history] = active;
    for (let a = 0; a < active; a++) {
      const least = roughCount(this.shareOf(integrand, a));
      if (counts[at + a] < least && gridOf(counts, at, active).count * least <= mostNodes * counts[at + a])
        counts[at + a] = least;
    }
    return gridOf(counts, at, active);
  }

  /** Raises the nodes of a history that the integrand has just placed, axis by axis. */
  refine(integrand: Integrand, history: number, { tolerance, slack }: Allowance): void {
    const { counts } = this;
    const { active } = integrand.grid;
    const at = history * this.dimension;
    this.rule(integrand, history);
    this.ladder.refine({
      counts,
      at,
      axes: active,
      logIntegral: () => integrand.integrate(gridOf(counts, at, active)),
      prepare: (climb, axis) => {
        const share = this.shareOf(integrand, axis);
        climb.coarsest = axis ? roughCount(share) : 5;
        climb.fewest = fewestCount(share);
        climb.decay = share < SLIGHT ? (axis ? share : 1) : Number.POSITIVE_INFINITY;
        climb.tolerance = tolerance;
        // The data say little about the variances along a slight axis, so the same error moves them further.
        climb.slack = slack * Math.min(1, 2 * share);
      },
    });
  }

  /** The most axes that a history has, and the fewest and the most nodes on one. */
  range(): { axes: number; fewest: number; most: number } {
    const { counts, dimension } = this;
    const range = { axes: 0, fewest: Number.POSITIVE_INFINITY, most: 0 };
    this.actives.forEach((active, history) => {
      range.axes = Math.max(range.axes, active);
      for (let at = history * dimension; at < history * dimension + active; at++) {
        range.fewest = Math.min(range.fewest, counts[at]);
        range.most = Math.max(range.most, counts[at]);
      }
    });
    return range;
  }
}
