import { type Family, type NodeSums, Point } from "../../families/family.js";
import { cholesky, invertLower, solve } from "../../numeric/cholesky.js";
import { type Matrix, multiply, times, zeros } from "../../numeric/matrix.js";
import { type Grid, GridExponentials } from "../../numeric/quadrature.js";
import type { Predictors } from "../design.js";
import type { Parameters } from "../parameters.js";

/** Responses and predictors, sorted by cluster. */
export interface ClusteredRows extends Predictors {
  family: Family;
  y: Float64Array;
  weights?: Float64Array;
  starts: Int32Array;
}

/** Newton decrements at which a search for the mode stops: near enough to centre a grid, and exact. */
export const ROUGH = 1e-2;
export const EXACT = 1e-11;
/** Exponents are kept below this, so that e^η and products of 1 + e^η stay finite. */
const SAFE_EXPONENT = 600;

/**
 * The clusters' integrands exp h(u), with h(u) = Σⱼ log p(yⱼ | ηⱼ + aⱼ·u) − ‖u‖²/2 and aⱼ = Λᵀzⱼ, and their adaptive
 * quadrature: nodes û + L⁻ᵀx, where û is the mode and LLᵀ = −h″(û). The families' constants are left out.
 */
export class Integrand {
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
  /** With `derivatives`: weighted derivatives for row j of the cluster and node k, at j × count + k. */
  zeroScores: Float64Array = this.nodes;
  readonly sums: NodeSums = {
    count: 0,
    at: 0,
    derivatives: false,
    exponentials: this.nodes,
    logs: this.nodes,
    divisors: this.nodes,
    scores: this.nodes,
    curvatures: this.nodes,
    dispersionScores: this.nodes,
  };

  /** Each cluster's |L⁻¹|. */
  private readonly volumes: Float64Array;
  private readonly exponentials: GridExponentials;
  private readonly gradient: Float64Array;
  private readonly step: Float64Array;
  private readonly hessian: Float64Array;
  /** A row's η over the grid, g·x + c, as g then c; and the sum of w y η over rows, likewise. */
  private readonly line: Float64Array;
  private readonly linear: Float64Array;

  constructor(
    readonly rows: ClusteredRows,
    private readonly group = 0,
    dimension = rows.random[group].columns,
  ) {
    const count = rows.y.length;
    const clusters = rows.starts.length - 1;
    this.dimension = dimension;
    this.predictor = new Float64Array(count);
    this.loadings = zeros(count, dimension);
    this.zeroLogits = rows.zero && new Float64Array(count);
    this.modes = new Float64Array(clusters * dimension);
    this.roots = new Float64Array(clusters * dimension * dimension);
    this.volumes = new Float64Array(clusters);
    this.exponentials = new GridExponentials(dimension);
    this.gradient = new Float64Array(dimension);
    this.step = new Float64Array(dimension);
    this.hessian = new Float64Array(dimension * dimension);
    this.line = new Float64Array(dimension + 1);
    this.linear = new Float64Array(dimension + 1);
  }

  set({ fixed, zero, factors, logDispersion }: Parameters): void {
    const { rows, group } = this;
    times(rows.fixed, fixed, rows.offset, this.predictor);
    multiply(rows.random[group], factors[group], this.loadings);
    if (rows.zero) times(rows.zero, zero, undefined, this.zeroLogits);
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
  integrate(cluster: number, grid: Grid, derivatives: boolean, end = this.rows.starts[cluster + 1]): number {
    const { dimension, sums, line, linear, roots } = this;
    const { family, starts } = this.rows;
    const { count, coordinates, axes, centre } = grid;
    const from = starts[cluster];
    const root = cluster * dimension * dimension;
    const loadings = this.loadings.values;
    this.reserve(count, derivatives ? (end - from) * count : 0);
    this.placeNodes(cluster, grid);
    sums.count = count;
    sums.derivatives = derivatives;
    const { logs, divisors } = sums;
    for (let a = 0; a <= dimension; a++) linear[a] = 0;

    for (let row = from, exponent = 0; row < end; row++) {
      const point = this.select(cluster, row);
      let reach = Math.abs(point.eta) + 1;
      for (let a = 0; a < dimension; a++) {
        let slope = 0;
        for (let b = 0; b < dimension; b++) slope += roots[root + a * dimension + b] * loadings[row * dimension + b];
        line[a] = slope;
        reach -= Math.abs(slope) * axes[a][0];
      }
      line[dimension] = point.eta;
      sums.at = (row - from) * count;
      if (!family.sweep || reach > SAFE_EXPONENT / 2) {
        this.sweepByPoint(grid);
        continue;
      }
      exponent += reach;
      if (exponent > SAFE_EXPONENT) exponent = reach + this.relieveDivisors();
      this.exponentials.fill(grid, line, sums.exponentials);
      family.sweep(point, sums);
      for (let a = 0; a <= dimension; a++) linear[a] += point.weight * point.y * line[a];
    }

    for (let a = 0; a < dimension; a++) {
      for (let k = 0, slope = linear[a]; k < count; k++) logs[k] += slope * coordinates[a * count + k];
    }
    const { posterior } = this;
    // The centre of the grid is about the largest term, and dividing by it keeps every other in range.
    const reference = logs[centre] - Math.log(divisors[centre]);
    let total = 0;
    for (let k = 0; k < count; k++) {
      posterior[k] = Math.exp(logs[k] - reference) / divisors[k];
      total += posterior[k];
    }
    for (let k = 0, inverse = 1 / total; k < count; k++) posterior[k] *= inverse;
    return reference + linear[dimension] + Math.log(total * this.volumes[cluster]);
  }

  /** Also starts each node's sum from its weight and the prior. */
  private placeNodes(cluster: number, { count, coordinates, logWeights }: Grid): void {
    const { dimension, nodes, roots } = this;
    const { logs, divisors, dispersionScores } = this.sums;
    for (let k = 0; k < count; k++) {
      logs[k] = logWeights[k];
      divisors[k] = 1;
      dispersionScores[k] = 0;
    }
    for (let a = 0; a < dimension; a++) {
      const at = a * count;
      const root = cluster * dimension * dimension + a;
      const mode = this.modes[cluster * dimension + a];
      for (let k = 0, scale = roots[root]; k < count; k++) nodes[at + k] = mode + scale * coordinates[k];
      for (let b = 1; b < dimension; b++) {
        for (let k = 0, scale = roots[root + b * dimension]; k < count; k++)
          nodes[at + k] += scale * coordinates[b * count + k];
      }
      for (let k = 0; k < count; k++) logs[k] -= 0.5 * nodes[at + k] * nodes[at + k];
    }
  }

  /** Moves the divisors into the logarithms if they have grown large. Returns a bound on what is left of them. */
  private relieveDivisors(): number {
    const { count, logs, divisors } = this.sums;
    let largest = 1;
    for (let k = 0; k < count; k++) largest = Math.max(largest, divisors[k]);
    if (largest < 1e100) return Math.log(largest);
    for (let k = 0; k < count; k++) {
      logs[k] -= Math.log(divisors[k]);
      divisors[k] = 1;
    }
    return 0;
  }

  /** One row over the grid, for a family with no sweep of its own or an η too large for one. */
  private sweepByPoint({ count, coordinates }: Grid): void {
    const { dimension, point, line, zeroScores, zeroLogits } = this;
    const { logs, derivatives, at, scores, curvatures, dispersionScores } = this.sums;
    const { family } = this.rows;
    const { weight } = point;
    for (let k = 0; k < count; k++) {
      let eta = line[dimension];
      for (let a = 0; a < dimension; a++) eta += line[a] * coordinates[a * count + k];
      point.eta = eta;
      family.evaluate(point);
      logs[k] += weight * point.logKernel;
      if (!derivatives) continue;
      // A node with no weight must not bring infinities into the sums.
      const kept = point.logKernel > -1e100;
      scores[at + k] = kept ? weight * point.score : 0;
      curvatures[at + k] = kept ? weight * point.curvature : 0;
      if (kept) dispersionScores[k] += weight * point.dispersionScore;
      if (zeroLogits) zeroScores[at + k] = weight * point.zeroScore;
    }
  }

  private reserve(count: number, cells: number): void {
    const { sums } = this;
    if (this.posterior.length < count) {
      this.nodes = new Float64Array(count * this.dimension);
      this.posterior = new Float64Array(count);
      sums.exponentials = new Float64Array(count);
      sums.logs = new Float64Array(count);
      sums.divisors = new Float64Array(count);
      sums.dispersionScores = new Float64Array(count);
    }
    if (sums.scores.length < cells) {
      const room = Math.ceil(1.3 * cells);
      sums.scores = new Float64Array(room);
      sums.curvatures = new Float64Array(room);
      if (this.zeroLogits) this.zeroScores = new Float64Array(room);
    }
  }
}
