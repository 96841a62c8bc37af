import { crossProduct, mirror } from "../../numeric/matrix.js";
import { smallProduct } from "../../numeric/product.js";
import type { Layout } from "../parameters.js";
import type { Integrand } from "./integrand.js";

/**
 * The derivatives of the clusters' log integrals with their nodes held still. With S the score given u, the gradient is
 * E S and the information E(−S′) − Var S, over the posterior of u (Louis 1982). The information is right for β and Λ;
 * the rows and columns of the zero part and the dispersion lack E(−S′).
 */
export class PosteriorScores {
  /** S for parameter i at node k, at i × count + k. */
  private nodeScores: Float64Array = new Float64Array(0);
  private effectScores: Float64Array = this.nodeScores;
  /** Posterior weights times 1, each uₐ, and each uₐu_b with b ≤ a; then those moments of each row's curvature. */
  private monomials: Float64Array = this.nodeScores;
  private rowMoments: Float64Array = this.nodeScores;
  private readonly rowCurvatures: Float64Array;
  private readonly variance: Float64Array;
  private readonly sum: Float64Array;

  constructor(
    private readonly integrand: Integrand,
    private readonly layout: Layout,
  ) {
    this.rowCurvatures = new Float64Array(integrand.rows.y.length);
    this.variance = new Float64Array(layout.size ** 2);
    this.sum = new Float64Array(layout.size ** 2);
  }

  clear(): void {
    this.sum.fill(0);
  }

  /** Adds the cluster just integrated, with derivatives, to the gradient. */
  addGradient(cluster: number, gradient: Float64Array): void {
    const { integrand, layout } = this;
    const { dimension: q, nodes, posterior } = integrand;
    const { count, scores, dispersionScores } = integrand.sums;
    const { starts, fixed, random, zero } = integrand.rows;
    const from = starts[cluster];
    const rows = starts[cluster + 1] - from;
    if (this.effectScores.length < q * count) {
      this.nodeScores = new Float64Array(layout.size * count);
      this.effectScores = new Float64Array(q * count);
      this.monomials = new Float64Array((((q + 1) * (q + 2)) / 2) * count);
    }
    const { nodeScores, effectScores } = this;
    const p = fixed.columns;
    smallProduct(p, count, rows, fixed.values, from * p, 1, p, scores, count, 1, nodeScores, 0);
    smallProduct(q, count, rows, random[0].values, from * q, 1, q, scores, count, 1, effectScores, 0);
    if (zero) {
      const { values, columns } = zero;
      smallProduct(
        columns,
        count,
        rows,
        values,
        from * columns,
        1,
        columns,
        integrand.zeroScores,
        count,
        1,
        nodeScores,
        p * count,
      );
    }
    const factor = layout.factors[0];
    for (let e = 0; e < factor.size; e++) {
      const to = (factor.at + e) * count;
      const effect = factor.rows[e] * count;
      const coordinate = factor.columns[e] * count;
      for (let k = 0; k < count; k++) nodeScores[to + k] = effectScores[effect + k] * nodes[coordinate + k];
    }
    if (layout.dispersion.size)
      for (let k = 0, to = layout.dispersion.at * count; k < count; k++) nodeScores[to + k] = dispersionScores[k];

    // Leaves √weight × (S − E S), whose cross-products are the variance.
    const roots = effectScores;
    for (let k = 0; k < count; k++) roots[k] = Math.sqrt(posterior[k]);
    for (let i = 0, at = 0; i < layout.size; i++, at += count) {
      let mean = 0;
      for (let k = 0; k < count; k++) mean += posterior[k] * nodeScores[at + k];
      for (let k = 0; k < count; k++) nodeScores[at + k] = roots[k] * (nodeScores[at + k] - mean);
      gradient[i] += mean;
    }
  }

  /** Adds the same cluster to the information, after `addGradient`. */
  addInformation(cluster: number): void {
    const { sum, variance, nodeScores } = this;
    const { size } = this.layout;
    const { count } = this.integrand.sums;
    smallProduct(size, size, count, nodeScores, 0, count, 1, nodeScores, 1, count, variance, 0);
    for (let i = 0; i < size; i++) for (let at = i * size; at <= i * size + i; at++) sum[at] -= variance[at];
    this.addCurvature(cluster);
  }

  /** E(−S′) = Σⱼ E cⱼ dⱼdⱼᵀ, where dⱼ = ∂ηⱼ/∂(β, Λ) holds xⱼ and the products zⱼₐu_b. */
  private addCurvature(cluster: number): void {
    const { integrand, sum, monomials, rowCurvatures } = this;
    const { dimension: q, nodes, posterior } = integrand;
    const { count, curvatures } = integrand.sums;
    const { starts } = integrand.rows;
    const { values: fixed, columns: p } = integrand.rows.fixed;
    const random = integrand.rows.random[0].values;
    const { at: first, size: entries, rows, columns } = this.layout.factors[0];
    const { size } = this.layout;
    const from = starts[cluster];
    const length = starts[cluster + 1] - from;
    const width = ((q + 1) * (q + 2)) / 2;

    for (let k = 0; k < count; k++) monomials[k] = posterior[k];
    for (let a = 0, to = (q + 1) * count; a < q; a++) {
      const linear = (1 + a) * count;
      for (let k = 0; k < count; k++) monomials[linear + k] = posterior[k] * nodes[a * count + k];
      for (let b = 0; b <= a; b++, to += count) {
        for (let k = 0; k < count; k++) monomials[to + k] = monomials[linear + k] * nodes[b * count + k];
      }
    }
    if (this.rowMoments.length < length * width) this.rowMoments = new Float64Array(length * width);
    const { rowMoments } = this;
    smallProduct(width, length, count, monomials, 0, count, 1, curvatures, 1, count, rowMoments, 0);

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
