import { findColumn, requireColumn } from "../table/lookup.js";
import type { Column, Table } from "../table/table.js";
import { operations } from "./operations.js";
import {
  childrenOf,
  type Expression,
  formulaError,
  isCall,
  matchArguments,
  onlyArgument,
  withoutParentheses,
} from "./syntax.js";

/** What these names stand for, unless the data have a column that is spelled just so. */
export const CONSTANTS = new Map(
  Object.entries({ TRUE: 1, FALSE: 0, T: 1, F: 0, pi: Math.PI, Inf: Number.POSITIVE_INFINITY }),
);

/** The column that a name stands for; none for another expression, or for a constant such as `pi`. */
export function namedColumn(node: Expression, table: Table): Column | undefined {
  if (node.kind !== "name") return undefined;
  if (CONSTANTS.has(node.name)) return table.columns.get(node.name);
  if (node.name === "." && !findColumn(table, "."))
    throw formulaError(node, "A . for all columns is not supported. Name them.");
  if (node.name === "NA" && !table.columns.has("NA")) {
    throw formulaError(
      node,
      "NA cannot be written here. Test for a missing value with is.na(x), and leave rows out with the option subset.",
    );
  }
  try {
    return requireColumn(table, node.name);
  } catch (error) {
    throw formulaError(node, (error as Error).message);
  }
}

/** The parts of an expression that are computed on the data: not the `sum` of `C(f, sum)`, or the `FUN` of `ave()`. */
export function operandsOf(node: Expression): Expression[] {
  if (isCall(node, "C")) return [matchArguments(node, ["object", "contr"])[0] as Expression];
  if (isCall(node, "ave")) return node.args.filter(({ name }) => name !== "FUN").map(({ value }) => value);
  return childrenOf(node);
}

/** The table columns that some expressions read. */
export function namedColumns(nodes: Expression[], table: Table): Column[] {
  const columns = new Set<Column>();
  const visit = (node: Expression) => {
    const column = namedColumn(node, table);
    if (column) columns.add(column);
    operandsOf(node).forEach(visit);
  };
  nodes.forEach(visit);
  return [...columns];
}

/** The parts of an expression whose being missing it asks about, by `is.na(x)` or `x == ""`. */
export function testedForMissing(node: Expression): Expression[] {
  if (isCall(node, "is.na")) return childrenOf(node);
  const parts = operandsOf(node);
  const isEquality = node.kind === "binary" && (node.operator === "==" || node.operator === "!=");
  const asksIfEmpty = isEquality && parts.some((part) => part.kind === "text" && part.value.trim() === "");
  return asksIfEmpty ? parts : parts.flatMap(testedForMissing);
}

/** The columns that a row must have. An expression such as `ifelse(is.na(x), 0, x)` can do without its x. */
export function requiredColumns(nodes: Expression[], table: Table): Column[] {
  const required = nodes.flatMap((node) => {
    const optional = namedColumns(testedForMissing(node), table);
    return namedColumns([node], table).filter((column) => !optional.includes(column));
  });
  return [...new Set(required)];
}

/** Whether an expression is an `ifelse()` that chooses between texts. A quoted number or date serves as a number. */
export function givesText(node: Expression): boolean {
  if (!isCall(node, "ifelse")) return false;
  const branches = (matchArguments(node, ["test", "yes", "no"], 3) as Expression[]).slice(1).map(withoutParentheses);
  const isText = (text: string) => Number.isNaN(Number(text)) && !/^\d{4}-\d\d-\d\d$/.test(text);
  return branches.some((branch) => (branch.kind === "text" ? isText(branch.value) : givesText(branch)));
}

/** Whether an expression gives TRUE or FALSE, which as a term makes it a factor. */
export function isLogical(node: Expression, table: Table): boolean {
  if (node.kind === "name") {
    const column = namedColumn(node, table);
    return column ? column.kind === "logical" : node.name !== "pi" && node.name !== "Inf";
  }
  if (node.kind === "parentheses") return isLogical(node.inner, table);
  if (node.kind === "unary") return node.operator === "!";
  if (node.kind === "binary")
    return ["%in%", "&&", "||"].includes(node.operator) || operations.get(node.operator)?.logical === true;
  if (isCall(node, "is.na")) return true;
  return isCall(node, "I") && isLogical(onlyArgument(node), table);
}
