import { type Control, checkpoint } from "../control.js";
import type { IntegratedLikelihood } from "../likelihood/integration.js";
import { sortByCluster } from "../model/clusters.js";
import { shardOfClusters } from "../model/shard.js";
import type { StandardizedDesign } from "../model/standardized.js";
import { type Matrix, rowsOf, zeros } from "../numeric/matrix.js";
import { independentGroup } from "./robust.js";

/**
 * The score of each independent cluster, as the gradient of the likelihood of its rows alone. This serves the engines
 * that do not give scores themselves: Laplace's method and nested quadrature.
 */
export async function clusterGradients(
  standard: StandardizedDesign,
  point: Float64Array,
  likelihoodOf: (part: StandardizedDesign) => Promise<IntegratedLikelihood>,
  { signal }: Control,
): Promise<Matrix> {
  const { design, order, starts } = standard;
  const { levels, index } = design.groups[independentGroup(design)];
  // The rows are sorted by the clusters of the finest factor, which are now gathered by the coarsest.
  const gathered = sortByCluster({ levels, index: starts.slice(0, -1).map((first) => index[order[first]]) });
  const scores = zeros(levels.length, point.length);
  for (const [level, gradient] of rowsOf(scores).entries()) {
    await checkpoint({ signal }, { task: "Robust standard errors", done: level });
    const clusters = gathered.order.subarray(gathered.starts[level], gathered.starts[level + 1]);
    const likelihood = await likelihoodOf({ ...standard, ...shardOfClusters(standard, clusters) });
    const value = await likelihood.evaluate(point, gradient);
    if (await likelihood.refine?.({ point, value, gradient })) await likelihood.evaluate(point, gradient);
  }
  return scores;
}
