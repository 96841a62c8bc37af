import type { MixedFit } from "../fit/result.js";
import { parametersOf } from "../fit/result.js";
import { sortByCluster } from "../model/clusters.js";
import type { Design } from "../model/design.js";
import { hasNormalErrors, isLinear } from "../model/effects.js";
import { layoutOf, type Parameters, unpack } from "../model/parameters.js";
import { seededRandom } from "../numeric/random.js";
import { type Effects, effectsKind, estimateEffects } from "../posterior/effects.js";
import { filterGaussian } from "../posterior/gaussian-filter.js";
import { mixedPosteriors } from "../posterior/mixed.js";
import { type KnownClusters, knownClusters } from "../prediction/known-clusters.js";
import { leaveOneOut } from "./leave-one-out.js";
import { mixtureLeaveOneOut, mixtureSequential } from "./normal-mixture.js";
import { type Observations, observe } from "./observations.js";
import { SequentialResiduals } from "./sequential.js";

const posteriors = new WeakMap<MixedFit, Promise<Effects>>();

function posteriorOf(fit: MixedFit): Promise<Effects> {
  const posterior =
    posteriors.get(fit) ?? estimateEffects(fit.design, parametersOf(fit), effectsKind(fit.design.coding));
  posteriors.set(fit, posterior);
  return posterior;
}

/** b̂ as the `effects` option asks, or as it was given. Computed once for a fit, and shared: do not write to it. */
export async function mixedEffects(fit: MixedFit): Promise<Effects> {
  const posterior = await posteriorOf(fit);
  const { givenEffects } = fit;
  if (!givenEffects) return posterior;
  const estimates = posterior.estimates.map((matrix, g) => ({
    ...matrix,
    values: givenEffects[g].map((given, i) => (Number.isNaN(given) ? matrix.values[i] : given)),
  }));
  return { ...posterior, estimates };
}

/** Φ⁻¹ P(Y ≤ y | the cluster's earlier rows), with one grouping factor. */
function sequentialResiduals(design: Design, parameters: Parameters): Float64Array {
  if (isLinear(design.coding)) return filterGaussian(design, parameters).innovations;
  if (hasNormalErrors(design.coding)) return mixtureSequential(design, parameters);
  const clusters = sortByCluster(design.groups[0], design.time);
  const { order, starts } = clusters;
  const { index } = design.groups[0];
  const earlier = { from: order.map((row) => starts[index[row]]), to: order.map((_, j) => j) };
  const posteriors = mixedPosteriors(design, parameters, clusters, earlier);
  const sequential = new SequentialResiduals(design, parameters, seededRandom(design.coding.options.seed));
  const residuals = new Float64Array(order.length);
  for (let j = 0; j < order.length; j++)
    residuals[order[j]] = sequential.next(order[j], posteriors, j, earlier.from[j] === j);
  return residuals;
}

export async function mixedObservations(fit: MixedFit): Promise<Observations> {
  const { design } = fit;
  const parameters = parametersOf(fit);
  const posterior = await posteriorOf(fit);
  return observe(design, parameters, await mixedEffects(fit), {
    leftOut: () =>
      isLinear(design.coding) ? leaveOneOut(design, parameters, posterior) : mixtureLeaveOneOut(design, parameters),
    sequential: design.groups.length === 1 ? () => sequentialResiduals(design, parameters) : undefined,
  });
}

export async function mixedClusters(fit: MixedFit): Promise<KnownClusters> {
  const { design, estimates } = fit;
  const layout = layoutOf(design.coding);
  const estimate = async (values: Float64Array) =>
    (await estimateEffects(design, unpack(layout, values), effectsKind(fit.design.coding))).estimates;
  return knownClusters(design, await mixedEffects(fit), estimates, estimate);
}
