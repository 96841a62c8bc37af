import type { Integration } from "../mixed/likelihood.js";
import type { Estimates } from "../mixed/parameters.js";
import type { Verdict } from "../mixed/verdict.js";
import type { JointDesign } from "./design.js";
import { type JointParameters, jointLayout, unpackJoint } from "./parameters.js";

/** What a joint fit concluded, without its data. Plain data, in the user's units and the order of `jointLayout`. */
export interface JointResult extends Verdict {
  method: "ML";
  estimates: Estimates;
  logLik: number;
  /** The number of free parameters. */
  parameterCount: number;
  integration: Integration;
}

export interface JointFit extends JointResult {
  kind: "joint";
  design: JointDesign;
}

export const jointParametersOf = ({ design, estimates }: JointFit): JointParameters =>
  unpackJoint(jointLayout(design.coding), estimates.values);
