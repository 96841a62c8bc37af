import type { Control } from "../control.js";
import { InputError } from "../errors.js";
import { differenceInformation } from "../numeric/information.js";
import { maximize, type Objective, type Position } from "../numeric/optimizer.js";
import { OneFactorGaussian } from "./gaussian/one-factor.js";
import { gaussianStart } from "./gaussian/solve.js";
import { oneFactorQuadrature, planQuadrature } from "./quadrature/one-factor.js";
import type { Standard } from "./standard.js";
import { generalizedStart } from "./start.js";
import { subsetClusters } from "./subset.js";

const FEWEST_CLUSTERS = 2000;
/** A standardized parameter with a larger standard error is one that the sample says too little about. */
const VAGUE = 0.5;
const GOLDEN = (Math.sqrt(5) - 1) / 2;

/**
 * A start for a fit of many clusters: the rough optimum of a sample of them, which saves the first passes over all.
 * Undefined where the sample does not pin every parameter down. If the sample is not separated, nor is the whole.
 */
export async function pilotStart(standard: Standard, control: Control): Promise<Float64Array | undefined> {
  const total = standard.starts.length - 1;
  if (standard.random.length > 1 || total < FEWEST_CLUSTERS) return undefined;
  const count = Math.floor(Math.min(total / 10, 25 * Math.sqrt(total)));
  const stride = Math.floor(total / count);
  // An even stride could fall in step with the design, and pick one arm only.
  const sample = subsetClusters(
    standard,
    Int32Array.from({ length: count }, (_, k) => Math.floor(stride * (k + ((k * GOLDEN) % 1)))),
  );
  try {
    const [likelihood, start] = await roughProblem(sample);
    const rough: Objective = {
      evaluate: (point, gradient) => likelihood.evaluate(point, gradient),
      approximateInformation: likelihood.approximateInformation?.bind(likelihood),
      information: likelihood.information?.bind(likelihood) ?? approximation(likelihood),
      newton: likelihood.newton,
      noise: 0.1,
      arrived: (decrement) => decrement < 1,
    };
    const { point, root, flat, converged } = await maximize(rough, start, control);
    return converged && !flat.length && root.values.every((value) => Math.abs(value) < VAGUE) ? point : undefined;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** The approximate information serves for a verdict on a sample, where there is one. */
const approximation = (likelihood: Objective) => (position: Position) =>
  likelihood.approximateInformation?.() ?? differenceInformation(likelihood.evaluate.bind(likelihood), position);

async function roughProblem(sample: Standard): Promise<[Objective, Float64Array]> {
  if (sample.family.name !== "gaussian")
    return [oneFactorQuadrature(sample, planQuadrature(sample, "auto")), await generalizedStart(sample)];
  const likelihood = new OneFactorGaussian(sample, false);
  return [likelihood, gaussianStart(sample, likelihood.errorShare())];
}
