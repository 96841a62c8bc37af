import { cholesky, solveLower } from "../../numeric/cholesky.js";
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
  /** The cluster's scores at the nodes, in which coordinate a of g is the row `width` + a. */
  private scores: Float64Array = new Float64Array(0);
  /** Room for E gS and E gg once they are multiplied by L⁻¹, where H = LLᵀ. */
  private readonly products: Float64Array;

  constructor(
    private readonly integrand: Integrand,
    private readonly nodes: ScoreNodes,
  ) {
    this.dimension = integrand.grid.dimension;
    this.width = integrand.theta.length;
    this.precision = new Float64Array(this.dimension ** 2);
    this.cross = new Float64Array(this.dimension * this.width);
    this.products = new Float64Array(this.dimension * (this.width + this.dimension));
  }

  /** Starts a cluster with the part of the normal prior. `scores` has a row for each entry of θ, and then room for g. */
  begin(scores: Float64Array): void {
    const { dimension, precision, cross, width } = this;
    const { count, points } = this.nodes;
    const { mode } = this.integrand.grid;
    this.scores = scores;
    for (let k = 0; k < cross.length; k++) cross[k] = 0;
    for (let a = 0; a < dimension; a++) {
      for (let b = 0; b < dimension; b++) precision[a * dimension + b] = a === b ? 1 : 0;
      for (let m = a * count; m < (a + 1) * count; m++) scores[width * count + m] = -mode[a] - points[count + m];
    }
  }

  /** Adds a predictor's scores, as `Term.featureScores` wrote them. `scale` is its term's. */
  addScores({ coefficients }: LinearPredictor, totals: Float64Array, scale: number): void {
    const { scores, cross, width } = this;
    const { count, weights } = this.nodes;
    const { theta } = this.integrand;
    const { features, latents, firsts, seconds, plainCount } = coefficients;
    for (let t = plainCount; t < features.length; t++) {
      const a = latents[t] - 1;
      const coefficient = theta[firsts[t]] * theta[seconds[t]];
      let mean = 0;
      for (let m = 0, from = features[t] * count, to = (width + a) * count; m < count; m++) {
        scores[to + m] += coefficient * totals[from + m];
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

  /**
   * Turns the `moments` of (S, 1, g), a lower triangle, into those of the centred score in their first rows, and takes
   * `weight` × XᵀH⁻¹X from the lower triangle of `information`. With W = L⁻¹X and t = L⁻¹g, the centred score is S − Wᵀt.
   */
  apply(moments: Float64Array, information: Float64Array, weight: number): void {
    const { dimension, precision, cross, products, width } = this;
    const all = width + dimension;
    // A coarse rule can give a density that is not concave an impossible H. The plain identity still holds then.
    if (!cholesky(precision, dimension)) return;
    for (let a = 0; a < dimension; a++) {
      for (let i = 0; i < all; i++)
        products[a * all + i] = moments[Math.max(i, width + a) * all + Math.min(i, width + a)];
      solveLower(precision, dimension, products, a * all + width);
    }
    solveRows(precision, dimension, products, all);
    solveRows(precision, dimension, cross, width);
    // The last entry of θ is no parameter, and the row of ones that stands in its place must stay as it is.
    for (let a = 1; a <= dimension; a++) cross[a * width - 1] = 0;
    for (let a = 0, row = 0; a < dimension; a++, row += all) {
      // Taking half of E ttᵀ W from E tS makes the whole change a sum of two terms that mirror each other.
      for (let b = 0; b < dimension; b++)
        for (let i = 0; i < width; i++) products[row + i] -= 0.5 * products[row + width + b] * cross[b * width + i];
      for (let i = 0, own = a * width; i < width; i++) {
        for (let j = 0; j <= i; j++)
          moments[i * all + j] -= cross[own + i] * products[row + j] + products[row + i] * cross[own + j];
        for (let j = 0; j <= i && i < width - 1; j++)
          information[i * (width - 1) + j] -= weight * cross[own + i] * cross[own + j];
      }
    }
  }
}

/** Overwrites a matrix of `size` rows and `columns` columns with L⁻¹ times it. */
function solveRows(factor: Float64Array, size: number, matrix: Float64Array, columns: number): void {
  for (let a = 0; a < size; a++) {
    for (let i = 0; i < columns; i++) {
      let rest = matrix[a * columns + i];
      for (let b = 0; b < a; b++) rest -= factor[a * size + b] * matrix[b * columns + i];
      matrix[a * columns + i] = rest / factor[a * size + a];
    }
  }
}
