import type { Factor } from "../../formula/coding.js";
import { listLevels } from "../../formula/level-names.js";
import { isFactor, learnLevels } from "../../formula/levels.js";
import { isLogical, namedColumn } from "../../formula/names.js";
import type { Sample } from "../../formula/recipe.js";
import { type Expression, formulaError, isCall, matchArguments, withoutParentheses } from "../../formula/syntax.js";
import type { Table } from "../../table/table.js";

/** Each level costs a parameter, and a response with more than this is a measurement. */
const MOST_LEVELS = 200;

/** Whether the numbers, the formula or the file say in which order the levels stand. The alphabet does not. */
function hasStatedOrder(written: Expression, table: Table): boolean {
  const node = withoutParentheses(written);
  if (!isFactor(node, table) || isLogical(node, table) || isCall(node, "cut")) return true;
  if (isCall(node, "factor", "as.factor", "ordered", "as.ordered", "I")) {
    const [x, levels] = matchArguments(node, ["x", "levels", "labels", "ordered"]);
    return levels !== undefined || hasStatedOrder(x as Expression, table);
  }
  const column = namedColumn(node, table);
  return column?.kind === "text" && column.declared === true;
}

/** The levels that thresholds named `a|b`, `b|c` … lie between, if they chain. */
function levelsBetween(thresholds: string[]): string[] | undefined {
  const pairs = thresholds.map((term) => term.split("|"));
  const levels = pairs.filter(([below]) => !pairs.some(([, above]) => above === below)).map(([below]) => below);
  if (levels.length !== 1 || pairs.some((pair) => pair.length !== 2)) return undefined;
  for (const _ of pairs) levels.push(...pairs.filter(([below]) => below === levels.at(-1)).map(([, above]) => above));
  return levels;
}

/** An ordinal response. The `thresholds` of a model fitted elsewhere name the levels that these rows may lack. */
export function learnOrdinal(node: Expression, sample: Sample, thresholds: string[] = []): Factor {
  const factor = learnLevels(node, sample, false);
  const { label } = factor;
  const given = levelsBetween(thresholds);
  if (!hasStatedOrder(node, sample.table)) {
    const quoted = factor.levels.slice(0, 8).map((level) => JSON.stringify(level));
    const name = isCall(node, "factor", "as.factor", "ordered", "as.ordered") ? "y" : label;
    throw formulaError(
      node,
      `The levels of ${label} are text in no stated order. List them from lowest to highest, as in factor(${name}, levels = c(${quoted.join(", ")})).`,
    );
  }
  if (given && factor.levels.every((level) => given.includes(level))) return { ...factor, levels: given };
  if (factor.levels.length < 2) {
    throw formulaError(
      node,
      `The response ${label} is ${factor.levels[0]} in every row used, so there is nothing to model.`,
    );
  }
  if (factor.levels.length > MOST_LEVELS) {
    throw formulaError(
      node,
      `An ordinal response has at most ${MOST_LEVELS} levels, but ${label} has ${factor.levels.length}: ${listLevels(factor.levels)}. Group them with cut(), or use a continuous family.`,
    );
  }
  return factor;
}
