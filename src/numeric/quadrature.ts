/** Nodes in ascending order, and their weights. */
export interface Rule {
  nodes: Float64Array;
  weights: Float64Array;
}

/**
 * The Gauss rule of the symmetric orthonormal polynomials x pₖ = aₖ₊₁ pₖ₊₁ + aₖ pₖ₋₁, with weights that sum to 1.
 * Newton's method descends to each root in turn from above, with the roots already found divided out.
 */
function gaussRule(count: number, bound: number, coefficient: (degree: number) => number): Rule {
  const links = Float64Array.from({ length: count + 1 }, (_, degree) => (degree ? coefficient(degree) : 0));
  const nodes = new Float64Array(count);
  const weights = new Float64Array(count);
  for (let i = count - 1, x = bound; 2 * i >= count - 1; i--) {
    if (2 * i === count - 1) x = 0;
    let squares = 0;
    for (let step = 1, tries = 0; Math.abs(step) > 1e-15 * bound && tries < 500; tries++) {
      let [value, lower, slope, lowerSlope] = [1, 0, 0, 0];
      squares = 0;
      for (let k = 0; k < count; k++) {
        squares += value * value;
        const nextValue = (x * value - links[k] * lower) / links[k + 1];
        const nextSlope = (value + x * slope - links[k] * lowerSlope) / links[k + 1];
        lower = value;
        lowerSlope = slope;
        value = nextValue;
        slope = nextSlope;
      }
      let poles = 0;
      for (let j = i + 1; j < count; j++) poles += 1 / (x - nodes[j]);
      step = value / (slope - value * poles);
      x -= step;
    }
    nodes[count - 1 - i] = -x;
    nodes[i] = x;
    weights[i] = weights[count - 1 - i] = 1 / squares;
    x -= (0.1 * bound) / count ** 2;
  }
  return { nodes, weights };
}

function remembered<Value>(make: (count: number) => Value): (count: number) => Value {
  const made: Value[] = [];
  return (count) => {
    made[count] ??= make(count);
    return made[count];
  };
}

/** E f(x) ≈ Σ wₖ f(xₖ) for a standard normal x. */
export const gaussHermite = remembered((count) => gaussRule(count, 2 * Math.sqrt(count), Math.sqrt));

/** ∫₀¹ f(x) dx ≈ Σ wₖ f(xₖ). */
export const gaussLegendre = remembered((count): Rule => {
  const { nodes, weights } = gaussRule(count, 1, (degree) => degree / Math.sqrt(4 * degree * degree - 1));
  return { nodes: nodes.map((x) => (x + 1) / 2), weights };
});

/** A tensor Gauss–Hermite grid: ∫ f(x) dx ≈ (2π)^(d/2) Σ exp(logWeightsₖ) f(xₖ). The first coordinate runs fastest. */
export interface Grid {
  /** The nodes along each axis. */
  axes: Float64Array[];
  count: number;
  /** The node at the origin, or one next to it. */
  centre: number;
  /** Coordinate a of node k is at a × count + k. */
  coordinates: Float64Array;
  /** log wₖ + ‖xₖ‖²/2. */
  logWeights: Float64Array;
}

export function tensorGrid(counts: number[]): Grid {
  const rules = counts.map(gaussHermite);
  const count = counts.reduce((product, width) => product * width, 1);
  const coordinates = new Float64Array(counts.length * count);
  const logWeights = new Float64Array(count);
  let [centre, stride] = [0, 1];
  rules.forEach(({ nodes, weights }, a) => {
    const axisWeights = weights.map((weight, i) => Math.log(weight) + nodes[i] ** 2 / 2);
    for (let k = 0; k < count; k++) {
      const i = Math.floor(k / stride) % nodes.length;
      coordinates[a * count + k] = nodes[i];
      logWeights[k] += axisWeights[i];
    }
    centre += stride * (nodes.length >> 1);
    stride *= nodes.length;
  });
  return { axes: rules.map(({ nodes }) => nodes), count, centre, coordinates, logWeights };
}

const evenGrids = remembered((dimension) => remembered((count) => tensorGrid(new Array(dimension).fill(count))));

export const hermiteGrid = (dimension: number, perDimension: number): Grid => evenGrids(dimension)(perDimension);

/** exp(c + g·xₖ) at every node of a grid, as a product of one-dimensional factors. */
export class GridExponentials {
  private factors: Float64Array = new Float64Array(0);
  private readonly slopes: Float64Array;
  private grid: Grid | undefined;

  constructor(dimension: number) {
    this.slopes = new Float64Array(dimension);
  }

  /** `line` holds g, then c. Factors are kept while a slope repeats, as a random intercept's does from row to row. */
  fill(grid: Grid, line: Float64Array, out: Float64Array): void {
    const { axes, count } = grid;
    const { slopes } = this;
    if (grid !== this.grid) {
      this.grid = grid;
      for (let a = 0; a < axes.length; a++) slopes[a] = Number.NaN;
      if (this.factors.length < count + axes.length) this.factors = new Float64Array(count + axes.length);
    }
    const { factors } = this;
    const level = Math.exp(line[axes.length]);
    for (let a = 0, at = 0, filled = 1; a < axes.length; a++) {
      const axis = axes[a];
      const width = axis.length;
      if (line[a] !== slopes[a]) {
        slopes[a] = line[a];
        factors[at + (width >> 1)] = 1;
        for (let i = 0; i < width >> 1; i++) {
          const factor = Math.exp(line[a] * axis[i]);
          factors[at + i] = factor;
          factors[at + width - 1 - i] = 1 / factor;
        }
      }
      if (a === 0) for (let i = 0; i < width; i++) out[i] = level * factors[i];
      else {
        for (let i = width - 1; i >= 0; i--) {
          const factor = factors[at + i];
          for (let k = 0, to = i * filled; k < filled; k++) out[to + k] = out[k] * factor;
        }
      }
      at += width;
      filled *= width;
    }
  }
}
