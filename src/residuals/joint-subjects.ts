import { type JointFit, jointParametersOf } from "../fit/joint/result.js";
import { batches } from "../model/joint/batches.js";
import type { Cohort } from "../model/joint/design.js";
import { hazardRows, logHazards } from "../model/joint/hazard-rows.js";
import type { JointParameters } from "../model/joint/parameters.js";
import { type Intervals, type Moments, timeRule } from "../model/joint/time-rule.js";
import { type Matrix, take } from "../numeric/matrix.js";
import { jointEffects } from "./joint-effects.js";

/** One entry for each subject, in order of first appearance. */
export interface Subjects {
  id: string[];
  /** With delayed entry. */
  entry?: Float64Array;
  /** The end of follow-up, and the status there. */
  time: Float64Array;
  status: string[];
  /** The Cox–Snell residual: the hazard at b̂, summed over causes and integrated from entry to `time`. */
  cumulative_hazard: Float64Array;
  /** 1 for an event or 0, less that. */
  martingale: Float64Array;
  /** With competing risks, the same for each cause. */
  [byCause: `cumulative_hazard_${string}` | `martingale_${string}`]: Float64Array;
}

/** For each cause, the hazard at some subjects' times. `effects` has a row for every subject of the cohort. */
export function hazardsAt(
  cohort: Cohort,
  parameters: JointParameters,
  effects: Matrix,
  moments: Moments,
): Float64Array[] {
  const rows = hazardRows(cohort, moments);
  return parameters.causes.map((_, cause) => {
    const { columns, values } = logHazards(rows, parameters, cause);
    return moments.times.map((_, j) => {
      let total = values[j * columns];
      for (let a = 1, at = moments.subjects[j] * effects.columns - 1; a < columns; a++) {
        total += values[j * columns + a] * effects.values[at + a];
      }
      return Math.exp(total);
    });
  });
}

/** For each cause, its integral over each interval. */
export function cumulativeHazards(
  cohort: Cohort,
  parameters: JointParameters,
  effects: Matrix,
  { subjects, from, to }: Intervals,
): Float64Array[] {
  const totals = parameters.causes.map(() => new Float64Array(subjects.length));
  for (const batch of batches(subjects.length)) {
    const intervals = { subjects: batch.map((i) => subjects[i]), from: from && take(from, batch), to: take(to, batch) };
    const { starts, weights, ...moments } = timeRule(cohort, intervals, 3);
    hazardsAt(cohort, parameters, effects, moments).forEach((hazards, cause) => {
      for (let i = 0; i < batch.length; i++) {
        for (let j = starts[i]; j < starts[i + 1]; j++) totals[cause][batch[i]] += weights[j] * hazards[j];
      }
    });
  }
  return totals;
}

export const everySubject = ({ ids }: Cohort): Int32Array => Int32Array.from(ids.keys());

export const overCauses = (parts: Float64Array[]): Float64Array =>
  parts[0].map((_, i) => parts.reduce((total, part) => total + part[i], 0));

export const statusLabels = ({ coding }: Cohort, cause: Int32Array): string[] =>
  Array.from(cause, (place) => coding.causes[place] ?? coding.outcome.censored);

export function jointSubjects(fit: JointFit): Subjects {
  const { design } = fit;
  const { coding, ids, entry, stop, cause } = design;
  const intervals = { subjects: everySubject(design), from: entry, to: stop };
  const hazards = cumulativeHazards(design, jointParametersOf(fit), jointEffects(fit).estimates[0], intervals);
  const total = overCauses(hazards);
  const columns: Subjects = {
    id: [...ids],
    ...(entry && { entry: entry.slice() }),
    time: stop.slice(),
    status: statusLabels(design, cause),
    cumulative_hazard: total,
    martingale: total.map((hazard, i) => +(cause[i] >= 0) - hazard),
  };
  for (const [c, name] of coding.causes.length > 1 ? coding.causes.entries() : []) {
    columns[`cumulative_hazard_${name}`] = hazards[c];
    columns[`martingale_${name}`] = hazards[c].map((hazard, i) => +(cause[i] === c) - hazard);
  }
  return columns;
}
