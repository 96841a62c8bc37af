import { type JointFit, jointParametersOf } from "../fit/joint/result.js";
import type { Cohort, Episodes } from "../model/joint/design.js";
import { logHazards } from "../model/joint/hazard-coefficients.js";
import { hazardRows } from "../model/joint/hazard-rows.js";
import type { JointParameters } from "../model/joint/parameters.js";
import { type Process, placesOfHazards, RECURRENT, TERMINAL } from "../model/joint/processes.js";
import { type Moments, type TimeIntervals, timeRule } from "../model/joint/time-rule.js";
import { batches } from "../numeric/columns.js";
import { type Matrix, take } from "../numeric/matrix.js";
import { sum } from "../numeric/summary.js";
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
  /** With a recurrent event, their number. Without a terminal event, the two residuals above are of the recurrences. */
  recurrences?: Float64Array;
  /** The same for each cause of competing risks, and for `recurrent`. */
  [byCause: `cumulative_hazard_${string}` | `martingale_${string}`]: Float64Array;
}

/** For each hazard of a process, its value at some subjects' times. `effects` has a row for every subject of the cohort. */
export function hazardsAt(
  cohort: Cohort,
  parameters: JointParameters,
  effects: Matrix,
  moments: Moments,
  process: Process = TERMINAL,
): Float64Array[] {
  const rows = hazardRows(cohort, moments, process);
  return placesOfHazards(cohort.coding, process).map((h) => {
    const { columns, values } = logHazards(rows, parameters, h);
    return moments.times.map((_, j) => {
      let total = values[j * columns];
      for (let a = 1, at = moments.subjects[j] * effects.columns - 1; a < columns; a++) {
        total += values[j * columns + a] * effects.values[at + a];
      }
      return Math.exp(total);
    });
  });
}

/** For each hazard of a process, its integral over each interval. */
export function cumulativeHazards(
  cohort: Cohort,
  parameters: JointParameters,
  effects: Matrix,
  { subjects, from, to }: TimeIntervals,
  process: Process = TERMINAL,
): Float64Array[] {
  const totals = placesOfHazards(cohort.coding, process).map(() => new Float64Array(subjects.length));
  for (const batch of batches(subjects.length)) {
    const intervals = { subjects: batch.map((i) => subjects[i]), from: from && take(from, batch), to: take(to, batch) };
    const { starts, weights, ...moments } = timeRule(cohort, intervals, 3, [process]);
    hazardsAt(cohort, parameters, effects, moments, process).forEach((hazards, cause) => {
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

/** Each subject's number of recurrences, and the number that its hazard at `effects` leads one to expect over its episodes. */
function recurrenceCounts(
  cohort: Cohort,
  parameters: JointParameters,
  effects: Matrix,
): { observed: Float64Array; expected: Float64Array } {
  const { starts, from, to, recurs } = cohort.episodes as Episodes;
  const subjects = new Int32Array(to.length);
  for (const subject of cohort.ids.keys()) subjects.fill(subject, starts[subject], starts[subject + 1]);
  const [hazards] = cumulativeHazards(cohort, parameters, effects, { subjects, from, to }, RECURRENT);
  const totals = (values: Float64Array | Uint8Array) =>
    Float64Array.from(cohort.ids, (_, i) => sum(values.subarray(starts[i], starts[i + 1])));
  return { observed: totals(recurs), expected: totals(hazards) };
}

export function jointSubjects(fit: JointFit): Subjects {
  const { design } = fit;
  const { coding, ids, entry, stop, cause } = design;
  const [parameters, effects] = [jointParametersOf(fit), jointEffects(fit).estimates[0]];
  const intervals = { subjects: everySubject(design), from: entry, to: stop };
  const terminal = cumulativeHazards(design, parameters, effects, intervals).map((expected, c) => ({
    name: coding.causes[c],
    observed: Float64Array.from(cause, (own) => +(own === c)),
    expected,
  }));
  const recurrent = coding.recurrent ? [{ name: "recurrent", ...recurrenceCounts(design, parameters, effects) }] : [];
  const main = terminal.length > 0 ? terminal : recurrent;
  const total = overCauses(main.map(({ expected }) => expected));
  const columns: Subjects = {
    id: [...ids],
    ...(entry && { entry: entry.slice() }),
    time: stop.slice(),
    status: statusLabels(design, cause),
    cumulative_hazard: total,
    martingale: overCauses(main.map(({ observed }) => observed)).map((count, i) => count - total[i]),
    ...(coding.recurrent && { recurrences: recurrent[0].observed }),
  };
  for (const { name, observed, expected } of [...(terminal.length > 1 ? terminal : []), ...recurrent]) {
    columns[`cumulative_hazard_${name}`] = expected;
    columns[`martingale_${name}`] = observed.map((count, i) => count - expected[i]);
  }
  return columns;
}
