import { InputError } from "../../../errors.js";
import { completeRows, type Frame } from "../../../formula/frame.js";
import { take } from "../../../numeric/matrix.js";
import { describeRow, findColumn } from "../../../table/lookup.js";
import type { Column, NumberColumn } from "../../../table/table.js";
import { sortByCluster } from "../../clusters.js";
import type { States } from "../design.js";
import type { Moments } from "../time-rule.js";
import type { Roster } from "./roster.js";
import { cellsOf, fillCells, firstKnown, tableOf, takeCells, timeColumn } from "./subject-columns.js";

/** Where the states begin, and for each changing column the visit that each state has its value from. */
function findChanges(roster: Roster, time: NumberColumn, changing: Column[], firsts: Int32Array[]) {
  const { name, ids } = roster;
  const { table: visits, owners } = roster.visits;
  const timed = completeRows(visits, [time]).filter((row) => owners[row] >= 0);
  const sorted = sortByCluster({ levels: ids, index: timed.map((row) => owners[row]) }, take(time.values, timed));
  const cells = changing.map(cellsOf);
  const starts = new Int32Array(ids.length + 1);
  const since: number[] = [];
  const sources = changing.map((): number[] => []);
  for (let subject = 0; subject < ids.length; subject++) {
    since.push(Number.NEGATIVE_INFINITY);
    for (const [c, source] of sources.entries()) source.push(firsts[c][subject]);
    const latest = changing.map(() => -1);
    for (let at = sorted.starts[subject]; at < sorted.starts[subject + 1]; at++) {
      const row = timed[sorted.order[at]];
      for (let c = 0; c < changing.length; c++) {
        if (Number.isNaN(cells[c][row])) continue;
        const before = latest[c];
        latest[c] = row;
        if (before < 0) sources[c].fill(row, starts[subject]);
        if (before < 0 || cells[c][before] === cells[c][row]) continue;
        if (time.values[before] === time.values[row]) {
          throw new InputError(
            `${name} ${ids[subject]} has two values of ${changing[c].name} at ${time.name} = ${time.values[row]} (${describeRow(visits, before)} and ${describeRow(visits, row)}), so the marker's course from there is undefined.`,
          );
        }
        if (since[since.length - 1] !== time.values[row]) {
          since.push(time.values[row]);
          for (const source of sources) source.push(source[source.length - 1]);
        }
        sources[c][since.length - 1] = row;
      }
    }
    starts[subject + 1] = since.length;
  }
  return { starts, since: Float64Array.from(since), sources: sources.map((source) => Int32Array.from(source)) };
}

/**
 * The markers' covariates as step functions of time. A value holds from just after its visit to the next visit that
 * has another, and the first holds from the start. A subject whose visits lack one has it from the events table.
 */
export function gatherStates(roster: Roster, time: NumberColumn, covariates: Column[]): States {
  const { name, ids, visits, events } = roster;
  const known = covariates.map((column) => firstKnown(visits.owners, ids.length, column));
  const changing = covariates.filter((_, c) => known[c].conflict !== undefined);
  const firsts = known.filter(({ conflict }) => conflict !== undefined).map(({ rows }) => rows);
  const { starts, since, sources } = changing.length
    ? findChanges(roster, time, changing, firsts)
    : {
        starts: new Int32Array(ids.length + 1).map((_, subject) => subject),
        since: new Float64Array(ids.length).fill(Number.NEGATIVE_INFINITY),
        sources: [],
      };
  const owners = new Int32Array(since.length);
  for (let subject = 0; subject < ids.length; subject++) {
    for (let state = starts[subject]; state < starts[subject + 1]; state++) owners[state] = subject;
  }
  const byState = (rows: Int32Array) => owners.map((subject) => rows[subject]);
  const columns = covariates.map((column, c) => {
    const rows = sources[changing.indexOf(column)] ?? byState(known[c].rows);
    const spare = events && rows.includes(-1) && findColumn(events.table, column.name);
    if (!spare) return takeCells(column, rows);
    const spareRows = firstKnown(events.owners, ids.length, spare).rows;
    return fillCells(takeCells(column, rows), takeCells(spare, byState(spareRows)));
  });
  const names = changing.length ? Array.from(owners, (subject) => ids[subject]) : ids;
  const table = tableOf([...columns, timeColumn(time.name, since.length)], name, names);
  return { table, starts, since, carried: changing.map((column) => column.name) };
}

/** The row of `states.table` that is in force at a time. */
function stateAt({ starts, since }: States, subject: number, time: number): number {
  let state = starts[subject + 1] - 1;
  while (since[state] >= time) state--;
  return state;
}

/** The covariates that are in force at some moments, with the column `time` set to those moments. */
export function framedAt(states: States, time: string, { subjects, times }: Moments, derivative = false): Frame {
  const rows = states.carried.length ? subjects.map((subject, j) => stateAt(states, subject, times[j])) : subjects;
  return { table: states.table, rows, vary: { column: time, values: times, derivative } };
}

/** The moment at which each state ends. One that ends at 0 takes the `horizon`, since log(time) would be undefined there. */
export function periodEnds({ starts, since }: States, stop: Float64Array, horizon: number): Moments {
  const subjects = new Int32Array(since.length);
  for (let subject = 0; subject < stop.length; subject++) subjects.fill(subject, starts[subject], starts[subject + 1]);
  const times = Float64Array.from(
    subjects,
    (subject, k) => (k + 1 < starts[subject + 1] ? since[k + 1] : stop[subject]) || horizon,
  );
  return { subjects, times };
}
