import { InputError } from "../errors.js";
import type { MixedOptions } from "../options/model.js";
import type { Table } from "../table/table.js";
import type { Input } from "./coding.js";
import { rowsWhere } from "./evaluate.js";
import { isLogical, namedColumns, operandsOf } from "./names.js";
import { parseExpression } from "./parse.js";
import { print } from "./print.js";
import { learnRecipe, type Sample } from "./recipe.js";
import { type Expression, formulaError, isCall, withoutParentheses } from "./syntax.js";

/** Runs a step that reads the option `subset`, and has its errors name that option. */
function readingSubset<Result>(step: () => Result): Result {
  try {
    return step();
  } catch (error) {
    throw error instanceof InputError ? new InputError(`In the option subset: ${error.message}`) : error;
  }
}

/** The names of the columns that a condition reads. */
export const subsetColumns = (condition: string, table: Table): string[] =>
  readingSubset(() => namedColumns([parseExpression(condition)], table).map(({ name }) => name));

/** The option `subset` as arithmetic that gives 1 for the rows to keep. Its label is the condition as it was typed. */
export function learnSubset(condition: string, sample: Sample): Input {
  return readingSubset(() => {
    const node = parseExpression(condition);
    const recipe = learnRecipe(node, sample);
    if (isLogical(node, sample.table)) return { label: condition, recipe };
    throw formulaError(node, `This must be TRUE or FALSE for each row, as ${print(node)} == 1 would be.`);
  });
}

/** The rows that the option `subset` keeps, or nothing without that option. The table stays whole, with its numbering. */
export function subsetRows(table: Table, options: Pick<MixedOptions, "subset" | "dateUnit">): Int32Array | undefined {
  const { subset, dateUnit } = options;
  return subset === undefined ? undefined : rowsWhere(learnSubset(subset, { table, dateUnit }), table);
}

/** Whether a condition lists values of a column, as `id != 17` does, or keeps them, as `ave(x, id) > 0` does. */
export function listsValuesOf(condition: string, column: string): boolean {
  const isColumn = (written: Expression): boolean => {
    const node = withoutParentheses(written);
    if (isCall(node, "factor", "as.factor", "as.character")) return operandsOf(node).some(isColumn);
    return node.kind === "name" && node.name.toLowerCase() === column.toLowerCase();
  };
  const lists = (node: Expression): boolean => {
    const compares = isCall(node, "ave") || (node.kind === "binary" && ["==", "!=", "%in%"].includes(node.operator));
    return operandsOf(node).some((part) => (compares && isColumn(part)) || lists(part));
  };
  return lists(parseExpression(condition));
}
