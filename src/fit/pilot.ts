import type { Control } from "../control.js";
import { InputError } from "../errors.js";
import { OneFactorLikelihood } from "../likelihood/clustered/mixed.js";
import { GaussianLikelihood } from "../likelihood/gaussian/likelihood.js";
import { gaussianTask } from "../likelihood/gaussian/one-factor.js";
import { gaussianStart } from "../likelihood/gaussian/solve.js";
import { teamOver } from "../likelihood/shards.js";
import { hasRandomEffects, isLinear } from "../model/effects.js";
import { shardOfClusters } from "../model/shard.js";
import type { StandardizedDesign } from "../model/standardized.js";
import { evenSample } from "../numeric/columns.js";
import { type Objective, roughly } from "../numeric/objective.js";
import { maximize } from "../numeric/optimizer.js";
import type { WorkerPool } from "../threads/pool.js";
import { generalizedStart } from "./start.js";

const FEWEST_CLUSTERS = 2000;
/** A standardized parameter with a larger standard error is one that the sample says too little about. */
const VAGUE = 0.5;

/**
 * A start for a fit of many clusters: the rough optimum of a sample of them, which saves the first passes over all.
 * Undefined where the sample does not pin every parameter down. If the sample is not separated, nor is the whole.
 */
export async function pilotStart(
  standard: StandardizedDesign,
  control: Control,
  pool?: WorkerPool,
): Promise<Float64Array | undefined> {
  const total = standard.starts.length - 1;
  if (standard.random.length > 1 || total < FEWEST_CLUSTERS || !hasRandomEffects(standard.design.coding))
    return undefined;
  const clusters = evenSample(total, Math.min(total / 10, 25 * Math.sqrt(total)));
  try {
    const [likelihood, start] = await roughProblem({ ...standard, ...shardOfClusters(standard, clusters) }, pool);
    const { point, root, flat, converged } = await maximize(roughly(likelihood, 1), start, control);
    return converged && !flat.length && root.values.every((value) => Math.abs(value) < VAGUE) ? point : undefined;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

async function roughProblem(sample: StandardizedDesign, pool?: WorkerPool): Promise<[Objective, Float64Array]> {
  if (!isLinear(sample.design.coding))
    return [new OneFactorLikelihood(sample, "auto", pool), await generalizedStart(sample)];
  const likelihood = new GaussianLikelihood(sample, false, teamOver(gaussianTask, sample, false, pool));
  return [likelihood, gaussianStart(sample, await likelihood.guess())];
}
