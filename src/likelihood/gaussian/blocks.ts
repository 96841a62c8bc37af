import { logOfProduct } from "../../numeric/log-product.js";
import { type Matrix, zeros } from "../../numeric/matrix.js";
import type { Reduction } from "./reduction.js";

/** The algebra of each cluster's q reduced rows, whose covariance is M = σ²I + RΛΛᵀRᵀ. */
export class Blocks {
  /** The reduced R and [X y], multiplied by the inverse Cholesky factor of M. */
  protected readonly random: Float64Array;
  readonly between: Matrix;
  /** After `differentiate`: the cluster's whitened RΛ, and its ∂ℓ/∂Λ. */
  readonly loadings: Float64Array;
  readonly slopes: Float64Array;
  private readonly square: Float64Array;
  private readonly volumes: Float64Array;

  constructor(protected readonly reduction: Reduction) {
    const { random, between } = reduction;
    this.random = new Float64Array(random.values.length);
    this.between = zeros(between.rows, between.columns);
    this.loadings = new Float64Array(random.columns ** 2);
    this.slopes = this.loadings.slice();
    this.square = this.loadings.slice();
    this.volumes = new Float64Array(reduction.ranks.length);
  }

  /** Returns Σ log|M|. */
  whiten(factor: Float64Array, variance: number): number {
    const { volumes } = this;
    for (let cluster = 0, q = this.reduction.random.columns; cluster < volumes.length; cluster++)
      volumes[cluster] = this.whitenCluster(cluster * q, factor, variance);
    return -2 * logOfProduct(volumes);
  }

  /** Whitens the rows from `first`, and returns 1/√|M|. */
  protected whitenCluster(first: number, factor: Float64Array, variance: number): number {
    const { square, loadings, random } = this;
    const { values: between, columns: width } = this.between;
    const { values: triangles, columns: q } = this.reduction.random;
    const reduced = this.reduction.between.values;
    let product = 1;
    for (let a = 0; a < q; a++) {
      const row = (first + a) * q;
      for (let b = 0; b < q; b++) {
        let total = 0;
        for (let c = Math.max(a, b); c < q; c++) total += triangles[row + c] * factor[c * q + b];
        loadings[a * q + b] = total;
      }
      // Row a of the Cholesky factor, with the reciprocal on the diagonal.
      for (let b = 0; b <= a; b++) {
        let total = a === b ? variance : 0;
        for (let c = 0; c < q; c++) total += loadings[a * q + c] * loadings[b * q + c];
        for (let c = 0; c < b; c++) total -= square[a * q + c] * square[b * q + c];
        square[a * q + b] = b < a ? total * square[b * q + b] : 1 / Math.sqrt(total);
      }
      const inverse = square[a * q + a];
      product *= inverse;
      const at = (first + a) * width;
      for (let c = 0; c < q; c++) random[row + c] = inverse * triangles[row + c];
      for (let c = 0; c < width; c++) between[at + c] = inverse * reduced[at + c];
      for (let b = 0; b < a; b++) {
        const multiple = inverse * square[a * q + b];
        for (let c = 0, above = (first + b) * q; c < q; c++) random[row + c] -= multiple * random[above + c];
        for (let c = 0, above = (first + b) * width; c < width; c++) between[at + c] -= multiple * between[above + c];
      }
    }
    return product;
  }

  /** ∂ℓ/∂Λ = Rᵀ S RΛ in whitened terms, where S + I holds the products of the rows of `vectors`, from column `from`. */
  differentiate(first: number, factor: Float64Array, vectors: Float64Array, from: number): void {
    const { square, loadings, slopes, random } = this;
    const width = this.between.columns;
    const q = this.reduction.random.columns;
    for (let a = 0; a < q; a++) {
      for (let b = 0; b <= a; b++) {
        let total = a === b ? -1 : 0;
        for (let c = from; c < width; c++) total += vectors[(first + a) * width + c] * vectors[(first + b) * width + c];
        square[a * q + b] = total;
        square[b * q + a] = total;
      }
      for (let b = 0; b < q; b++) {
        let total = 0;
        for (let c = b; c < q; c++) total += random[(first + a) * q + c] * factor[c * q + b];
        loadings[a * q + b] = total;
        slopes[a * q + b] = 0;
      }
    }
    for (let a = 0; a < q; a++) {
      for (let column = 0; column < q; column++) {
        let inner = 0;
        for (let b = 0; b < q; b++) inner += square[a * q + b] * loadings[b * q + column];
        for (let row = column; row < q; row++) slopes[row * q + column] += random[(first + a) * q + row] * inner;
      }
    }
  }
}

/** The same written out for an intercept and a slope, the commonest model, where loops of two cost more than their sums. */
export class PairBlocks extends Blocks {
  protected override whitenCluster(first: number, factor: Float64Array, variance: number): number {
    const { random } = this;
    const { values: between, columns: width } = this.between;
    const triangles = this.reduction.random.values;
    const reduced = this.reduction.between.values;
    const at = 2 * first;
    const upperLeft = triangles[at] * factor[0] + triangles[at + 1] * factor[2];
    const upperRight = triangles[at + 1] * factor[3];
    const lowerLeft = triangles[at + 3] * factor[2];
    const lowerRight = triangles[at + 3] * factor[3];
    const upper = 1 / Math.sqrt(variance + upperLeft * upperLeft + upperRight * upperRight);
    const corner = upper * (upperLeft * lowerLeft + upperRight * lowerRight);
    const lower = 1 / Math.sqrt(variance + lowerLeft * lowerLeft + lowerRight * lowerRight - corner * corner);
    random[at] = upper * triangles[at];
    random[at + 1] = upper * triangles[at + 1];
    random[at + 2] = -lower * corner * random[at];
    random[at + 3] = lower * (triangles[at + 3] - corner * random[at + 1]);
    for (let c = first * width, end = c + width; c < end; c++) {
      const above = upper * reduced[c];
      between[c] = above;
      between[c + width] = lower * (reduced[c + width] - corner * above);
    }
    return upper * lower;
  }

  override differentiate(first: number, factor: Float64Array, vectors: Float64Array, from: number): void {
    const { loadings, slopes, random } = this;
    const width = this.between.columns;
    const at = 2 * first;
    let upper = -1;
    let corner = 0;
    let lower = -1;
    for (let c = first * width + from, end = (first + 1) * width; c < end; c++) {
      const above = vectors[c];
      const below = vectors[c + width];
      upper += above * above;
      corner += above * below;
      lower += below * below;
    }
    loadings[0] = random[at] * factor[0] + random[at + 1] * factor[2];
    loadings[1] = random[at + 1] * factor[3];
    loadings[2] = random[at + 2] * factor[0] + random[at + 3] * factor[2];
    loadings[3] = random[at + 3] * factor[3];
    const top = upper * loadings[0] + corner * loadings[2];
    const bottom = corner * loadings[0] + lower * loadings[2];
    slopes[0] = random[at] * top + random[at + 2] * bottom;
    slopes[2] = random[at + 1] * top + random[at + 3] * bottom;
    slopes[3] =
      random[at + 1] * (upper * loadings[1] + corner * loadings[3]) +
      random[at + 3] * (corner * loadings[1] + lower * loadings[3]);
  }
}
