import { InputError } from "../errors.js";
import { take } from "../numeric/matrix.js";
import { checkUnambiguous } from "../table/ambiguity.js";
import { labelsOf } from "../table/labels.js";
import { describeRow, requireColumn } from "../table/lookup.js";
import type { Column, Labels, Table, TextColumn } from "../table/table.js";

/** The rows on which a formula is evaluated. */
export interface Frame {
  table: Table;
  /** 0-based, in any order, and they may repeat. Absent for the whole table, whose columns are then not copied. */
  rows?: Int32Array;
  /** One column to differentiate by, or to read from `values`: one for each of the rows, dates in the model's unit. */
  vary?: { column: string; values?: Float64Array; derivative?: boolean };
}

/** A frame on rows that ascend without repeats. */
export function frameOn(table: Table, rows: Int32Array): Frame {
  return { table, rows: rows.length === table.rowCount ? undefined : rows };
}

export function rowCount({ table, rows }: Frame): number {
  return rows ? rows.length : table.rowCount;
}

/** Where the frame's row `i` is in the user's data. */
export function describe({ table, rows }: Frame, i: number): string {
  return describeRow(table, rows ? rows[i] : i);
}

export function isText(column: Column): column is TextColumn {
  return column.kind === "text" || column.kind === "logical";
}

export function isVaried({ table, vary }: Frame, column: Column): boolean {
  return vary !== undefined && requireColumn(table, vary.column) === column;
}

/** A column's numbers on the frame's rows; dates in units of `days`, and value labels as their codes. They may be the table's own: do not write. */
export function readNumbers(frame: Frame, column: Column, days = 1): Float64Array {
  if (frame.vary?.values && isVaried(frame, column)) return frame.vary.values;
  if (!isText(column)) {
    const values = frame.rows ? take(column.values, frame.rows) : column.values;
    return column.kind === "date" && days !== 1 ? values.map((value) => value / days) : values;
  }
  if (column.kind === "text" && column.levels.length > 0 && !column.numbers) {
    checkUnambiguous(frame.table, column);
    const example = column.levels.find((level) => Number.isNaN(Number(level))) ?? column.levels[0];
    throw new InputError(
      `Column ${column.name} must hold numbers, but it holds text, such as ${JSON.stringify(example)}.`,
    );
  }
  const { codes } = readLabels(frame, column);
  const values = new Float64Array(codes.length);
  for (let i = 0; i < codes.length; i++)
    values[i] = codes[i] < 0 ? Number.NaN : (column.numbers?.[codes[i]] ?? codes[i]);
  return values;
}

/** A column as text on the frame's rows. Some of the levels may not occur there. */
export function readLabels({ rows }: Frame, column: Column): Labels {
  const { codes, levels } = labelsOf(column);
  if (!rows) return { codes, levels };
  const taken = new Int32Array(rows.length);
  for (let i = 0; i < rows.length; i++) taken[i] = codes[rows[i]];
  return { codes: taken, levels };
}

function hasNaN(values: Float64Array): boolean {
  for (let i = 0; i < values.length; i++) if (Number.isNaN(values[i])) return true;
  return false;
}

function keepNumbers(rows: Int32Array, count: number, values: Float64Array): number {
  let kept = 0;
  for (let i = 0; i < count; i++) if (!Number.isNaN(values[rows[i]])) rows[kept++] = rows[i];
  return kept;
}

function keepTexts(rows: Int32Array, count: number, codes: Int32Array): number {
  let kept = 0;
  for (let i = 0; i < count; i++) if (codes[rows[i]] >= 0) rows[kept++] = rows[i];
  return kept;
}

/** The rows, among all or those given, that have a value in each of the columns. */
export function completeRows(table: Table, columns: Iterable<Column>, among?: Int32Array): Int32Array {
  const rows = among ? among.slice() : new Int32Array(table.rowCount);
  if (!among) for (let i = 0; i < rows.length; i++) rows[i] = i;
  let count = rows.length;
  for (const column of new Set(columns)) {
    if (!among && !(isText(column) ? column.codes.includes(-1) : hasNaN(column.values))) continue;
    count = isText(column) ? keepTexts(rows, count, column.codes) : keepNumbers(rows, count, column.values);
  }
  return count === rows.length ? rows : rows.slice(0, count);
}
