import { InputError } from "../errors.js";
import { limits } from "../limits.js";
import { checkUnambiguous } from "../table/ambiguity.js";
import { findColumn, requireColumn } from "../table/lookup.js";
import type { Table } from "../table/table.js";
import { learnCategories } from "./categories.js";
import { type Factor, type Input, levelOf } from "./coding.js";
import { textsOf } from "./constants.js";
import { readFactor, tooManyLevels } from "./factor-codes.js";
import { listLevels, sortTexts } from "./level-names.js";
import { givesText, isLogical, namedColumn, operandsOf } from "./names.js";
import { print } from "./print.js";
import { learnRecipe, type Sample } from "./recipe.js";
import {
  type Call,
  type Expression,
  formulaError,
  isCall,
  matchArguments,
  onlyArgument,
  withoutParentheses,
} from "./syntax.js";

/** The functions that give a factor. */
export const FACTOR_FUNCTIONS = "factor as.factor as.character ordered as.ordered relevel C cut interaction".split(" ");

function levelsPresent(input: Input, sample: Sample): string[] {
  if (input.logical) return ["FALSE", "TRUE"];
  const { codes, levels, numeric } = readFactor(input, sample);
  const seen = new Uint8Array(levels.length);
  for (let i = 0; i < codes.length; i++) seen[codes[i]] = 1;
  // Labels come with the formula, so a model fitted elsewhere has them all, whatever the rows hold.
  const keepsAll = input.labels !== undefined && sample.estimable === false;
  const present = [...new Set(levels.filter((_, code) => keepsAll || seen[code]))];
  if (present.length > limits.factorLevels) throw tooManyLevels(input.label);
  const column = input.recipe.kind === "column" ? requireColumn(sample.table, input.recipe.name) : undefined;
  if (input.labels || (column?.kind === "text" && column.declared)) return present;
  return numeric ? present.sort((a, b) => Number(a) - Number(b)) : sortTexts(present);
}

/** The column whose values are a factor's levels, under their own names or under the `labels` of `factor()`. */
export function factorColumn({ recipe }: Input): string | undefined {
  if (recipe.kind === "level") return factorColumn(recipe.factor);
  return recipe.kind === "column" ? recipe.name : undefined;
}

/** The level that the `reference` option asks for, if it names this factor's column. */
export function referenceOf(input: Input, { table, reference = {} }: Sample): string | undefined {
  const column = factorColumn(input);
  if (column === undefined) return undefined;
  const entry = Object.entries(reference).find(([name]) => findColumn(table, name)?.name === column);
  return entry && String(entry[1]).normalize();
}

function withReference(input: Factor, reference: string | undefined, { estimable }: Sample): Factor {
  const { levels } = input;
  if (reference === undefined) return input;
  if (estimable !== false && !levels.includes(reference)) {
    throw new InputError(
      `The reference level ${JSON.stringify(reference)} is not among those of ${input.label} in the rows used: ${listLevels(levels)}.`,
    );
  }
  return { ...input, levels: [reference, ...levels.filter((level) => level !== reference)] };
}

/** An expression without the parentheses and the `I()` around it. */
function unwrapped(written: Expression): Expression {
  const node = withoutParentheses(written);
  return isCall(node, "I") ? unwrapped(onlyArgument(node)) : node;
}

/** Whether an expression is coded by its levels: text, TRUE or FALSE, or a function such as `factor()` or `cut()`. */
export function isFactor(written: Expression, table: Table): boolean {
  const node = unwrapped(written);
  if (node.kind === "call" && (FACTOR_FUNCTIONS.includes(node.name) || givesText(node))) return true;
  return isLogical(node, table) || namedColumn(node, table)?.kind === "text";
}

/** `relevel(f, ref)`. As in R, a text is a level and a number is a position among the levels. */
function relevel(call: Call, sample: Sample, declared: boolean): Factor {
  const [x, ref] = matchArguments(call, ["x", "ref"], 2) as Expression[];
  const factor = learnLevels(x, sample, declared);
  const isLevel = withoutParentheses(ref).kind === "text" || isLogical(ref, sample.table);
  if (isLevel) return withReference(factor, textsOf(ref, sample)[0], sample);
  const [position] = textsOf(ref, sample).map(Number);
  if (!(position - 1 in factor.levels)) {
    throw formulaError(
      ref,
      `A number is a position among the ${factor.levels.length} levels of ${factor.label}. To name a level, put it in quotes.`,
    );
  }
  return withReference(factor, factor.levels[position - 1], sample);
}

/** `factor(x, levels, labels)`, and `ordered()`, which differs in its contrasts alone. */
function declareFactor(call: Call, sample: Sample): Factor {
  const [x, order, names] = matchArguments(call, ["x", "levels", "labels", "ordered"]);
  const factor = learnLevels(x as Expression, sample, true);
  const listed = order ? [...new Set(textsOf(order, sample))] : factor.levels;
  const isUsed = (level: string) => sample.estimable === false || factor.levels.includes(level);
  const absent = factor.levels.filter((level) => !listed.includes(level));
  if (order && absent.length > 0) {
    throw formulaError(order, `These levels leave out ${listLevels(absent)}, which the data hold.`);
  }
  const ordered = { ...factor, levels: listed.filter(isUsed) };
  if (!names) return ordered;
  const given = textsOf(names, sample);
  if (given.length !== listed.length) {
    throw formulaError(names, `Each of the ${listed.length} levels needs a label: ${listLevels(listed)}.`);
  }
  const labels = given.filter((_, place) => isUsed(listed[place]));
  return { label: factor.label, recipe: levelOf(ordered), labels, levels: [...new Set(labels)] };
}

/** A factor with the levels that the sample holds. `declared` says that the formula asks for categories in so many words. */
export function learnLevels(written: Expression, sample: Sample, declared: boolean): Factor {
  const node = unwrapped(written);
  const label = print(written);
  if (node.kind === "call") {
    if (node.name === "relevel") return { ...relevel(node, sample, declared), label };
    if (node.name === "C") return { ...learnLevels(operandsOf(node)[0], sample, true), label };
    if (/^(as\.)?(factor|ordered)$/.test(node.name)) return { ...declareFactor(node, sample), label };
    if (node.name === "as.character") {
      const factor = learnLevels(onlyArgument(node), sample, true);
      return { ...factor, label, levels: sortTexts(factor.levels) };
    }
  }
  const column = namedColumn(node, sample.table);
  if (column) checkUnambiguous(sample.table, column, declared);
  const input: Input = { label, ...(learnCategories(node, sample) ?? { recipe: learnRecipe(node, sample) }) };
  if (isLogical(node, sample.table)) input.logical = true;
  return { ...input, levels: levelsPresent(input, sample) };
}

/** A factor with the levels that the sample holds, in coding order. */
export function learnFactor(node: Expression, sample: Sample): Input {
  const input = learnLevels(node, sample, false);
  return withReference(input, referenceOf(input, sample), sample);
}
