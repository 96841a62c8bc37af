import { associations } from "../../model/joint/associations.js";
import { hazardRows } from "../../model/joint/hazard-rows.js";
import { associationLinks, featureColumns } from "../../model/joint/links.js";
import { eventTimesOf } from "../../model/joint/processes.js";
import { overallFactor } from "../../model/mixture.js";
import { columnRange, quantile, spreadOf } from "../../numeric/columns.js";
import { dot, multiply, times } from "../../numeric/matrix.js";
import { type JointFit, jointParametersOf } from "./result.js";

/** How much subjects differ in what an association reads. Its coefficient times `sd` is the log hazard ratio for one SD. */
export interface AssociationSd {
  /** As in `parameters()`. */
  term: string;
  marker?: number;
  sd: number;
  /** The median event time, at which a value, slope or area is read. */
  time?: number;
}

/** The SD between subjects comes from their covariates and their random effects, as if none had left: √(var xβ + mean zDzᵀ). */
export function associationSds(fit: JointFit): AssociationSd[] {
  const { design } = fit;
  const { coding, stop, cause } = design;
  const parameters = jointParametersOf(fit);
  const time = quantile(eventTimesOf(design), 0.5);
  // A covariate that an association differs by scales its coefficient, and not the quantity that it reads.
  const plain = {
    ...coding,
    associations: coding.associations.map(({ kind, marker, lag }) => ({ kind, marker, lag })),
  };
  const { features } = hazardRows(
    { ...design, coding: plain },
    { subjects: cause.map((_, i) => i), times: stop.map(() => time) },
  );
  const sds = featureColumns(plain).links.map(({ marker, at }) => {
    const { fixed } = parameters.markers[marker];
    const factor = overallFactor(parameters.markers[marker], 0);
    const means = times(columnRange(features, { at, size: 1 + fixed.length }), [1, ...fixed]);
    const { values } = multiply(columnRange(features, { at: at + 1 + fixed.length, size: factor.rows }), factor);
    return Math.sqrt(spreadOf(means).sd ** 2 + dot(values, values) / features.rows);
  });
  let read = -1;
  const rows = associationLinks(coding).map(({ term, marker, modifier, association }): AssociationSd => {
    if (modifier === 0) read++;
    return {
      term,
      ...(coding.markers.length > 1 && { marker: marker + 1 }),
      sd: sds[read],
      ...(!associations[association.kind].effects && { time }),
    };
  });
  return parameters.frailty && coding.causes.length
    ? [...rows, { term: "frailty", sd: Math.abs(parameters.frailty) }]
    : rows;
}
