import { spell } from "./labels.js";
import type { Column } from "./table.js";

/** A column to write: a list of values, or some rows of a table's column, which keep their spelling. */
export type OutputColumn = { name: string } & ({ cells: ArrayLike<unknown> } | { column: Column; rows: Int32Array });

const ROWS_PER_PIECE = 500;

/** A spreadsheet would run text that starts so as a formula, unless it is a plain number. */
const FORMULA = /^(?![-+]?[\d.]+(e[-+]?\d+)?$)\s*[=+\-@＝＋－＠]|^[\t\r]/i;

function textCell(text: string): string {
  const inert = FORMULA.test(text) ? `'${text}` : text;
  // Semicolons and tabs are quoted as well, because some spreadsheets split on them.
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

const numberCell = (value: number): string => (Number.isNaN(value) ? "NA" : `${value}`);

function cellWriter(output: OutputColumn): (row: number) => string {
  if ("cells" in output) {
    const { cells } = output;
    return (row) => {
      const value = cells[row];
      if (typeof value === "number") return numberCell(value);
      if (typeof value === "boolean") return value ? "TRUE" : "FALSE";
      return value === null || value === undefined ? "NA" : textCell(String(value));
    };
  }
  const { column, rows } = output;
  if ("codes" in column) {
    const texts = column.levels.map(textCell);
    return (row) => texts[column.codes[rows[row]]] ?? "NA";
  }
  return (row) => {
    if (Number.isNaN(column.values[rows[row]])) return "NA";
    return column.spelled ? textCell(spell(column, rows[row])) : spell(column, rows[row]);
  };
}

/** Writes several columns of numbers at once. JSON.stringify does that at a fraction of the cost of joining strings. */
function numbersWriter(columns: Float64Array[]): (row: number) => string {
  const numbers = columns.map(() => 0.5);
  return (row) => {
    let allFinite = true;
    for (let at = 0; at < columns.length; at++) {
      numbers[at] = columns[at][row];
      allFinite &&= Number.isFinite(numbers[at]);
    }
    return allFinite ? JSON.stringify(numbers).slice(1, -1) : numbers.map(numberCell).join(",");
  };
}

const doublesOf = (output: OutputColumn) =>
  "cells" in output && output.cells instanceof Float64Array ? [output.cells] : [];

/** CSV text in pieces, so that no more than one is in memory. Numbers keep every digit; missing values are NA. */
export function* csvPieces(columns: OutputColumn[], rowCount: number): Iterable<string> {
  yield `${columns.map(({ name }) => textCell(name)).join(",")}\n`;
  const tail = columns.findLastIndex((output) => doublesOf(output).length === 0) + 1;
  const writers = columns.slice(0, tail).map(cellWriter);
  if (tail < columns.length) writers.push(numbersWriter(columns.slice(tail).flatMap(doublesOf)));
  for (let start = 0; start < rowCount; start += ROWS_PER_PIECE) {
    let piece = "";
    for (let row = start; row < Math.min(start + ROWS_PER_PIECE, rowCount); row++) {
      for (let at = 0; at < writers.length; at++) piece += writers[at](row) + (at + 1 < writers.length ? "," : "\n");
    }
    yield piece;
  }
}
