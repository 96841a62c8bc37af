import type { Control } from "../control.js";
import { GaussianLikelihood } from "../likelihood/gaussian/likelihood.js";
import { gaussianTask } from "../likelihood/gaussian/one-factor.js";
import { gaussianStart, maximizeGaussian, userCovariance } from "../likelihood/gaussian/solve.js";
import { teamOver } from "../likelihood/shards.js";
import type { Design } from "../model/design.js";
import { unpack } from "../model/parameters.js";
import type { StandardizedDesign } from "../model/standardized.js";
import { rowsOf } from "../numeric/matrix.js";
import type { WorkerPool } from "../threads/pool.js";
import type { MixedResult } from "./result.js";
import { unusableStart, userEstimates } from "./result.js";
import { judge } from "./verdict.js";

const isRestricted = ({ coding }: Design): boolean => coding.options.method !== "ML";

export async function gaussianLikelihood(standard: StandardizedDesign, pool?: WorkerPool): Promise<GaussianLikelihood> {
  const restricted = isRestricted(standard.design);
  if (standard.random.length > 1)
    return new (await import("../likelihood/multilevel/index.js")).SeveralFactorLikelihood(standard, restricted, pool);
  return new GaussianLikelihood(standard, restricted, teamOver(gaussianTask, standard, restricted, pool));
}

export async function fitGaussian(
  standard: StandardizedDesign,
  start: Float64Array | undefined,
  control: Control,
  pool?: WorkerPool,
): Promise<MixedResult> {
  const { design, layout, scaling, fixed } = standard;
  const likelihood = await gaussianLikelihood(standard, pool);
  const optimum = await maximizeGaussian(
    likelihood,
    await likelihood.start(start ?? gaussianStart(standard, await likelihood.guess()), control),
    control,
  );
  if (!optimum) throw unusableStart(design);
  const restricted = isRestricted(design);
  // The Jacobians of standardizing: the response's unit and, for REML, the change of basis in log|XᵀV⁻¹X|.
  let logLik = optimum.value + scaling.logJacobian;
  for (let c = 0; restricted && c < fixed.columns; c++)
    logLik += Math.log(scaling.fixed.transform.values[c * fixed.columns + c]);
  const integration = likelihood.integration();
  const verdict = judge(standard, optimum, integration);
  const still = unpack(layout, new Float64Array(layout.size));
  const directions = [
    ...rowsOf(optimum.fixedRoot).map((row) => ({ ...still, fixed: row })),
    ...rowsOf(optimum.root).map((row) => unpack(layout, row)),
  ];
  return {
    ...verdict,
    method: restricted ? "REML" : "ML",
    estimates: userEstimates(standard, { ...unpack(layout, optimum.point), fixed: optimum.fixed }, directions),
    logLik,
    parameterCount: fixed.columns + layout.size,
    integration,
    covarianceSlopes: optimum.covarianceSlopes.map((slope) => userCovariance(standard, slope)),
  };
}
