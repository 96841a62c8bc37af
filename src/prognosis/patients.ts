import { InputError } from "../errors.js";
import { refuseUndetermined } from "../formula/apply.js";
import { readNumbers } from "../formula/frame.js";
import { lastEpisodes } from "../model/joint/coding/follow-up.js";
import { codeCohort } from "../model/joint/coding/new-subjects.js";
import { buildRoster, narrow, type Roster } from "../model/joint/coding/roster.js";
import { framedAt, periodEnds } from "../model/joint/coding/states.js";
import { takeCells } from "../model/joint/coding/subject-columns.js";
import type { Cohort, EventTables, JointCoding, States } from "../model/joint/design.js";
import { eventCoding, eventCovariates, processesOf } from "../model/joint/processes.js";
import { describeRow, requireColumn } from "../table/lookup.js";
import type { Table } from "../table/table.js";
import type { SurvivalOptions } from "./options.js";

/** Subjects with all their visits, before any are set aside. */
export interface Records extends Roster {
  coding: JointCoding;
  tables: EventTables;
  /** Each visit's time. */
  times: Float64Array;
}

/** Subjects as they were known at a time of their own. */
export interface Patients {
  /** It holds nothing from a later visit, so that neither a marker nor a covariate can tell the future. */
  cohort: Cohort;
  /** Those who can be predicted for: their places in the records, their places in the cohort, and their times. */
  places: Int32Array;
  subjects: Int32Array;
  from: Float64Array;
}

export function recordsOf(
  coding: JointCoding,
  visits: Table,
  tables: EventTables,
  ids?: SurvivalOptions["ids"],
): Records {
  let roster = buildRoster(coding.markers[0].groups[0], visits, tables);
  if (roster.ids.length === 0) throw new InputError("The data have no subjects.");
  if (ids !== undefined) {
    const places = new Map(roster.ids.map((id, place) => [id, place]));
    const kept = Int32Array.from(new Set([ids].flat().map(String)), (id) => {
      const place = places.get(id);
      if (place === undefined) throw new InputError(`The data have no ${roster.name} ${id}.`);
      return place;
    });
    roster = narrow(roster, kept.sort());
  }
  const time = requireColumn(visits, coding.time);
  if (time.kind === "date")
    throw new InputError(`The time column ${time.name} holds dates. It must count time from each subject's origin.`);
  return { ...roster, coding, tables, times: readNumbers({ table: visits }, time) };
}

/** Each subject's distinct visit times, ascending. */
export function visitTimes({ ids, visits: { owners }, times }: Records): number[][] {
  const own = ids.map((): number[] => []);
  for (const [row, time] of times.entries()) if (owners[row] >= 0 && !Number.isNaN(time)) own[owners[row]].push(time);
  return own.map((list) => [...new Set(list)].sort((a, b) => a - b));
}

export function refuseLaterVisits(
  { name, ids, visits: { table: visits, owners }, times, coding }: Records,
  from: Float64Array,
): void {
  const row = times.findIndex((time, at) => time > from[owners[at]]);
  if (row < 0) return;
  throw new InputError(
    `${name} ${ids[owners[row]]} has a visit after from = ${from[owners[row]]}: ${coding.time} is ${times[row]} in ${describeRow(visits, row)}. ` +
      'Move from to that visit or later, or leave such visits out with the option laterVisits: "ignore".',
  );
}

/** Covariates as they were known at each subject's time: a later change never comes into force. */
function heldAfter(states: States, until: Float64Array): States {
  const since = states.since.slice();
  until.forEach((time, subject) => {
    for (let k = states.starts[subject]; k < states.starts[subject + 1]; k++)
      if (since[k] > time) since[k] = Number.POSITIVE_INFINITY;
  });
  return { ...states, since };
}

/**
 * `from` has a time for each subject of the records, or NaN to leave one out. Nothing if that leaves nobody. With
 * `isPlanned`, the terminal event's covariates go on changing after that time, as the events table says.
 */
export function patientsAt(records: Records, from: Float64Array, isPlanned = false): Patients | undefined {
  const { coding, ids, times, tables, events } = records;
  const { table: visits, owners } = records.visits;
  // A visit without an id belongs to nobody, and the others keep their lines for messages.
  const rows = owners.map((owner, row) => (from[owner] >= 0 && !(times[row] > from[owner]) ? row : -1));
  if (events ? from.every(Number.isNaN) : rows.every((row) => row < 0)) return undefined;
  const id = requireColumn(visits, coding.markers[0].groups[0].columns[0]);
  const columns = new Map(visits.columns).set(id.name, takeCells(id, rows));
  const cohort = codeCohort(coding, { ...visits, columns }, tables);

  for (const { coding, table, rows } of cohort.markers)
    if (rows.length) refuseUndetermined(coding.fixed, { table, rows });
  const { horizon } = coding.baseline;
  for (const process of processesOf(coding)) {
    const { periods } = eventCovariates(cohort, process);
    const ends = periodEnds(periods, new Float64Array(cohort.ids.length).fill(horizon), horizon);
    refuseUndetermined(eventCoding(coding, process).covariates.coding, framedAt(periods, coding.time, ends));
  }

  const coded = new Map(cohort.ids.map((each, subject) => [each, subject]));
  const places = Int32Array.from(ids.keys()).filter((place) => from[place] >= 0 && coded.has(ids[place]));
  const subjects = places.map((place) => coded.get(ids[place]) as number);
  const until = new Float64Array(cohort.ids.length).fill(Number.POSITIVE_INFINITY);
  for (const [i, subject] of subjects.entries()) until[subject] = from[places[i]];
  const { periods, episodes } = cohort;
  return {
    cohort: {
      ...cohort,
      periods: isPlanned ? periods : heldAfter(periods, until),
      episodes: episodes && { ...episodes, periods: heldAfter(episodes.periods, until) },
    },
    places,
    subjects,
    from: Float64Array.from(places, (place) => from[place]),
  };
}

/** For each subject of the records: the end of its last episode, and the start of its last row of covariates that change. */
export function lastRecords(records: Records): { episodes: Float64Array; changes: Float64Array } {
  const { length } = records.ids;
  const last = { episodes: new Float64Array(length), changes: new Float64Array(length) };
  const hasRows = records.episodes ?? (records.events && records.coding.outcome.entry);
  const patients = hasRows && patientsAt(records, new Float64Array(length).fill(Number.POSITIVE_INFINITY));
  if (!patients) return last;
  const { periods, episodes } = patients.cohort;
  const ends = episodes && lastEpisodes(episodes);
  patients.subjects.forEach((subject, i) => {
    last.episodes[patients.places[i]] = ends?.[subject] ?? 0;
    last.changes[patients.places[i]] = Math.max(0, periods.since[periods.starts[subject + 1] - 1]);
  });
  return last;
}

/** How many measurements of the markers each patient has. */
export function measurementCounts({ cohort, subjects }: Patients): Int32Array {
  const counts = new Int32Array(cohort.ids.length);
  for (const { groups } of cohort.markers) for (const subject of groups[0].index) counts[subject]++;
  return subjects.map((subject) => counts[subject]);
}
