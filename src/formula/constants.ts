import { extent } from "../numeric/summary.js";
import { knownValues } from "./learn-summaries.js";
import { isLogical } from "./names.js";
import { operations } from "./operations.js";
import { printNumber } from "./print.js";
import { learnRecipe, type Sample } from "./recipe.js";
import { quantiles } from "./summaries.js";
import {
  type Call,
  childrenOf,
  type Expression,
  formulaError,
  isCall,
  matchArguments,
  onlyArgument,
  withoutParentheses,
} from "./syntax.js";

const LONGEST_RANGE = 1000;

/** An argument that must be one number, the same for all rows. */
export function numberOf(node: Expression, sample: Sample): number {
  const recipe = learnRecipe(node, sample);
  if (recipe.kind !== "constant") throw formulaError(node, "A single number is needed here.");
  return recipe.value;
}

export function wholeNumber(node: Expression, sample: Sample, least: number, most: number): number {
  const value = numberOf(node, sample);
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw formulaError(node, `A whole number from ${least} to ${most} is needed here.`);
}

/** An argument that is TRUE or FALSE, or left out. */
export const logicalOf = (node: Expression | undefined, sample: Sample, otherwise = false): boolean =>
  node ? numberOf(node, sample) !== 0 : otherwise;

function steps(node: Expression, from: number, to: number, by: number): number[] {
  // As in R, a last step that misses its end by a rounding error still counts.
  const length = from === to ? 1 : Math.floor((to - from) / by + 1e-10) + 1;
  if (!(length >= 1)) throw formulaError(node, `Steps of ${by} do not lead from ${from} to ${to}.`);
  if (length > LONGEST_RANGE) throw formulaError(node, `A range has at most ${LONGEST_RANGE} numbers.`);
  return Array.from({ length }, (_, k) => from + by * k);
}

function sequence(call: Call, sample: Sample): number[] {
  const [first, last, by, count] = matchArguments(call, ["from", "to", "by", "length.out"], 2);
  const [from, to] = [first, last].map((node) => numberOf(node as Expression, sample));
  if (by && count) throw formulaError(call, "seq() takes by or length.out, not both.");
  if (count) return steps(call, from, to, (to - from) / (wholeNumber(count, sample, 2, LONGEST_RANGE) - 1));
  return steps(call, from, to, by ? numberOf(by, sample) : Math.sign(to - from));
}

function quantileCall(call: Call, sample: Sample): number[] {
  const [x, probs] = matchArguments(call, ["x", "probs", "na.rm", "names"]) as [Expression, Expression?];
  const probabilities = probs ? numbersOf(probs, sample) : [0, 0.25, 0.5, 0.75, 1];
  if (!probabilities.every((p) => p >= 0 && p <= 1)) throw formulaError(call, "Probabilities run from 0 to 1.");
  return quantiles(knownValues(x, sample), probabilities);
}

/** An argument that is some numbers: `c(…)`, `from:to`, `seq()`, `quantile()` or `range()`, or arithmetic on them. */
export function numbersOf(written: Expression, sample: Sample): number[] {
  const node = withoutParentheses(written);
  if (node.kind === "call") {
    if (node.name === "c") return childrenOf(node).flatMap((member) => numbersOf(member, sample));
    if (node.name === "seq") return sequence(node, sample);
    if (node.name === "quantile") return quantileCall(node, sample);
    if (node.name === "range") return extent(knownValues(onlyArgument(node), sample));
  }
  if (node.kind === "binary" && node.operator === ":") {
    const [from, to] = [numberOf(node.left, sample), numberOf(node.right, sample)];
    return steps(node, from, to, Math.sign(to - from));
  }
  if (node.kind !== "binary" || !["+", "-", "*", "/", "^"].includes(node.operator)) return [numberOf(node, sample)];
  const [left, right] = [numbersOf(node.left, sample), numbersOf(node.right, sample)];
  const numbers = (left.length === 1 ? right : left).map(
    (_, k) => operations.get(node.operator)?.value(left[k] ?? left[0], right[k] ?? right[0]) as number,
  );
  const fits = left.length === 1 || right.length === 1 || left.length === right.length;
  if (!fits || !numbers.every(Number.isFinite)) throw formulaError(node, "This does not give finite numbers.");
  return numbers;
}

/** Constants as the texts of levels. */
export function textsOf(written: Expression, sample: Sample): string[] {
  const node = withoutParentheses(written);
  if (isCall(node, "c")) return childrenOf(node).flatMap((member) => textsOf(member, sample));
  if (node.kind === "text") return [node.value.normalize()];
  if (isLogical(node, sample.table)) return [numberOf(node, sample) ? "TRUE" : "FALSE"];
  return numbersOf(node, sample).map(printNumber);
}
