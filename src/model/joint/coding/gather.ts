import { InputError } from "../../../errors.js";
import type { Input } from "../../../formula/coding.js";
import { completeRows, isText } from "../../../formula/frame.js";
import { checkUnambiguous } from "../../../table/ambiguity.js";
import { describeRow, requireColumn } from "../../../table/lookup.js";
import type { Column, NumberColumn, Table } from "../../../table/table.js";
import { sortByCluster } from "../../clusters.js";
import type { Design } from "../../design.js";
import type { Cohort, EventCovariates, EventTables, States } from "../design.js";
import { narrow, type OwnedTable, type Roster, type SubjectFactor } from "./roster.js";
import { findSpells, gatherCovariates, homeOfSpells, SAME_IN_SURV, type SpellClock, spellTable } from "./spells.js";
import { gatherStates } from "./states.js";
import { subjectColumn, tableOf } from "./subject-columns.js";
import { subsetRoster } from "./subset.js";

function visitTime(visits: Table, name: string): NumberColumn {
  const column = requireColumn(visits, name);
  if (column.kind === "number") return column;
  if (isText(column)) checkUnambiguous(visits, column);
  throw new InputError(
    `The time column ${column.name} holds ${column.kind === "date" ? "dates" : "text"}. It must count time from each subject's origin, on the clock of the event times.`,
  );
}

/** What was gathered for one event formula. */
export interface GatheredEvent extends Omit<EventCovariates, "strata"> {
  /** The columns inside `Surv()`. Subject i has rows `starts`[i] to `starts`[i + 1] − 1, in order of time. */
  outcomes: Table;
  starts: Int32Array;
}

/** The subjects whose event columns and covariates are all known, with those columns in tables of their own. */
export interface Gathered {
  roster: Roster;
  time: NumberColumn;
  terminal: GatheredEvent;
  recurrent?: GatheredEvent;
  states: States;
  droppedSubjects: number;
  /** Visits without an id, or of a subject that was dropped. */
  droppedRows: number;
  excluded: Cohort["excluded"];
}

/** The columns that one event formula reads: inside `Surv()`, and on its right side or in the associations. */
export interface EventNeeds {
  /** With `Surv(start, stop, status)`, which allows several rows for a subject. */
  clock?: SpellClock;
  outcomes: Column[];
  covariates: Column[];
}

/** The columns that a model reads, by their role. */
export interface Needs {
  group: SubjectFactor;
  time: string;
  /** Of the markers' trajectories, from the visits. */
  trajectories: Column[];
  terminal: EventNeeds;
  recurrent?: EventNeeds;
}

/** The columns that an event formula may name. Where several tables have one, that of the last table counts. */
export function joined(...tables: (Table | undefined)[]): Table {
  return {
    rowCount: 0,
    columns: new Map(tables.flatMap((table) => [...(table?.columns ?? [])])),
    duplicates: tables.flatMap((table) => table?.duplicates ?? []),
  };
}

/** A second row that only repeats the first is more likely a slip in joining the tables than a design. */
function refuseRepeatedEvents({ name, ids, events }: Roster): void {
  const rowOf = new Int32Array(ids.length).fill(-1);
  events?.owners.forEach((subject, row) => {
    if (rowOf[subject] >= 0) {
      throw new InputError(
        `The events table has ${name} ${ids[subject]} twice (${describeRow(events.table, rowOf[subject])} and ${describeRow(events.table, row)}). It takes one row for each subject or, with Surv(start, stop, status), one for each interval.`,
      );
    }
    rowOf[subject] = row;
  });
}

function gatherEvent(
  roster: Roster,
  { clock, outcomes, covariates }: EventNeeds,
  home: OwnedTable | undefined,
  time: string,
  advice: string,
): GatheredEvent {
  const { name, ids } = roster;
  const spells = clock && home && findSpells(roster, home, clock, outcomes);
  const own = gatherCovariates(
    roster,
    spells,
    covariates.filter((column) => column.name !== time),
    time,
    advice,
  );
  if (spells) return { ...own, outcomes: spellTable(roster, spells, outcomes), starts: spells.starts };
  const columns = outcomes.map((column) => subjectColumn(roster, column, SAME_IN_SURV));
  return { ...own, outcomes: tableOf(columns, name, ids), starts: new Int32Array(ids.length + 1).map((_, i) => i) };
}

function tablesOf(roster: Roster, { terminal, recurrent, trajectories }: Needs, time: NumberColumn) {
  const home = terminal.clock && homeOfSpells(roster, terminal.clock);
  if (home !== roster.events) refuseRepeatedEvents(roster);
  const advice = {
    terminal: `A covariate of the event that changes needs a row for each interval, with Surv(start, stop, status) in the same table. One that changes at a known time can also be written as I(${time.name} > changed).`,
    recurrent: "A covariate of the recurrent event that changes belongs in the episodes table.",
  };
  return {
    terminal: gatherEvent(roster, terminal, home, time.name, advice.terminal),
    recurrent: recurrent && gatherEvent(roster, recurrent, roster.episodes, time.name, advice.recurrent),
    states: gatherStates(
      roster,
      time,
      trajectories.filter((column) => column.name !== time.name),
    ),
  };
}

/** `keep` chooses subjects. */
export function gather(
  visits: Table,
  tables: EventTables,
  needs: Needs,
  keep?: (id: string) => boolean,
  subset?: Input,
): Gathered {
  const time = visitTime(visits, needs.time);
  const { everyone, excluded } = subsetRoster(subset, needs.group, visits, tables);
  const asked = keep
    ? narrow(
        everyone,
        Int32Array.from(everyone.ids.keys()).filter((i) => keep(everyone.ids[i])),
      )
    : everyone;
  const gathered = tablesOf(asked, needs, time);
  const roster = narrow(asked, completeSubjects(gathered));
  const unowned = ({ visits: { owners } }: Roster) =>
    owners.includes(-1) ? owners.filter((subject) => subject < 0).length : 0;
  return {
    ...(roster === asked ? gathered : tablesOf(roster, needs, time)),
    roster,
    time,
    droppedSubjects: asked.ids.length - roster.ids.length,
    droppedRows: unowned(roster) - unowned(asked) + unowned(everyone) - (excluded?.rows ?? 0),
    excluded,
  };
}

/** The subjects whose first row is complete in each of the tables. */
function completeSubjects({
  terminal,
  recurrent,
  states,
}: Pick<Gathered, "terminal" | "recurrent" | "states">): Int32Array {
  const parts = [
    { table: terminal.outcomes, starts: terminal.starts },
    terminal.periods,
    states,
    ...(recurrent ? [recurrent.periods] : []),
  ];
  let complete = new Int32Array(terminal.subjects.rowCount).map((_, subject) => subject);
  if (complete.length === 0) throw new InputError("The data have no subjects.");
  for (const { table, starts } of parts.filter(({ table }) => table.columns.size > 0)) {
    const isKnown = new Uint8Array(table.rowCount);
    for (const row of completeRows(table, table.columns.values())) isKnown[row] = 1;
    complete = complete.filter((subject) => starts[subject] < starts[subject + 1] && isKnown[starts[subject]]);
  }
  if (complete.length > 0) return complete;
  const gappy = parts.flatMap(({ table }) =>
    [...table.columns.values()].filter((column) => completeRows(table, [column]).length < table.rowCount),
  );
  const names = [...new Set(gappy.map(({ name }) => name))].join(" or ");
  throw new InputError(`No subject is left once those with missing values are dropped: each lacks ${names}.`);
}

/** The same subjects without some rows of the visits. */
export function withoutVisits(gathered: Gathered, rows: Set<number>): Gathered {
  const { roster } = gathered;
  const owners = roster.visits.owners.map((subject, row) => (rows.has(row) ? -1 : subject));
  return { ...gathered, roster: { ...roster, visits: { ...roster.visits, owners } } };
}

/** The visits that belong to a subject in use. */
export function ownedRows({ roster }: Gathered): Int32Array | undefined {
  const { owners } = roster.visits;
  return owners.includes(-1) ? owners.map((_, row) => row).filter((row) => owners[row] >= 0) : undefined;
}

/** A marker's design with the subjects as its clusters. */
export function bySubject(design: Design, { roster: { ids, visits }, droppedRows }: Gathered): Design {
  const { owners } = visits;
  const [subject, other] = design.coding.groups;
  if (other)
    throw new InputError(
      `A joint model has one grouping factor, ${subject.name}, but a random term is on ${other.name}.`,
    );
  const index = design.rows.length === owners.length ? owners : design.rows.map((row) => owners[row]);
  const dropped = { ...design.dropped, missing: design.dropped.missing + droppedRows };
  const aligned = { ...design, dropped, groups: [{ levels: ids, index }] };
  checkSerialOrder(aligned);
  return aligned;
}

/** Visits are conditioned on in order of time, and errors whitened in order of position. */
function checkSerialOrder({ serial, time, groups, coding }: Design): void {
  if (!serial || !time) return;
  if (groups.length > 1)
    throw new InputError(
      `In a joint model, correlation runs within ${coding.groups[0].name}, not ${coding.groups[1].name}.`,
    );
  const { order } = sortByCluster(groups[0], serial.positions);
  const { levels, index } = groups[0];
  for (let j = 1; j < order.length; j++) {
    if (index[order[j]] !== index[order[j - 1]] || time[order[j]] >= time[order[j - 1]]) continue;
    throw new InputError(
      `The correlation runs over ${coding.serial?.position.label}, which must rise with ${coding.time?.label}. It falls for ${coding.groups[0].name} ${levels[index[order[j]]]}.`,
    );
  }
}
