import { InputError } from "../errors.js";
import { limits } from "../limits.js";
import { formatDate, isCalendarDay } from "./dates.js";
import type { WorkbookParts } from "./xlsx-parts.js";

/** Stands for a formula whose result was never stored, as in a workbook that a script wrote. */
export const UNCALCULATED = "[formula without a value]";

/** What all the sheets of a workbook share. */
export interface Workbook {
  parts: WorkbookParts;
  texts: string[];
  /** Whether each style shows a number as a date. */
  dateStyles: boolean[];
  /** Whether dates count from 1904, as on old Macs, and not from 1900. */
  from1904: boolean;
  /** Whether the writer asks Excel to work out every formula on opening. */
  recalculates: boolean;
}

/** Collects a text that may come in several runs of formatting, without the phonetic hints of Japanese. */
export class RichText {
  private text = "";
  private beforeRun = "";

  close(element: string, content: string): void {
    if (element === "rPh") this.text = this.beforeRun;
    if (element !== "t") return;
    this.beforeRun = this.text;
    this.text += content;
  }

  take(): string {
    const { text } = this;
    this.text = "";
    return text.replace(/_x([0-9A-F]{4})_/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
  }
}

/** The 0-based row and column of a reference such as B12. */
function placeOf(reference: string): [row: number, column: number] {
  let column = 0;
  let at = 0;
  for (; reference.charCodeAt(at) >= 65; at++) column = 26 * column + (reference.charCodeAt(at) & 31);
  const row = Number(reference.slice(at));
  if (!(row >= 1 && column >= 1)) throw new Error(`"${reference.slice(0, 20)}" names no cell`);
  return [row - 1, column - 1];
}

/** Days since 1970-01-01. Excel counts a 29 February 1900, so the serial numbers before it are a day ahead. */
const daysOf = (serial: number, from1904: boolean): number =>
  serial - (from1904 ? 24_107 : serial < 61 ? 25_568 : 25_569);

function cellValue(book: Workbook, type: string, style: number, stored: string): unknown {
  if (type === "s") {
    if (book.texts[+stored] === undefined) throw new Error("a cell names a text that is not there");
    return book.texts[+stored];
  }
  if (type === "b") return stored === "1" || stored === "true";
  if (type === "e") return "#N/A";
  // An id too long for a double keeps its digits as text.
  if (type !== "n" || /^\d{16,}$/.test(stored) || Number.isNaN(Number(stored))) return stored;
  const days = daysOf(Number(stored), book.from1904);
  return book.dateStyles[style] && isCalendarDay(days) ? formatDate(days) : Number(stored);
}

/** A cell merged down a column stands for each of its rows. One merged across columns is a title or a note. */
function fillMerged(rows: unknown[][], ranges: string[]): void {
  let filled = 0;
  for (const range of ranges) {
    const [first, last = first] = range.split(":");
    const [[top, left], [bottom, right]] = [placeOf(first), placeOf(last)];
    const value = rows[top]?.[left];
    if (left !== right || value === undefined) continue;
    for (let row = top + 1; row <= Math.min(bottom, rows.length - 1); row++) {
      if (++filled > limits.sheetCells) throw new Error("its merged cells overlap");
      if (rows[row]) rows[row][left] = value;
    }
  }
}

/** A sheet's values by row and column, with gaps where it is empty. */
export function readSheet(book: Workbook, path: string): unknown[][] {
  const rows: unknown[][] = [];
  const merged: string[] = [];
  const formulas: [row: number, column: number][] = [];
  const inline = new RichText();
  let [row, column, width] = [-1, -1, 0];
  let cell = { reference: "", type: "n", style: 0, hasFormula: false, stored: undefined as string | undefined };

  function store(): void {
    const { type, style, hasFormula } = cell;
    const stored = type === "inlineStr" ? inline.take() : cell.stored;
    const isUncalculated = hasFormula && (stored === undefined || (stored === "" && type === "n"));
    if (!stored && !isUncalculated) return;
    width = Math.max(width, column + 1);
    if (width * Math.max(rows.length, row + 1) > limits.sheetCells) {
      throw new InputError(
        `A sheet reaches to ${cell.reference || `row ${row + 1}`}, past the limit of ${limits.sheetCells} cells. Delete stray cells, or save it as CSV.`,
      );
    }
    rows[row] ??= [];
    rows[row][column] = isUncalculated ? UNCALCULATED : cellValue(book, type, style, stored as string);
    if (hasFormula) formulas.push([row, column]);
  }

  book.parts.visit(path, {
    open(name, attribute) {
      if (name === "c") {
        const reference = attribute("r") ?? "";
        [row, column] = reference ? placeOf(reference) : [row, column + 1];
        const style = Number(attribute("s") ?? 0);
        cell = { reference, type: attribute("t") ?? "n", style, hasFormula: false, stored: undefined };
      } else if (name === "row") [row, column] = [Number(attribute("r") ?? row + 2) - 1, -1];
      else if (name === "f") cell.hasFormula = true;
      else if (name === "mergeCell") merged.push(attribute("ref") ?? "");
    },
    close(name, text) {
      if (name === "v") cell.stored = text;
      else if (name === "c") store();
      else inline.close(name, text);
    },
  });
  // XlsxWriter stores 0 as the result of every formula, and leaves the calculation to Excel.
  if (book.recalculates && formulas.every(([down, across]) => rows[down][across] === 0)) {
    for (const [down, across] of formulas) rows[down][across] = UNCALCULATED;
  }
  fillMerged(rows, merged);
  return rows;
}
