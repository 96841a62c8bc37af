import type { Hierarchy } from "../likelihood/multilevel/hierarchy.js";
import { hermiteGrid } from "../numeric/grid.js";
import type { Matrix } from "../numeric/matrix.js";
import { addUp, multiply, times, transpose, zeros } from "../numeric/matrix.js";

/** A branch with less posterior weight than this changes no moment. */
const NEGLIGIBLE = 1e-14;

/**
 * The posterior moments of the effects that act on each innermost cluster: with b those effects, outermost first, and
 * then a 1, the lower triangle of E bbᵀ up to a constant. `factor` is the innermost Λ.
 */
export function nestedMoments({ outer, innermost, counts, nesting }: Hierarchy, factor: Matrix): Float64Array {
  const { integrand, above } = innermost;
  const { grid: inner } = integrand;
  const q = inner.dimension;
  const width = above.length + q + 1;
  const moments = new Float64Array(integrand.histories * width * width);
  const effects = new Float64Array(width).fill(1);

  const addInnermost = (cluster: number, weight: number): void => {
    const share = innermost.locate(cluster) ? weight : Number.NaN;
    innermost.integrate(cluster);
    inner.summarize();
    // The mean of the innermost effects b = Λu is Λ(û + E v), and their covariance Λ Var(v) Λᵀ.
    const shift = inner.moments.subarray(1, q + 1);
    const spread = zeros(q, q);
    for (let a = 0; a < q; a++)
      for (let b = 0; b < q; b++)
        spread.values[a * q + b] = inner.moments[(a + 1) * (q + 1) + b + 1] - shift[a] * shift[b];
    const covariance = multiply(multiply(factor, spread), transpose(factor)).values;
    effects.set(above);
    effects.set(times(factor, addUp([inner.mode, shift])), above.length);
    for (let a = 0; a < width; a++) {
      for (let b = 0; b <= a; b++) {
        const isInner = b >= above.length && a < width - 1;
        const extra = isInner ? covariance[(a - above.length) * q + b - above.length] : 0;
        moments[(cluster * width + a) * width + b] += share * (effects[a] * effects[b] + extra);
      }
    }
  };
  const add = (depth: number, cluster: number, weight: number): void => {
    const tier = outer[depth];
    const [from, to] = [tier.starts[cluster], tier.starts[cluster + 1]];
    const grid = hermiteGrid(tier.dimension, counts[depth].count(cluster));
    const below = outer[depth + 1] ?? innermost;
    if (!tier.locate(cluster)) return void moments.fill(Number.NaN);
    const logs = grid.logWeights.map((_, k) => tier.visit(cluster, grid, k) + below.sum(from, to));
    const largest = logs.reduce((most, value) => Math.max(most, value));
    const total = logs.reduce((sum, value) => sum + Math.exp(value - largest), 0);
    for (let k = 0; k < grid.count; k++) {
      const share = (weight * Math.exp(logs[k] - largest)) / total;
      if (share < NEGLIGIBLE) continue;
      tier.visit(cluster, grid, k);
      for (let child = from; child < to; child++) {
        if (depth + 1 < outer.length) add(depth + 1, child, share);
        else addInnermost(child, share);
      }
    }
  };
  for (let cluster = 0; cluster < nesting.tiers[0].levels.length; cluster++) add(0, cluster, 1);
  return moments;
}
