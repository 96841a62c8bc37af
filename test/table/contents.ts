import { readTable } from "../../src/api/read-table.js";
import { checkUnambiguous } from "../../src/table/ambiguity.js";
import { labelsOf } from "../../src/table/labels.js";
import { requireColumn } from "../../src/table/lookup.js";

export const bytes = (text) => new TextEncoder().encode(text);
export const read = (text, options?) => readTable(bytes(text), options);
export const fixture = (name, options?) => readTable(`test/fixtures/table/${name}`, options);

export function texts(column) {
  const { codes, levels } = labelsOf(column);
  return [...codes].map((code) => levels[code] ?? null);
}

export const cells = (column) => ("values" in column ? [...column.values] : texts(column));
export const contents = (table) =>
  Object.fromEntries([...table.columns].map(([name, column]) => [name, cells(column)]));

/** A column, checked as it is when a model uses it. */
export function used(table, name) {
  const column = requireColumn(table, name);
  checkUnambiguous(table, column);
  return column;
}

export async function oneColumn(values, options?, delimiter = "\t") {
  const lines = values.map((value, row) => `${row}${delimiter}${value}`);
  return used(await read(`id${delimiter}x\n${lines.join("\n")}`, options), "x");
}
