import type { Layout } from "../../model/parameters.js";
import { crossProduct, type Matrix, mirror, withRoom } from "../../numeric/matrix.js";
import { smallProduct } from "../../numeric/product.js";
import { weightedProducts } from "../../numeric/simd-product.js";
import type { Integrand } from "./integrand.js";

/**
 * The derivatives of the clusters' log integrals with their nodes held still. With S the score given u, the gradient is
 * E S and the information E(−S′) − Var S, over the posterior of u (Louis 1982). The information is right for β and Λ;
 * the rows and columns of the zero part and the dispersion lack E(−S′).
 */
export class PosteriorScores {
  /** S for parameter i at node k, at i × count + k; then a row of ones. */
  private nodeScores: Float64Array = new Float64Array(0);
  private effectScores: Float64Array = this.nodeScores;
  /** At each node 1, each uₐ, and each uₐu_b with b ≤ a. */
  private monomials: Float64Array = this.nodeScores;
  private readonly rowCurvatures: Float64Array;
  private readonly sum: Float64Array;

  constructor(
    private readonly integrand: Integrand,
    private readonly layout: Layout,
  ) {
    this.rowCurvatures = new Float64Array(integrand.rows.y.length);
    this.sum = new Float64Array(layout.size ** 2);
  }

  clear(): void {
    this.sum.fill(0);
  }

  /** Adds the cluster just integrated, with derivatives, to the gradient. */
  addGradient(cluster: number, gradient: Float64Array): void {
    const { posterior, sums } = this.integrand;
    const { count } = sums;
    const nodeScores = this.writeScores(cluster);
    for (let i = 0, at = 0; i < this.layout.size; i++, at += count) {
      let mean = 0;
      for (let k = 0; k < count; k++) mean += posterior[k] * nodeScores[at + k];
      gradient[i] += mean;
    }
  }

  /** Adds it to the information as well. */
  addBoth(cluster: number, gradient: Float64Array): void {
    const { sum } = this;
    const { posterior, sums } = this.integrand;
    const { size } = this.layout;
    const width = size + 1;
    const nodeScores = this.writeScores(cluster);
    for (let k = size * sums.count; k < width * sums.count; k++) nodeScores[k] = 1;
    const moments = weightedProducts(nodeScores, width, nodeScores, width, posterior, sums.count);
    for (let i = 0, means = size * width; i < size; i++) {
      const mean = moments[means + i];
      gradient[i] += mean;
      for (let j = 0; j <= i; j++) sum[i * size + j] -= moments[i * width + j] - mean * moments[means + j];
    }
    this.addCurvature(cluster);
  }

  /** S holds Σⱼ sⱼxⱼ for β, and Σⱼ sⱼzⱼₐu_b for entry (a, b) of Λ. */
  private writeScores(cluster: number): Float64Array {
    const { integrand, layout } = this;
    const { dimension: q, nodes } = integrand;
    const {
      count,
      scores: [scores],
      zeroScores,
      dispersionScores,
    } = integrand.sums;
    const { fixed, random, zero } = integrand.rows;
    this.nodeScores = withRoom(this.nodeScores, (layout.size + 1) * count);
    this.effectScores = withRoom(this.effectScores, q * count);
    const { nodeScores, effectScores } = this;
    this.sumRows(cluster, fixed, scores, nodeScores, 0);
    this.sumRows(cluster, random[0], scores, effectScores, 0);
    if (zero) this.sumRows(cluster, zero.fixed, zeroScores, nodeScores, fixed.columns * count);
    const factor = layout.factors[0];
    for (let e = 0; e < factor.size; e++) {
      const to = (factor.at + e) * count;
      const effect = factor.rows[e] * count;
      const coordinate = factor.columns[e] * count;
      for (let k = 0; k < count; k++) nodeScores[to + k] = effectScores[effect + k] * nodes[coordinate + k];
    }
    if (layout.dispersion.size)
      for (let k = 0, to = layout.dispersion.at * count; k < count; k++) nodeScores[to + k] = dispersionScores[k];
    return nodeScores;
  }

  /** Writes Σⱼ sⱼxⱼ over the cluster's rows at each node, with a row for each column of X. */
  private sumRows(cluster: number, { columns, values }: Matrix, scores: Float64Array, out: Float64Array, at: number) {
    const { starts } = this.integrand.rows;
    const { count } = this.integrand.sums;
    const rows = starts[cluster + 1] - starts[cluster];
    smallProduct(columns, count, rows, values, starts[cluster] * columns, 1, columns, scores, count, 1, out, at);
  }

  /** E(−S′) = Σⱼ E cⱼ dⱼdⱼᵀ, where dⱼ = ∂ηⱼ/∂(β, Λ) holds xⱼ and the products zⱼₐu_b. */
  private addCurvature(cluster: number): void {
    const { integrand, sum, rowCurvatures } = this;
    const { dimension: q, nodes, posterior } = integrand;
    const {
      count,
      curvatures: [curvatures],
    } = integrand.sums;
    const { starts } = integrand.rows;
    const { values: fixed, columns: p } = integrand.rows.fixed;
    const random = integrand.rows.random[0].values;
    const { at: first, size: entries, rows, columns } = this.layout.factors[0];
    const { size } = this.layout;
    const from = starts[cluster];
    const length = starts[cluster + 1] - from;
    const width = ((q + 1) * (q + 2)) / 2;

    this.monomials = withRoom(this.monomials, width * count);
    const { monomials } = this;
    for (let k = 0; k < count; k++) monomials[k] = 1;
    for (let a = 0, to = (q + 1) * count; a < q; a++) {
      for (let k = a * count; k < (a + 1) * count; k++) monomials[count + k] = nodes[k];
      for (let b = 0; b <= a; b++, to += count) {
        for (let k = 0; k < count; k++) monomials[to + k] = nodes[a * count + k] * nodes[b * count + k];
      }
    }
    const rowMoments = weightedProducts(monomials, width, curvatures, length, posterior, count);

    for (let j = 0; j < length; j++) rowCurvatures[from + j] = rowMoments[j];
    for (let e = 0; e < entries; e++) {
      const to = (first + e) * size;
      const effect = from * q + rows[e];
      for (let j = 0, moment = (1 + columns[e]) * length; j < length; j++) {
        const weight = random[effect + j * q] * rowMoments[moment + j];
        for (let c = 0, row = (from + j) * p; c < p; c++) sum[to + c] += weight * fixed[row + c];
      }
      for (let f = 0; f <= e; f++) {
        const high = Math.max(columns[e], columns[f]);
        const moment = (1 + q + ((high * (high + 1)) >> 1) + Math.min(columns[e], columns[f])) * length;
        const other = from * q + rows[f];
        let total = 0;
        for (let j = 0; j < length; j++)
          total += random[effect + j * q] * random[other + j * q] * rowMoments[moment + j];
        sum[to + first + f] += total;
      }
    }
  }

  /** Of the clusters added since `clear`, which hold the rows `from` to `to`. */
  information(from = 0, to = this.rowCurvatures.length): Float64Array {
    const { fixed } = this.integrand.rows;
    const { size } = this.layout;
    const rows = { rows: to - from, columns: fixed.columns, values: fixed.values.subarray(from * fixed.columns) };
    const products = crossProduct(rows, this.rowCurvatures.subarray(from));
    const information = this.sum.slice();
    for (let i = 0; i < fixed.columns; i++)
      for (let j = 0; j <= i; j++) information[i * size + j] += products[i * fixed.columns + j];
    return mirror(information, size);
  }
}
