import { limits } from "../limits.js";
import { extent } from "../numeric/summary.js";
import { constant, type Input, levelOf, operation, type Recipe } from "./coding.js";
import { logicalOf, numbersOf, textsOf, wholeNumber } from "./constants.js";
import { knownValues } from "./learn-summaries.js";
import { listLevels, sortTexts } from "./level-names.js";
import { learnLevels } from "./levels.js";
import { givesText } from "./names.js";
import { print } from "./print.js";
import { learnRecipe, type Sample } from "./recipe.js";
import { type Call, type Expression, formulaError, isCall, matchArguments, withoutParentheses } from "./syntax.js";

/** Categories that are worked out from the data. The recipe gives each row's place among the labels. */
export type Categories = Required<Pick<Input, "recipe" | "labels">>;

/** Combinations in `interaction()`, those that never occur included. */
const MOST_COMBINATIONS = 64 * limits.factorLevels;
/** R tries more digits for the ends of intervals until they all differ, up to this many. */
const MOST_DIGITS = 12;

/** A number to so many significant digits, as C's `%g` writes it. */
function formatBreak(value: number, digits: number): string {
  if (!Number.isFinite(value)) return value < 0 ? "-Inf" : " Inf";
  // JavaScript rounds an exact tie away from zero, and C rounds it to the even digit.
  const [exact, power] = value.toExponential(digits + 25).split("e");
  const tie = /^(.*[02468]\.?)50{25}$/.exec(exact);
  const rounded = tie ? Number(`${tie[1]}e${power}`) : Number(value.toPrecision(digits));
  const [mantissa, exponent] = rounded.toExponential().split("e");
  if (Number(exponent) >= -4 && Number(exponent) < digits) return String(rounded);
  return `${mantissa}e${exponent[0]}${exponent.slice(1).padStart(2, "0")}`;
}

/** Intervals of equal length. As in R, the outer ends move out by a thousandth of the range. */
function evenBreaks(x: Expression, values: Float64Array, count: number): number[] {
  const [least, most] = extent(values);
  if (least === most) throw formulaError(x, `${print(x)} has one value only, so it cannot be cut into intervals.`);
  const inner = Array.from({ length: count - 1 }, (_, k) => least + (k + 1) * ((most - least) / count));
  return [least - (most - least) / 1000, ...inner, most + (most - least) / 1000];
}

function intervalLabels(breaks: number[], digits: number, right: boolean, closed: boolean): string[] {
  const ends = breaks.map((value) => formatBreak(value, digits));
  if (new Set(ends).size < ends.length) {
    if (digits < MOST_DIGITS) return intervalLabels(breaks, digits + 1, right, closed);
    return ends.slice(1).map((_, k) => `Range_${k + 1}`);
  }
  return ends.slice(1).map((end, k) => {
    const opening = !right || (closed && k === 0) ? "[" : "(";
    const closing = right || (closed && k === ends.length - 2) ? "]" : ")";
    return `${opening}${ends[k]},${end}${closing}`;
  });
}

function learnCut(call: Call, sample: Sample): Categories {
  const names = ["x", "breaks", "labels", "include.lowest", "right", "dig.lab", "ordered_result"];
  const [first, second, named, lowest, side, digits] = matchArguments(call, names, 2);
  const [x, given] = [first, second] as Expression[];
  const recipe = learnRecipe(x, sample);
  let breaks = numbersOf(given, sample).sort((a, b) => a - b);
  if (breaks.length === 1) {
    breaks = evenBreaks(x, knownValues(x, sample, recipe), wholeNumber(given, sample, 2, limits.factorLevels));
  }
  if (breaks.length < 2 || new Set(breaks).size < breaks.length) {
    throw formulaError(given, `The breaks must be two or more different numbers, and these are ${breaks.join(", ")}.`);
  }
  const [right, closed] = [logicalOf(side, sample, true), logicalOf(lowest, sample)];
  const labels = named
    ? textsOf(named, sample)
    : intervalLabels(breaks, digits ? wholeNumber(digits, sample, 1, MOST_DIGITS) : 3, right, closed);
  if (labels.length !== breaks.length - 1) {
    throw formulaError(named ?? call, `There are ${breaks.length - 1} intervals, and each needs a label.`);
  }
  // A coding is plain JSON, which has no infinity.
  const ends = breaks.map((value) => constant(Math.max(-Number.MAX_VALUE, Math.min(value, Number.MAX_VALUE))));
  return { recipe: operation("cut", recipe, constant(Number(right)), constant(Number(closed)), ...ends), labels };
}

/** Every combination of some factors' levels, the first factor varying fastest. */
function learnInteraction(call: Call, sample: Sample): Categories {
  const [sep] = matchArguments({ ...call, args: call.args.filter(({ name }) => name) }, ["sep", "drop"], 0);
  const separator = sep ? textsOf(sep, sample)[0] : ".";
  const parts = call.args.filter(({ name }) => !name).map(({ value }) => learnLevels(value, sample, true));
  if (parts.length === 0) throw formulaError(call, "interaction() takes the factors to combine.");
  let recipe = levelOf(parts[0]);
  let labels = parts[0].levels;
  for (const part of parts.slice(1)) {
    if (labels.length * part.levels.length > MOST_COMBINATIONS) {
      throw formulaError(call, `These factors have more than ${MOST_COMBINATIONS} combinations, which is the limit.`);
    }
    const before = labels;
    recipe = operation("+", recipe, operation("*", constant(before.length), levelOf(part)));
    labels = part.levels.flatMap((level) => before.map((start) => start + separator + level));
  }
  if (new Set(labels).size < labels.length) {
    throw formulaError(call, 'Two combinations would have the same name. Give another separator, such as sep = "_".');
  }
  return { recipe, labels };
}

/** An `ifelse()` that chooses between texts. */
function learnChoice(call: Call, sample: Sample): Categories {
  const branches = (node: Expression): Expression[] => {
    const inner = withoutParentheses(node);
    if (inner.kind === "text") return [];
    if (isCall(inner, "ifelse")) return matchArguments(inner, ["test", "yes", "no"], 3) as Expression[];
    throw formulaError(node, "If one result of ifelse() is a text in quotes, all must be.");
  };
  const textsIn = (node: Expression): string[] => {
    const [test, yes, no] = branches(node);
    return test ? [...textsIn(yes), ...textsIn(no)] : textsOf(node, sample);
  };
  const labels = sortTexts([...new Set(textsIn(call))]);
  const choose = (node: Expression): Recipe => {
    const [test, yes, no] = branches(node);
    if (!test) return constant(labels.indexOf(textsOf(node, sample)[0]));
    return operation("ifelse", learnRecipe(test, sample), choose(yes), choose(no));
  };
  return { recipe: choose(call), labels };
}

/** The categories of `cut()`, `interaction()` or an `ifelse()` of texts. None for any other expression. */
export function learnCategories(node: Expression, sample: Sample): Categories | undefined {
  if (node.kind !== "call") return undefined;
  if (node.name === "cut") return learnCut(node, sample);
  if (node.name === "interaction") return learnInteraction(node, sample);
  return givesText(node) ? learnChoice(node, sample) : undefined;
}

/** The places of some levels among a factor's. In the rows of a fit, a level that never occurs is taken for a typo. */
export function placesOf(members: Expression, factor: Pick<Input, "label" | "levels">, sample: Sample): number[] {
  const { label, levels = [] } = factor;
  return textsOf(members, sample).map((level) => {
    if (levels.includes(level) || sample.estimable === false) return levels.indexOf(level);
    throw formulaError(members, `${label} never holds ${JSON.stringify(level)}. It holds ${listLevels(levels)}.`);
  });
}

/**
 * lme4's `dummy(f, levelsToKeep)`: an indicator for each level named, or else for each but the first. Several are
 * coded as a factor whose reference level has no name, and stands for all the other levels.
 */
export function learnDummy(call: Call, sample: Sample): Input {
  const [f, kept] = matchArguments(call, ["f", "levelsToKeep"]) as [Expression, Expression?];
  const factor = learnLevels(f, sample, true);
  const places = kept ? placesOf(kept, factor, sample) : [...factor.levels.keys()].slice(1);
  const label = print(call);
  if (places.length === 0) throw formulaError(call, `${factor.label} has no level to mark in the rows used.`);
  if (places.length === 1) return { label, recipe: operation("==", levelOf(factor), constant(places[0])) };
  const levels = ["", ...(kept ? textsOf(kept, sample) : factor.levels.slice(1))];
  const labels = factor.levels.map((level) => (levels.includes(level) ? level : ""));
  return { label, recipe: levelOf(factor), labels, levels };
}
