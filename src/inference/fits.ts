import { InputError } from "../errors.js";
import { type JointFit, markerModels } from "../joint/result.js";
import type { Design } from "../mixed/design.js";
import type { MixedFit } from "../mixed/fit.js";
import { type ResponseModel, responseModel } from "../mixed/parameters.js";

export type Fit = MixedFit | JointFit;

export const designsOf = (fit: Fit): Design[] => (fit.kind === "mixed" ? [fit.design] : fit.design.markers);

/** The one response of a mixed model, or each marker of a joint one. */
export function responsesOf(fit: Fit): ResponseModel[] {
  return fit.kind === "mixed"
    ? [responseModel(fit.design.coding, fit)]
    : markerModels(fit.design.coding, fit.estimates);
}

/** Tests and intervals mean something only at a maximum of the likelihood. */
export function requireMaximum({ method, converged }: Fit, what: string): void {
  if (method === "given") throw new InputError(`${what} need a fitted model, and this one's parameters were given.`);
  if (!converged) throw new InputError(`${what} need a fit that converged, and this one did not.`);
}
