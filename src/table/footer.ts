import { InputError } from "../errors.js";
import { isBlank, isNumeric, type Row } from "./header.js";
import { describeRow } from "./lookup.js";
import type { Column, Table, TextColumn } from "./table.js";

const OPENS_A_NOTE = /^\s*([*#†‡©(]|(notes?|source|abbreviations?)\b)|:(\s|$)/i;
const SUMMARY =
  /^((grand |sub-? ?)?totals?|totale|totaal|sum|summe|gesamt|mean|average|median|overall|all|mittelwert|moyenne|合计|合計)\s*(:|\(.*\))?$/i;
const SUBTOTAL = /^(sub-? ?total|(.+) total|total (.+))$/i;
/** A total may be followed by a few more summaries, such as a mean, an SD, a least and a greatest value. */
const SUMMARY_ROWS = 8;

/** Whether a row that does not fill the table's width reads as a note. It is one only if no data follow it. */
export function looksLikeNote({ cells }: Row, width: number, isSetOff: boolean): boolean {
  const filled = cells.filter((cell) => !isBlank(cell));
  const [first] = filled;
  if (typeof first !== "string" || !/\p{L}/u.test(first) || filled.length >= width) return false;
  if (filled.length === 1) return isSetOff || OPENS_A_NOTE.test(first) || /\p{L}[.,]? +\S*\p{L}/u.test(first);
  return !filled.some(isNumeric) && (OPENS_A_NOTE.test(first) || (isSetOff && first.trim().includes(" ")));
}

const hasValue = (column: Column, row: number): boolean =>
  "codes" in column ? column.codes[row] >= 0 : !Number.isNaN(column.values[row]);

/** A level that heads subtotals: "Total" among ids that are numbers, or "S01 Total" beside "S01". */
function subtotalLevel({ levels }: TextColumn): number {
  const suspects = levels.filter((text) => /total/i.test(text) && (SUMMARY.test(text) || SUBTOTAL.test(text)));
  if (suspects.length === 0) return -1;
  const others = new Set(levels);
  for (const text of suspects) others.delete(text);
  const areNumbers = others.size > 1 && [...others].every(isNumeric);
  const namesAnother = (text: string) => others.has(text.replace(/ total$|^total /i, ""));
  const eachHasOne = suspects.filter(namesAnother).length === others.size && others.size > 1;
  return areNumbers || eachHasOne ? levels.indexOf(suspects[0]) : -1;
}

/** Refuses a table that ends in a row of totals, and marks a column that shows subtotals. Either would pass for data. */
export function checkSummaryRows(table: Table): void {
  const columns = [...table.columns.values()];
  const message = (column: TextColumn, row: number) =>
    `Column "${column.name}", ${describeRow(table, row)}, has "${column.levels[column.codes[row]]}", so that row seems to sum up others. Delete it, or rename the cell if the row is an observation.`;
  // A summary needs at least two rows above it.
  for (let row = Math.max(2, table.rowCount - SUMMARY_ROWS); row < table.rowCount; row++) {
    const first = columns.find((column) => hasValue(column, row));
    if (first?.kind !== "text" || !SUMMARY.test(first.levels[first.codes[row]])) continue;
    const code = first.codes[row];
    if (first.codes.indexOf(code) === first.codes.lastIndexOf(code)) throw new InputError(message(first, row));
  }
  for (const column of columns) {
    if (column.kind !== "text") continue;
    const level = subtotalLevel(column);
    if (level >= 0) column.fault = message(column, column.codes.indexOf(level));
  }
}
