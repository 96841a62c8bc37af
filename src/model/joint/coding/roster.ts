import { InputError } from "../../../errors.js";
import { completeRows, frameOn } from "../../../formula/frame.js";
import { describeRow, findColumn, requireColumn } from "../../../table/lookup.js";
import type { Table } from "../../../table/table.js";
import { codeGroup } from "../../coding/groups.js";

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

/** Joins the two tables on the grouping columns. `among` limits the visits to some rows. */
export function callRoll(
  group: { name: string; columns: string[] },
  visits: Table,
  events?: Table,
  among?: Int32Array,
): Roster {
  const { name, columns } = group;
  const rows = completeRows(
    visits,
    columns.map((column) => requireColumn(visits, column)),
    among,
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
