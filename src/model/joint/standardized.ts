import { sum } from "../../numeric/summary.js";
import type { Parameters } from "../parameters.js";
import { fromUser, type StandardizedDesign, standardize, toUser, triangular } from "../standardized.js";
import type { JointDesign } from "./design.js";
import { hazardFromUser, hazardToUser, type ProcessScaling, scaleProcess } from "./hazard-scaling.js";
import {
  type JointLayout,
  type JointParameters,
  jointFactor,
  jointLayout,
  markerRows,
  packJoint,
  unpackJoint,
} from "./parameters.js";
import { hazardsOf, processesOf } from "./processes.js";

/** A joint design as the likelihood takes it. The markers are standardized as in a mixed model, and so are the hazards. */
export interface StandardizedJointDesign {
  design: JointDesign;
  /** Of the optimizer's point. */
  layout: JointLayout;
  markers: StandardizedDesign[];
  /** What turns the log-likelihood of the standardized markers into that of the user's. */
  logJacobian: number;
  /** For each event process. */
  processes: ProcessScaling[];
}

/** `markers` are rough estimates, which tell where each link is centred. */
export function standardizeJoint(design: JointDesign, markers: Pick<Parameters, "fixed">[]): StandardizedJointDesign {
  const standards = design.markers.map(standardize);
  return {
    design,
    layout: jointLayout(design.coding, true),
    markers: standards,
    logJacobian: sum(standards.map(({ scaling }) => scaling.logJacobian)),
    processes: processesOf(design.coding).map((process) => scaleProcess(design, process, standards, markers)),
  };
}

/** A standardized point in the user's units. With `origin` 0, a direction instead. */
export function toUserJoint(
  standard: StandardizedJointDesign,
  point: Float64Array,
  origin: 0 | 1 = 1,
): JointParameters {
  const parameters = unpackJoint(standard.layout, point);
  return {
    ...parameters,
    markers: parameters.markers.map((marker, m) => toUser(standard.markers[m].scaling, marker, origin)),
    causes: hazardsOf(standard.design.coding).map(({ process }, h) =>
      hazardToUser(standard.processes[process], parameters.causes[h], origin),
    ),
  };
}

/** The inverse of `toUserJoint`, with Λ made lower triangular. */
export function fromUserJoint(standard: StandardizedJointDesign, parameters: JointParameters): Float64Array {
  const { layout, design, processes } = standard;
  const hazards = hazardsOf(design.coding);
  const scaled = parameters.markers.map((marker, m) => fromUser(standard.markers[m].scaling, marker));
  const factor = triangular(jointFactor({ markers: scaled, frailty: 1 }));
  return packJoint(layout, {
    ...parameters,
    markers: scaled.map((marker, m) => ({ ...marker, factors: [markerRows(factor, layout.markers[m].effects)] })),
    causes: parameters.causes.map((own, h) => hazardFromUser(processes[hazards[h].process], own)),
  });
}
