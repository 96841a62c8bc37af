import { InputError } from "../../../errors.js";
import { completeRows, frameOn } from "../../../formula/frame.js";
import { toTable } from "../../../table/convert.js";
import { findColumn, requireColumn } from "../../../table/lookup.js";
import type { Column, Data, Table } from "../../../table/table.js";
import { codeGroup } from "../../coding/groups.js";
import type { Grouping } from "../../design.js";
import type { EventTables } from "../design.js";

/** The grouping factor of a joint model, whose levels are the subjects. */
export interface SubjectFactor {
  name: string;
  columns: string[];
}

/** A table with the subject of each row, or −1 for a row that is not in use. */
export interface OwnedTable {
  table: Table;
  owners: Int32Array;
}

/** Who is in the data, and where. */
export interface Roster {
  /** The grouping factor. */
  name: string;
  ids: string[];
  visits: OwnedTable;
  events?: OwnedTable;
  episodes?: OwnedTable;
}

/** The options `events` and `episodes` as tables. An empty array says that there are no episodes. */
export function eventTables({ events, episodes }: { events?: Data; episodes?: Data }): EventTables {
  const isEmpty = Array.isArray(episodes) && episodes.length === 0;
  return {
    events: events && toTable(events),
    episodes: isEmpty ? { rowCount: 0, columns: new Map() } : episodes && toTable(episodes),
  };
}

function idsIn(group: SubjectFactor, table: Table, title: string): Grouping {
  const lacking = group.columns.find((column) => !findColumn(table, column));
  if (lacking) throw new InputError(`The ${title} table has no column "${lacking}", which joins it to the visits.`);
  return codeGroup(group, { table });
}

const MATCHING = "Ids are matched as text, so 007 is not 7.";

/** Joins the tables on the grouping columns. `among` limits the visits to some rows. */
export function buildRoster(
  group: SubjectFactor,
  visits: Table,
  { events, episodes }: EventTables,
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
  const roster: Roster = { name, ids: levels, visits: { table: visits, owners } };
  const join = (table: Table, listed: Grouping): OwnedTable => {
    const places = new Map(roster.ids.map((id, place) => [id, place]));
    const subjects = listed.levels.map((id) => places.get(id) ?? -1);
    return { table, owners: listed.index.map((level) => subjects[level]) };
  };
  if (events) {
    const listed = idsIn(group, events, "events");
    const present = new Set(listed.levels);
    const absent = levels.filter((id) => !present.has(id));
    if (absent.length > 0) {
      const others = absent.length > 1 ? `, and so have ${absent.length - 1} more` : "";
      throw new InputError(`${name} ${absent[0]} has visits but no row in the events table${others}. ${MATCHING}`);
    }
    roster.ids = [...new Set([...levels, ...listed.levels])];
    roster.events = join(events, listed);
  }
  if (episodes) roster.episodes = episodes.rowCount ? join(episodes, idsIn(group, episodes, "episodes")) : undefined;
  return roster;
}

/** Episodes of a subject that the other tables lack would be lost without a word. */
export function refuseStrayEpisodes(group: SubjectFactor, visits: Table, tables: EventTables): void {
  const { episodes } = tables.episodes ? buildRoster(group, visits, tables) : {};
  const row = episodes?.owners.indexOf(-1) ?? -1;
  if (!episodes || row < 0) return;
  const { levels, index } = codeGroup(group, { table: episodes.table });
  throw new InputError(
    `${group.name} ${levels[index[row]]} is in the episodes table, but has no visit and no row in an events table. ${MATCHING}`,
  );
}

/** The table that a column was taken from. */
export function homeOf({ visits, events, episodes }: Roster, column: Column): OwnedTable {
  return [episodes, events].find((own) => own?.table.columns.get(column.name) === column) ?? visits;
}

/** The roster of the given subjects, which ascend. */
export function narrow(roster: Roster, kept: Int32Array): Roster {
  if (kept.length === roster.ids.length) return roster;
  const places = new Int32Array(roster.ids.length).fill(-1);
  for (let i = 0; i < kept.length; i++) places[kept[i]] = i;
  const renumber = ({ table, owners }: OwnedTable): OwnedTable => ({
    table,
    owners: owners.map((subject) => (subject < 0 ? -1 : places[subject])),
  });
  const { name, ids, visits, events, episodes } = roster;
  return {
    name,
    ids: Array.from(kept, (subject) => ids[subject]),
    visits: renumber(visits),
    events: events && renumber(events),
    episodes: episodes && renumber(episodes),
  };
}
