import type { Control } from "../control.js";
import { GaussianLikelihood } from "../likelihood/gaussian/likelihood.js";
import { gaussianTask } from "../likelihood/gaussian/one-factor.js";
import { PatternLikelihood } from "../likelihood/gaussian/pattern-likelihood.js";
import { gaussianStart, maximizeGaussian } from "../likelihood/gaussian/solve.js";
import { teamOver } from "../likelihood/shards.js";
import type { Design } from "../model/design.js";
import { type Parameters, unpack } from "../model/parameters.js";
import type { StandardizedDesign } from "../model/standardized.js";
import { constraintCount } from "../model/tied-terms.js";
import { covarianceRoot } from "../numeric/cholesky.js";
import { rowsOf } from "../numeric/matrix.js";
import type { WorkerPool } from "../threads/pool.js";
import { aboveContainedModels } from "./contained.js";
import { checkErrorModel, singularErrorNotes } from "./error-verdict.js";
import type { MixedResult } from "./result.js";
import { unusableStart, userEstimates } from "./result.js";
import { smallSampleInference } from "./small-sample.js";
import { maximizerOf } from "./tied.js";
import { judge } from "./verdict.js";

const isRestricted = ({ coding }: Design): boolean => coding.options.method !== "ML";

export async function gaussianLikelihood(standard: StandardizedDesign, pool?: WorkerPool): Promise<GaussianLikelihood> {
  const restricted = isRestricted(standard.design);
  const byPattern = PatternLikelihood.of(standard, restricted);
  if (byPattern) return byPattern;
  if (standard.random.length > 1)
    return new (await import("../likelihood/multilevel/index.js")).SeveralFactorLikelihood(standard, restricted, pool);
  return new GaussianLikelihood(standard, restricted, teamOver(gaussianTask, standard, restricted, pool));
}

/** A `start` comes from a fit of the same or a simpler model, so the search from it needs no second opinion. */
export async function fitGaussian(
  standard: StandardizedDesign,
  start: Float64Array | undefined,
  control: Control,
  pool?: WorkerPool,
): Promise<MixedResult> {
  const { design, layout, scaling, fixed } = standard;
  checkErrorModel(standard);
  const search = async (model: StandardizedDesign, from: Float64Array | undefined) => {
    const likelihood = await gaussianLikelihood(model, pool);
    const first = await likelihood.start(from ?? gaussianStart(model, await likelihood.guess()), control);
    const found = await maximizeGaussian(likelihood, first, control, maximizerOf(model));
    return found && { ...found, likelihood };
  };
  const optimum = await (start ? search(standard, start) : aboveContainedModels(standard, search));
  if (!optimum) throw unusableStart(design);
  const { likelihood } = optimum;
  const restricted = isRestricted(design);
  // The Jacobians of standardizing: the response's unit and, for REML, the change of basis in log|XᵀV⁻¹X|.
  let logLik = optimum.value + scaling.logJacobian;
  for (let c = 0; restricted && c < fixed.columns; c++)
    logLik += Math.log(scaling.fixed.transform.values[c * fixed.columns + c]);
  const integration = likelihood.integration();
  const verdict = judge(standard, optimum, integration);
  const { covariance, dfBasis, notes } = await smallSampleInference(standard, likelihood, optimum);
  const parameters = { ...unpack(layout, optimum.point), fixed: optimum.fixed };
  const still = unpack(layout, new Float64Array(layout.size));
  const estimatesWith = (fixedRoot: Float64Array[]) =>
    userEstimates(standard, parameters, [
      ...fixedRoot.map((row): Parameters => ({ ...still, fixed: row })),
      ...rowsOf(optimum.root).map((row) => unpack(layout, row)),
    ]);
  const estimates = estimatesWith(rowsOf(optimum.fixedRoot));
  return {
    ...verdict,
    notes: [...verdict.notes, ...singularErrorNotes(standard, optimum, verdict.converged), ...notes],
    method: restricted ? "REML" : "ML",
    estimates: covariance
      ? { ...estimatesWith(covarianceRoot(covariance, fixed.columns)), modelDirections: estimates.directions }
      : estimates,
    logLik,
    parameterCount: fixed.columns + layout.size - constraintCount(design.coding),
    integration,
    dfBasis,
  };
}
