import { InputError } from "../errors.js";
import type { Integration } from "../likelihood/integration.js";
import type { DfBasis } from "../model/degrees-of-freedom.js";
import type { Design } from "../model/design.js";
import { type Estimates, layoutOf, type Parameters, pack, type Unbounded, unpack } from "../model/parameters.js";
import { type StandardizedDesign, toUser } from "../model/standardized.js";
import { matrixOf } from "../numeric/matrix.js";
import type { Verdict } from "./verdict.js";

/** What a fit concluded, without its data. Plain data, in the user's units. */
export interface MixedResult extends Verdict {
  /** `given` if the parameters came from elsewhere; there are then no directions. */
  method: "REML" | "ML" | "given";
  estimates: Estimates;
  logLik: number;
  /** The number of free parameters. */
  parameterCount: number;
  integration: Integration;
  /** Of a linear model: what the degrees of freedom of its t and F tests are computed from. */
  dfBasis?: DfBasis;
}

export interface MixedFit extends MixedResult {
  kind: "mixed";
  design: Design;
  /** Present if this is the limit of a likelihood that has no maximum. */
  unbounded?: Unbounded[];
  /** How long the fit took, which sets the time that its diagnosis may take. */
  seconds?: number;
  /** Random effects that came with given parameters, for each factor; NaN where there was none. */
  givenEffects?: Float64Array[];
}

export const parametersOf = ({ design, estimates }: MixedFit): Parameters =>
  unpack(layoutOf(design.coding), estimates.values);

export function userEstimates(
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

export const unusableStart = ({ coding }: Design): InputError =>
  new InputError(
    `The likelihood of ${coding.response.label} cannot be evaluated: the values overflow. Check the response, the weights and any offset, which belongs on the scale of the link.`,
  );
