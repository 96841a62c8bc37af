import type { Coefficients } from "../../model/coefficients.js";
import type { Matrix } from "../../numeric/matrix.js";
import { crossProduct, zeros } from "../../numeric/matrix.js";
import type { LinearPredictor } from "../terms/predictor.js";

/**
 * Σⱼ E cⱼ dⱼeⱼᵀ over the rows of many clusters, for one pair of a term's predictors: cⱼ is their curvature, and dⱼ and
 * eⱼ hold, for each term of their coefficients, its feature times its entry of ū.
 */
export class CurvatureSum {
  private readonly left: Coefficients;
  private readonly right: Coefficients;
  /** Of a predictor with itself, only the lower triangle is filled. */
  private readonly isSymmetric: boolean;
  private readonly sums: Float64Array;
  private readonly values: Float64Array;
  /**
   * The part between the columns of X is XᵀWX, which is much faster in one product at the end. This is that X, with
   * each row's weight and the range of the rows that have one.
   */
  private readonly deferred: Matrix;
  private readonly weights: Float64Array;
  private from = 0;
  private to = 0;

  /** `monomials` gives the place of ūₐū_b among a row's moments, at a × (the length of ū) + b. */
  constructor(
    left: LinearPredictor,
    right: LinearPredictor,
    private readonly monomials: Int32Array,
  ) {
    [this.left, this.right] = [left.coefficients, right.coefficients];
    this.isSymmetric = left === right;
    this.sums = new Float64Array(this.left.features.length * this.right.features.length);
    this.values = new Float64Array(this.right.features.length);
    this.deferred = this.isSymmetric && left.matrices.length > 1 ? left.matrices[0] : zeros(0, 0);
    this.weights = new Float64Array(this.deferred.rows);
  }

  clear(): void {
    this.sums.fill(0);
    this.weights.fill(0, this.from, this.to);
    this.from = this.to = 0;
  }

  /** Adds the selected rows. Moment m of row j's curvature is at m × rows + j. */
  add(left: LinearPredictor, right: LinearPredictor, moments: Float64Array, weight: number): void {
    const { sums, values, monomials, isSymmetric, weights } = this;
    const { count, from, lineWidth, features: leftRows } = left;
    const { features: rightRows } = right;
    const { features, latents, width } = this.left;
    const { features: rightFeatures, latents: rightLatents, plainCount, width: rightWidth } = this.right;
    const columns = rightFeatures.length;
    if (weights.length > 0) {
      for (let j = 0; j < count; j++) weights[from + j] += weight * moments[j];
      this.from = this.to > 0 ? Math.min(this.from, from) : from;
      this.to = Math.max(this.to, from + count);
    }
    for (let j = 0, first = this.deferred.columns; j < count; j++) {
      for (let s = 0, row = right.first + j * rightWidth; s < columns; s++)
        values[s] = rightRows[row + rightFeatures[s]];
      for (let t = first, row = left.first + j * width; t < features.length; t++) {
        const value = weight * leftRows[row + features[t]];
        if (value === 0) continue;
        const to = t * columns;
        const end = isSymmetric ? t + 1 : columns;
        const plain = value * moments[latents[t] * count + j];
        let s = 0;
        for (const last = Math.min(end, plainCount); s < last; s++) sums[to + s] += plain * values[s];
        for (const pair = latents[t] * lineWidth; s < end; s++)
          sums[to + s] += value * values[s] * moments[monomials[pair + rightLatents[s]] * count + j];
      }
    }
  }

  /** Adds the sum to both triangles of an information matrix, by the chain rule from the terms to the parameters. */
  addTo(information: Float64Array, theta: Float64Array): void {
    const { left, right, sums, isSymmetric, from, to } = this;
    const size = theta.length - 1;
    const columns = right.features.length;
    const { columns: p, values } = this.deferred;
    const products = crossProduct(
      { rows: to - from, columns: p, values: values.subarray(from * p) },
      this.weights.subarray(from),
    );
    for (let t = 0; t < left.features.length; t++) {
      for (let s = 0; s < (isSymmetric ? t + 1 : columns); s++) {
        const entry = (t < p ? products[t * p + s] : sums[t * columns + s]) * (isSymmetric && s === t ? 0.5 : 1);
        // Each term is a product of two parameters, and its slope in either is the other.
        for (let sides = 0; sides < 4; sides++) {
          const i = sides & 1 ? left.seconds[t] : left.firsts[t];
          const j = sides & 2 ? right.seconds[s] : right.firsts[s];
          if (i === size || j === size) continue;
          const slopes = theta[left.firsts[t] + left.seconds[t] - i] * theta[right.firsts[s] + right.seconds[s] - j];
          information[i * size + j] += entry * slopes;
          information[j * size + i] += entry * slopes;
        }
      }
    }
  }
}
