import { InputError } from "../errors.js";
import type { JointFit } from "../fit/joint/result.js";
import { limits } from "../limits.js";
import type { JointCoding } from "../model/joint/design.js";
import type { Estimates } from "../model/parameters.js";
import { checkAgainst } from "../options/spec.js";
import { checkLevel } from "../prediction/predict.js";
import { toTable } from "../table/convert.js";
import type { Data } from "../table/table.js";
import { SURVIVAL_OPTIONS, type SurvivalOptions } from "./options.js";
import { type Records, recordsOf, refuseLaterVisits, visitTimes } from "./patients.js";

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
}

/** Checks what is asked of `survival` or `markerPath`. */
export function readRequest(coding: JointCoding, visits: Data, options: SurvivalOptions): Request {
  const listed = (value: unknown) => (ArrayBuffer.isView(value) ? [...(value as Float64Array)] : value);
  const plain = { ...options, times: listed(options?.times), window: listed(options?.window) } as SurvivalOptions;
  checkAgainst(SURVIVAL_OPTIONS, plain);
  const { from: given, events, ids, laterVisits, level } = plain;
  if (given !== "last" && given < 0) throw new InputError(`Option from is ${given}, but time starts at 0.`);
  const records = recordsOf(coding, toTable(visits), events && toTable(events), ids);
  const from =
    given === "last"
      ? Float64Array.from(visitTimes(records), (times) => Math.max(0, times.at(-1) ?? 0))
      : new Float64Array(records.ids.length).fill(given);
  if (laterVisits !== "ignore") refuseLaterVisits(records, from);
  else if (!events && records.times.every((time, row) => records.owners[row] < 0 || time > from[records.owners[row]])) {
    throw new InputError(`No subject has a visit by from = ${given}. It counts in the unit of ${coding.time}.`);
  }
  return { records, from, schedule: scheduleOf(plain, from.length), level: checkLevel(level) };
}
