import { exp } from "./exp.js";
import { normalRule } from "./quadrature.js";

/** Exponents on a grid are kept below this, so that sums and squares of their exponentials stay finite. */
export const SAFE_EXPONENT = 300;

/** Nodes and weights for means over a standard normal x, with the ways in which the quadrature spreads values over them. */
export type NodeRule = Pick<
  Grid,
  "dimension" | "count" | "centre" | "reach" | "spreadWeights" | "spreadLinear" | "spreadExponential"
>;

/**
 * A tensor product of Gauss–Hermite rules: E f(x) ≈ Σ wₖ f(xₖ) for a standard normal x. The first axis runs fastest.
 * Sums and products of one term for each axis are spread over it axis by axis, at one operation for each node.
 */
export class Grid {
  /** The grid with no axes, from which all others grow. */
  static readonly point = new Grid([], []);

  readonly dimension: number;
  readonly count: number;
  /** The node at the origin, or one next to it. */
  readonly centre: number;
  private readonly wider: Grid[] = [];
  private knownCoordinates: Float64Array | undefined;
  private knownLogWeights: Float64Array | undefined;

  private constructor(
    /** The nodes along each axis, and the logarithms of their weights. */
    readonly axes: Float64Array[],
    private readonly axisLogWeights: Float64Array[],
  ) {
    this.dimension = axes.length;
    this.count = axes.reduce((count, { length }) => count * length, 1);
    this.centre = axes.reduceRight((later, { length }) => later * length + (length >> 1), 0);
  }

  /** This grid with one more axis. Each shape is made once. */
  with(count: number): Grid {
    if (!this.wider[count]) {
      const { nodes, weights } = normalRule(count);
      this.wider[count] = new Grid([...this.axes, nodes], [...this.axisLogWeights, weights.map(Math.log)]);
    }
    return this.wider[count];
  }

  /** Coordinate a of node k is at a × count + k. */
  get coordinates(): Float64Array {
    if (this.knownCoordinates) return this.knownCoordinates;
    const { axes, count } = this;
    const coordinates = new Float64Array(axes.length * count);
    const along = (a: number) => Float64Array.from(axes, (_, b) => +(a === b));
    for (let a = 0; a < axes.length; a++) this.spreadLinear(along(a), coordinates, a * count);
    this.knownCoordinates = coordinates;
    return coordinates;
  }

  /** log wₖ + ‖xₖ‖²/2, for an integrand that brings its own density. */
  get logWeights(): Float64Array {
    const each = (value: number) => Float64Array.from(this.axes, () => value);
    this.knownLogWeights ??= this.spreadWeights(each(0), each(1), new Float64Array(this.count));
    return this.knownLogWeights;
  }

  /** The largest value of `slopes`·x on the grid. */
  reach(slopes: Float64Array): number {
    const { axes } = this;
    let reach = 0;
    for (let a = 0; a < axes.length; a++) reach -= Math.abs(slopes[a]) * axes[a][0];
    return reach;
  }

  /** Writes log wₖ + Σₐ xₐ (`tilts`ₐ + `bends`ₐ xₐ/2) at every node. */
  spreadWeights(tilts: Float64Array, bends: Float64Array, out: Float64Array): Float64Array {
    const { axes, axisLogWeights } = this;
    out[0] = 0;
    for (let a = 0, filled = 1; a < axes.length; filled *= axes[a++].length) {
      const nodes = axes[a];
      const logWeights = axisLogWeights[a];
      const tilt = tilts[a];
      const bend = 0.5 * bends[a];
      for (let i = nodes.length - 1; i >= 0; i--) {
        const term = logWeights[i] + nodes[i] * (tilt + bend * nodes[i]);
        if (a === 0) out[i] = term;
        else for (let k = 0, to = i * filled; k < filled; k++) out[to + k] = out[k] + term;
      }
    }
    return out;
  }

  /** Writes `out`[`at`] + `slopes`·x at every node, from `at`. The first block is the others' source, so it comes last. */
  spreadLinear(slopes: Float64Array, out: Float64Array, at: number): void {
    const { axes } = this;
    const level = out[at];
    for (let a = 0, filled = 1; a < axes.length; filled *= axes[a++].length) {
      const nodes = axes[a];
      const slope = slopes[a];
      for (let i = nodes.length - 1; i >= 0; i--) {
        const term = slope * nodes[i];
        if (a === 0) out[at + i] = level + term;
        else for (let k = at, to = i * filled; k < at + filled; k++) out[k + to] = out[k] + term;
      }
    }
  }

  /** Likewise `out`[`at`] × exp(`slopes`·x), with one exponential for each pair of opposite nodes on an axis. */
  spreadExponential(slopes: Float64Array, out: Float64Array, at: number): void {
    const { axes } = this;
    for (let a = 0, filled = 1; a < axes.length; filled *= axes[a++].length) {
      const nodes = axes[a];
      const slope = slopes[a];
      const last = nodes.length - 1;
      for (let i = last >> 1; i >= 0; i--) {
        const lower = 2 * i === last ? 1 : exp(slope * nodes[i]);
        const upper = 1 / lower;
        for (let k = at, down = i * filled, up = (last - i) * filled; k < at + filled; k++) {
          const source = out[k];
          out[k + up] = source * upper;
          out[k + down] = source * lower;
        }
      }
    }
  }
}

/** The grid with `counts`[`at` + a] nodes on axis a. */
export function gridOf(counts: Uint16Array, at: number, dimension: number): Grid {
  let grid = Grid.point;
  for (let a = 0; a < dimension; a++) grid = grid.with(counts[at + a]);
  return grid;
}

/** The grid with the same count on every axis. */
export function hermiteGrid(dimension: number, perDimension: number): Grid {
  let grid = Grid.point;
  for (let a = 0; a < dimension; a++) grid = grid.with(perDimension);
  return grid;
}
