import { NodeSums } from "../../families/node-sums.js";
import { Point } from "../../families/point.js";
import type { Parameters } from "../../model/parameters.js";
import { type ResponseRows, uniform } from "../../model/rows.js";
import { cholesky, invertLower, solve } from "../../numeric/cholesky.js";
import { exp } from "../../numeric/exp.js";
import type { Grid } from "../../numeric/grid.js";
import { dotAt, type Matrix, multiply, times, withRoom, zeros } from "../../numeric/matrix.js";

/** Sorted by cluster. */
export interface ClusteredRows extends ResponseRows {
  starts: Int32Array;
}

/** Newton decrements at which a search for the mode stops: near enough to centre a grid, and exact. */
export const ROUGH = 1e-2;
export const EXACT = 1e-11;

/**
 * The clusters' integrands exp h(u), with h(u) = Σⱼ log p(yⱼ | ηⱼ + aⱼ·u) − ‖u‖²/2 and aⱼ = Λᵀzⱼ, and their adaptive
 * quadrature: nodes û + L⁻ᵀx, where û is the mode and LLᵀ = −h″(û). The families' constants are left out.
 */
export class Integrand {
  readonly rows: ClusteredRows;
  readonly dimension: number;
  /** Each row's ηⱼ and aⱼ. A caller may move them between calls. */
  readonly predictor: Float64Array;
  readonly loadings: Matrix;
  readonly zeroLogits: Float64Array | undefined;
  /** Each cluster's û and L⁻¹, kept between passes. A caller may rotate the rows of L⁻¹. */
  readonly modes: Float64Array;
  readonly roots: Float64Array;
  readonly point = new Point();

  /** What `integrate` leaves: the nodes u (coordinate a of node k at a × count + k) and their posterior weights. */
  nodes: Float64Array = new Float64Array(0);
  posterior: Float64Array = this.nodes;
  /** Also the rows' derivatives at the nodes, if they were asked for. */
  readonly sums: NodeSums;

  /** Each cluster's |L⁻¹|. */
  private readonly volumes: Float64Array;
  private logs: Float64Array = this.nodes;
  private readonly gradient: Float64Array;
  private readonly step: Float64Array;
  private readonly hessian: Float64Array;
  /** The slopes of something linear in u along the grid's axes; and the prior's part in `Grid.spreadWeights`. */
  private readonly slopes: Float64Array;
  private readonly bends: Float64Array;
  /** Of `posterior`, before it is normalized. */
  private total = 0.5;

  constructor(
    rows: ClusteredRows,
    private readonly group = 0,
    dimension = rows.random[group].columns,
  ) {
    const count = rows.y.length;
    const clusters = rows.starts.length - 1;
    this.rows = Object.assign(uniform(rows), { starts: rows.starts });
    this.dimension = dimension;
    this.predictor = new Float64Array(count);
    this.loadings = zeros(count, dimension);
    this.zeroLogits = rows.zero && new Float64Array(count);
    this.modes = new Float64Array(clusters * dimension);
    this.roots = new Float64Array(clusters * dimension * dimension);
    this.volumes = new Float64Array(clusters);
    this.sums = new NodeSums(rows.family, dimension);
    this.gradient = new Float64Array(dimension);
    this.step = new Float64Array(dimension);
    this.hessian = new Float64Array(dimension * dimension);
    this.slopes = new Float64Array(dimension);
    this.bends = new Float64Array(dimension);
  }

  set({ fixed, zero, factors, dispersion: [logDispersion = 0] }: Parameters): void {
    const { rows, group } = this;
    times(rows.fixed, fixed, rows.offset, this.predictor);
    multiply(rows.random[group], factors[group], this.loadings);
    if (rows.zero) times(rows.zero.fixed, zero, undefined, this.zeroLogits);
    this.point.dispersion = Math.exp(logDispersion);
  }

  /** Puts a row into `point`, with η at the cluster's mode. */
  select(cluster: number, row: number): Point {
    const { point, dimension, modes, zeroLogits } = this;
    const { y, weights } = this.rows;
    const loadings = this.loadings.values;
    let eta = this.predictor[row];
    for (let a = 0; a < dimension; a++) eta += loadings[row * dimension + a] * modes[cluster * dimension + a];
    point.eta = eta;
    point.y = y[row];
    if (weights) point.weight = weights[row];
    if (zeroLogits) point.zeroLogit = zeroLogits[row];
    return point;
  }

  /** Newton's method for the mode, from where it last was, on the cluster's rows before `end`. False if it fails. */
  locate(cluster: number, tolerance: number, end = this.rows.starts[cluster + 1]): boolean {
    const { dimension, modes, gradient, step, hessian } = this;
    const at = cluster * dimension;
    this.differentiate(cluster, end, false);
    for (let iteration = 0, settled = false; iteration < 200; iteration++) {
      if (!cholesky(hessian, dimension)) {
        this.differentiate(cluster, end, true);
        if (!cholesky(hessian, dimension)) break;
      }
      for (let a = 0; a < dimension; a++) step[a] = gradient[a];
      solve(hessian, dimension, step);
      let decrement = 0;
      for (let a = 0; a < dimension; a++) {
        decrement += step[a] * gradient[a];
        modes[at + a] += step[a];
      }
      if (!(decrement < 1e300)) break;
      // An exact mode takes one more round, so that the curvature is the one at the mode.
      if (decrement < tolerance && (settled || tolerance > EXACT)) {
        invertLower(hessian, dimension, this.roots, at * dimension);
        this.volumes[cluster] = 1;
        for (let a = 0; a < dimension; a++) this.volumes[cluster] /= hessian[a * dimension + a];
        return true;
      }
      settled = decrement < tolerance;
      // Halves a step that overshoots, judged by the slope at its end, which costs no logarithm.
      for (let length = 0.5; length > 1e-20; length /= 2) {
        this.differentiate(cluster, end, false);
        let slope = 0;
        for (let a = 0; a < dimension; a++) slope += step[a] * gradient[a];
        if (settled || slope > -0.5 * decrement) break;
        for (let a = 0; a < dimension; a++) modes[at + a] -= length * step[a];
      }
    }
    modes.fill(0, at, at + dimension);
    return false;
  }

  /** h′ and −h″ at the current mode. `concave` drops the negative curvature that a mixture can have. */
  private differentiate(cluster: number, end: number, concave: boolean): void {
    const { dimension, gradient, hessian, point } = this;
    const { family, starts } = this.rows;
    const loadings = this.loadings.values;
    for (let a = 0; a < dimension; a++) {
      gradient[a] = -this.modes[cluster * dimension + a];
      for (let b = 0; b <= a; b++) hessian[a * dimension + b] = a === b ? 1 : 0;
    }
    point.needsKernel = this.zeroLogits !== undefined;
    for (let row = starts[cluster]; row < end; row++) {
      family.evaluate(this.select(cluster, row));
      const score = point.weight * point.score;
      const curvature = concave && point.curvature < 0 ? 0 : point.weight * point.curvature;
      for (let a = 0, at = row * dimension; a < dimension; a++) {
        gradient[a] += score * loadings[at + a];
        for (let b = 0; b <= a; b++) hessian[a * dimension + b] += curvature * loadings[at + a] * loadings[at + b];
      }
    }
    point.needsKernel = true;
  }

  /** log E exp(Σⱼ log kernel) over u ~ N(0, I), on a grid placed by the last `locate`. */
  logIntegral(cluster: number, grid: Grid, derivatives = false, end = this.rows.starts[cluster + 1]): number {
    const { dimension, sums, slopes, roots } = this;
    const { count, centre } = grid;
    const from = this.rows.starts[cluster];
    const root = cluster * dimension * dimension;
    const loadings = this.loadings.values;
    const prior = this.spreadPrior(cluster, grid);
    sums.begin(grid, this.logs, end - from, derivatives);
    for (let row = from; row < end; row++) {
      for (let a = 0; a < dimension; a++) {
        slopes[a] = dotAt(roots, root + a * dimension, loadings, row * dimension, dimension);
      }
      sums.add(this.select(cluster, row), slopes);
    }
    const common = prior + sums.end();

    const { logs, posterior } = this;
    const { divisors } = sums;
    // The centre of the grid is about the largest term, and dividing by it keeps every other in range.
    const reference = logs[centre] - Math.log(divisors[centre]);
    let total = 0;
    for (let k = 0; k < count; k++) {
      const weight = exp(logs[k] - reference) / divisors[k];
      posterior[k] = weight;
      total += weight;
    }
    this.total = total;
    return reference + common + Math.log(total * this.volumes[cluster]);
  }

  /** The same, and leaves the `nodes` with their `posterior` weights. */
  integrate(cluster: number, grid: Grid, derivatives: boolean, end = this.rows.starts[cluster + 1]): number {
    const value = this.logIntegral(cluster, grid, derivatives, end);
    const { dimension, nodes, posterior, roots, slopes } = this;
    const { count } = grid;
    for (let k = 0, inverse = 1 / this.total; k < count; k++) posterior[k] *= inverse;
    for (let a = 0; a < dimension; a++) {
      for (let b = 0; b < dimension; b++) slopes[b] = roots[(cluster * dimension + b) * dimension + a];
      nodes[a * count] = this.modes[cluster * dimension + a];
      grid.spreadLinear(slopes, nodes, a * count);
    }
    return value;
  }

  /** Starts each node's sum from log w + ‖x‖²/2 − ‖u‖²/2, with u = û + Σ xₐrₐ, but for −‖û‖²/2, which is returned. */
  private spreadPrior(cluster: number, grid: Grid): number {
    const { count } = grid;
    if (this.logs.length < count) {
      this.logs = withRoom(this.logs, count);
      this.posterior = this.logs.slice();
      this.nodes = new Float64Array(this.logs.length * this.dimension);
    }
    const { dimension, roots, modes, logs, slopes: tilts, bends } = this;
    const mode = cluster * dimension;
    const root = mode * dimension;
    for (let a = 0, at = root; a < dimension; a++, at += dimension) {
      tilts[a] = -dotAt(roots, at, modes, mode, dimension);
      bends[a] = 1 - dotAt(roots, at, roots, at, dimension);
    }
    grid.spreadWeights(tilts, bends, logs);
    for (let a = 1; a < dimension; a++) {
      for (let b = 0; b < a; b++) {
        const overlap = dotAt(roots, root + a * dimension, roots, root + b * dimension, dimension);
        // Principal axes have none.
        if (Math.abs(overlap) < 1e-14) continue;
        const { coordinates } = grid;
        for (let k = 0; k < count; k++) logs[k] -= overlap * coordinates[a * count + k] * coordinates[b * count + k];
      }
    }
    return -0.5 * dotAt(modes, mode, modes, mode, dimension);
  }
}
