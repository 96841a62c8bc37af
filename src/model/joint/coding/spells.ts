import { InputError } from "../../../errors.js";
import { take } from "../../../numeric/matrix.js";
import { describeRow } from "../../../table/lookup.js";
import type { Column, Table } from "../../../table/table.js";
import { sortByCluster } from "../../clusters.js";
import type { EventCovariates } from "../design.js";
import { homeOf, type OwnedTable, type Roster } from "./roster.js";
import {
  cellsOf,
  describeConflict,
  firstKnown,
  subjectColumn,
  tableOf,
  takeCells,
  timeColumn,
} from "./subject-columns.js";

/** The columns that the start and the stop of `Surv(start, stop, status)` read, and how to compute them from a table. */
export interface SpellClock {
  columns: Column[];
  times(table: Table): Float64Array[];
}

/** The distinct intervals (start, stop] of a table with several rows for a subject, by subject and then time. */
export interface Spells {
  home: OwnedTable;
  /** The spell of each row of `home`, or −1. Rows that repeat an interval, as two visits within it do, share a spell. */
  places: Int32Array;
  /** Subject i has spells `starts`[i] to `starts`[i + 1] − 1, which may be none. */
  starts: Int32Array;
  subjects: Int32Array;
  from: Float64Array;
}

export const SAME_IN_SURV =
  "With Surv(stop, status), its columns must be the same on all of a subject's rows. For rows that each cover an interval, write Surv(start, stop, status).";

const changesWithin = (roster: Roster, column: Column): boolean =>
  firstKnown(homeOf(roster, column).owners, roster.ids.length, column).conflict !== undefined;

/** The table in which the clock changes within a subject, if there is one. */
export function homeOfSpells(roster: Roster, clock: SpellClock): OwnedTable | undefined {
  const changing = clock.columns.find((column) => changesWithin(roster, column));
  return changing && homeOf(roster, changing);
}

/** A row that lacks only some of the columns could hide an event, so only rows that lack them all are passed over. */
function usableRows({ name, ids }: Roster, { table, owners }: OwnedTable, columns: Column[]): Int32Array {
  const cells = columns.map(cellsOf);
  return Int32Array.from(owners.keys()).filter((row) => {
    const lacking = columns.filter((_, c) => Number.isNaN(cells[c][row]));
    if (owners[row] < 0 || lacking.length === columns.length) return false;
    if (lacking.length === 0) return true;
    throw new InputError(
      `${lacking[0].name} is missing for ${name} ${ids[owners[row]]} in ${describeRow(table, row)}. Each (start, stop] row needs its start, its stop and its status.`,
    );
  });
}

/** `outcomes` are all the columns inside `Surv()`. */
export function findSpells(roster: Roster, home: OwnedTable, clock: SpellClock, outcomes: Column[]): Spells {
  const { name, ids } = roster;
  const isOwn = (column: Column) => homeOf(roster, column) === home;
  const rows = usableRows(roster, home, [...new Set([...clock.columns, ...outcomes])].filter(isOwn));
  const index = rows.map((row) => home.owners[row]);
  const columns = clock.columns.map((column) =>
    isOwn(column) ? takeCells(column, rows) : takeCells(subjectColumn(roster, column, SAME_IN_SURV), index),
  );
  const [from, to = from] = clock.times(
    tableOf(
      columns,
      name,
      Array.from(index, (subject) => ids[subject]),
    ),
  );
  const sorted = sortByCluster({ levels: ids, index });
  const places = new Int32Array(home.owners.length).fill(-1);
  const starts = new Int32Array(ids.length + 1);
  const firsts: number[] = [];
  for (let subject = 0; subject < ids.length; subject++) {
    const own = sorted.order.subarray(sorted.starts[subject], sorted.starts[subject + 1]);
    own
      .sort((a, b) => from[a] - from[b] || to[a] - to[b])
      .forEach((i, k) => {
        if (k === 0 || from[i] !== from[own[k - 1]] || to[i] !== to[own[k - 1]]) firsts.push(i);
        places[rows[i]] = firsts.length - 1;
      });
    starts[subject + 1] = firsts.length;
  }
  return { home, places, starts, subjects: Int32Array.from(firsts, (i) => index[i]), from: take(from, firsts) };
}

/** A column with one cell for each spell. */
function spellColumn(roster: Roster, { home, places, subjects }: Spells, column: Column, advice: string): Column {
  if (homeOf(roster, column) !== home) return takeCells(subjectColumn(roster, column, advice), subjects);
  const { rows, conflict } = firstKnown(places, subjects.length, column);
  if (conflict === undefined) return takeCells(column, rows);
  throw new InputError(
    `${roster.name} ${roster.ids[home.owners[conflict]]} has two values of ${column.name} on one (start, stop] interval: ${describeConflict(home.table, column, rows[places[conflict]], conflict)}.`,
  );
}

/** The columns inside `Surv()`, with a row for each spell. */
export function spellTable(roster: Roster, spells: Spells, columns: Column[]): Table {
  const names = Array.from(spells.subjects, (subject) => roster.ids[subject]);
  return tableOf(
    columns.map((column) => spellColumn(roster, spells, column, SAME_IN_SURV)),
    roster.name,
    names,
  );
}

/** Dropping a subject for a gap in a covariate would select on how its follow-up went, and filling it in is an assumption. */
function refusePartlyMissing({ name, ids }: Roster, { starts, subjects, from }: Spells, column: Column): void {
  const cells = cellsOf(column);
  const isKnown = (subject: number) =>
    cells.subarray(starts[subject], starts[subject + 1]).some((cell) => !Number.isNaN(cell));
  const spell = cells.findIndex((cell, k) => Number.isNaN(cell) && isKnown(subjects[k]));
  if (spell < 0) return;
  throw new InputError(
    `${column.name} changes over time, and is missing for ${name} ${ids[subjects[spell]]} on the row that starts at ${from[spell]}. Fill it in, for example with the value before it.`,
  );
}

/**
 * The columns of an event formula's right side. One that changes between a subject's spells holds from the start of each
 * spell to the start of the next, and its first value holds from time 0.
 */
export function gatherCovariates(
  roster: Roster,
  spells: Spells | undefined,
  columns: Column[],
  time: string,
  advice: string,
): Omit<EventCovariates, "strata"> {
  const { name, ids } = roster;
  const changing = columns.filter((column) => homeOf(roster, column) === spells?.home && changesWithin(roster, column));
  /** For each period, its subject and its spell. A subject without spells has one period all the same. */
  const [owners, places]: number[][] = [[], []];
  const starts = new Int32Array(ids.length + 1);
  for (let subject = 0; subject < ids.length; subject++) {
    const [first, end] = spells && changing.length ? spells.starts.subarray(subject, subject + 2) : [0, 0];
    for (let spell = first; spell < Math.max(end, first + 1); spell++) {
      owners.push(subject);
      places.push(spell < end ? spell : -1);
    }
    starts[subject + 1] = owners.length;
  }
  const byPeriod = columns.map((column) => {
    if (!spells || !changing.includes(column))
      return takeCells(subjectColumn(roster, column, advice), Int32Array.from(owners));
    const bySpell = spellColumn(roster, spells, column, advice);
    refusePartlyMissing(roster, spells, bySpell);
    return takeCells(bySpell, Int32Array.from(places));
  });
  const since = Float64Array.from(places, (spell, k) =>
    spells && k > starts[owners[k]] ? spells.from[spell] : Number.NEGATIVE_INFINITY,
  );
  const table = tableOf(
    [...byPeriod, timeColumn(time, owners.length)],
    name,
    owners.map((subject) => ids[subject]),
  );
  const firsts = [...table.columns.values()].map((column) => takeCells(column, starts.subarray(0, -1)));
  return {
    subjects: tableOf(firsts, name, ids),
    periods: { table, starts, since, carried: changing.map((column) => column.name) },
  };
}
