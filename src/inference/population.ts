import { InputError } from "../errors.js";
import { chooseFamily } from "../families/index.js";
import { completeRows, isText, readLabels, readNumbers } from "../formula/frame.js";
import { primaryGroup } from "../model/clusters.js";
import type { Design, Grouping } from "../model/design.js";
import { take } from "../numeric/matrix.js";
import { mean, sum } from "../numeric/summary.js";
import { requireColumn } from "../table/lookup.js";
import type { Column, Table } from "../table/table.js";
import type { AverageOptions, Value } from "./options.js";
import { columnLike, type ModelVariable, valuesOf } from "./variables.js";

/** Rows to average over, with the columns that are not being set. The weights sum to 1. */
export interface Population {
  table: Table;
  weights: Float64Array;
}

const MOST_GRID_ROWS = 100_000;

const tableOf = (columns: Column[], rowCount: number): Table => ({
  rowCount,
  columns: new Map(columns.map((column) => [column.name, column])),
});

/** Every combination of the factors' levels once, with each number at its mean. */
function gridPopulation(design: Design, free: ModelVariable[]): Population {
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

/** Merges successive rows that agree in all the columns, adding their weights. With time set, that leaves one row a subject. */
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

/** The grouping factor whose clusters are counted, usually the subjects. An ordinary regression has none. */
export function clustersOf(design: Design): (Grouping & { name: string }) | undefined {
  const place = primaryGroup(design);
  const { name, columns } = design.coding.groups[place];
  return columns.length > 0 ? { ...design.groups[place], name } : undefined;
}

/** Each cluster counts once, and its rows share that in proportion to their trials. */
function clusterWeights(design: Design, trials?: Float64Array): Float64Array {
  const clusters = clustersOf(design);
  if (!clusters) throw new InputError('The model has no clusters to average over. Use over: "rows".');
  const { levels, index } = clusters;
  const sizes = new Float64Array(levels.length);
  for (let i = 0; i < index.length; i++) sizes[index[i]] += trials?.[i] ?? 1;
  return Float64Array.from(index, (level, i) => (trials?.[i] ?? 1) / sizes[level]);
}

/**
 * Subjects who stay longer have more rows, and are seldom like those who leave, so with one grouping factor each cluster
 * counts once. With several there is no one kind of cluster to prefer.
 */
export const defaultPopulation = (design: Design): "clusters" | "rows" =>
  design.groups.length === 1 && clustersOf(design) ? "clusters" : "rows";

export function populationOf(design: Design, free: ModelVariable[], over: AverageOptions["over"] | Table): Population {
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
  const trials = chooseFamily(design.coding.options).trials ? design.weights : undefined;
  return mergeRuns(table, columns, design.rows, over === "clusters" ? clusterWeights(design, trials) : trials);
}
