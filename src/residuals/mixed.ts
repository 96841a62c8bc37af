import type { MixedFit } from "../fit/result.js";
import { parametersOf } from "../fit/result.js";
import { isLinear } from "../model/effects.js";
import { layoutOf, unpack } from "../model/parameters.js";
import { type Effects, estimateEffects } from "../posterior/effects.js";
import { filterGaussian } from "../posterior/gaussian-filter.js";
import { type KnownClusters, knownClusters } from "../prediction/known-clusters.js";
import { type Observations, observe } from "./observations.js";
import { sequentialResiduals } from "./sequential.js";

const posteriors = new WeakMap<MixedFit, Promise<Effects>>();

const kindOf = ({ design }: MixedFit) => design.coding.options.effects ?? "mode";

function posteriorOf(fit: MixedFit): Promise<Effects> {
  const posterior = posteriors.get(fit) ?? estimateEffects(fit.design, parametersOf(fit), kindOf(fit));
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

export async function mixedObservations(fit: MixedFit): Promise<Observations> {
  const { design } = fit;
  const { seed } = design.coding.options;
  const parameters = parametersOf(fit);
  const sequential = () =>
    isLinear(design.coding)
      ? filterGaussian(design, parameters).innovations
      : sequentialResiduals(design, parameters, seed);
  return observe(design, parameters, await mixedEffects(fit), {
    posterior: await posteriorOf(fit),
    sequential: design.groups.length === 1 ? sequential : undefined,
  });
}

export async function mixedClusters(fit: MixedFit): Promise<KnownClusters> {
  const { design, estimates } = fit;
  const layout = layoutOf(design.coding);
  const estimate = async (values: Float64Array) =>
    (await estimateEffects(design, unpack(layout, values), kindOf(fit))).estimates;
  return knownClusters(design, await mixedEffects(fit), estimates, estimate);
}
