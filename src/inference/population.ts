import { InputError } from "../errors.js";
import type { Coding } from "../formula/coding.js";
import { completeRows, isText, readLabels, readNumbers } from "../formula/frame.js";
import { listLevels, sortTexts } from "../formula/level-names.js";
import { primaryGroup } from "../model/clusters.js";
import type { Design, MixedCoding } from "../model/design.js";
import { take } from "../numeric/matrix.js";
import { mean, sum } from "../numeric/summary.js";
import { formatDate, parseDate } from "../table/dates.js";
import { requireColumn } from "../table/lookup.js";
import type { Column, Table } from "../table/table.js";
import type { AverageOptions, Value } from "./options.js";

/** A column that the mean depends on. */
export type Variable = Coding["variables"][number];

/** Rows to average over, with the columns that are not being set. The weights sum to 1. */
export interface Population {
  table: Table;
  weights: Float64Array;
}

const MOST_VALUES = 20;
const MOST_GRID_ROWS = 100_000;

export function variablesOf({ fixed, groups, zero }: MixedCoding): Variable[] {
  const merged = new Map<string, Variable>();
  for (const coding of [fixed, ...groups.flatMap(({ parts }) => parts), zero]) {
    for (const variable of coding?.variables ?? [])
      merged.set(variable.name, { ...variable, ...merged.get(variable.name) });
  }
  return [...merged.values()];
}

/** A value as results show it: a number for a column of numbers, else text. */
export function readValue(value: unknown, { name, levels }: Variable, table: Table): Value {
  const column = requireColumn(table, name);
  const text = ["string", "number", "boolean"].includes(typeof value) ? String(value).trim().normalize() : "";
  const refuse = (wanted: string) =>
    new InputError(`${name} cannot be set to ${JSON.stringify(value)}. It takes ${wanted}.`);
  if (isText(column)) {
    const level = column.kind === "logical" ? text.toUpperCase() : text;
    if ((levels ?? column.levels).includes(level)) return level;
    throw refuse(listLevels(levels ?? column.levels));
  }
  const number = column.kind === "date" ? parseDate(text, "dmy") : Number(text || "?");
  if (!Number.isFinite(number) || (column.kind === "date" && !/^\d{4}-/.test(text))) {
    throw refuse(column.kind === "date" ? "a date, such as 2020-03-01" : "a number");
  }
  if (column.kind === "date") return formatDate(number);
  if (levels && !levels.some((level) => Number(level) === Number(number.toPrecision(15))))
    throw refuse(levels.join(", "));
  return number;
}

/** A factor's levels, or the values of a column that has few. */
export function valuesOf(variable: Variable, { table, rows }: Design): Value[] {
  if (variable.levels) return variable.levels.map((level) => readValue(level, variable, table));
  const column = requireColumn(table, variable.name);
  if (isText(column))
    return sortTexts([...new Set(readLabels({ table, rows }, column).codes)].map((code) => column.levels[code]));
  const values = [...new Set(take(column.values, rows))].sort((a, b) => a - b);
  if (values.length <= MOST_VALUES) return column.kind === "date" ? values.map(formatDate) : values;
  throw new InputError(
    `${variable.name} has ${values.length} different values. Choose some, as in at: { ${variable.name}: [${values[0]}, …] }.`,
  );
}

/** A column like the given one, which goes through the values in runs of `run` rows, and then starts again. */
export function columnLike({ kind, name }: Column, values: Value[], count: number, run = count): Column {
  const repeat = <Cells extends Float64Array | Int32Array>(cells: Cells, items: number[]): Cells => {
    for (let k = 0; k * run < count; k++) cells.fill(items[k % items.length], k * run, (k + 1) * run);
    return cells;
  };
  if (kind === "number" || kind === "date") {
    const numbers = values.map((value) => (typeof value === "string" ? parseDate(value, "dmy") : Number(value)));
    return { kind, name, values: repeat(new Float64Array(count), numbers) };
  }
  const levels = kind === "logical" ? ["FALSE", "TRUE"] : values.map(String);
  const codes = values.map((value) => levels.indexOf(String(value)));
  return { kind, name, levels, codes: repeat(new Int32Array(count), codes) };
}

const tableOf = (columns: Column[], rowCount: number): Table => ({
  rowCount,
  columns: new Map(columns.map((column) => [column.name, column])),
});

/** Every combination of the factors' levels once, with each number at its mean. */
function gridPopulation(design: Design, free: Variable[]): Population {
  const { table, rows } = design;
  const lists = free.map((variable): Value[] => {
    const column = requireColumn(table, variable.name);
    if (variable.levels || isText(column)) return valuesOf(variable, design);
    return [mean(readNumbers({ table, rows }, column).filter((value) => !Number.isNaN(value)))];
  });
  const count = lists.reduce((product, list) => product * list.length, 1);
  if (count > MOST_GRID_ROWS) {
    throw new InputError(
      `The grid has ${count} combinations of levels; the limit is ${MOST_GRID_ROWS}. Average over rows instead.`,
    );
  }
  let stride = count;
  const columns = lists.map((list, k) => {
    stride /= list.length;
    return columnLike(requireColumn(table, free[k].name), list, count, stride);
  });
  return { table: tableOf(columns, count), weights: new Float64Array(count).fill(1 / count) };
}

/** Successive rows that are alike become one, so that a subject's visits cost one evaluation once time is set. */
function mergeRuns(table: Table, columns: Column[], rows: Int32Array, weights?: Float64Array): Population {
  const startsRun = new Uint8Array(rows.length).fill(1, 0, 1);
  for (const column of columns) {
    const cells = isText(column) ? column.codes : column.values;
    for (let i = 1; i < rows.length; i++) if (cells[rows[i]] !== cells[rows[i - 1]]) startsRun[i] = 1;
  }
  const total = weights ? sum(weights) : rows.length;
  const [firsts, shares] = [new Int32Array(rows.length), new Float64Array(rows.length)];
  let count = 0;
  for (let i = 0; i < rows.length; i++) {
    if (startsRun[i]) firsts[count++] = rows[i];
    shares[count - 1] += (weights ? weights[i] : 1) / total;
  }
  const frame = { table, rows: firsts.subarray(0, count) };
  const taken = columns.map((column): Column => {
    const { name } = column;
    if (isText(column)) return { kind: column.kind, name, ...readLabels(frame, column) };
    return { kind: column.kind, name, values: take(column.values, frame.rows) };
  });
  return { table: tableOf(taken, count), weights: shares.subarray(0, count) };
}

function clusterWeights(design: Design): Float64Array {
  const { levels, index } = design.groups[primaryGroup(design)];
  const sizes = new Int32Array(levels.length);
  for (const level of index) sizes[level]++;
  return Float64Array.from(index, (level) => 1 / sizes[level]);
}

export function populationOf(design: Design, free: Variable[], over: AverageOptions["over"] | Table): Population {
  if (over === "grid") return gridPopulation(design, free);
  const table = typeof over === "object" ? over : design.table;
  const columns = free.map(({ name }) => requireColumn(table, name));
  if (typeof over === "object") {
    const rows = completeRows(
      table,
      columns.filter((_, k) => !free[k].optional),
    );
    if (rows.length === 0)
      throw new InputError(`No row of data has all of ${free.map(({ name }) => name).join(", ")}.`);
    return mergeRuns(table, columns, rows);
  }
  // Trials count, so that counts and the same data one trial to a row give the same means.
  const trials = design.coding.options.family === "binomial" ? design.weights : undefined;
  return mergeRuns(table, columns, design.rows, over === "clusters" ? clusterWeights(design) : trials);
}
