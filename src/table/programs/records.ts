import { InputError } from "../../errors.js";
import { checkTableSize } from "../assemble.js";
import { fromStored, type StoredColumn } from "../stored.js";
import type { ReadOptions, Table } from "../table.js";

/** Stata and SAS count dates from 1960-01-01. This is that day, counted from 1970-01-01. */
export const START_OF_1960 = -3653;
export const SECONDS_PER_DAY = 86_400;

/** What a variable's numbers count: so many make a day. A date has an `epoch`, and a length of time has none. */
export interface Clock {
  perDay: number;
  epoch?: number;
}

/** A variable of a file whose rows are records of equal length. */
export interface Variable extends Pick<StoredColumn, "name" | "label" | "valueLabels"> {
  isText: boolean;
  clock?: Clock;
  /** Its value in the record that starts at this byte. A missing number is NaN, and a missing text is empty. */
  read(record: number): number | string;
}

export function fromRecords(variables: Variable[], rowCount: number, recordBytes: number, options: ReadOptions): Table {
  if (variables.length === 0 || rowCount === 0) throw new InputError("The file has no rows of data.");
  checkTableSize(rowCount, variables.length);
  const columns = variables.map(({ name, label, valueLabels, isText, clock, read }): StoredColumn => {
    const cells: { [row: number]: unknown; length: number } = isText ? new Array(rowCount) : new Float64Array(rowCount);
    for (let row = 0; row < rowCount; row++) cells[row] = read(row * recordBytes);
    if (!clock || !(cells instanceof Float64Array)) return { name, label, valueLabels, chunks: [cells] };
    const { perDay, epoch = 0 } = clock;
    // The epoch is added before the division, which keeps the milliseconds of a count that starts in 1582.
    const days = cells.map((count) => (count + epoch * perDay) / perDay);
    return { name, label, chunks: [days], isDate: clock.epoch !== undefined };
  });
  return fromStored(columns, rowCount, options);
}
