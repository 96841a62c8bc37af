import { chooseFamily } from "../../families/index.js";
import type { Integration } from "../../likelihood/integration.js";
import type { JointCoding, JointDesign } from "../../model/joint/design.js";
import { type JointParameters, jointLayout, unpackJoint } from "../../model/joint/parameters.js";
import type { Estimates, ResponseModel } from "../../model/parameters.js";
import { rowsOf } from "../../numeric/matrix.js";
import type { Verdict } from "../verdict.js";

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
  /** How long the fit took, which sets the time that its diagnosis may take. */
  seconds?: number;
}

export const jointParametersOf = ({ design, estimates }: JointFit): JointParameters =>
  unpackJoint(jointLayout(design.coding), estimates.values);

/** Each row of the estimates' `directions`, unpacked. */
export function jointDirectionsOf(coding: JointCoding, { directions }: Estimates): JointParameters[] {
  const layout = jointLayout(coding);
  return rowsOf(directions).map((row) => unpackJoint(layout, row));
}

/** Each marker as the response of a mixed model, with the uncertainty of the joint estimates. */
export function markerModels(coding: JointCoding, estimates: Estimates): ResponseModel[] {
  const { markers } = unpackJoint(jointLayout(coding), estimates.values);
  const directions = jointDirectionsOf(coding, estimates);
  return coding.markers.map((marker, m) => ({
    coding: marker,
    family: chooseFamily(marker.options),
    parameters: markers[m],
    directions: directions.map((direction) => direction.markers[m]),
  }));
}
