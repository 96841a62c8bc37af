import { InputError } from "../../errors.js";
import { limits } from "../../limits.js";
import { invertLower } from "../../numeric/cholesky.js";
import { exp } from "../../numeric/exp.js";
import type { NodeRule } from "../../numeric/grid.js";
import { Grid } from "../../numeric/grid.js";
import { copy, dotAt, withRoom } from "../../numeric/matrix.js";
import { PrincipalAxes } from "../../numeric/principal-axes.js";
import { smallProduct } from "../../numeric/product.js";
import { extent } from "../../numeric/summary.js";

/** Below this share of the curvature, a direction is exactly normal. */
const FLAT = 1e-12;

/**
 * One cluster's quadrature grid, u = û + Σ xₐrₐ. The directions rₐ make the curvature at the mode û the identity, and
 * its non-Gaussian part diagonal, with `shares` λₐ in descending order of size. The Gaussian part of the integrand is then a
 * product over the axes. Only the `active` directions, where λₐ is not 0, need nodes, and later ones need fewer.
 */
export class AdaptedGrid {
  readonly mode: Float64Array;
  /** Row a is rₐ. */
  readonly root: Float64Array;
  active = 0;
  /** The nodes x along the active directions, and their number. */
  nodes: NodeRule = Grid.point;
  count = 1;
  /** The trace of the non-Gaussian curvature: how many times as precise as the prior those data are. */
  precision = 0.5;
  /** The log integrand at node k, with its weight, is `common` + `logs`ₖ. Each term adds its part to them. */
  common = 0.5;
  logs: Float64Array = new Float64Array(0);
  posterior: Float64Array = this.logs;
  /** After `summarize`: (1, v) with v = u − û, and that times the posterior weight, entry a of node k at a × count + k. */
  points: Float64Array = this.logs;
  weighted: Float64Array = this.logs;
  /** E (1, v)(1, v)ᵀ, and the part of it that the directions without nodes add. */
  readonly moments: Float64Array;
  readonly spread: Float64Array;

  private readonly axes: PrincipalAxes;
  private readonly slopes: Float64Array;
  private readonly tilts: Float64Array;
  private volume = 0.5;
  private divisors: Float64Array | undefined;

  constructor(readonly dimension: number) {
    const vector = () => new Float64Array(dimension);
    [this.mode, this.slopes, this.tilts] = [vector(), vector(), vector()];
    this.root = new Float64Array(dimension ** 2);
    this.moments = new Float64Array((dimension + 1) ** 2);
    this.spread = new Float64Array((dimension + 1) ** 2);
    this.axes = new PrincipalAxes(dimension);
  }

  get shares(): Float64Array {
    return this.axes.values;
  }

  /** Turns the grid, given the Cholesky factor of the whole curvature and its non-Gaussian part. */
  orient(factor: Float64Array, curvature: Float64Array): void {
    const { dimension, root } = this;
    invertLower(factor, dimension, root);
    this.volume = 1;
    this.precision = 0;
    for (let at = 0; at < root.length; at += dimension + 1) {
      this.volume *= root[at];
      this.precision += curvature[at];
    }
    this.active = 0;
    this.activate(curvature);
  }

  /** Takes the Gaussian part's gradient at û. */
  tilt(gradient: Float64Array): void {
    const { dimension, root, tilts } = this;
    for (let a = 0; a < dimension; a++) tilts[a] = dotAt(root, a * dimension, gradient, 0, dimension);
  }

  /** Room for `save` to keep the orientations of so many grids. */
  storage(histories: number): Float64Array {
    return new Float64Array(histories * (this.root.length + this.dimension + 2));
  }

  save(storage: Float64Array, history: number): void {
    const { root, dimension } = this;
    const at = history * (root.length + dimension + 2);
    storage[at] = this.volume;
    storage[at + 1] = this.active;
    copy(this.shares, 0, dimension, storage, at + 2);
    copy(root, 0, root.length, storage, at + 2 + dimension);
  }

  restore(storage: Float64Array, history: number): void {
    const { root, dimension } = this;
    const at = history * (root.length + dimension + 2);
    this.volume = storage[at];
    this.active = storage[at + 1] | 0;
    copy(storage, at + 2, dimension, this.shares, 0);
    copy(storage, at + 2 + dimension, root.length, root, 0);
  }

  /** Gives axes to those of the remaining directions in which a quadratic form is not zero. */
  widen(form: Float64Array): void {
    const before = this.active;
    this.activate(form);
    this.axes.values.fill(0, before);
    this.tilts.fill(0, before);
  }

  /** Rotates the directions that are not yet active, so that they diagonalize a symmetric form. */
  private activate(form: Float64Array): void {
    const { dimension, axes } = this;
    axes.turn(this.root, form, this.active);
    while (this.active < dimension && Math.abs(axes.values[this.active]) > FLAT) this.active++;
  }

  /** Lays a rule along the active directions, and starts `logs` from its weights and the Gaussian part. */
  lay(nodes: NodeRule): void {
    const { active } = this;
    const { count } = nodes;
    this.nodes = nodes;
    this.common = 0;
    this.divisors = undefined;
    if (count > limits.nodesPerCluster) {
      throw new InputError(
        `The likelihood depends on ${active} combinations of the random effects, which needs ${count} nodes for each cluster; the limit is ${limits.nodesPerCluster}. Use fewer random effects or nodes.`,
      );
    }
    this.count = count;
    if (this.logs.length < count) {
      this.logs = withRoom(this.logs, count);
      this.posterior = this.logs.slice();
      this.points = new Float64Array(this.logs.length * (this.dimension + 1));
      this.weighted = this.points.slice();
    }
    this.nodes.spreadWeights(this.tilts, this.axes.values, this.logs);
  }

  /** The slopes along the axes of the line (η at the mode, ∂η/∂u) at `at`. They last until the next call. */
  project(lines: Float64Array, at: number): Float64Array {
    const { dimension, active, root, slopes } = this;
    for (let a = 0; a < active; a++) {
      let total = 0;
      for (let b = 0; b < dimension; b++) total += root[a * dimension + b] * lines[at + 1 + b];
      slopes[a] = total;
    }
    return slopes;
  }

  /** Divides the integrand at each node. One term's divisors are applied last, which spares their logarithms. */
  divideBy(divisors: Float64Array | undefined): void {
    const { count, logs, divisors: waiting } = this;
    for (let k = 0; waiting && k < count; k++) if (waiting[k] !== 1) logs[k] -= Math.log(waiting[k]);
    this.divisors = divisors;
  }

  /** Turns `logs` into posterior weights, and returns the log of their sum times the grid's volume. */
  normalize(): number {
    const { count, logs, posterior, divisors } = this;
    const { centre } = this.nodes;
    // The centre of the grid is as a rule about the largest term, and dividing by it keeps every other in range.
    let reference = divisors ? logs[centre] - Math.log(divisors[centre]) : logs[centre];
    let total = this.exponentiate(reference);
    if (!(total > 1e-100 && total < 1e100)) {
      this.divideBy(undefined);
      reference = extent(logs.subarray(0, count))[1];
      total = this.exponentiate(reference);
    }
    for (let k = 0, inverse = 1 / total; k < count; k++) posterior[k] *= inverse;
    return this.common + reference + Math.log(total * this.volume);
  }

  private exponentiate(reference: number): number {
    const { count, logs, posterior, divisors } = this;
    let total = 0;
    for (let k = 0; k < count; k++) {
      const weight = divisors ? exp(logs[k] - reference) / divisors[k] : exp(logs[k] - reference);
      posterior[k] = weight;
      total += weight;
    }
    return total;
  }

  /** Writes `points` and `spread`. */
  findPoints(): void {
    const { dimension, active, count, root, slopes, points, spread } = this;
    for (let k = 0; k < count; k++) points[k] = 1;
    for (let b = 0, at = count; b < dimension; b++, at += count) {
      for (let a = 0; a < active; a++) slopes[a] = root[a * dimension + b];
      points[at] = 0;
      this.nodes.spreadLinear(slopes, points, at);
      for (let c = 0; c < dimension; c++) {
        let total = 0;
        for (let a = active; a < dimension; a++) total += root[a * dimension + b] * root[a * dimension + c];
        spread[(b + 1) * (dimension + 1) + 1 + c] = total;
      }
    }
  }

  /** Writes those, and `weighted` and `moments` too. */
  summarize(): void {
    const { dimension, count, posterior, points, weighted, moments, spread } = this;
    const width = dimension + 1;
    this.findPoints();
    for (let at = 0; at < width * count; at += count)
      for (let k = 0; k < count; k++) weighted[at + k] = posterior[k] * points[at + k];
    smallProduct(width, width, count, weighted, 0, count, 1, points, 1, count, moments, 0);
    for (let k = 0; k < moments.length; k++) moments[k] += spread[k];
  }
}
