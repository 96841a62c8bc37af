import { jointDirectionsOf, markerModels } from "../../fit/joint/result.js";
import { baselineOf } from "../../hazards/baseline.js";
import { coefficientRow, covarianceRows, lengthOf, type Parameter, responseRows } from "../parameter-table.js";
import type { Estimates } from "../parameters.js";
import type { JointCoding } from "./design.js";
import { type HazardBlock, hazardTerms } from "./hazard-blocks.js";
import {
  effectNames,
  type JointParameters,
  jointCorrelationKeys,
  jointFactor,
  jointLayout,
  unpackJoint,
} from "./parameters.js";
import { eventCoding, hazardsOf } from "./processes.js";

/** The blocks of a hazard in the order that tables show them, with the component that each belongs to. */
const SHOWN: [HazardBlock, Parameter["component"]][] = [
  ["covariates", "event"],
  ["associations", "association"],
  ["frailty", "association"],
  ["baseline", "baseline"],
];

/** One hazard's rows. Standard errors are the delta method's, from the slopes along the `directions`. */
function rowsOfHazard(
  coding: JointCoding,
  h: number,
  parameters: JointParameters,
  directions: JointParameters[],
  level: number,
): Parameter[] {
  const hazard = hazardsOf(coding)[h];
  const terms = hazardTerms(coding, hazard);
  const baseline = baselineOf(eventCoding(coding, hazard.process).baseline);
  const own = parameters.causes[h];
  /** A parameter on the scale that it is reported on, and its slope along a direction. */
  const reported = (block: HazardBlock, i: number, direction: JointParameters): [value: number, slope: number] => {
    const [value, slope] = [own[block][i], direction.causes[h][block][i]];
    if (block === "frailty") {
      // The parameter is γσ. Where σ is 0, the data say nothing about γ.
      const sd = parameters.frailty || Number.NaN;
      return [value / sd, (slope - (value / sd) * (direction.frailty ?? 0)) / sd];
    }
    if (block !== "baseline" || !baseline.report) return [value, slope];
    const k = i % baseline.terms.length;
    const { values, slopes } = baseline.report(
      own.baseline.subarray(i - k),
      direction.causes[h].baseline.subarray(i - k),
    );
    return [values[k], slopes[k]];
  };
  return SHOWN.flatMap(([block, component]) =>
    terms[block].flatMap(({ term, marker }, i) => {
      const [estimate] = reported(block, i, parameters);
      if (block === "frailty" && !parameters.frailty) return [];
      const se = lengthOf(directions.map((direction) => reported(block, i, direction)[1]));
      const label = {
        component,
        term,
        ...(marker !== undefined && coding.markers.length > 1 && { marker: marker + 1 }),
      };
      const row = {
        ...coefficientRow(label, estimate, se, level),
        ...(hazard.label !== undefined && { cause: hazard.label }),
      };
      // A level of the hazard depends on the unit of time, so a test against 0 would mean nothing.
      const { statistic: _statistic, p: _p, ...untested } = row;
      return block === "baseline" && !term.startsWith("log(shape)") ? untested : row;
    }),
  );
}

/** Every parameter of a joint model: each marker's, then D, then each hazard's. */
export function jointParameterTable(coding: JointCoding, estimates: Estimates, level = 0.95): Parameter[] {
  const parameters = unpackJoint(jointLayout(coding), estimates.values);
  const directions = jointDirectionsOf(coding, estimates);
  const markers = markerModels(coding, estimates).flatMap((model, m) =>
    responseRows(model, level).map((row) => (coding.markers.length > 1 ? { ...row, marker: m + 1 } : row)),
  );
  const names = effectNames(coding);
  const group = { name: coding.markers[0].groups[0].name, names, keys: jointCorrelationKeys(coding) };
  const random = covarianceRows(group, jointFactor(parameters), directions.map(jointFactor), level);
  const causes = parameters.causes.flatMap((_, h) => rowsOfHazard(coding, h, parameters, directions, level));
  return [...markers, ...random, ...causes];
}
