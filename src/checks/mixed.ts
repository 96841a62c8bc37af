import { fitDesign } from "../fit/mixed.js";
import { type MixedFit, parametersOf } from "../fit/result.js";
import { buildDesign } from "../model/coding/build.js";
import { isLinear } from "../model/effects.js";
import { componentCount, overallFactor } from "../model/mixture.js";
import { cholesky, logDeterminant } from "../numeric/cholesky.js";
import { LOG_TWO_PI } from "../numeric/special.js";
import { checkOptions } from "../options/check.js";
import type { MixedOptions, Plain } from "../options/model.js";
import { mixedEffects } from "../residuals/mixed.js";
import type { ModelOptions } from "./diagnosis.js";
import type { Examination, PreparedModel, Survey } from "./examination.js";
import { clusterTable, type Influence, influenceNotes, shrinkageRemarks } from "./influence/cluster-table.js";
import { coefficientCovariance, multilevelInfluence, oneFactorInfluence } from "./influence/mixed.js";
import { testResponse, whyUnchecked } from "./response/battery.js";
import { calibrationNotes } from "./response/calibration.js";
import { CheckedResponse } from "./response/checked-response.js";
import { givenParameters } from "./response/given.js";
import { imputeComponents, imputeEffects } from "./score-tests/imputation.js";
import { changed, notRunBecause, type TestRun } from "./test-result.js";
import { type TimeLimit, unlessRefused } from "./time-limit.js";

/** REML's value is the likelihood integrated over β, so it differs by the volume of Cov β̂. */
function unrestricted(fit: MixedFit): number {
  if (fit.method !== "REML") return fit.method === "ML" ? fit.logLik : Number.NaN;
  const size = fit.design.fixed.columns;
  const covariance = coefficientCovariance(fit);
  return cholesky(covariance, size)
    ? fit.logLik - (logDeterminant(covariance, size) + size * LOG_TWO_PI) / 2
    : Number.NaN;
}

/** With several grouping factors, influence takes a solve for each coefficient. Past this many rows it waits to be read. */
const PROMPT_ROWS = 50_000;
/** What a row costs to fit, beside one of a Gaussian model with one grouping factor. */
const ROW_COST = { severalFactors: 20, integrated: 4 };

/** The clusters' tables, and what is worth knowing of them. There is no `response` if it cannot be checked. */
async function survey(fit: MixedFit, response: CheckedResponse | undefined, limit: TimeLimit): Promise<Survey> {
  const { coding, groups, y } = fit.design;
  const effects = await mixedEffects(fit);
  const hasInfluence = response && fit.method !== "given";
  let influences: (Influence | (() => Influence) | undefined)[] = [];
  if (hasInfluence && groups.length > 1) influences = multilevelInfluence(fit, effects.estimates);
  // It comes cheaply from the working model that the checks made, which the result must not keep alive.
  else if (hasInfluence) influences = [await unlessRefused(() => oneFactorInfluence(fit, response.workingModel()))];
  const clusters = groups.map((grouping, g) =>
    clusterTable(
      coding.groups[g].name,
      [grouping],
      overallFactor(parametersOf(fit), g),
      effects.covariances[g],
      coding.fixed.names,
      influences[g],
    ),
  );
  const isPrompt = groups.length === 1 || (y.length <= PROMPT_ROWS && !limit.isSpent());
  return {
    clusters,
    notes: [
      ...(response ? calibrationNotes(response, effects.estimates) : []),
      ...(isPrompt ? clusters.flatMap(influenceNotes) : []),
    ],
    remarks: clusters.flatMap(shrinkageRemarks),
  };
}

export function examineMixed(fit: MixedFit): Examination {
  const { design } = fit;
  const { coding, groups, y } = design;
  const parameters = parametersOf(fit);
  const several = groups.length > 1;
  /** With the reason why it cannot be checked, if what it is conditioned on cannot be drawn. */
  const makeResponse = async (): Promise<{ response: CheckedResponse; obstacle?: string }> => {
    const plain = new CheckedResponse(design, parameters);
    const obstacle = whyUnchecked(plain);
    if (obstacle || (!several && componentCount(coding) === 1)) return { response: plain, obstacle };
    const conditions = await unlessRefused(async () =>
      several
        ? { others: imputeEffects(design, parameters, (await mixedEffects(fit)).estimates) }
        : { componentMeans: imputeComponents(design, parameters) },
    );
    if (!conditions) return { response: plain, obstacle: "the effects of some cluster could not be found" };
    return { response: new CheckedResponse(design, parameters, conditions) };
  };
  let made: ReturnType<typeof makeResponse> | undefined;
  const checkedResponse = () => (made ??= makeResponse());
  // The fit that judges given values is also their fix.
  let own: Examination | undefined;
  const prepare = (options: ModelOptions): PreparedModel => {
    checkOptions("mixed", options);
    const next = buildDesign(design.table, options as Plain<MixedOptions>);
    const known = JSON.stringify(options) === JSON.stringify(coding.options) ? own : undefined;
    return { codings: [next.coding], fit: async (control) => known ?? examineMixed(await fitDesign(next, control)) };
  };
  const testGiven = async (run: TestRun, limit: TimeLimit): Promise<void> => {
    own = await limit.uncounted((control) => prepare(coding.options).fit(control));
    if (own?.fit.kind === "mixed" && own.fit.converged) run.results.push(givenParameters(fit, own.fit, own.logLik()));
    else run.notRun.push(notRunBecause({ check: "given-parameters" }, "the model cannot be fitted to these data"));
  };
  return {
    fit,
    logLik: () => unrestricted(fit),
    work: y.length * (several ? ROW_COST.severalFactors : 1) * (isLinear(coding) ? 1 : ROW_COST.integrated),
    async runTests(limit) {
      const { response, obstacle } = await checkedResponse();
      const run = await testResponse(response, limit, obstacle);
      if (fit.method === "given" && !obstacle) await testGiven(run, limit);
      return run;
    },
    optionsWith: ({ change }) => changed(coding.options, change),
    prepare,
    responseOf: () => ({ design, parameters }),
    async survey(limit) {
      const { response, obstacle } = await checkedResponse();
      return survey(fit, obstacle ? undefined : response, limit);
    },
  };
}
