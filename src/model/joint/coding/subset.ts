import type { Input } from "../../../formula/coding.js";
import { namesRead, rowsWhere } from "../../../formula/evaluate.js";
import { completeRows, isText } from "../../../formula/frame.js";
import { findColumn, requireColumn } from "../../../table/lookup.js";
import type { Column, Table } from "../../../table/table.js";
import { groupLabels } from "../../coding/rows.js";
import type { GroupCoding } from "../../design.js";
import type { Cohort, EventTables } from "../design.js";
import { buildRoster, narrow, type Roster } from "./roster.js";

type Group = Pick<GroupCoding, "name" | "columns">;

/** Each row's subject, unless its id is missing. */
function idsOf(group: Group, table: Table): (string | undefined)[] {
  const ids = new Array<string | undefined>(table.rowCount).fill(undefined);
  if (!group.columns.every((name) => findColumn(table, name))) return ids;
  const rows = completeRows(
    table,
    group.columns.map((name) => requireColumn(table, name)),
  );
  for (const [i, id] of groupLabels(group, table, rows).entries()) ids[rows[i]] = id;
  return ids;
}

/** A column on some rows, with a missing value for the row −1. */
function pick(column: Column, rows: number[]): Column {
  if (isText(column)) return { ...column, codes: Int32Array.from(rows, (row) => column.codes[row] ?? -1) };
  const values = Float64Array.from(rows, (row) => column.values[row] ?? Number.NaN);
  return { kind: column.kind, name: column.name, values };
}

/** A column that both tables have: from row `first` on, where the subjects have no visits, it is the events table's. */
function withEventRows(own: Column, fromEvents: Column, first: number): Column {
  if (!isText(own)) {
    if (!isText(fromEvents)) own.values.set(fromEvents.values.subarray(first), first);
    return own;
  }
  if (!isText(fromEvents)) return own;
  const levels = [...new Set([...own.levels, ...fromEvents.levels])];
  const codes = own.codes.map((code, row) =>
    row < first ? code : levels.indexOf(fromEvents.levels[fromEvents.codes[row]]),
  );
  return { ...own, levels, codes };
}

/**
 * The rows that the condition of `subset` is put to, with their subjects: each visit, with its subject's row of the
 * events table beside it, and then a row for each subject without visits.
 */
export function conditionRows(
  names: string[],
  group: Group,
  visits: Table,
  events?: Table,
): { table: Table; ids: (string | undefined)[] } {
  const visitIds = idsOf(group, visits);
  const eventIds = events ? idsOf(group, events) : [];
  const visited = new Set(visitIds);
  const ids = [...visitIds, ...new Set(eventIds.filter((id) => !visited.has(id)))];
  const eventRowOf = new Map(eventIds.map((id, row) => [id, row]));
  const visitRows = ids.map((_, row) => (row < visits.rowCount ? row : -1));
  const eventRows = ids.map((id) => eventRowOf.get(id) ?? -1);
  const columns = names.map((name): Column => {
    const [own, shared] = [findColumn(visits, name), events && findColumn(events, name)];
    if (!shared) return pick(requireColumn(visits, name), visitRows);
    const fromEvents = pick(shared, eventRows);
    return own ? withEventRows(pick(own, visitRows), fromEvents, visits.rowCount) : fromEvents;
  });
  return { table: { rowCount: ids.length, columns: new Map(columns.map((column, k) => [names[k], column])) }, ids };
}

/**
 * The subjects and visits that the option `subset` keeps. A subject stays if one of its visits does. New data that lack
 * a column of the condition have been chosen already, and are taken whole.
 */
export function subsetRoster(
  subset: Input | undefined,
  group: Group,
  visits: Table,
  tables: EventTables,
): { everyone: Roster; excluded?: Cohort["excluded"] } {
  const { events } = tables;
  const names = subset ? namesRead([subset]) : [];
  const isAtHand = (name: string) => findColumn(visits, name) ?? (events && findColumn(events, name));
  if (!subset || !names.every(isAtHand)) return { everyone: buildRoster(group, visits, tables) };
  const { table, ids } = conditionRows(names, group, visits, events);
  const kept = rowsWhere(subset, table);
  const keptIds = new Set(Array.from(kept, (row) => ids[row]));
  const rows = kept.filter((row) => row < visits.rowCount);
  const roster = buildRoster(group, visits, tables, rows);
  const everyone = narrow(
    roster,
    Int32Array.from(roster.ids.keys()).filter((subject) => keptIds.has(roster.ids[subject])),
  );
  const subjects = new Set(ids.filter((id) => id !== undefined)).size - everyone.ids.length;
  return { everyone, excluded: { rows: visits.rowCount - rows.length, subjects } };
}
