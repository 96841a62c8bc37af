import { InputError } from "../errors.js";
import { limits } from "../limits.js";
import { checkUnambiguous } from "../table/ambiguity.js";
import { findColumn, requireColumn } from "../table/lookup.js";
import type { Column, Labels, Table } from "../table/table.js";
import type { Input } from "./coding.js";
import { evaluate } from "./evaluate.js";
import { describe, type Frame, isVaried, readLabels } from "./frame.js";
import { listLevels, sortTexts } from "./level-names.js";
import { columnOf, isLogical } from "./names.js";
import { print, printNumber } from "./print.js";
import { learnRecipe, type Sample, textsOf } from "./recipe.js";
import { type Expression, formulaError, isCall, matchArguments, onlyArgument, withoutParentheses } from "./syntax.js";

function tooManyLevels(label: string): InputError {
  return new InputError(
    `${label} has more than ${limits.factorLevels} levels, the limit for a factor among the terms. ` +
      "If it identifies subjects or clusters, it belongs after a bar, as in (1 | id).",
  );
}

/** Numbers as levels, spelled as R spells them. */
function labelNumbers(values: Float64Array, label: string): Labels {
  const places = new Map<number, number>();
  const codes = new Int32Array(values.length);
  for (let i = 0; i < values.length; i++) {
    let code = places.get(values[i]);
    if (code === undefined) {
      code = places.size;
      if (code === limits.factorLevels) throw tooManyLevels(label);
      places.set(values[i], code);
    }
    codes[i] = code;
  }
  return { codes, levels: [...places.keys()].map(printNumber) };
}

/** A factor's text on each row, and whether the texts stand for numbers. */
function readFactor({ label, recipe, logical }: Input, frame: Frame): Labels & { numeric: boolean } {
  const column = recipe.kind === "column" ? requireColumn(frame.table, recipe.name) : undefined;
  if (column && column.kind !== "number" && !isVaried(frame, column)) {
    return { ...readLabels(frame, column), numeric: false };
  }
  const { values } = evaluate(recipe, frame, label);
  if (!logical || (column?.kind === "number" && values.some((value) => value !== 0 && value !== 1)))
    return { ...labelNumbers(values, label), numeric: true };
  return { codes: new Int32Array(values), levels: ["FALSE", "TRUE"], numeric: false };
}

/** Each row's place among the factor's levels, as `places[codes[i]]`. A level that the factor lacks is refused. */
export function codeFactor(input: Input, frame: Frame): { codes: Int32Array; places: Int32Array } {
  const known = input.levels as string[];
  const { codes, levels, numeric } = readFactor(input, frame);
  const lookup = new Map(known.map((level, place) => [level, place]));
  const places = new Int32Array(levels.length);
  levels.forEach((level, code) => {
    // New rows may hold only those levels of a text column that look like numbers, such as 01 from 01, 02 and other.
    places[code] =
      lookup.get(level) ?? (numeric ? known.findIndex((text) => text !== "" && Number(text) === Number(level)) : -1);
  });
  for (let i = 0; i < codes.length; i++) {
    if (codes[i] >= 0 && places[codes[i]] >= 0) continue;
    const value = codes[i] < 0 ? "missing" : JSON.stringify(levels[codes[i]]);
    throw new InputError(
      `${input.label} is ${value} in ${describe(frame, i)}. The model knows the levels ${listLevels(known.filter(Boolean))}.`,
    );
  }
  return { codes, places };
}

function levelsPresent(input: Input, sample: Sample): string[] {
  if (input.logical) return ["FALSE", "TRUE"];
  const { codes, levels, numeric } = readFactor(input, sample);
  const seen = new Uint8Array(levels.length);
  for (let i = 0; i < codes.length; i++) seen[codes[i]] = 1;
  const present = levels.filter((_, code) => seen[code]);
  if (present.length > limits.factorLevels) throw tooManyLevels(input.label);
  return numeric ? [...new Set(present)].sort((a, b) => Number(a) - Number(b)) : sortTexts(present);
}

/** The level that the `reference` option asks for, if it names this factor's column. */
export function referenceOf({ recipe }: Input, { table, reference = {} }: Sample): string | undefined {
  if (recipe.kind !== "column") return undefined;
  const entry = Object.entries(reference).find(([name]) => findColumn(table, name)?.name === recipe.name);
  return entry && String(entry[1]).normalize();
}

function withReference(input: Input, reference: string | undefined, { estimable }: Sample): Input {
  const levels = input.levels as string[];
  if (reference === undefined) return input;
  if (estimable !== false && !levels.includes(reference)) {
    throw new InputError(
      `The reference level ${JSON.stringify(reference)} is not among those of ${input.label} in the rows used: ${listLevels(levels)}.`,
    );
  }
  return { ...input, levels: [reference, ...levels.filter((level) => level !== reference)] };
}

function textColumn(node: Expression, table: Table): Column | undefined {
  const inner = withoutParentheses(node);
  const column = columnOf(isCall(inner, "I") ? onlyArgument(inner) : inner, table);
  return column?.kind === "text" ? column : undefined;
}

/** Whether an expression is coded by its levels: text, TRUE or FALSE, or anything inside `factor()`. */
export function isFactor(node: Expression, table: Table): boolean {
  return (
    isCall(node, "factor", "as.factor", "relevel") || isLogical(node, table) || textColumn(node, table) !== undefined
  );
}

function learnLevels(node: Expression, label: string, sample: Sample, declared: boolean): Input {
  if (node.kind === "call" && node.name === "relevel") {
    const [x, ref] = matchArguments(node, ["x", "ref"], 2) as Expression[];
    return withReference(learnLevels(x, label, sample, declared), textsOf(ref, sample)[0], sample);
  }
  if (node.kind === "call" && (node.name === "factor" || node.name === "as.factor")) {
    const [x, order] = matchArguments(node, ["x", "levels"]) as [Expression, Expression?];
    const input = learnLevels(x, label, sample, true);
    if (!order) return input;
    const present = input.levels as string[];
    const levels = [...new Set(textsOf(order, sample))];
    const absent = present.filter((level) => !levels.includes(level));
    if (absent.length > 0)
      throw formulaError(order, `These levels leave out ${listLevels(absent)}, which the data hold.`);
    return {
      ...input,
      levels: sample.estimable === false ? levels : levels.filter((level) => present.includes(level)),
    };
  }
  const text = textColumn(node, sample.table);
  if (text) checkUnambiguous(sample.table, text, declared);
  const input: Input = { label, recipe: learnRecipe(node, sample) };
  if (isLogical(node, sample.table)) input.logical = true;
  input.levels = levelsPresent(input, sample);
  return input;
}

/** A factor with the levels that the sample holds, in coding order. */
export function learnFactor(node: Expression, sample: Sample): Input {
  const input = learnLevels(node, print(node), sample, false);
  return withReference(input, referenceOf(input, sample), sample);
}

/** Refuses a `reference` option that would have no effect on any of a model's inputs. */
export function checkReferences(reference: Record<string, string> | undefined, inputs: Input[], table: Table): void {
  for (const name of Object.keys(reference ?? {})) {
    const column = findColumn(table, name)?.name;
    if (inputs.some(({ levels, recipe }) => levels && recipe.kind === "column" && recipe.name === column)) continue;
    throw new InputError(
      `The option reference names ${name}, which is not a factor in the model. A column of numbers becomes one inside factor().`,
    );
  }
}
