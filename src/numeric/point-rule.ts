import { exp } from "./exp.js";
import type { Grid, NodeRule } from "./grid.js";
import type { Matrix } from "./matrix.js";

/** A rule with nodes anywhere: E f(x) ≈ Σ wₖ f(xₖ) for a standard normal x. Its methods are those of a `Grid`. */
export class PointRule implements NodeRule {
  readonly count: number;
  /** No node need be at the origin. Any serves as a first guess at the size of the integrand. */
  readonly centre = 0;
  private readonly extents: Float64Array;

  /** Coordinate a of node k is at a × count + k. If it `isMirrored`, the second half of the nodes is minus the first. */
  constructor(
    readonly dimension: number,
    private readonly coordinates: Float64Array,
    private readonly logWeights: Float64Array,
    private readonly isMirrored = false,
  ) {
    const count = logWeights.length;
    this.count = count;
    this.extents = new Float64Array(dimension);
    for (let a = 0; a < dimension; a++) {
      let extent = 0;
      for (let k = a * count; k < (a + 1) * count; k++)
        if (Math.abs(coordinates[k]) > extent) extent = Math.abs(coordinates[k]);
      this.extents[a] = extent;
    }
  }

  reach(slopes: Float64Array): number {
    let reach = 0;
    for (let a = 0; a < this.dimension; a++) reach += Math.abs(slopes[a]) * this.extents[a];
    return reach;
  }

  spreadWeights(tilts: Float64Array, bends: Float64Array, out: Float64Array): Float64Array {
    const { dimension, count, coordinates } = this;
    out.set(this.logWeights);
    for (let a = 0; a < dimension; a++) {
      for (let k = 0, from = a * count, tilt = tilts[a], bend = 0.5 * bends[a]; k < count; k++)
        out[k] += coordinates[from + k] * (tilt + bend * coordinates[from + k]);
    }
    return out;
  }

  spreadLinear(slopes: Float64Array, out: Float64Array, at: number): void {
    const level = out[at];
    const own = this.project(slopes, out, at);
    for (let k = at; k < at + own; k++) {
      if (own < this.count) out[k + own] = level - out[k];
      out[k] += level;
    }
  }

  spreadExponential(slopes: Float64Array, out: Float64Array, at: number): void {
    const level = out[at];
    const own = this.project(slopes, out, at);
    for (let k = at; k < at + own; k++) {
      const factor = exp(out[k]);
      if (own < this.count) out[k + own] = level / factor;
      out[k] = level * factor;
    }
  }

  /** Writes `slopes`·x at the nodes that are no mirror image, and returns their number. */
  private project(slopes: Float64Array, out: Float64Array, at: number): number {
    const { dimension, count, coordinates } = this;
    const own = this.isMirrored ? count / 2 : count;
    out.fill(0, at, at + own);
    // Two axes at a time halve the writes. A last odd one is paired with itself, at a slope of 0.
    for (let a = 0; a < dimension; a += 2) {
      const isPair = a + 1 < dimension;
      const first = a * count;
      const second = isPair ? first + count : first;
      const slope = slopes[a];
      const next = isPair ? slopes[a + 1] : 0;
      for (let k = 0; k < own; k++) out[at + k] += slope * coordinates[first + k] + next * coordinates[second + k];
    }
    return own;
  }
}

/** Where a grid is put: its node ξ goes to `centre` + Σ ξₐ `axes`ₐ, and stands for `logVolume` of space. */
export interface Placing {
  centre: Float64Array;
  /** A row for each axis of the grid. */
  axes: Matrix;
  logVolume: number;
}

/**
 * Makes a stretched grid exact for a normal density, as a plain one is. Otherwise an integral would jump where a variance
 * leaves zero, and its direction gets nodes.
 */
function normalize(coordinates: Float64Array, logWeights: Float64Array): void {
  const count = logWeights.length;
  let total = 0;
  for (let k = 0; k < count; k++) {
    let square = 0;
    for (let at = k; at < coordinates.length; at += count) square += coordinates[at] ** 2;
    total += Math.exp(logWeights[k] - square / 2);
  }
  const logTotal = Math.log(total);
  for (let k = 0; k < count; k++) logWeights[k] -= logTotal;
}

/**
 * The union of several placings of one grid. `stretch` may move a node's coordinate along each axis, and gives the
 * logarithm of that move's derivative. `logShare` is the part of the integrand at x that a placing is responsible for.
 */
export function unionRule(
  grid: Grid,
  placings: Placing[],
  stretch?: (coordinate: number) => [moved: number, logSlope: number],
  logShare?: (placing: number, x: Float64Array) => number,
): PointRule {
  const dimension = placings[0].centre.length;
  const count = grid.count * placings.length;
  const [coordinates, logWeights] = [new Float64Array(dimension * count), new Float64Array(count)];
  const [own, ownWeights] = [grid.coordinates, grid.logWeights].map((values) => (stretch ? values.slice() : values));
  for (let at = 0; stretch && at < own.length; at++) {
    const [moved, logSlope] = stretch(own[at]);
    own[at] = moved;
    ownWeights[at % grid.count] += logSlope;
  }
  if (stretch) normalize(own, ownWeights);
  const x = new Float64Array(dimension);
  const { count: nodes } = grid;
  placings.forEach(({ centre, axes, logVolume }, placing) => {
    const first = placing * nodes;
    for (let k = 0; k < nodes; k++) logWeights[first + k] = ownWeights[k] + logVolume;
    for (let b = 0, to = first; b < dimension; b++, to += count) {
      for (let k = 0; k < nodes; k++) coordinates[to + k] = centre[b];
      for (let a = 0; a < axes.rows; a++) {
        const slope = axes.values[a * dimension + b];
        for (let k = 0, from = a * nodes; k < nodes; k++) coordinates[to + k] += own[from + k] * slope;
      }
      for (let k = 0; k < nodes; k++) logWeights[first + k] -= coordinates[to + k] ** 2 / 2;
    }
    for (let k = first; logShare && k < first + nodes; k++) {
      for (let b = 0; b < dimension; b++) x[b] = coordinates[b * count + k];
      logWeights[k] += logShare(placing, x);
    }
  });
  return new PointRule(dimension, coordinates, logWeights);
}
