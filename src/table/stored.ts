import { InputError } from "../errors.js";
import { assembleTable } from "./assemble.js";
import { ColumnBuilder, type RawColumn } from "./builder.js";
import { isCalendarDay } from "./dates.js";
import { declaredFactor, withValueLabels } from "./factors.js";
import { inferColumns } from "./infer.js";
import { widenFloat } from "./numbers.js";
import type { Column, ReadOptions, Table } from "./table.js";

/** A column from a source that has types of its own, with what the source declares about it. */
export interface StoredColumn {
  name: string;
  /** The cells, in consecutive pieces. */
  chunks: ArrayLike<unknown>[];
  label?: string;
  /** Whether the cells are days since 1970-01-01. */
  isDate?: boolean;
  /** Present for a factor. It has no `order` if the source lists the levels only as they first appear. */
  factor?: { order?: unknown[] };
  /** The text that each code stands for. */
  valueLabels?: Map<number | string, string>;
}

function collect({ name, chunks }: StoredColumn, rowCount: number): RawColumn {
  if (chunks.length === 1 && (chunks[0] instanceof Float64Array || chunks[0] instanceof Int32Array)) {
    return { kind: "number", name, values: new Float64Array(chunks[0]), markIsDecimal: false, hasNumbers: true };
  }
  const builder = new ColumnBuilder(name, rowCount);
  for (const chunk of chunks) {
    const cells = chunk instanceof Float32Array ? Float64Array.from(chunk, widenFloat) : chunk;
    for (let row = 0; row < cells.length; row++) builder.addValue(cells[row]);
  }
  return builder.finish();
}

function asDeclared(column: Column, { isDate, valueLabels }: StoredColumn, options: ReadOptions): Column {
  if (!isDate || column.kind !== "number") return valueLabels ? withValueLabels(column, valueLabels, options) : column;
  const row = column.values.findIndex((days) => !Number.isNaN(days) && !isCalendarDay(days));
  if (row < 0) return { ...column, kind: "date" };
  return { ...column, fault: `Column "${column.name}", row ${row + 1}, has a date outside the years 1 to 9999.` };
}

/** A table from stored columns. What they do not declare is inferred, as it is for a text file. */
export function fromStored(stored: StoredColumn[], rowCount: number, options: ReadOptions): Table {
  for (const { name, chunks } of stored) {
    const length = chunks.reduce((total, cells) => total + cells.length, 0);
    if (length !== rowCount)
      throw new InputError(`Column "${name}" has ${length} values, but the data have ${rowCount} rows.`);
  }
  const raw = stored.filter(({ factor }) => !factor).map((column) => collect(column, rowCount));
  const inferred = inferColumns(raw, options);
  let next = 0;
  const columns = stored.map((source) => {
    const column = source.factor
      ? declaredFactor(source, rowCount, options)
      : asDeclared(inferred[next++], source, options);
    return source.label ? { ...column, label: source.label } : column;
  });
  return assembleTable(rowCount, columns);
}
