import { InputError } from "../../../errors.js";
import { isText } from "../../../formula/frame.js";
import { take } from "../../../numeric/matrix.js";
import { LevelIndex, labelsOf } from "../../../table/labels.js";
import { describeRow, findColumn } from "../../../table/lookup.js";
import type { Column, Table } from "../../../table/table.js";

import { homeOf, type Roster } from "./roster.js";

/** A column's cells as numbers that are equal where the cells are, and NaN where they are missing. */
export function cellsOf(column: Column): Float64Array {
  if (!isText(column)) return column.values;
  const cells = new Float64Array(column.codes.length);
  for (let i = 0; i < cells.length; i++) cells[i] = column.codes[i] < 0 ? Number.NaN : column.codes[i];
  return cells;
}

/** For each of `count` owners, its first row that has a value in the column, or −1; and the first row that contradicts one. */
export function firstKnown(owners: Int32Array, count: number, column: Column): { rows: Int32Array; conflict?: number } {
  const cells = cellsOf(column);
  const rows = new Int32Array(count).fill(-1);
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

/** Two rows' values, as "3 in line 5 and 4 in line 6". */
export function describeConflict(table: Table, column: Column, first: number, second: number): string {
  const { codes, levels } = labelsOf(column);
  return [first, second].map((row) => `${levels[codes[row]]} in ${describeRow(table, row)}`).join(" and ");
}

/** A column with one cell for each subject. A subject without episodes takes their columns from the other tables. */
export function subjectColumn(roster: Roster, column: Column, advice: string): Column {
  const { name, ids, visits, events, episodes } = roster;
  const home = homeOf(roster, column);
  const { rows, conflict } = firstKnown(home.owners, ids.length, column);
  if (conflict !== undefined) {
    const subject = home.owners[conflict];
    throw new InputError(
      `${column.name} differs within ${name} ${ids[subject]}: it is ${describeConflict(home.table, column, rows[subject], conflict)}. ${advice}`,
    );
  }
  const lacksSome = home === episodes && rows.includes(-1);
  const spare =
    lacksSome && ((events && findColumn(events.table, column.name)) ?? findColumn(visits.table, column.name));
  return spare ? fillCells(takeCells(column, rows), subjectColumn(roster, spare, advice)) : takeCells(column, rows);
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
