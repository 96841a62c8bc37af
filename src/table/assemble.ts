import { InputError } from "../errors.js";
import { limits } from "../limits.js";
import type { Column, Table } from "./table.js";

/** Refuses a table past the limits, before its memory is spent. */
export function checkTableSize(rowCount: number, columnCount: number): void {
  const refuse = (what: string, limit: number) => {
    throw new InputError(`The data have more than ${limit} ${what}, the limit. Keep only what the model needs.`);
  };
  if (columnCount > limits.tableColumns) refuse("columns", limits.tableColumns);
  if (rowCount > limits.rows) refuse("rows", limits.rows);
  if (rowCount * columnCount > limits.tableCells) refuse("cells", limits.tableCells);
}

/** Files the columns by name. Those without one, such as R's row names, cannot be asked for and are left out. */
export function assembleTable(rowCount: number, list: Column[]): Table {
  const columns = new Map<string, Column>();
  const duplicates: string[] = [];
  for (const column of list) {
    if (columns.has(column.name)) duplicates.push(column.name);
    else if (column.name !== "") columns.set(column.name, column);
  }
  return duplicates.length > 0 ? { rowCount, columns, duplicates } : { rowCount, columns };
}
