import { cholesky } from "../../numeric/cholesky.js";
import { withRoom } from "../../numeric/matrix.js";
import type { LinearPredictor } from "../terms/predictor.js";
import type { Integrand } from "./integrand.js";
import type { ScoreNodes } from "./score-nodes.js";

/**
 * Takes from a cluster's score S what the slope g = ∂h/∂u of its log integrand predicts.
 *
 * Louis's identity subtracts Var S from E(−S′). When the data fix u closely, both are huge beside their difference, and
 * the smallest error in the nodes' weights ruins it. The identity also holds if u moves with the parameters, and it is
 * best conditioned when u moves as the mode does. With H = E(−∂²h/∂u²) and X = E(−∂²h/∂u∂θ), S then becomes
 * S − XᵀH⁻¹g, which hardly varies, and E(−S′) loses XᵀH⁻¹X.
 */
export class ScoreCentring {
  private readonly dimension: number;
  /** The length of θ, with its last entry that is no parameter. */
  private readonly width: number;
  /** H, and X with a row for each coordinate of u. */
  private readonly precision: Float64Array;
  private readonly cross: Float64Array;
  /** Coordinate a of g at node m is at a × count + m. */
  private slopes: Float64Array = new Float64Array(0);

  constructor(
    private readonly integrand: Integrand,
    private readonly nodes: ScoreNodes,
  ) {
    this.dimension = integrand.grid.dimension;
    this.width = integrand.theta.length;
    this.precision = new Float64Array(this.dimension ** 2);
    this.cross = new Float64Array(this.dimension * this.width);
  }

  /** Starts a cluster with the part of the normal prior. */
  begin(): void {
    const { dimension, precision, cross } = this;
    const { count, points } = this.nodes;
    const { mode } = this.integrand.grid;
    this.slopes = withRoom(this.slopes, dimension * count);
    const { slopes } = this;
    for (let k = 0; k < cross.length; k++) cross[k] = 0;
    for (let a = 0; a < dimension; a++) {
      for (let b = 0; b < dimension; b++) precision[a * dimension + b] = a === b ? 1 : 0;
      for (let m = a * count; m < (a + 1) * count; m++) slopes[m] = -mode[a] - points[count + m];
    }
  }

  /** Adds a predictor's scores, as `Term.featureScores` wrote them. `scale` is its term's. */
  addScores({ coefficients }: LinearPredictor, totals: Float64Array, scale: number): void {
    const { slopes, cross, width } = this;
    const { count, weights } = this.nodes;
    const { theta } = this.integrand;
    const { features, latents, firsts, seconds, plainCount } = coefficients;
    for (let t = plainCount; t < features.length; t++) {
      const a = latents[t] - 1;
      const coefficient = theta[firsts[t]] * theta[seconds[t]];
      let mean = 0;
      for (let m = 0, from = features[t] * count, to = a * count; m < count; m++) {
        slopes[to + m] += coefficient * totals[from + m];
        mean += weights[m] * totals[from + m];
      }
      cross[a * width + firsts[t]] -= mean * theta[seconds[t]];
      cross[a * width + seconds[t]] -= mean * theta[firsts[t]];
      if (scale >= 0) cross[a * width + scale] += coefficient * mean;
    }
  }

  /** Adds the curvature between a predictor and one that depends on u. `moments` has E c ūₐ of row j at a × rows + j. */
  addCurvature(own: LinearPredictor, { lines }: LinearPredictor, moments: Float64Array): void {
    const { dimension, precision, cross, width } = this;
    const { theta } = this.integrand;
    const { features: rows, first, count, lineWidth } = own;
    const { features, latents, firsts, seconds, width: stride } = own.coefficients;
    for (let a = 0; a < dimension; a++) {
      for (let t = 0; t < features.length; t++) {
        let total = 0;
        for (let j = 0, at = first + features[t], moment = latents[t] * count; j < count; j++, at += stride)
          total += lines[j * lineWidth + 1 + a] * rows[at] * moments[moment + j];
        cross[a * width + firsts[t]] += total * theta[seconds[t]];
        cross[a * width + seconds[t]] += total * theta[firsts[t]];
      }
      for (let b = 0; own.isRandom && b <= a; b++) {
        let total = 0;
        for (let j = 0, at = 1; j < count; j++, at += lineWidth)
          total += lines[at + a] * own.lines[at + b] * moments[j];
        precision[a * dimension + b] += total;
      }
    }
  }

  /** Centres the `scores` at the nodes, and takes `weight` × XᵀH⁻¹X from the lower triangle of `information`. */
  apply(scores: Float64Array, information: Float64Array, weight: number): void {
    const { dimension, precision, cross, slopes, width } = this;
    const { count } = this.nodes;
    const size = width - 1;
    // A coarse rule can give a density that is not concave an impossible H. The plain identity still holds then.
    if (!cholesky(precision, dimension)) return;
    for (let a = 0; a < dimension; a++) {
      // With H = LLᵀ, this turns row a of X and of g into that of L⁻¹X and of L⁻¹g.
      for (let b = 0; b <= a; b++) {
        const factor = b < a ? -precision[a * dimension + b] : 1 / precision[a * dimension + a];
        const kept = b < a ? 1 : 0;
        for (let i = 0; i < size; i++)
          cross[a * width + i] = kept * cross[a * width + i] + factor * cross[b * width + i];
        for (let m = 0; m < count; m++)
          slopes[a * count + m] = kept * slopes[a * count + m] + factor * slopes[b * count + m];
      }
      for (let i = 0; i < size; i++) {
        const entry = cross[a * width + i];
        for (let m = 0; m < count; m++) scores[i * count + m] -= entry * slopes[a * count + m];
        for (let j = 0; j <= i; j++) information[i * size + j] -= weight * entry * cross[a * width + j];
      }
    }
  }
}
