import { findColumn, requireColumn } from "../table/lookup.js";
import type { Column, Table } from "../table/table.js";
import { operations } from "./operations.js";
import { childrenOf, type Expression, formulaError, isCall, onlyArgument } from "./syntax.js";

/** What these names stand for, unless the data have a column that is spelled just so. */
export const CONSTANTS = new Map(Object.entries({ TRUE: 1, FALSE: 0, T: 1, F: 0, pi: Math.PI }));

/** The column that a name stands for; none for another expression, or for a constant such as `pi`. */
export function columnOf(node: Expression, table: Table): Column | undefined {
  if (node.kind !== "name") return undefined;
  if (CONSTANTS.has(node.name)) return table.columns.get(node.name);
  if (node.name === "." && !findColumn(table, "."))
    throw formulaError(node, "A . for all columns is not supported. Name them.");
  try {
    return requireColumn(table, node.name);
  } catch (error) {
    throw formulaError(node, (error as Error).message);
  }
}

/** The table columns that some expressions read. */
export function columnsOf(nodes: Expression[], table: Table): Column[] {
  const columns = new Set<Column>();
  const visit = (node: Expression) => {
    const column = columnOf(node, table);
    if (column) columns.add(column);
    childrenOf(node).forEach(visit);
  };
  nodes.forEach(visit);
  return [...columns];
}

/** Whether an expression gives TRUE or FALSE, which as a term makes it a factor. */
export function isLogical(node: Expression, table: Table): boolean {
  if (node.kind === "name") {
    const column = columnOf(node, table);
    return column ? column.kind === "logical" : node.name !== "pi";
  }
  if (node.kind === "parentheses") return isLogical(node.inner, table);
  if (node.kind === "unary") return node.operator === "!";
  if (node.kind === "binary") return node.operator === "%in%" || operations.get(node.operator)?.logical === true;
  return isCall(node, "I") && isLogical(onlyArgument(node), table);
}
