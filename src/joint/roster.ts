import { InputError } from "../errors.js";
import { completeRows, frameOn, isText } from "../formula/frame.js";
import { codeGroup } from "../mixed/design-groups.js";
import { take } from "../numeric/matrix.js";
import { LevelIndex, labelsOf } from "../table/labels.js";
import { describeRow, findColumn, requireColumn } from "../table/lookup.js";
import type { Column, Table } from "../table/table.js";

/** Who is in the data, and where. */
export interface Roster {
  /** The grouping factor. */
  name: string;
  ids: string[];
  visits: Table;
  /** The subject of each row of `visits`, or −1. */
  owners: Int32Array;
  events?: Table;
  /** Each subject's row of `events`, or −1. */
  eventRows: Int32Array;
}

/** Joins the two tables on the grouping columns. */
export function callRoll(group: { name: string; columns: string[] }, visits: Table, events?: Table): Roster {
  const { name, columns } = group;
  const rows = completeRows(
    visits,
    columns.map((column) => requireColumn(visits, column)),
  );
  const { levels, index } = codeGroup(group, frameOn(visits, rows));
  const owners = new Int32Array(visits.rowCount).fill(-1);
  for (let i = 0; i < rows.length; i++) owners[rows[i]] = index[i];
  if (!events) return { name, ids: levels, visits, owners, eventRows: new Int32Array(levels.length).fill(-1) };

  const lacking = columns.find((column) => !findColumn(events, column));
  if (lacking) throw new InputError(`The events table has no column "${lacking}", which joins it to the visits.`);
  const listed = codeGroup(group, { table: events });
  const rowOf = new Map<string, number>();
  listed.index.forEach((level, row) => {
    const id = listed.levels[level];
    const earlier = rowOf.get(id);
    if (earlier !== undefined) {
      throw new InputError(
        `The events table has ${name} ${id} twice (${describeRow(events, earlier)} and ${describeRow(events, row)}). It takes one row for each subject.`,
      );
    }
    rowOf.set(id, row);
  });
  const absent = levels.filter((id) => !rowOf.has(id));
  if (absent.length > 0) {
    const others = absent.length > 1 ? `, and so have ${absent.length - 1} more` : "";
    throw new InputError(
      `${name} ${absent[0]} has visits but no row in the events table${others}. Ids are matched as text, so 007 is not 7.`,
    );
  }
  const ids = [...new Set([...levels, ...listed.levels])];
  return { name, ids, visits, owners, events, eventRows: Int32Array.from(ids, (id) => rowOf.get(id) as number) };
}

/** The roster of the given subjects, which ascend. */
export function narrow(roster: Roster, kept: Int32Array): Roster {
  if (kept.length === roster.ids.length) return roster;
  const places = new Int32Array(roster.ids.length).fill(-1);
  for (let i = 0; i < kept.length; i++) places[kept[i]] = i;
  return {
    ...roster,
    ids: Array.from(kept, (subject) => roster.ids[subject]),
    owners: roster.owners.map((subject) => (subject < 0 ? -1 : places[subject])),
    eventRows: kept.map((subject) => roster.eventRows[subject]),
  };
}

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
