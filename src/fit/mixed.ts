import type { Control } from "../control.js";
import { mixedScores } from "../likelihood/clustered/cluster-scores.js";
import { OneFactorLikelihood } from "../likelihood/clustered/mixed.js";
import type { IntegratedLikelihood, Integration } from "../likelihood/integration.js";
import { shareableSeconds } from "../likelihood/shards.js";
import type { Design } from "../model/design.js";
import { isLinear } from "../model/effects.js";
import { checkIdentifiable } from "../model/identifiable.js";
import { diagonalOf, type Parameters, pack, unpack } from "../model/parameters.js";
import { fromUser, type StandardizedDesign, standardize, triangular } from "../model/standardized.js";
import { constraintCount, hasTiedTerms } from "../model/tied-terms.js";
import { type Matrix, rowsOf } from "../numeric/matrix.js";
import { roughly } from "../numeric/objective.js";
import type { Optimum } from "../numeric/optimizer.js";
import { WorkerPool } from "../threads/pool.js";
import { clusterGradients } from "./cluster-gradients.js";
import { fitGaussian } from "./gaussian.js";
import { fitWithLimit } from "./limit.js";
import { mixtureStart, withFewerComponents } from "./mixture-start.js";
import { judgeMixture, unboundedAlong } from "./mixture-verdict.js";
import { pilotStart } from "./pilot.js";
import type { MixedFit, MixedResult } from "./result.js";
import { parametersOf, unusableStart, userEstimates } from "./result.js";
import { checkInferenceOptions, sandwichNotes, sandwichRoot } from "./robust.js";
import { generalizedStart } from "./start.js";
import { maximizerOf } from "./tied.js";
import { judge } from "./verdict.js";

/** A rough fit ends a tenth of a standard error from its maximum. */
const ROUGH_DECREMENT = 0.01;

export interface FitSettings extends Control {
  /** Where to start, in the user's units. It skips the check for separation. */
  start?: Parameters;
  /** The fit only starts another, so its integrals need no refining. */
  isRough?: boolean;
}

export async function integratedLikelihood(
  standard: StandardizedDesign,
  pool?: WorkerPool,
): Promise<IntegratedLikelihood> {
  const { nodes = "auto" } = standard.options;
  const effects = standard.layout.factors[0].effects;
  // Laplace's method has an exact gradient in the engine for several factors, so it is always done there.
  const isLaplace = effects > 0 && nodes === 1;
  if (standard.layout.mixture.size > 0 || (standard.random.length === 1 && !isLaplace))
    return new OneFactorLikelihood(standard, nodes, pool);
  return (await import("../likelihood/multilevel/index.js")).multilevelLikelihood(
    standard,
    standard.random.length > 1 ? nodes : 1,
    pool,
  );
}

/** Maximizes the likelihood of a design, or finds its limit where some rows are predicted perfectly. */
export const fitDesign = (design: Design, settings: FitSettings = {}): Promise<MixedFit> =>
  fitWithLimit(design, (each) => fitFinite(each, settings));

/** Maximizes the likelihood of a design, and refuses one that has no finite maximum. */
export async function fitFinite(design: Design, settings: FitSettings = {}): Promise<MixedFit> {
  checkInferenceOptions(design);
  return WorkerPool.during(shareableSeconds(design), settings.threads, async (pool) => {
    const standard = standardize(design);
    checkIdentifiable(standard);
    const start = settings.start ? warmStart(standard, settings.start) : await coldStart(standard, settings, pool);
    const solve = isLinear(design.coding) ? fitGaussian : fitGeneralized;
    return { kind: "mixed", design, ...(await solve(standard, start, settings, pool)) };
  });
}

/** A start where none was given, if there is a better one than the usual guess. */
async function coldStart(standard: StandardizedDesign, control: Control, pool?: WorkerPool) {
  if (standard.layout.mixture.size === 0) return pilotStart(standard, control, pool);
  const smaller = await fitFinite(withFewerComponents(standard.design), { ...control, threads: 1 });
  return mixtureStart(standard, parametersOf(smaller), control);
}

/** A standardized point near the given parameters. A variance of exactly zero is a stationary point, so it is lifted. */
export function warmStart({ layout, scaling }: StandardizedDesign, parameters: Parameters): Float64Array {
  const start = fromUser(scaling, parameters);
  const point = pack(layout, { ...start, factors: start.factors.map(triangular) });
  for (const i of diagonalOf(layout.factors)) point[i] ||= 0.1;
  return point;
}

/** Maximizes a likelihood, and then its replacement if the maximum shows that another method suits the data better. */
async function search(
  standard: StandardizedDesign,
  likelihood: IntegratedLikelihood,
  guess: Float64Array,
  control: FitSettings,
): Promise<{ likelihood: IntegratedLikelihood; optimum: Optimum }> {
  // A likelihood finds its better start without regard to tied terms, so that start would be another model's.
  const start = hasTiedTerms(standard.design.coding) ? guess : await likelihood.start?.(guess, control);
  const objective = control.isRough ? roughly(likelihood, ROUGH_DECREMENT) : likelihood;
  const optimum = await maximizerOf(standard)(objective, start ?? guess, control);
  const replacement = likelihood.replacement?.();
  return replacement ? search(standard, replacement, optimum.point, control) : { likelihood, optimum };
}

/** A design whose likelihood is Laplace's approximation if a fit's was, which the design alone may not tell. */
export const withMethodOf = (standard: StandardizedDesign, { description }: Integration): StandardizedDesign =>
  description.startsWith("Laplace") ? { ...standard, options: { ...standard.options, nodes: 1 } } : standard;

export async function fitGeneralized(
  standard: StandardizedDesign,
  start: Float64Array | undefined,
  control: Control,
  pool?: WorkerPool,
): Promise<MixedResult> {
  const { layout } = standard;
  const { likelihood, optimum } = await search(
    standard,
    await integratedLikelihood(standard, pool),
    start ?? (await generalizedStart(standard)),
    control,
  );
  const { correction = 0, ...integration } = await likelihood.integration();
  if (!Number.isFinite(optimum.value)) throw unusableStart(standard.design);
  const verdict = judge(standard, optimum, integration);
  const { notes, runaways } = await judgeMixture(standard.design.coding, layout.mixture, optimum, likelihood);
  verdict.notes.push(...notes);
  const estimatesWith = (root: Float64Array[]) =>
    userEstimates(
      standard,
      unpack(layout, optimum.point),
      root.map((row) => unpack(layout, row)),
    );
  let estimates = estimatesWith(rowsOf(optimum.root));
  if (standard.options.se === "robust" && verdict.converged) {
    const scores = await independentScores(standard, likelihood, optimum.point, control);
    estimates = { ...estimatesWith(sandwichRoot(optimum.root, scores)), modelDirections: estimates.directions };
    verdict.notes.push(...sandwichNotes(scores.rows));
  }
  return {
    ...verdict,
    ...(runaways.length > 0 && { unbounded: unboundedAlong(standard, optimum.point, runaways) }),
    method: "ML",
    estimates,
    logLik: optimum.value + correction + standard.scaling.logJacobian,
    parameterCount: layout.size - constraintCount(standard.design.coding),
    integration,
  };
}

/** A row of scores for each independent cluster, by the method of integration that the fit used. */
async function independentScores(
  standard: StandardizedDesign,
  likelihood: IntegratedLikelihood,
  point: Float64Array,
  control: Control,
): Promise<Matrix> {
  if (likelihood instanceof OneFactorLikelihood) return (await mixedScores(standard, point)).scores;
  const { options } = withMethodOf(standard, await likelihood.integration());
  return clusterGradients(standard, point, (part) => integratedLikelihood({ ...part, options }), control);
}
