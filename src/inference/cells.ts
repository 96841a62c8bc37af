import { InputError } from "../errors.js";
import type { Design } from "../model/design.js";
import { requireColumn } from "../table/lookup.js";
import { isRecord } from "../table/table.js";
import type { AverageOptions, Value } from "./options.js";
import { type ModelVariable, readValue, requireVariable, valuesOf } from "./variables.js";

/** A column that is set, and the values that it takes in turn. */
export interface ColumnSetting {
  variable: ModelVariable;
  values: Value[];
}

/** One value for each column that is set. */
export type Cell = Record<string, Value>;

const MOST_MEANS = 2000;

/** The columns that the options set, each with its values. */
export function settingsOf({ by = [], at = {}, compare = [] }: AverageOptions, design: Design): ColumnSetting[] {
  if (!isRecord(at)) {
    throw new InputError("Option at must be columns with their values, such as { time: [0, 6] }.");
  }
  const asked: [string, Value | Value[] | undefined][] = [
    ...[by, compare].flat().map((name): [string, undefined] => [name, undefined]),
    ...Object.entries(at),
  ];
  const settings = new Map<string, ColumnSetting>();
  for (const [name, given] of asked) {
    const variable = requireVariable(design, name);
    const values = given === undefined ? [] : [given].flat().map((value) => readValue(value, variable, design.table));
    if (given !== undefined && values.length === 0) throw new InputError(`Option at gives no value for ${name}.`);
    settings.set(variable.name, { variable, values: [...new Set(values)] });
  }
  return [...settings.values()].map(({ variable, values }) => ({
    variable,
    values: values.length ? values : valuesOf(variable, design),
  }));
}

/** Every combination of the settings' values. The first setting varies fastest. */
export function crossSettings(settings: ColumnSetting[]): Cell[] {
  const count = settings.reduce((product, { values }) => product * values.length, 1);
  if (count > MOST_MEANS) throw new InputError(`That is ${count} means; the limit is ${MOST_MEANS}.`);
  return settings.reduce<Cell[]>(
    (before, { variable, values }) =>
      values.flatMap((value) => before.map((cell) => ({ ...cell, [variable.name]: value }))),
    [{}],
  );
}

/** The names of the columns whose cells are contrasted, in the order of the settings. */
export function comparedColumns(
  { compare, weights }: AverageOptions,
  settings: ColumnSetting[],
  { table }: Design,
): string[] {
  const varied = settings.filter(({ values }) => values.length > 1).map(({ variable }) => variable.name);
  if (compare === undefined) return weights ? varied : varied.slice(0, 1);
  const names = [compare].flat().map((name) => requireColumn(table, name).name);
  const constant = names.find((name) => !varied.includes(name));
  if (constant !== undefined) throw new InputError(`To compare ${constant}, it needs several values.`);
  return varied.filter((name) => names.includes(name));
}
