import { InputError } from "../errors.js";
import { chooseFamily } from "../families/index.js";
import { type JointParameters, jointLayout, unpackJoint } from "../joint/parameters.js";
import { type JointFit, jointParametersOf } from "../joint/result.js";
import type { Design } from "../mixed/design.js";
import type { MixedFit } from "../mixed/fit.js";
import { type ResponseModel, responseModel } from "../mixed/parameters.js";

export type Fit = MixedFit | JointFit;

export function jointDirections({ design, estimates }: JointFit): JointParameters[] {
  const layout = jointLayout(design.coding);
  const { rows, columns, values } = estimates.directions;
  return Array.from({ length: rows }, (_, k) => unpackJoint(layout, values.subarray(k * columns, (k + 1) * columns)));
}

export const designsOf = (fit: Fit): Design[] => (fit.kind === "mixed" ? [fit.design] : fit.design.markers);

/** The one response of a mixed model, or each marker of a joint one. */
export function responsesOf(fit: Fit): ResponseModel[] {
  if (fit.kind === "mixed") return [responseModel(fit.design.coding, fit)];
  const { markers } = jointParametersOf(fit);
  const directions = jointDirections(fit);
  return fit.design.coding.markers.map((coding, m) => ({
    coding,
    family: chooseFamily(coding.options),
    parameters: markers[m],
    directions: directions.map((direction) => direction.markers[m]),
  }));
}

/** Tests and intervals mean something only at a maximum of the likelihood. */
export function requireMaximum({ method, converged }: Fit, what: string): void {
  if (method === "given") throw new InputError(`${what} need a fitted model, and this one's parameters were given.`);
  if (!converged) throw new InputError(`${what} need a fit that converged, and this one did not.`);
}
