import type { Control } from "../control.js";
import { InputError } from "../errors.js";
import { GaussianLikelihood } from "../likelihood/gaussian/likelihood.js";
import { gaussianTask } from "../likelihood/gaussian/one-factor.js";
import { gaussianStart, maximizeGaussian, userCovariance } from "../likelihood/gaussian/solve.js";
import type { IntegratedLikelihood, Integration } from "../likelihood/integration.js";
import { OneFactorLikelihood } from "../likelihood/quadrature/likelihood.js";
import { shareableSeconds, teamOver } from "../likelihood/shards.js";
import type { Design } from "../model/design.js";
import { checkIdentifiable } from "../model/identifiable.js";
import { diagonalOf, type Estimates, layoutOf, type Parameters, pack, unpack } from "../model/parameters.js";
import { fromUser, type StandardizedDesign, standardize, toUser, triangular } from "../model/standardized.js";
import { matrixOf, rowsOf } from "../numeric/matrix.js";
import { maximize } from "../numeric/optimizer.js";
import { WorkerPool } from "../threads/pool.js";
import { pilotStart } from "./pilot.js";
import { generalizedStart } from "./start.js";
import { judge, type Verdict } from "./verdict.js";

/** What a fit concluded, without its data. Plain data, in the user's units. */
export interface MixedResult extends Verdict {
  /** `given` if the parameters came from elsewhere; there are then no directions. */
  method: "REML" | "ML" | "given";
  estimates: Estimates;
  logLik: number;
  /** The number of free parameters. */
  parameterCount: number;
  integration: Integration;
  /** Gaussian: the slope of Cov β̂ along each direction of the variance parameters, for Satterthwaite's df. */
  covarianceSlopes?: Float64Array[];
}

export interface MixedFit extends MixedResult {
  kind: "mixed";
  design: Design;
  /** Random effects that came with given parameters, for each factor; NaN where there was none. */
  givenEffects?: Float64Array[];
}

export interface FitSettings extends Control {
  /** Where to start, in the user's units. It skips the check for separation. */
  start?: Parameters;
}

export const parametersOf = ({ design, estimates }: MixedFit): Parameters =>
  unpack(layoutOf(design.coding), estimates.values);

const isRestricted = ({ coding: { options } }: Design): boolean =>
  (options.family ?? "gaussian") === "gaussian" && options.method !== "ML";

export async function gaussianLikelihood(standard: StandardizedDesign, pool?: WorkerPool): Promise<GaussianLikelihood> {
  const restricted = isRestricted(standard.design);
  const task =
    standard.random.length > 1 ? (await import("../likelihood/multilevel/index.js")).severalGaussianTask : gaussianTask;
  return new GaussianLikelihood(standard, restricted, teamOver(task, standard, restricted, pool));
}

export async function integratedLikelihood(
  standard: StandardizedDesign,
  pool?: WorkerPool,
): Promise<IntegratedLikelihood> {
  const { nodes = "auto" } = standard.options;
  if (standard.random.length === 1) return new OneFactorLikelihood(standard, nodes, pool);
  return (await import("../likelihood/multilevel/index.js")).severalIntegrated(standard, nodes, pool);
}

/** Maximizes the likelihood of a design. */
export function fitDesign(design: Design, settings: FitSettings = {}): Promise<MixedFit> {
  return WorkerPool.during(shareableSeconds(design), settings.threads, async (pool) => {
    const standard = standardize(design);
    checkIdentifiable(standard);
    const start = settings.start ? warmStart(standard, settings.start) : await pilotStart(standard, settings, pool);
    const solve = standard.family.name === "gaussian" ? fitGaussian : fitGeneralized;
    return { kind: "mixed", design, ...(await solve(standard, start, settings, pool)) };
  });
}

/** A standardized point near the given parameters. A variance of exactly zero is a stationary point, so it is lifted. */
export function warmStart({ layout, scaling }: StandardizedDesign, parameters: Parameters): Float64Array {
  const start = fromUser(scaling, parameters);
  const point = pack(layout, { ...start, factors: start.factors.map(triangular) });
  for (const i of diagonalOf(layout.factors)) point[i] ||= 0.1;
  return point;
}

async function fitGaussian(
  standard: StandardizedDesign,
  start: Float64Array | undefined,
  control: Control,
  pool?: WorkerPool,
): Promise<MixedResult> {
  const { design, layout, scaling, fixed } = standard;
  const likelihood = await gaussianLikelihood(standard, pool);
  const optimum = await maximizeGaussian(
    likelihood,
    start ?? gaussianStart(standard, await likelihood.guess()),
    control,
  );
  if (!optimum) throw unusableStart(design);
  const restricted = isRestricted(design);
  // The Jacobians of standardizing: the response's unit and, for REML, the change of basis in log|XᵀV⁻¹X|.
  let logLik = optimum.value - likelihood.freedom * Math.log(scaling.unit);
  for (let c = 0; restricted && c < fixed.columns; c++) logLik += Math.log(scaling.fixed.values[c * fixed.columns + c]);
  const integration = { description: "exact" };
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

async function fitGeneralized(
  standard: StandardizedDesign,
  start: Float64Array | undefined,
  control: Control,
  pool?: WorkerPool,
): Promise<MixedResult> {
  const { layout } = standard;
  const likelihood = await integratedLikelihood(standard, pool);
  const guess = start ?? (await generalizedStart(standard));
  const optimum = await maximize(likelihood, (await likelihood.start?.(guess, control)) ?? guess, control);
  const { correction = 0, ...integration } = await likelihood.integration();
  if (!Number.isFinite(optimum.value)) throw unusableStart(standard.design);
  const verdict = judge(standard, optimum, integration);
  const directions = rowsOf(optimum.root).map((row) => unpack(layout, row));
  return {
    ...verdict,
    method: "ML",
    estimates: userEstimates(standard, unpack(layout, optimum.point), directions),
    logLik: optimum.value + correction,
    parameterCount: layout.size,
    integration,
  };
}

function userEstimates(
  { design, scaling }: StandardizedDesign,
  parameters: Parameters,
  slopes: Parameters[],
): Estimates {
  const layout = layoutOf(design.coding);
  const directions = matrixOf(
    slopes.map((slope) => pack(layout, toUser(scaling, slope, 0))),
    layout.size,
  );
  return { values: pack(layout, toUser(scaling, parameters)), directions };
}

const unusableStart = ({ coding }: Design): InputError =>
  new InputError(
    `The likelihood of ${coding.response.label} cannot be evaluated: the values overflow. Check the response, the weights and any offset, which belongs on the scale of the link.`,
  );
