import type { Coding, Input } from "../../formula/coding.js";
import { columnsRead, evaluate } from "../../formula/evaluate.js";
import { type Frame, frameOn, readLabels } from "../../formula/frame.js";
import { parseExpression } from "../../formula/parse.js";
import { print } from "../../formula/print.js";
import type { Design, Grouping } from "../../model/design.js";
import { standardized } from "../../numeric/columns.js";
import { requireColumn } from "../../table/lookup.js";

/** A predictor that the checks run over. */
export interface Covariate {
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

function levelCodes(input: Input, frame: Frame): Pick<Covariate, "values" | "levels"> {
  const { recipe, label } = input;
  const labels = recipe.kind === "column" ? readLabels(frame, requireColumn(frame.table, recipe.name)) : undefined;
  const raw = labels?.codes ?? evaluate(recipe, frame, label).values;
  const seen = new Map<number, number>();
  const values = new Float64Array(raw.length);
  for (let j = 0; j < raw.length; j++) values[j] = seen.get(raw[j]) ?? seen.set(raw[j], seen.size).size - 1;
  const text = (code: number) =>
    (labels?.levels ?? input.labels)?.[code] ?? (input.logical ? (code ? "TRUE" : "FALSE") : String(code));
  return { values, levels: [...seen.keys()].map(text) };
}

export function covariateOf(input: Input, frame: Frame): Covariate {
  const { label, recipe, basis, levels } = input;
  const name = nameOf(input);
  if (levels) return { name, spelling: label, width: 0, ...levelCodes(input, frame) };
  const node = parseExpression(label);
  const inner = basis && node.kind === "call" ? node.args.find((arg) => (arg.name ?? "x") === "x")?.value : undefined;
  const spelling = !inner ? label : inner.kind === "binary" ? `I(${print(inner)})` : print(inner);
  return { name, spelling, width: 0, values: evaluate(recipe, frame, label).values };
}

/** The predictors of the fixed effects and of some other codings, once each. */
export function covariatesOf(frame: Frame, fixed: Coding, others: Coding[] = []): Covariate[] {
  const found = new Map<string, Covariate>();
  for (const coding of [fixed, ...others]) {
    coding.inputs.forEach((input, place) => {
      const variable = found.get(nameOf(input)) ?? covariateOf(input, frame);
      found.set(variable.name, variable);
      if (coding !== fixed) return;
      variable.input ??= input.label;
      const alone = fixed.terms.find(({ inputs }) => inputs.length === 1 && inputs[0] === place);
      variable.width += alone?.columns.length ?? 1;
    });
  }
  return [...found.values()];
}

/** Whether some cluster has two different values. */
export function variesWithin(values: ArrayLike<number>, { index, levels }: Grouping): boolean {
  const latest = new Float64Array(levels.length).fill(Number.NaN);
  for (let j = 0; j < index.length; j++) {
    if (Math.abs(values[j] - latest[index[j]]) > 0) return true;
    latest[index[j]] = values[j];
  }
  return false;
}

/** The column of zeros and ones that marks one level. */
export function indicator({ values }: Covariate, level: number): Float64Array {
  const marks = new Float64Array(values.length);
  for (let j = 0; j < values.length; j++) marks[j] = values[j] === level ? 1 : 0;
  return marks;
}

export const contrastCount = ({ levels }: Covariate): number => (levels ? levels.length - 1 : 1);

/** The columns that a test adds for a predictor: a number standardized, or a mark for each level but one. */
export const contrastsOf = (covariate: Covariate): Float64Array[] =>
  covariate.levels
    ? covariate.levels.slice(1).map((_, k) => indicator(covariate, k + 1))
    : [standardized(covariate.values).scores];

/** The columns of an interaction. */
export function productsOfContrasts(first: Covariate, second: Covariate): Float64Array[] {
  const right = contrastsOf(second);
  return contrastsOf(first).flatMap((left) => right.map((other) => left.map((value, j) => value * other[j])));
}

/** The condition that a factor has this level, as a formula writes it. */
export function levelTest({ spelling }: Covariate, level: string): string {
  if (level === "TRUE" || level === "FALSE") return level === "TRUE" ? spelling : `!${spelling}`;
  return `${spelling} == ${JSON.stringify(level)}`;
}
