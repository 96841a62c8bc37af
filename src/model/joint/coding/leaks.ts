import { InputError } from "../../../errors.js";
import { isText } from "../../../formula/frame.js";
import { namedColumns } from "../../../formula/names.js";
import { print } from "../../../formula/print.js";
import { spreadOf } from "../../../numeric/columns.js";
import { dot } from "../../../numeric/matrix.js";
import type { Column, Table } from "../../../table/table.js";
import type { EventPlan } from "./plan.js";

const adviceOn = (time: string): string =>
  `It is not known until follow-up ends, so it cannot predict the event. For an effect that changes with time, use the time column, as in x + x:${time}.`;

/**
 * Refuses predictors from which the outcome's time or status can be computed. A column that only enters the arithmetic,
 * as `age` does in `Surv(age, age + years, status)`, is a fair predictor.
 */
export function refuseOutcomeAsPredictor(
  { entry, stop, status }: EventPlan,
  table: Table,
  predictors: Column[],
  time: string,
): void {
  const atEntry = namedColumns(entry ? [entry] : [], table);
  for (const [node, what] of [
    [stop, "time at which follow-up ended"],
    [status, "status"],
  ] as const) {
    const read = namedColumns([node], table).filter((column) => !atEntry.includes(column));
    const names = read.map(({ name }) => name);
    // The events table may call its event time what the visits call their time. On a right side, that name is the running time.
    const isLeaked =
      names.length > 0 && names.every((name) => name !== time && predictors.some((column) => column.name === name));
    if (isLeaked) {
      const subject =
        names.join() === print(node)
          ? `${names[0]} is`
          : `${names.join(" and ")} ${names.length > 1 ? "give" : "gives"}`;
      throw new InputError(`${subject} the outcome's ${what}, and is also among the predictors. ${adviceOn(time)}`);
    }
  }
}

/** A correlation that only a copy in another unit reaches, and the subjects that it takes to be sure of it. */
const COPY = { correlation: 0.9999, subjects: 10 };

/** The same for a subject's covariate that repeats the event time under another name, as `days` beside `years` does. */
export function refuseCopyOfEventTime(subjects: Table, stop: Float64Array, label: string, time: string): void {
  const ends = spreadOf(stop);
  const centred = stop.map((value) => (value - ends.mean) / ends.sd);
  for (const column of subjects.columns.values()) {
    if (isText(column) || new Set(column.values).size < COPY.subjects) continue;
    const { mean, sd } = spreadOf(column.values);
    const own = column.values.map((value) => (value - mean) / sd);
    if (!(Math.abs(dot(own, centred)) > COPY.correlation * Math.sqrt(dot(own, own) * dot(centred, centred)))) continue;
    throw new InputError(
      `${column.name} repeats ${label}, the time at which follow-up ended, and is among the predictors. ${adviceOn(time)}`,
    );
  }
}
