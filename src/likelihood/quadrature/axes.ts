import { AxisLadder } from "../../numeric/axis-ladder.js";
import { type Grid, gridOf } from "../../numeric/grid.js";
import { identity } from "../../numeric/matrix.js";
import { PrincipalAxes } from "../../numeric/principal-axes.js";
import { extent } from "../../numeric/summary.js";
import type { Integrand } from "./integrand.js";

/** What one cluster's integral may be off by: in the end, and on the grid that the search goes on with. */
export interface Allowance {
  tolerance: number;
  slack: number;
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
 * Each cluster's grid, turned to the principal axes of its posterior, with a number of nodes for each axis. The prior is
 * normal, so only the data's share of an axis's curvature needs nodes, and that share falls fast from axis to axis.
 */
export class ClusterAxes {
  /** Summed over the clusters refined since `clear`: the error left, and what the finest counts tried add. */
  error = Number.NaN;
  correction = Number.NaN;
  private readonly counts: Uint16Array;
  private readonly axes: PrincipalAxes;
  /** −I, whose form in a direction of unit posterior curvature is the data's share less 1. */
  private readonly prior: Float64Array;
  private readonly root: Float64Array;
  private readonly ladder: AxisLadder;

  constructor(
    private readonly integrand: Integrand,
    first: number,
    mostNodes: number,
  ) {
    const { dimension, rows } = integrand;
    this.counts = new Uint16Array((rows.starts.length - 1) * dimension).map((_, at) => (at % dimension ? 3 : first));
    this.ladder = new AxisLadder(mostNodes);
    this.axes = new PrincipalAxes(dimension);
    this.prior = identity(dimension).values.map((value) => -value);
    this.root = this.prior.slice();
  }

  /** Rotates the root of a cluster just located, so that the axis on which the data say most comes first. */
  turn(cluster: number): void {
    const { root, counts } = this;
    const { dimension, roots } = this.integrand;
    if (dimension === 1) {
      this.axes.values[0] = -(roots[cluster] ** 2);
      return;
    }
    const at = cluster * root.length;
    for (let k = 0; k < root.length; k++) root[k] = roots[at + k];
    this.axes.turn(root, this.prior);
    for (let k = 0; k < root.length; k++) roots[at + k] = root[k];
    for (let a = 0, own = cluster * dimension; a < dimension; a++, own++)
      counts[own] = Math.max(counts[own], roughCount(this.share(a)));
  }

  /** A zero part can make the posterior a mixture, whose curvature at the mode says little: every axis is then hard. */
  private share(axis: number): number {
    return this.integrand.zeroLogits ? 1 : Math.abs(1 + this.axes.values[axis]);
  }

  grid(cluster: number): Grid {
    const { dimension } = this.integrand;
    return gridOf(this.counts, cluster * dimension, dimension);
  }

  clear(): void {
    this.error = this.correction = 0;
  }

  /** Raises the nodes of the cluster just turned, axis by axis. True if any rose. */
  refine(cluster: number, { tolerance, slack }: Allowance): boolean {
    const { integrand, counts, ladder } = this;
    const { dimension } = integrand;
    ladder.refine({
      counts,
      at: cluster * dimension,
      axes: dimension,
      logIntegral: () => integrand.logIntegral(cluster, this.grid(cluster)),
      prepare: (climb, axis) => {
        const share = this.share(axis);
        climb.coarsest = axis ? roughCount(share) : 5;
        climb.fewest = fewestCount(share);
        climb.decay = axis && share < SLIGHT ? share : Number.POSITIVE_INFINITY;
        climb.tolerance = tolerance;
        // The data say little about the variances along a slight axis, so the same error moves them further.
        climb.slack = slack * Math.min(1, 2 * share);
      },
    });
    this.correction += ladder.correction;
    this.error += ladder.error;
    return ladder.moved > 0;
  }

  /** The fewest and the most nodes on an axis. */
  range(): [number, number] {
    return extent(this.counts);
  }
}
