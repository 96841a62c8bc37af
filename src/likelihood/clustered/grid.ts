import { InputError } from "../../errors.js";
import { limits } from "../../limits.js";
import { invertLower } from "../../numeric/cholesky.js";
import { exp } from "../../numeric/exp.js";
import { Grid, gridOf } from "../../numeric/grid.js";
import { withRoom } from "../../numeric/matrix.js";
import { PrincipalAxes } from "../../numeric/principal-axes.js";
import { smallProduct } from "../../numeric/product.js";

/** Below this share of the curvature, a direction is exactly normal. */
const FLAT = 1e-12;

/**
 * One subject's quadrature grid, u = û + Σ xₐrₐ. The directions rₐ make the curvature at the mode û the identity, and
 * its non-Gaussian part diagonal, with shares λₐ in descending order. The Gaussian part of the integrand is then a
 * product over the axes. Only the `active` directions, where λₐ > 0, need nodes, and later ones need fewer.
 */
export class AdaptedGrid {
  readonly mode: Float64Array;
  /** Row a is rₐ. */
  readonly root: Float64Array;
  active = 0;
  /** The nodes x along the active directions, and their number. */
  nodes = Grid.point;
  count = 1;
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
  private volume = 1;

  constructor(readonly dimension: number) {
    const vector = () => new Float64Array(dimension);
    [this.mode, this.slopes, this.tilts] = [vector(), vector(), vector()];
    this.root = new Float64Array(dimension ** 2);
    this.moments = new Float64Array((dimension + 1) ** 2);
    this.spread = new Float64Array((dimension + 1) ** 2);
    this.axes = new PrincipalAxes(dimension);
  }

  /** From the Cholesky factor of the whole curvature, its non-Gaussian part, and the Gaussian part's gradient at û. */
  orient(factor: Float64Array, curvature: Float64Array, gradient: Float64Array): void {
    const { dimension, root, tilts } = this;
    invertLower(factor, dimension, root);
    this.volume = 1;
    for (let a = 0; a < dimension; a++) this.volume *= root[a * dimension + a];
    this.active = 0;
    this.activate(curvature);
    for (let a = 0; a < dimension; a++) {
      let total = 0;
      for (let b = 0; b < dimension; b++) total += root[a * dimension + b] * gradient[b];
      tilts[a] = total;
    }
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
    while (this.active < dimension && axes.values[this.active] > FLAT) this.active++;
  }

  /** Lays `counts`[`at` + a] nodes along axis a, and starts `logs` from their weights and the Gaussian part. */
  lay(counts: Uint16Array, at: number): void {
    const { active } = this;
    this.nodes = gridOf(counts, at, active);
    const { count } = this.nodes;
    if (count > limits.nodesPerCluster) {
      throw new InputError(
        `The hazard and the non-Gaussian markers depend on ${active} combinations of the random effects, which needs ${count} nodes for each subject; the limit is ${limits.nodesPerCluster}. Use fewer random effects or nodes.`,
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

  /** Turns `logs` into posterior weights, and returns the log of their sum times the grid's volume. */
  normalize(): number {
    const { count, logs, posterior } = this;
    let largest = Number.NEGATIVE_INFINITY;
    for (let k = 0; k < count; k++) if (logs[k] > largest) largest = logs[k];
    let total = 0;
    for (let k = 0; k < count; k++) {
      posterior[k] = exp(logs[k] - largest);
      total += posterior[k];
    }
    for (let k = 0, inverse = 1 / total; k < count; k++) posterior[k] *= inverse;
    return largest + Math.log(total * this.volume);
  }

  summarize(): void {
    const { dimension, active, count, root, slopes, posterior, points, weighted, moments, spread } = this;
    const width = dimension + 1;
    for (let k = 0; k < count; k++) {
      points[k] = 1;
      weighted[k] = posterior[k];
    }
    for (let b = 0, at = count; b < dimension; b++, at += count) {
      for (let a = 0; a < active; a++) slopes[a] = root[a * dimension + b];
      points[at] = 0;
      this.nodes.spreadLinear(slopes, points, at);
      for (let k = 0; k < count; k++) weighted[at + k] = posterior[k] * points[at + k];
    }
    smallProduct(width, width, count, weighted, 0, count, 1, points, 1, count, moments, 0);
    for (let b = 0; b < dimension; b++) {
      for (let c = 0, at = (b + 1) * width + 1; c < dimension; c++, at++) {
        let total = 0;
        for (let a = active; a < dimension; a++) total += root[a * dimension + b] * root[a * dimension + c];
        spread[at] = total;
        moments[at] += total;
      }
    }
  }
}
