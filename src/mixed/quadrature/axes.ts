import { diagonalize } from "../../numeric/eigen.js";
import { countBelow } from "../../numeric/ladder.js";
import { type Grid, tensorGrid } from "../../numeric/quadrature.js";
import type { Integrand } from "./integrand.js";

/** An axis on which the data supply less than this share of the curvature is as good as normal: three nodes serve. */
const SLIGHT = 0.03;
const MOST_RUNGS_BELOW = 4;

/** The grids of one shape, by the node count on the first axis. */
interface Shape {
  counts(first: number): number[];
  grids: Grid[];
}

/**
 * Turns each cluster's grid to the principal axes of its posterior. The prior is normal, so only the data's share of
 * an axis's curvature needs nodes, and the axes with less of it get fewer: a rung less for each halving.
 */
export class PrincipalAxes {
  private readonly shapes = new Map<string, Shape>();
  private readonly chosen: Shape[];
  private readonly work: Float64Array;
  private readonly root: Float64Array;
  /** Of the cluster last turned, in descending order. */
  private readonly shares: Float64Array;

  constructor(private readonly integrand: Integrand) {
    const { dimension, rows } = integrand;
    this.work = new Float64Array(dimension ** 2);
    this.root = this.work.slice();
    this.shares = new Float64Array(dimension);
    this.chosen = new Array(rows.starts.length - 1).fill(this.shapeOf(Array.from(this.shares, () => [0, 3])));
  }

  /** Rotates the rows of the cluster's root until they are orthogonal, the shortest first. */
  turn(cluster: number): void {
    const { work, root, shares } = this;
    const { dimension: size, roots } = this.integrand;
    if (size === 1) return;
    const at = cluster * size * size;
    for (let k = 0; k < size * size; k++) root[k] = roots[at + k];
    for (let a = 0; a < size; a++) {
      for (let b = 0; b < size; b++) {
        let total = 0;
        for (let c = 0; c < size; c++) total += root[a * size + c] * root[b * size + c];
        work[a * size + b] = total;
      }
    }
    diagonalize(work, root, size);
    for (let a = 0; a < size; a++) {
      let shortest = 0;
      for (let b = 1; b < size; b++) if (work[b * (size + 1)] < work[shortest * (size + 1)]) shortest = b;
      shares[a] = 1 - work[shortest * (size + 1)];
      work[shortest * (size + 1)] = Number.POSITIVE_INFINITY;
      for (let c = 0; c < size; c++) roots[at + a * size + c] = root[shortest * size + c];
    }
  }

  /** Fixes the shape of the cluster just turned. */
  choose(cluster: number): void {
    const { shares } = this;
    if (shares.length === 1) return;
    const largest = Math.max(...shares.map(Math.abs));
    const rungsBelow = (share: number) =>
      Math.min(MOST_RUNGS_BELOW, Math.floor(Math.log2(largest / Math.abs(share)) || 0));
    this.chosen[cluster] = this.shapeOf(
      Array.from(shares, (share, a) => [rungsBelow(share), a && Math.abs(share) < SLIGHT ? 3 : 5]),
    );
  }

  grid(cluster: number, count: number): Grid {
    const { counts, grids } = this.chosen[cluster];
    grids[count] ??= tensorGrid(counts(count));
    return grids[count];
  }

  /** From each axis's rungs below the first, and its fewest nodes. */
  private shapeOf(axes: number[][]): Shape {
    const key = axes.join();
    const shape = this.shapes.get(key) ?? {
      counts: (first: number) =>
        axes.map(([rungs, fewest]) => Math.max(countBelow(first, rungs), Math.min(fewest, first))),
      grids: [],
    };
    this.shapes.set(key, shape);
    return shape;
  }
}
