import { InputError } from "../../errors.js";
import { limits } from "../../limits.js";
import { invertLower } from "../../numeric/cholesky.js";
import { diagonalize } from "../../numeric/eigen.js";
import { smallProduct } from "../../numeric/product.js";
import { gaussHermite } from "../../numeric/quadrature.js";

/** Below this share of the curvature, a direction is exactly normal. */
const FLAT = 1e-12;
/** Exponents are kept below this, so that sums and squares of e^η stay finite. */
export const SAFE_EXPONENT = 300;

interface Axis {
  nodes: Float64Array;
  logWeights: Float64Array;
}

const axisCache: Axis[] = [];
function axisOf(count: number): Axis {
  axisCache[count] ??= { nodes: gaussHermite(count).nodes, logWeights: gaussHermite(count).weights.map(Math.log) };
  return axisCache[count];
}

/** A buffer with room for `length` numbers: the same one if it has it. */
export const withRoom = (buffer: Float64Array, length: number): Float64Array =>
  buffer.length < length ? new Float64Array(Math.ceil(1.3 * length)) : buffer;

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
  /** The slopes along the axes of the line last projected. */
  readonly slopes: Float64Array;
  /** The number of nodes. The first axis runs fastest. */
  count = 1;
  logs: Float64Array = new Float64Array(0);
  posterior: Float64Array = this.logs;
  /** After `summarize`: (1, v) with v = u − û, and that times the posterior weight, entry a of node k at a × count + k. */
  points: Float64Array = this.logs;
  weighted: Float64Array = this.logs;
  /** E (1, v)(1, v)ᵀ, and the part of it that the directions without nodes add. */
  readonly moments: Float64Array;
  readonly spread: Float64Array;

  private readonly shares: Float64Array;
  private readonly tilts: Float64Array;
  private readonly work: Float64Array;
  private readonly axes: Axis[];
  private volume = 1;

  constructor(readonly dimension: number) {
    const vector = () => new Float64Array(dimension);
    [this.mode, this.slopes, this.shares, this.tilts] = [vector(), vector(), vector(), vector()];
    this.root = new Float64Array(dimension ** 2);
    this.work = new Float64Array(dimension ** 2);
    this.moments = new Float64Array((dimension + 1) ** 2);
    this.spread = new Float64Array((dimension + 1) ** 2);
    this.axes = Array.from(this.mode, () => axisOf(1));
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
    this.shares.fill(0, before);
    this.tilts.fill(0, before);
  }

  /** Rotates the directions that are not yet active, so that they diagonalize a symmetric form. */
  private activate(form: Float64Array): void {
    const { dimension, root, work, shares, slopes, active } = this;
    for (let a = 0; a < dimension; a++) {
      for (let c = 0; c < dimension; c++) {
        let total = 0;
        for (let d = 0; d < dimension; d++) total += form[c * dimension + d] * root[a * dimension + d];
        slopes[c] = total;
      }
      for (let b = 0; b <= a; b++) {
        let total = 0;
        for (let c = 0; b >= active && c < dimension; c++) total += slopes[c] * root[b * dimension + c];
        work[a * dimension + b] = work[b * dimension + a] = total;
      }
    }
    diagonalize(work, root, dimension);
    for (let a = active; a < dimension; a++) shares[a] = work[a * dimension + a];
    for (let a = active; a < dimension; a++) {
      let largest = a;
      for (let b = a + 1; b < dimension; b++) if (shares[b] > shares[largest]) largest = b;
      if (!(shares[largest] > FLAT)) break;
      this.active++;
      if (largest === a) continue;
      swap(shares, a, largest);
      for (let c = 0; c < dimension; c++) swap(root, a * dimension + c, largest * dimension + c);
    }
  }

  /** Lays `counts`[`at` + a] nodes along axis a, and starts `logs` from their weights and the Gaussian part. */
  lay(counts: Uint16Array, at: number): void {
    const { active, axes, shares, tilts } = this;
    let count = 1;
    for (let a = 0; a < active; a++) count *= counts[at + a];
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
    const { logs } = this;
    logs[0] = 0;
    for (let a = 0, filled = 1; a < active; filled *= counts[at + a++]) {
      axes[a] = axisOf(counts[at + a]);
      const { nodes, logWeights } = axes[a];
      for (let i = nodes.length - 1; i >= 0; i--) {
        const term = logWeights[i] + nodes[i] * (tilts[a] + 0.5 * shares[a] * nodes[i]);
        for (let k = 0, to = i * filled; k < filled; k++) logs[to + k] = logs[k] + term;
      }
    }
  }

  /** Sets `slopes` from the line (η at the mode, ∂η/∂u) at `at`. Returns how far η strays from the mode on the grid. */
  project(lines: Float64Array, at: number): number {
    const { dimension, active, root, slopes, axes } = this;
    let reach = 0;
    for (let a = 0; a < active; a++) {
      let total = 0;
      for (let b = 0; b < dimension; b++) total += root[a * dimension + b] * lines[at + 1 + b];
      slopes[a] = total;
      reach -= Math.abs(total) * axes[a].nodes[0];
    }
    return reach;
  }

  /** Multiplies out[`at`] by exp(`slopes`·x) at every node, as a product of one-dimensional factors. */
  spreadExponential(out: Float64Array, at: number): void {
    const { active, axes, slopes } = this;
    for (let a = 0, filled = 1; a < active; a++) {
      const { nodes } = axes[a];
      const last = nodes.length - 1;
      const slope = slopes[a];
      // The first block is the source of the others, so it is written last.
      for (let i = last >> 1; i >= 0; i--) {
        const lower = 2 * i === last ? 1 : Math.exp(slope * nodes[i]);
        const upper = 1 / lower;
        for (let k = at, down = i * filled, up = (last - i) * filled; k < at + filled; k++) {
          const source = out[k];
          out[k + up] = source * upper;
          out[k + down] = source * lower;
        }
      }
      filled *= nodes.length;
    }
  }

  /** Adds `slopes`·x to out[`at`] at every node. */
  spreadLinear(out: Float64Array, at: number): void {
    const { active, axes, slopes } = this;
    for (let a = 0, filled = 1; a < active; a++) {
      const { nodes } = axes[a];
      for (let i = nodes.length - 1; i >= 0; i--) {
        const term = slopes[a] * nodes[i];
        for (let k = at, to = i * filled; k < at + filled; k++) out[k + to] = out[k] + term;
      }
      filled *= nodes.length;
    }
  }

  /** Turns `logs` into posterior weights, and returns the log of their sum times the grid's volume. */
  normalize(): number {
    const { count, logs, posterior } = this;
    let largest = Number.NEGATIVE_INFINITY;
    for (let k = 0; k < count; k++) if (logs[k] > largest) largest = logs[k];
    let total = 0;
    for (let k = 0; k < count; k++) {
      posterior[k] = Math.exp(logs[k] - largest);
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
      this.spreadLinear(points, at);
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

function swap(values: Float64Array, first: number, second: number): void {
  const kept = values[first];
  values[first] = values[second];
  values[second] = kept;
}
