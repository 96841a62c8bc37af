import { HigherDerivatives } from "../../families/higher-derivatives.js";
import { largestCluster } from "../../model/clusters.js";
import type { Layout } from "../../model/parameters.js";
import type { Grid } from "../../numeric/grid.js";
import { dot, type Matrix, mirror, multiply, times, transpose, zeros } from "../../numeric/matrix.js";
import type { Integrand } from "./integrand.js";

/**
 * The part of the gradient that comes from the nodes moving with the mode û and the curvature H = LLᵀ. It vanishes as
 * the quadrature converges, but Laplace's method and a fixed number of nodes need it. It is
 * E h′ · dû + tr(B dH), with B = −½ L⁻ᵀ N L⁻¹ and N the lower triangle of I + E x (L⁻¹h′)ᵀ made symmetric,
 * dû = H⁻¹ ∂h′, and H = I + Σⱼ cⱼ aⱼaⱼᵀ.
 */
export class NodeMotion {
  private readonly higher = new HigherDerivatives();
  /** Per row: s, c, tc′ and its change in the dispersion's and zero part's scores, with t = aᵀBa. */
  private readonly kept: Float64Array;

  constructor(
    private readonly integrand: Integrand,
    private readonly layout: Layout,
  ) {
    this.kept = new Float64Array(6 * largestCluster(integrand.rows.starts));
  }

  /** Adds the cluster just integrated, with derivatives, to the gradient. */
  add(cluster: number, grid: Grid, gradient: Float64Array): void {
    const { integrand, layout, higher, kept } = this;
    const { dimension: q, modes } = integrand;
    const { starts, family, fixed, random, zero } = integrand.rows;
    const loadings = integrand.loadings.values;
    const root: Matrix = {
      rows: q,
      columns: q,
      values: integrand.roots.subarray(cluster * q * q, (cluster + 1) * q * q),
    };
    const { byMode, byCurvature } = this.adjoints(cluster, grid, root);
    const from = starts[cluster];
    const turned = new Float64Array(q);
    const bend = (row: number): number => {
      let total = 0;
      for (let a = 0; a < q; a++) {
        turned[a] = 0;
        for (let b = 0; b < q; b++) turned[a] += byCurvature[a * q + b] * loadings[row * q + b];
        total += turned[a] * loadings[row * q + a];
      }
      return total;
    };

    for (let row = from, at = 0; row < starts[cluster + 1]; row++, at += 6) {
      const point = integrand.select(cluster, row);
      higher.evaluate(family, point);
      const { weight } = point;
      const leverage = weight * bend(row);
      kept[at] = weight * point.score;
      kept[at + 1] = weight * point.curvature;
      kept[at + 2] = leverage * higher.curvatureByEta;
      kept[at + 3] = weight * higher.scoreByDispersion;
      kept[at + 4] = weight * higher.scoreByZero;
      kept[at + 5] = leverage * higher.curvatureByZero;
      if (layout.dispersion.size) gradient[layout.dispersion.at] += leverage * higher.curvatureByDispersion;
      for (let a = 0; a < q; a++) byMode[a] += kept[at + 2] * loadings[row * q + a];
    }

    const response = times(transpose(root), times(root, byMode));
    const factor = layout.factors[0];
    for (let row = from, at = 0; row < starts[cluster + 1]; row++, at += 6) {
      let shift = 0;
      for (let a = 0; a < q; a++) shift += response[a] * loadings[row * q + a];
      const byEta = kept[at + 2] - kept[at + 1] * shift;
      for (let c = 0; c < fixed.columns; c++) gradient[c] += byEta * fixed.values[row * fixed.columns + c];
      bend(row);
      for (let e = 0; e < factor.size; e++) {
        const b = factor.columns[e];
        const byLoading = byEta * modes[cluster * q + b] + kept[at] * response[b] + 2 * kept[at + 1] * turned[b];
        gradient[factor.at + e] += byLoading * random[0].values[row * q + factor.rows[e]];
      }
      if (layout.dispersion.size) gradient[layout.dispersion.at] += shift * kept[at + 3];
      for (let c = 0; zero && c < zero.fixed.columns; c++) {
        gradient[layout.zero.at + c] +=
          (shift * kept[at + 4] + kept[at + 5]) * zero.fixed.values[row * zero.fixed.columns + c];
      }
    }
  }

  /** E h′ and B. */
  private adjoints(cluster: number, { count, coordinates }: Grid, root: Matrix) {
    const { dimension: q, nodes, posterior, loadings, sums, rows } = this.integrand;
    const from = rows.starts[cluster];
    const slopes = zeros(q, count);
    for (let a = 0; a < q; a++) {
      for (let k = 0; k < count; k++) {
        let slope = -nodes[a * count + k];
        for (let row = from; row < rows.starts[cluster + 1]; row++) {
          slope += sums.scores[0][(row - from) * count + k] * loadings.values[row * q + a];
        }
        slopes.values[a * count + k] = posterior[k] * slope;
      }
    }
    const whitened = multiply(root, slopes).values;
    const inner = zeros(q, q);
    const along = (values: Float64Array, a: number) => values.subarray(a * count, (a + 1) * count);
    for (let a = 0; a < q; a++) {
      for (let b = 0; b <= a; b++)
        inner.values[a * q + b] = -0.5 * (+(a === b) + dot(along(coordinates, a), along(whitened, b)));
    }
    mirror(inner.values, q);
    return {
      byMode: times(slopes, new Float64Array(count).fill(1)),
      byCurvature: multiply(multiply(transpose(root), inner), root).values,
    };
  }
}
