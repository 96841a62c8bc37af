import { jointDirectionsOf, markerModels } from "../../fit/joint/result.js";
import { baselineOf, baselineTerms } from "../../hazards/baseline.js";
import { coefficientRow, covarianceRows, lengthOf, type Parameter, responseRows } from "../parameter-table.js";
import type { Estimates } from "../parameters.js";
import type { JointCoding } from "./design.js";
import {
  type CauseParameters,
  effectNames,
  jointCorrelationKeys,
  jointFactor,
  jointLayout,
  unpackJoint,
} from "./parameters.js";

function baselineRows(
  coding: JointCoding,
  { baseline }: CauseParameters,
  directions: CauseParameters[],
  level: number,
): Parameter[] {
  const { terms, report = (values, slopes) => ({ values: [...values], slopes: [...slopes] }) } = baselineOf(
    coding.baseline,
  );
  return baselineTerms(coding).map((term, i) => {
    const k = i % terms.length;
    const along = (direction: Float64Array) => report(baseline.subarray(i - k), direction.subarray(i - k));
    const se = lengthOf(directions.map((direction) => along(direction.baseline).slopes[k]));
    const row = coefficientRow({ component: "baseline", term }, along(baseline).values[k], se, level);
    // A level of the hazard depends on the unit of time, so a test against 0 would mean nothing.
    const { statistic: _statistic, p: _p, ...untested } = row;
    return terms[k] === "log(shape)" ? row : untested;
  });
}

function causeRows(
  coding: JointCoding,
  cause: CauseParameters,
  directions: CauseParameters[],
  level: number,
): Parameter[] {
  const { covariates, associations, markers } = coding;
  const se = (part: keyof CauseParameters, i: number) => lengthOf(directions.map((direction) => direction[part][i]));
  return [
    ...covariates.names.map((term, i) =>
      coefficientRow({ component: "event", term }, cause.covariates[i], se("covariates", i), level),
    ),
    ...Array.from(cause.associations, (estimate, link) => {
      const marker = markers.length > 1 && { marker: 1 + Math.floor(link / associations.length) };
      const term = associations[link % associations.length];
      return coefficientRow({ component: "association", term, ...marker }, estimate, se("associations", link), level);
    }),
    ...baselineRows(coding, cause, directions, level),
  ];
}

/** Every parameter of a joint model: each marker's, then D, then each cause's. */
export function jointParameterTable(coding: JointCoding, estimates: Estimates, level = 0.95): Parameter[] {
  const parameters = unpackJoint(jointLayout(coding), estimates.values);
  const directions = jointDirectionsOf(coding, estimates);
  const markers = markerModels(coding, estimates).flatMap((model, m) =>
    responseRows(model, level).map((row) => (coding.markers.length > 1 ? { ...row, marker: m + 1 } : row)),
  );
  const names = effectNames(coding);
  const group = { name: coding.markers[0].groups[0].name, names, keys: jointCorrelationKeys(coding) };
  const random = covarianceRows(group, jointFactor(parameters), directions.map(jointFactor), level);
  const causes = parameters.causes.flatMap((cause, c) =>
    causeRows(
      coding,
      cause,
      directions.map((direction) => direction.causes[c]),
      level,
    ).map((row) => (coding.causes.length > 1 ? { ...row, cause: coding.causes[c] } : row)),
  );
  return [...markers, ...random, ...causes];
}
