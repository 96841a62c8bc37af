import type { Coding, Input } from "../formula/coding.js";
import { columnsRead, evaluate } from "../formula/evaluate.js";
import { type Frame, frameOn, isText, readLabels } from "../formula/frame.js";
import { parseExpression } from "../formula/parse.js";
import { print, printName } from "../formula/print.js";
import { columnRecipe } from "../formula/recipe.js";
import { sortByCluster } from "../mixed/clusters.js";
import type { Design, Grouping } from "../mixed/design.js";
import { requireColumn } from "../table/lookup.js";

/** A predictor that the checks run over. */
export interface Variable {
  /** The table column, or the expression if it reads several. */
  name: string;
  /** How a formula spells `values`: `log(dose)` for the input `ns(log(dose), 3)`. */
  spelling: string;
  /** The input of the fixed effects that it comes from, and how many columns the mean spends on it. */
  input?: string;
  width: number;
  /** For each row in the data's order: a number, or the code of a level, from 0. */
  values: Float64Array;
  levels?: string[];
}

export const frameOf = ({ table, rows }: Design): Frame => frameOn(table, rows);

function nameOf({ recipe, label }: Input): string {
  const names = new Set(columnsRead(recipe).map(({ name }) => name));
  return names.size === 1 ? [...names][0] : label;
}

export const reads = (codings: (Coding | undefined)[], name: string): boolean =>
  codings.some((coding) => coding?.inputs.some((input) => nameOf(input) === name));

function levelCodes(input: Input, frame: Frame): Pick<Variable, "values" | "levels"> {
  const { recipe, label } = input;
  const labels = recipe.kind === "column" ? readLabels(frame, requireColumn(frame.table, recipe.name)) : undefined;
  const raw = labels?.codes ?? evaluate(recipe, frame, label).values;
  const seen = new Map<number, number>();
  const values = new Float64Array(raw.length);
  for (let j = 0; j < raw.length; j++) values[j] = seen.get(raw[j]) ?? seen.set(raw[j], seen.size).size - 1;
  const text = (code: number) => labels?.levels[code] ?? (input.logical ? (code ? "TRUE" : "FALSE") : String(code));
  return { values, levels: [...seen.keys()].map(text) };
}

function variableOf(input: Input, frame: Frame): Variable {
  const { label, recipe, basis, levels } = input;
  const name = nameOf(input);
  if (levels) return { name, spelling: label, width: 0, ...levelCodes(input, frame) };
  const node = parseExpression(label);
  const inner = basis && node.kind === "call" ? node.args.find((arg) => (arg.name ?? "x") === "x")?.value : undefined;
  const spelling = !inner ? label : inner.kind === "binary" ? `I(${print(inner)})` : print(inner);
  return { name, spelling, width: 0, values: evaluate(recipe, frame, label).values };
}

/** The predictors of the fixed effects and of some other codings, once each. */
export function variablesOf(frame: Frame, fixed: Coding, others: Coding[] = []): Variable[] {
  const found = new Map<string, Variable>();
  for (const coding of [fixed, ...others]) {
    coding.inputs.forEach((input, place) => {
      const variable = found.get(nameOf(input)) ?? variableOf(input, frame);
      found.set(variable.name, variable);
      if (coding !== fixed) return;
      variable.input ??= input.label;
      const alone = fixed.terms.find(({ inputs }) => inputs.length === 1 && inputs[0] === place);
      variable.width += alone?.columns.length ?? 1;
    });
  }
  return [...found.values()];
}

/** The shares of rows that are above, and equal to, the row of their cluster that comes before them in the data. */
function steps(values: Float64Array, { index, levels }: Grouping): { rising: number; equal: number } {
  const latest = new Float64Array(levels.length).fill(Number.NaN);
  let [pairs, rising, equal] = [0, 0, 0];
  for (let j = 0; j < index.length; j++) {
    const before = latest[index[j]];
    latest[index[j]] = values[j];
    if (Number.isNaN(before)) continue;
    pairs++;
    if (values[j] > before) rising++;
    else if (values[j] === before) equal++;
  }
  return pairs ? { rising: rising / pairs, equal: equal / pairs } : { rising: 0, equal: 1 };
}

export const variesWithin = (values: Float64Array, grouping: Grouping): boolean => steps(values, grouping).equal < 1;

/** The share of rows whose value another row of their cluster has. */
export function tiedShare(values: Float64Array, grouping: Grouping): number {
  const { order } = sortByCluster(grouping, values);
  const { index } = grouping;
  let ties = 0;
  for (let j = 1; j < order.length; j++)
    if (index[order[j]] === index[order[j - 1]] && values[order[j]] === values[order[j - 1]]) ties++;
  return ties / order.length;
}

/** Whether a column is complete and, unless `trusted`, rises down each cluster without merely numbering the rows. */
function isOrdering(values: Float64Array, { rows }: Design, { index, levels }: Grouping, trusted: boolean): boolean {
  const latest = new Float64Array(trusted ? 0 : levels.length).fill(Number.NEGATIVE_INFINITY);
  let restarts = trusted;
  for (let j = 0; j < rows.length; j++) {
    const value = values[rows[j]];
    if (!Number.isFinite(value)) return false;
    if (trusted) continue;
    if (value <= latest[index[j]]) return false;
    latest[index[j]] = value;
    restarts ||= j > 0 && value <= values[rows[j - 1]];
  }
  return restarts;
}

const TIME_WORDS = /time|visit|day|week|month|year|hour|occasion|wave|trial|period|session|date|^(t|age)$/i;

/**
 * What orders a cluster's rows: `time`, or the position in `correlation`. Failing those, a column with few ties
 * within clusters that is named like a time, has a random slope, or rises down every cluster.
 */
export function timeOf(design: Design, variables: Variable[], grouping: Grouping): Variable | undefined {
  const { coding, table } = design;
  const frame = frameOf(design);
  const inModel = (name: string) => variables.find((variable) => variable.name === name && !variable.levels);
  if (coding.time && design.time) {
    const name = coding.time.label;
    return { name, spelling: printName(name), width: 0, values: design.time };
  }
  if (coding.serial) return variableOf(coding.serial.position, frame);
  const taken = new Set([...coding.response.columns, ...coding.groups.flatMap(({ columns }) => columns)]);
  const candidates: { variable: Variable; merit: number }[] = [];
  for (const column of table.columns.values()) {
    const { name } = column;
    const named = column.kind === "date" || TIME_WORDS.test(name);
    const used = variables.some((variable) => variable.name === name);
    if (isText(column) || taken.has(name) || table.duplicates?.includes(name)) continue;
    if (!isOrdering(column.values, design, grouping, named || used)) continue;
    const recipe = columnRecipe(column, { table, dateUnit: coding.options.dateUnit });
    const variable = variableOf({ label: printName(name), recipe }, frame);
    const { rising, equal } = steps(variable.values, grouping);
    const sloped = coding.groups.some(({ parts }) => reads(parts, name)) && inModel(name) !== undefined;
    const signs = (named ? 3 : 0) + (rising > 0.98 ? 2 : 0) + (sloped ? 1 : 0);
    if (signs && equal < 0.5) candidates.push({ variable, merit: signs + (used ? 1.5 : 0) });
  }
  candidates.sort((a, b) => b.merit - a.merit);
  return candidates.find(({ variable }) => tiedShare(variable.values, grouping) < 0.1)?.variable;
}

const SAMPLE = 20_000;

/** The values in ascending order; of very many, an even sample. */
export function sortedSample(values: Float64Array): Float64Array {
  if (values.length <= SAMPLE) return values.slice().sort();
  // Steps of the golden ratio fall in with no period of the rows.
  return new Float64Array(SAMPLE)
    .map((_, k) => values[Math.floor(((k * 0.6180339887498949) % 1) * values.length)])
    .sort();
}

export const quantile = (sorted: Float64Array, share: number): number =>
  sorted[Math.round(share * (sorted.length - 1))];

/** The values less their mean, over their SD. Zeros if they are constant. */
export function standardized(values: Float64Array): { scores: Float64Array; sd: number } {
  const count = values.length;
  const scores = new Float64Array(count);
  let [mean, squares] = [0, 0];
  for (let j = 0; j < count; j++) mean += values[j] - values[0];
  mean = values[0] + mean / count;
  for (let j = 0; j < count; j++) squares += (values[j] - mean) ** 2;
  const sd = Math.sqrt(squares / count);
  for (let j = 0; sd > 1e-14 * Math.abs(mean) && j < count; j++) scores[j] = (values[j] - mean) / sd;
  return { scores, sd };
}

/** A column of zeros and ones for each level from `first` on. */
export function indicators({ values, levels = [] }: Variable, first: number): Float64Array[] {
  return levels.slice(first).map((_, k) => values.map((code) => +(code === first + k)));
}
