import { InputError } from "../../../errors.js";
import { isText } from "../../../formula/frame.js";
import { take } from "../../../numeric/matrix.js";
import { LevelIndex, labelsOf } from "../../../table/labels.js";
import { describeRow } from "../../../table/lookup.js";
import type { Column, Table } from "../../../table/table.js";

import type { Roster } from "./roster.js";

/** A column's cells as numbers that are equal where the cells are, and NaN where they are missing. */
export function cellsOf(column: Column): Float64Array {
  if (!isText(column)) return column.values;
  const cells = new Float64Array(column.codes.length);
  for (let i = 0; i < cells.length; i++) cells[i] = column.codes[i] < 0 ? Number.NaN : column.codes[i];
  return cells;
}

/** Each subject's first visit that has a value in the column, or −1, and the first row that contradicts one. */
export function firstKnown({ ids, owners }: Roster, column: Column): { rows: Int32Array; conflict?: number } {
  const cells = cellsOf(column);
  const rows = new Int32Array(ids.length).fill(-1);
  let conflict: number | undefined;
  for (let row = 0; row < cells.length; row++) {
    const subject = owners[row];
    if (subject < 0 || Number.isNaN(cells[row])) continue;
    if (rows[subject] < 0) rows[subject] = row;
    else if (cells[row] !== cells[rows[subject]]) conflict ??= row;
  }
  return { rows, conflict };
}

/** The given rows of a column, where −1 gives a missing cell. */
export function takeCells(column: Column, rows: Int32Array): Column {
  const takeCodes = (codes: Int32Array) => rows.map((row) => (row < 0 ? -1 : codes[row]));
  if (isText(column)) return { ...column, codes: takeCodes(column.codes) };
  const { padding, spelled } = column;
  return {
    ...column,
    // An index of −1 reads as undefined, which is stored as NaN.
    values: take(column.values, rows),
    padding: padding && Uint8Array.from(rows, (row) => padding[row]),
    spelled: spelled && { levels: spelled.levels, codes: takeCodes(spelled.codes) },
  };
}

/** The first column, with its missing cells filled from the second. */
export function fillCells(first: Column, second: Column): Column {
  if (!isText(first) && !isText(second)) {
    const values = first.values.map((value, i) => (Number.isNaN(value) ? second.values[i] : value));
    return { kind: first.kind, name: first.name, values };
  }
  const [own, other] = [labelsOf(first), labelsOf(second)];
  const index = new LevelIndex(first.name);
  const [ownCodes, otherCodes] = [own, other].map(({ levels }) => levels.map((level) => index.codeOf(level)));
  const codes = own.codes.map((code, i) => (code >= 0 ? ownCodes[code] : (otherCodes[other.codes[i]] ?? -1)));
  const kind = first.kind === "logical" && index.levels.length === 2 ? "logical" : "text";
  return { kind, name: first.name, codes, levels: index.levels };
}

/** A column with one cell for each subject: from the events table if it is there, else from the visits. */
export function subjectColumn(roster: Roster, column: Column, advice: string): Column {
  const { name, ids, visits, events, owners, eventRows } = roster;
  if (events?.columns.get(column.name) === column) return takeCells(column, eventRows);
  const { rows, conflict } = firstKnown(roster, column);
  if (conflict === undefined) return takeCells(column, rows);
  const { codes, levels } = labelsOf(column);
  const [first, second] = [rows[owners[conflict]], conflict].map(
    (row) => `${levels[codes[row]]} in ${describeRow(visits, row)}`,
  );
  throw new InputError(
    `${column.name} differs within ${name} ${ids[owners[conflict]]}: it is ${first} and ${second}. ${advice}`,
  );
}

/** A table whose rows belong to the subjects named, and are called by them in messages. */
export function tableOf(columns: Column[], prefix: string, names: string[]): Table {
  return {
    rowCount: names.length,
    columns: new Map(columns.map((column) => [column.name, column])),
    rowNames: { prefix, names },
  };
}

/** The time column of such a table, whose values are supplied with each evaluation. */
export const timeColumn = (name: string, count: number): Column => ({
  kind: "number",
  name,
  values: new Float64Array(count),
});
