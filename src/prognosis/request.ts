import { InputError } from "../errors.js";
import type { JointFit } from "../fit/joint/result.js";
import { limits } from "../limits.js";
import { eventTables } from "../model/joint/coding/roster.js";
import type { JointCoding } from "../model/joint/design.js";
import type { Estimates } from "../model/parameters.js";
import { checkAgainst } from "../options/spec.js";
import { checkLevel } from "../prediction/predict.js";
import { toTable } from "../table/convert.js";
import type { Data } from "../table/table.js";
import { SURVIVAL_OPTIONS, type SurvivalOptions } from "./options.js";
import { lastRecords, type Records, recordsOf, refuseLaterVisits, visitTimes } from "./patients.js";

/** All that predicts from a joint model. It needs no row of the data. */
export interface Prognosis {
  coding: JointCoding;
  estimates: Estimates;
}

export const prognosisOf = ({ design, estimates }: JointFit): Prognosis => ({ coding: design.coding, estimates });

/** The times asked for: on the model's clock, or if `relative`, after each subject's `from`. */
export interface Schedule {
  times: number[];
  relative: boolean;
}

export const timeAt = ({ times, relative }: Schedule, from: number, k: number): number =>
  relative ? from + times[k] : times[k];

const MOST_TIMES = 10_000;

/** `count` is the number of subjects or visits that each time is asked for. */
export function scheduleOf({ times, window }: Pick<SurvivalOptions, "times" | "window">, count: number): Schedule {
  const asked = times ?? window;
  if (asked === undefined || (times !== undefined && window !== undefined)) {
    throw new InputError(
      "Give one of the options times (on the model's clock) and window (lengths of time after from).",
    );
  }
  const schedule = { times: [asked].flat(), relative: times === undefined };
  const { length } = schedule.times;
  if (length > MOST_TIMES || length * count > limits.rows) {
    throw new InputError(
      `${length} times are too many: the limits are ${MOST_TIMES} times, and ${limits.rows} predictions in all.`,
    );
  }
  if (schedule.relative && schedule.times.some((time) => time < 0))
    throw new InputError("Option window cannot be negative.");
  return schedule;
}

export interface Request {
  records: Records;
  /** For each subject. */
  from: Float64Array;
  schedule: Schedule;
  level: number;
  /** Whether the covariates go on changing after `from`, as the events table says. */
  isPlanned?: boolean;
}

/** Checks what is asked of `survival` or `markerPath`. */
export function readRequest(coding: JointCoding, visits: Data, options: SurvivalOptions): Request {
  const listed = (value: unknown) => (ArrayBuffer.isView(value) ? [...(value as Float64Array)] : value);
  const plain = { ...options, times: listed(options?.times), window: listed(options?.window) } as SurvivalOptions;
  checkAgainst(SURVIVAL_OPTIONS, plain);
  const { from: given, events, ids, laterVisits, laterCovariates = laterVisits ?? "refuse", level } = plain;
  if (given !== "last" && given < 0) throw new InputError(`Option from is ${given}, but time starts at 0.`);
  const records = recordsOf(coding, toTable(visits), eventTables(plain), ids);
  const last = lastRecords(records);
  const from =
    given === "last"
      ? Float64Array.from(visitTimes(records), (times, place) => Math.max(last.episodes[place], times.at(-1) ?? 0))
      : new Float64Array(records.ids.length).fill(given);
  const refuseLater = (times: Float64Array, what: string, advice: string): void => {
    const place = times.findIndex((time, i) => time > from[i]);
    if (place < 0) return;
    throw new InputError(
      `${records.name} ${records.ids[place]} has ${what} ${times[place]}, after from = ${from[place]}. ${advice}`,
    );
  };
  const { owners } = records.visits;
  if (laterCovariates === "refuse") {
    refuseLater(
      last.changes,
      "a row of covariates that starts at",
      'Set the option laterCovariates to "planned" to predict along such rows, or to "ignore" to keep the values in force at from.',
    );
  }
  if (laterVisits !== "ignore") {
    refuseLaterVisits(records, from);
    refuseLater(
      last.episodes,
      "an episode that lasts to",
      'Move from there, or leave the rest out with the option laterVisits: "ignore".',
    );
  } else if (!events && records.times.every((time, row) => owners[row] < 0 || time > from[owners[row]])) {
    throw new InputError(`No subject has a visit by from = ${given}. It counts in the unit of ${coding.time}.`);
  }
  return {
    records,
    from,
    schedule: scheduleOf(plain, from.length),
    level: checkLevel(level),
    isPlanned: laterCovariates === "planned",
  };
}
