import { InputError } from "../errors.js";
import type { Design } from "../model/design.js";
import { requireColumn } from "../table/lookup.js";
import { isRecord } from "../table/record.js";
import type { AverageOptions, Value } from "./options.js";
import { readValue, type Variable, valuesOf, variablesOf } from "./population.js";

/** A column that is set, and the values that it takes in turn. */
export interface Setting {
  variable: Variable;
  values: Value[];
}

const MOST_MEANS = 2000;
const MOST_PAIRS = 20_000;

function settingsOf({ by = [], at = {}, compare }: AverageOptions, design: Design): Setting[] {
  if (!isRecord(at)) {
    throw new InputError("Option at must be columns with their values, such as { time: [0, 6] }.");
  }
  const variables = variablesOf(design.coding);
  const asked: [string, Value | Value[] | undefined][] = [
    ...[by, compare ?? []].flat().map((name): [string, undefined] => [name, undefined]),
    ...Object.entries(at),
  ];
  const settings = new Map<Variable, Setting>();
  for (const [name, given] of asked) {
    const column = requireColumn(design.table, name);
    const variable = variables.find((candidate) => candidate.name === column.name);
    if (!variable) {
      const known = variables.map((each) => each.name).join(", ") || "no column";
      throw new InputError(
        `The mean of ${design.coding.response.label} does not depend on ${name}. It depends on ${known}.`,
      );
    }
    const values = given === undefined ? [] : [given].flat().map((value) => readValue(value, variable, design.table));
    if (given !== undefined && values.length === 0) throw new InputError(`Option at gives no value for ${name}.`);
    settings.set(variable, { variable, values: [...new Set(values)] });
  }
  return [...settings.values()].map(({ variable, values }) => ({
    variable,
    values: values.length ? values : valuesOf(variable, design),
  }));
}

function comparedPlace({ compare }: AverageOptions, settings: Setting[], { table }: Design): number {
  if (compare === undefined) return settings.findIndex(({ values }) => values.length > 1);
  const { name } = requireColumn(table, compare);
  const place = settings.findIndex(({ variable, values }) => variable.name === name && values.length > 1);
  if (place >= 0) return place;
  throw new InputError(`To compare ${compare}, it needs several values.`);
}

/** The cells, later then earlier, that differ only in the setting at `place`. */
function pairsOf(settings: Setting[], place: number, count: number, all: boolean): [number, number][] {
  if (place < 0) return [];
  const stride = settings.slice(0, place).reduce((product, { values }) => product * values.length, 1);
  const { length } = settings[place].values;
  if (all && (count * (length - 1)) / 2 > MOST_PAIRS)
    throw new InputError(`That is more than ${MOST_PAIRS} pairs, the limit.`);
  const pairs: [number, number][] = [];
  for (let cell = 0; cell < count; cell++) {
    const position = Math.floor(cell / stride) % length;
    if (position > 0 && !all) continue;
    for (let later = 1; position + later < length; later++) pairs.push([cell + later * stride, cell]);
  }
  return pairs;
}

/** The cells at which means are wanted, one for each combination of values, and the pairs of them that are contrasted. */
export function planCells(options: AverageOptions, design: Design) {
  const settings = settingsOf(options, design);
  const count = settings.reduce((product, { values }) => product * values.length, 1);
  if (count > MOST_MEANS) throw new InputError(`That is ${count} means; the limit is ${MOST_MEANS}.`);
  const place = comparedPlace(options, settings, design);
  const cells = settings.reduce<Record<string, Value>[]>(
    (before, { variable, values }) =>
      values.flatMap((value) => before.map((at) => ({ ...at, [variable.name]: value }))),
    [{}],
  );
  const pairs = pairsOf(settings, place, count, options.pairs === "all");
  return { settings, cells, compare: settings[place]?.variable.name, pairs };
}
