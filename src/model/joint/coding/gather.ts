import { InputError } from "../../../errors.js";
import type { Input } from "../../../formula/coding.js";
import { completeRows, isText } from "../../../formula/frame.js";
import { checkUnambiguous } from "../../../table/ambiguity.js";
import { requireColumn } from "../../../table/lookup.js";
import type { Column, NumberColumn, Table } from "../../../table/table.js";
import { sortByCluster } from "../../clusters.js";
import type { Design } from "../../design.js";
import type { Cohort, States } from "../design.js";
import { narrow, type Roster } from "./roster.js";
import { gatherStates } from "./states.js";
import { subjectColumn, tableOf, timeColumn } from "./subject-columns.js";
import { subsetRoster } from "./subset.js";

function visitTime(visits: Table, name: string): NumberColumn {
  const column = requireColumn(visits, name);
  if (column.kind === "number") return column;
  if (isText(column)) checkUnambiguous(visits, column);
  throw new InputError(
    `The time column ${column.name} holds ${column.kind === "date" ? "dates" : "text"}. It must count time from each subject's origin, on the clock of the event times.`,
  );
}

/** The subjects whose event columns and covariates are all known, with those columns in tables of their own. */
export interface Gathered {
  roster: Roster;
  time: NumberColumn;
  /** The columns inside `Surv()`, and those of the right side. */
  outcomes: Table;
  subjects: Table;
  states: States;
  droppedSubjects: number;
  /** Visits without an id, or of a subject that was dropped. */
  droppedRows: number;
  excluded: Cohort["excluded"];
}

/** The columns that a model reads, by their role. */
export interface Needs {
  group: { name: string; columns: string[] };
  time: string;
  /** Of the markers' trajectories, from the visits. */
  trajectories: Column[];
  /** Inside `Surv()`, and on the event formula's right side: from `joined`. */
  outcomes: Column[];
  covariates: Column[];
}

/** The columns that the event formula may name. Where both tables have one, the events table's counts. */
export function joined(visits: Table, events?: Table): Table {
  return {
    rowCount: 0,
    columns: new Map([...visits.columns, ...(events?.columns ?? [])]),
    duplicates: [...(visits.duplicates ?? []), ...(events?.duplicates ?? [])],
  };
}

/** `keep` chooses subjects. */
export function gather(
  visits: Table,
  events: Table | undefined,
  needs: Needs,
  keep?: (id: string) => boolean,
  subset?: Input,
): Gathered {
  const time = visitTime(visits, needs.time);
  const isCovariate = (column: Column) => column.name !== time.name;
  const eventColumns = needs.covariates.filter(isCovariate);
  const tablesOf = (roster: Roster) => {
    const { name, ids } = roster;
    const outcomes = needs.outcomes.map((column) =>
      subjectColumn(roster, column, "The columns in Surv() must be the same on all of a subject's visits."),
    );
    const advice = `A covariate of the event is fixed for each subject. One that changes at a known time can be written as I(${time.name} > changed).`;
    const fixed = eventColumns.map((column) => subjectColumn(roster, column, advice));
    return {
      outcomes: tableOf(outcomes, name, ids),
      subjects: tableOf([...fixed, timeColumn(time.name, ids.length)], name, ids),
      states: gatherStates(roster, time, needs.trajectories.filter(isCovariate)),
    };
  };
  const { everyone, excluded } = subsetRoster(subset, needs.group, visits, events);
  const asked = keep
    ? narrow(
        everyone,
        everyone.eventRows.map((_, i) => i).filter((i) => keep(everyone.ids[i])),
      )
    : everyone;
  const tables = tablesOf(asked);
  const complete = completeSubjects(tables);
  const roster = narrow(asked, complete);
  const unowned = ({ owners }: Roster) => (owners.includes(-1) ? owners.filter((subject) => subject < 0).length : 0);
  return {
    ...(roster === asked ? tables : tablesOf(roster)),
    roster,
    time,
    droppedSubjects: asked.ids.length - roster.ids.length,
    droppedRows: unowned(roster) - unowned(asked) + unowned(everyone) - (excluded?.rows ?? 0),
    excluded,
  };
}

function completeSubjects({
  outcomes,
  subjects,
  states,
}: Pick<Gathered, "outcomes" | "subjects" | "states">): Int32Array {
  const columns = [...outcomes.columns.values(), ...subjects.columns.values()];
  const knownStates = new Uint8Array(states.table.rowCount);
  for (const state of completeRows(states.table, states.table.columns.values())) knownStates[state] = 1;
  const complete = completeRows(subjects, columns).filter((subject) => knownStates[states.starts[subject]]);
  if (complete.length > 0) return complete;
  if (subjects.rowCount === 0) throw new InputError("The data have no subjects.");
  const gappy = [outcomes, subjects, states.table].flatMap((table) =>
    [...table.columns.values()].filter((column) => completeRows(table, [column]).length < table.rowCount),
  );
  const names = [...new Set(gappy.map(({ name }) => name))].join(" or ");
  throw new InputError(`No subject is left once those with missing values are dropped: each lacks ${names}.`);
}

/** The visits that belong to a subject in use. */
export function ownedRows({ roster: { owners } }: Gathered): Int32Array | undefined {
  return owners.includes(-1) ? owners.map((_, row) => row).filter((row) => owners[row] >= 0) : undefined;
}

/** A marker's design with the subjects as its clusters. */
export function bySubject(design: Design, { roster: { ids, owners }, droppedRows }: Gathered): Design {
  const index = design.rows.length === owners.length ? owners : design.rows.map((row) => owners[row]);
  const dropped = { ...design.dropped, missing: design.dropped.missing + droppedRows };
  const aligned = { ...design, dropped, groups: [{ levels: ids, index }] };
  checkSerialOrder(aligned);
  return aligned;
}

/** Visits are conditioned on in order of time, and errors whitened in order of position. */
function checkSerialOrder({ serial, time, groups, coding }: Design): void {
  if (!serial || !time) return;
  const { order } = sortByCluster(groups[0], serial.positions);
  const { levels, index } = groups[0];
  for (let j = 1; j < order.length; j++) {
    if (index[order[j]] !== index[order[j - 1]] || time[order[j]] >= time[order[j - 1]]) continue;
    throw new InputError(
      `The correlation runs over ${coding.serial?.position.label}, which must rise with ${coding.time?.label}. It falls for ${coding.groups[0].name} ${levels[index[order[j]]]}.`,
    );
  }
}
