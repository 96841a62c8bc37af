import type { Control } from "../control.js";
import { InputError } from "../errors.js";
import { type JointFit, markerModels } from "../fit/joint/result.js";
import { type JointStatistics, jointStatistics } from "../fit/joint/statistics.js";
import { fitDesign } from "../fit/mixed.js";
import type { MixedFit } from "../fit/result.js";
import { parametersOf } from "../fit/result.js";
import { type MixedStatistics, mixedStatistics } from "../fit/statistics.js";
import type { Design } from "../model/design.js";
import { jointParameterTable } from "../model/joint/parameter-table.js";
import { type Parameter, parameterTable } from "../model/parameter-table.js";
import { type ResponseModel, responseModel } from "../model/parameters.js";

export type Fit = MixedFit | JointFit;

export const designsOf = (fit: Fit): Design[] => (fit.kind === "mixed" ? [fit.design] : fit.design.markers);

/** The one response of a mixed model, or each marker of a joint one. */
export function responsesOf(fit: Fit): ResponseModel[] {
  return fit.kind === "mixed"
    ? [responseModel(fit.design.coding, fit)]
    : markerModels(fit.design.coding, fit.estimates);
}

/** The response that an option `marker` picks, counted from 1, with its data. */
export function chosenResponse(fit: Fit, marker = 1): { model: ResponseModel; design: Design } {
  const model = responsesOf(fit)[marker - 1];
  if (!model) throw new InputError(`The model has no marker ${marker}.`);
  return { model, design: designsOf(fit)[marker - 1] };
}

/** What `parameters()` gives. */
export function parameterRowsOf(fit: Fit, level?: number): Parameter[] {
  return fit.kind === "mixed"
    ? parameterTable(responseModel(fit.design.coding, fit), level)
    : jointParameterTable(fit.design.coding, fit.estimates, level);
}

export const statisticsOf = (fit: Fit): MixedStatistics | JointStatistics =>
  fit.kind === "mixed" ? mixedStatistics(fit) : jointStatistics(fit);

/** The same model by maximum likelihood: the fit itself, unless it is by REML. */
export async function byMaximumLikelihood(fit: Fit, { signal, onProgress, threads }: Control): Promise<Fit> {
  if (fit.kind === "joint" || fit.method !== "REML") return fit;
  const { coding } = fit.design;
  const options = { ...coding.options, method: "ML" as const, df: undefined };
  const design = { ...fit.design, coding: { ...coding, options } };
  return fitDesign(design, { start: parametersOf(fit), signal, onProgress, threads });
}

/** Tests and intervals mean something only at a maximum of the likelihood. */
export function requireMaximum({ method, converged }: Fit, what: string): void {
  if (method === "given") throw new InputError(`${what} need a fitted model, and this one's parameters were given.`);
  if (!converged) throw new InputError(`${what} need a fit that converged, and this one did not.`);
}
