import type { Hierarchy } from "../likelihood/multilevel/hierarchy.js";
import { hermiteGrid } from "../numeric/grid.js";

/** A branch with less posterior weight than this changes no moment. */
const NEGLIGIBLE = 1e-14;

/**
 * The posterior moments of the effects that act on each innermost cluster: with b those effects, outermost first, and
 * then a 1, the lower triangle of E bbᵀ up to a constant. `factor` is the innermost Λ.
 */
export function nestedMoments({ outer, innermost, counts, nesting }: Hierarchy, factor: Float64Array): Float64Array {
  const { integrand, above } = innermost;
  const q = integrand.dimension;
  const width = above.length + q + 1;
  const moments = new Float64Array((integrand.rows.starts.length - 1) * width * width);
  const effects = new Float64Array(width).fill(1);

  const addInnermost = (cluster: number, weight: number): void => {
    innermost.locate(cluster);
    innermost.integrate(cluster);
    const { nodes, posterior, sums } = integrand;
    effects.set(above);
    for (let k = 0; k < sums.count; k++) {
      for (let a = 0; a < q; a++) {
        let total = 0;
        for (let b = 0; b < q; b++) total += factor[a * q + b] * nodes[b * sums.count + k];
        effects[above.length + a] = total;
      }
      for (let a = 0; a < width; a++)
        for (let b = 0; b <= a; b++)
          moments[(cluster * width + a) * width + b] += weight * posterior[k] * effects[a] * effects[b];
    }
  };
  const add = (depth: number, cluster: number, weight: number): void => {
    const tier = outer[depth];
    const [from, to] = [tier.starts[cluster], tier.starts[cluster + 1]];
    const grid = hermiteGrid(tier.dimension, counts[depth].count(cluster));
    const below = outer[depth + 1] ?? innermost;
    tier.locate(cluster);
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
