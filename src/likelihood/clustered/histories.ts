import type { ErrorDesign } from "../../covariance/error-model.js";
import type { Family } from "../../families/family.js";
import type { AtRisk } from "../../model/joint/design.js";
import { hazardRows } from "../../model/joint/hazard-rows.js";
import { type Intervals, timeRule } from "../../model/joint/time-rule.js";
import type { ResponseRows } from "../../model/rows.js";
import { type Matrix, zeros } from "../../numeric/matrix.js";

/** A marker's rows, sorted by subject. */
export interface MarkerRows {
  family: Family;
  /** The offset, less the response if that is Gaussian; then X; then Z. */
  features: Matrix;
  y: Float64Array;
  errors: ErrorDesign;
}

export function markerRowsOf({
  family,
  y,
  errors,
  fixed,
  random,
  offset,
}: ResponseRows & { errors: ErrorDesign }): MarkerRows {
  const [p, q] = [fixed.columns, random[0].columns];
  const features = zeros(y.length, 1 + p + q);
  const { values } = features;
  const response = family.name === "gaussian" ? 1 : 0;
  for (let j = 0, at = 0; j < y.length; j++) {
    values[at++] = (offset ? offset[j] : 0) - response * y[j];
    for (let c = 0; c < p; c++) values[at++] = fixed.values[j * p + c];
    for (let e = 0; e < q; e++) values[at++] = random[0].values[j * q + e];
  }
  return { family, features, y, errors };
}

/** Stretches free of events, each of which may end in one. */
export interface Exposure {
  /** History i has rows `starts`[i] to `starts`[i + 1] − 1: its rule in time, with log weights in the offset, then its event. */
  starts: Int32Array;
  features: Matrix;
  /** −1 for no event. */
  causes: Int32Array;
  strata: Int32Array;
}

/** What each of some integrals over the random effects conditions on. */
export interface Histories {
  /** For each marker, every history's first row and the row after its last. */
  visits: { from: Int32Array; to: Int32Array }[];
  exposure: Exposure;
}

export function exposureOf(
  cohort: AtRisk,
  intervals: Intervals,
  causes: Int32Array,
  fineness: number,
  finish?: (batch: Matrix) => void,
): Exposure {
  const rule = timeRule(cohort, intervals, fineness);
  const starts = new Int32Array(rule.starts.length);
  for (let i = 0; i < causes.length; i++) {
    starts[i + 1] = starts[i] + rule.starts[i + 1] - rule.starts[i] + (causes[i] < 0 ? 0 : 1);
  }
  const subjects = new Int32Array(starts[causes.length]);
  const times = new Float64Array(subjects.length);
  for (let i = 0; i < causes.length; i++) {
    for (let j = starts[i], k = rule.starts[i]; j < starts[i + 1]; j++, k++) {
      subjects[j] = intervals.subjects[i];
      times[j] = k < rule.starts[i + 1] ? rule.times[k] : intervals.to[i];
    }
  }
  const { features } = hazardRows(cohort, { subjects, times }, finish);
  for (let i = 0; i < causes.length; i++) {
    for (let j = starts[i], k = rule.starts[i]; k < rule.starts[i + 1]; j++, k++) {
      features.values[j * features.columns] += Math.log(rule.weights[k]);
    }
  }
  return { starts, features, causes, strata: intervals.subjects.map((subject) => cohort.strata[subject]) };
}
