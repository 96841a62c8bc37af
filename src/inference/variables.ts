// The columns that a mean depends on, and the values that they can be set to.
import { InputError } from "../errors.js";
import type { Coding } from "../formula/coding.js";
import { isText, readLabels } from "../formula/frame.js";
import { listLevels, sortTexts } from "../formula/level-names.js";
import { forMeans, predictorCodings } from "../model/coding/rows.js";
import type { Design, MixedCoding } from "../model/design.js";
import { take } from "../numeric/matrix.js";
import { formatDate, parseDate } from "../table/dates.js";
import { requireColumn } from "../table/lookup.js";
import { inVisitOrder } from "../table/order.js";
import type { Column, Table } from "../table/table.js";
import type { Value } from "./options.js";

/** A column that the mean depends on. */
export type ModelVariable = Coding["variables"][number];

/** A column of numbers with more values than this is a measurement, and not a set of planned visits or doses. */
export const MOST_VALUES = 20;

export function variablesOf(coding: MixedCoding): ModelVariable[] {
  const merged = new Map<string, ModelVariable>();
  for (const { variables } of predictorCodings(coding)) {
    for (const variable of variables) merged.set(variable.name, { ...variable, ...merged.get(variable.name) });
  }
  return [...merged.values()];
}

export function requireVariable({ coding, table }: Design, name: string): ModelVariable {
  const variables = variablesOf(forMeans(coding));
  const column = requireColumn(table, name);
  const variable = variables.find((candidate) => candidate.name === column.name);
  if (variable) return variable;
  const known = variables.map((each) => each.name).join(", ") || "no column";
  throw new InputError(`The mean of ${coding.response.label} does not depend on ${name}. It depends on ${known}.`);
}

/** A value as results show it: a number for a column of numbers, else text. */
export function readValue(value: unknown, { name, levels }: ModelVariable, table: Table): Value {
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

/**
 * A factor's levels as a table lists them. The coefficients follow R, which sorts Week 16 before Week 8. An order or a
 * reference level that the user chose is kept, and what was only sorted is put in the order of visits.
 */
function inTableOrder(levels: string[], column: Column, { coding }: Design): string[] {
  const isSorted = (texts: string[]) => sortTexts(texts).every((text, k) => text === texts[k]);
  const [first, ...others] = levels;
  if (!isSorted(others)) return levels;
  const isChosen = !isSorted(levels) || coding.options.reference?.[column.name] === first;
  return isChosen ? [first, ...inVisitOrder(column, others)] : inVisitOrder(column, levels);
}

/** A factor's levels, or the values of a column that has few. */
export function valuesOf(variable: ModelVariable, design: Design): Value[] {
  const { table, rows } = design;
  const column = requireColumn(table, variable.name);
  if (variable.levels) {
    const levels = column.kind === "text" ? inTableOrder(variable.levels, column, design) : variable.levels;
    return levels.map((level) => readValue(level, variable, table));
  }
  if (isText(column)) {
    const codes = [...new Set(readLabels({ table, rows }, column).codes)].filter((code) => code >= 0);
    return inVisitOrder(
      column,
      codes.map((code) => column.levels[code]),
    );
  }
  const values = [...new Set(take(column.values, rows))].filter(Number.isFinite).sort((a, b) => a - b);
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
