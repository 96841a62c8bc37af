import { withRoom } from "../../numeric/matrix.js";
import type { AdaptedGrid } from "./grid.js";

/** Most nodes of a large grid are in its corners. Those with less posterior weight than this are left out. */
const MANY_NODES = 200;
const NEGLIGIBLE = 1e-10;

/**
 * Extends a grid to the F directions in which the posterior is exactly normal. In their coordinates z, the square of a
 * score is a polynomial of degree 4, whose terms of degree 4 do not depend on the other coordinates. So each node
 * takes the rule of degree 3, ±√F along each direction, and one node adds the difference from a rule of degree 5.
 */
export class ScoreNodes {
  count = 0;
  /** True if they are the grid's own nodes. If not, each repeats its source among those in the active directions. */
  isGrid = true;
  sources = new Int32Array(0);
  /** (1, u − û), with entry a of node k at a × count + k. */
  points: Float64Array = new Float64Array(0);
  /** Some are negative. */
  weights: Float64Array = this.points;
  private ownPoints: Float64Array = this.points;
  private ownWeights: Float64Array = this.points;
  private filled = 0;

  constructor(private readonly grid: AdaptedGrid) {}

  update(): void {
    const { count, dimension, active, posterior, points } = this.grid;
    const flat = dimension - active;
    const least = count > MANY_NODES ? NEGLIGIBLE : 0;
    let kept = count;
    for (let k = 0; least > 0 && k < count; k++) if (posterior[k] < least) kept--;
    // Copying the nodes costs more than it saves unless many are left out.
    this.isGrid = flat === 0 && kept > 0.7 * count;
    if (this.isGrid) {
      this.count = count;
      this.points = points;
      this.weights = posterior;
      return;
    }
    this.count = flat === 0 ? kept : 2 * flat * (kept + flat + 1) + 1;
    this.points = this.ownPoints = withRoom(this.ownPoints, this.count * (dimension + 1));
    this.weights = this.ownWeights = withRoom(this.ownWeights, this.count);
    if (this.sources.length < this.count) this.sources = new Int32Array(this.weights.length);
    this.filled = 0;
    if (flat === 0) {
      for (let k = 0; k < count; k++) if (posterior[k] >= least) this.push(k, posterior[k], 0, 0, 0, 0);
      return;
    }
    const centre = count >> 1;
    const [near, far] = [Math.sqrt(3), Math.sqrt(flat)];
    this.push(centre, 1 + (flat * (flat - 7)) / 18, 0, 0, 0, 0);
    for (let a = active; a < dimension; a++) {
      for (let sign = -1; sign <= 1; sign += 2) {
        for (let k = 0; k < count; k++)
          if (posterior[k] >= least) this.push(k, posterior[k] / (2 * flat), a, sign * far, a, 0);
        this.push(centre, -1 / (2 * flat), a, sign * far, a, 0);
        this.push(centre, (4 - flat) / 18, a, sign * near, a, 0);
        for (let b = active; b < a; b++) {
          this.push(centre, 1 / 36, a, sign * near, b, near);
          this.push(centre, 1 / 36, a, sign * near, b, -near);
        }
      }
    }
  }

  /** Adds the grid's node `source`, moved along two directions. */
  private push(
    source: number,
    weight: number,
    first: number,
    alongFirst: number,
    second: number,
    alongSecond: number,
  ): void {
    const { count, dimension, root, points: gridPoints } = this.grid;
    const { points } = this;
    const k = this.filled++;
    this.sources[k] = source;
    this.weights[k] = weight;
    points[k] = 1;
    for (let b = 0; b < dimension; b++) {
      const shift = alongFirst * root[first * dimension + b] + alongSecond * root[second * dimension + b];
      points[(b + 1) * this.count + k] = gridPoints[(b + 1) * count + source] + shift;
    }
  }
}
