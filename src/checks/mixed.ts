import { fitDesign } from "../fit/mixed.js";
import type { MixedFit } from "../fit/result.js";
import { parametersOf } from "../fit/result.js";
import { buildDesign } from "../model/coding/build.js";
import { cholesky, logDeterminant } from "../numeric/cholesky.js";
import type { Matrix } from "../numeric/matrix.js";
import { LOG_TWO_PI } from "../numeric/special.js";
import type { MixedOptions, Plain } from "../options/model.js";
import { averaged } from "../prediction/means.js";
import { mixedEffects } from "../residuals/mixed.js";
import { type Examination, quietly, type Survey } from "./examination.js";
import { clusterNotes, clusterTable, type Influence } from "./influence/cluster-table.js";
import { coefficientCovariance, multilevelInfluence, oneFactorInfluence } from "./influence/mixed.js";
import { testResponse, whyUnchecked } from "./response/battery.js";
import { calibrationNotes } from "./response/calibration.js";
import { CheckedResponse } from "./response/checked-response.js";
import { givenParameters } from "./response/given.js";
import { imputeEffects } from "./score-tests/imputation.js";

/** REML's value is the likelihood integrated over β, so it differs by the volume of Cov β̂. */
function unrestricted(fit: MixedFit): number {
  if (fit.method !== "REML") return fit.method === "ML" ? fit.logLik : Number.NaN;
  const size = fit.design.fixed.columns;
  const covariance = coefficientCovariance(fit);
  return cholesky(covariance, size)
    ? fit.logLik - (logDeterminant(covariance, size) + size * LOG_TWO_PI) / 2
    : Number.NaN;
}

/** Whether binary rows have effects so large that a trial with one more would need thousands of nodes to settle. */
function isSteep({ family, design, parameters }: CheckedResponse): boolean {
  if (family.name !== "binomial") return false;
  const { spread = [] } = averaged(design, parameters);
  return spread.some((variance) => variance > 4);
}

/** With several grouping factors, influence takes a solve for each coefficient. Past this many rows it waits to be read. */
const PROMPT_ROWS = 50_000;

/** The clusters' tables, and what the checks cannot tell. `modes` come with several grouping factors. */
async function survey(fit: MixedFit, response: CheckedResponse, modes?: Matrix[]): Promise<Survey> {
  const { coding, groups, y } = fit.design;
  const effects = await mixedEffects(fit);
  const hindrance = whyUnchecked(response);
  const notes = hindrance ? [hindrance] : calibrationNotes(response, effects.estimates);
  if (!response.hasDistribution) {
    notes.push(
      "The checks take a weight of w as the information of w rows. That gives a row no distribution, so spread and outliers are not checked.",
    );
  }
  if (!response.time && !hindrance) {
    notes.push(
      "No column orders the rows of a cluster, so serial correlation is not checked. The option time names one.",
    );
  }
  const measures = fit.method === "given" || hindrance ? [] : influenceMeasures(fit, response, modes);
  const clusters = groups.map((grouping, g) =>
    clusterTable(
      coding.groups[g].name,
      [grouping],
      response.parameters.factors[g],
      effects.covariances[g],
      coding.fixed.names,
      measures[g],
    ),
  );
  const isPrompt = !modes || y.length <= PROMPT_ROWS;
  return { clusters, notes: [...notes, ...clusters.flatMap((table) => clusterNotes(table, isPrompt))] };
}

/** One factor's influence comes cheaply from the working model that the checks make, which the result must not keep alive. */
function influenceMeasures(fit: MixedFit, response: CheckedResponse, modes?: Matrix[]): (() => Influence)[] {
  if (modes) return multilevelInfluence(fit, modes);
  const influence = oneFactorInfluence(fit, response.workingModel());
  return [() => influence];
}

export async function examineMixed(fit: MixedFit): Promise<Examination> {
  const { design } = fit;
  const { coding, groups, y } = design;
  const parameters = parametersOf(fit);
  const several = groups.length > 1;
  const modes = several ? (await mixedEffects(fit)).estimates : undefined;
  const response = new CheckedResponse(design, parameters, {
    others: modes && imputeEffects(design, parameters, modes),
  });
  const given = fit.method === "given";
  return {
    logLik: unrestricted(fit),
    parameterCount: fit.parameterCount,
    converged: fit.converged,
    work: y.length * (several ? 20 : 1) * (response.family.name === "gaussian" ? 1 : 4),
    async runTests(control, wanted) {
      const results = await testResponse(response, control, wanted);
      return given && !whyUnchecked(response) ? [...results, ...givenParameters(response)] : results;
    },
    optionsWith: ({ change }) => ({ ...coding.options, ...change }),
    async refit(options, control) {
      const next = buildDesign(design.table, options as Plain<MixedOptions>);
      const isWider = next.random.some(({ columns }, g) => columns > (design.random[g]?.columns ?? 1));
      if (isWider && isSteep(response))
        next.coding.options = { ...next.coding.options, nodes: coding.options.nodes ?? 5 };
      return examineMixed(await fitDesign(next, quietly(control)));
    },
    responseOf: () => ({ design, parameters }),
    survey: () => survey(fit, response, modes),
  };
}
