import { InputError } from "../errors.js";
import { assembleTable, checkTableSize } from "./assemble.js";
import { ColumnBuilder } from "./builder.js";
import { inferColumns } from "./infer.js";
import type { LineRuns, ReadOptions, Table } from "./table.js";

/** Rows that are looked at to find the header. */
const HEAD_ROWS = 60;

type Cells = readonly unknown[];

const isBlank = (cell: unknown): boolean =>
  cell === null || cell === undefined || (typeof cell === "string" && cell.trim() === "");
const filledCount = (cells: Cells): number => cells.reduce<number>((count, cell) => count + (isBlank(cell) ? 0 : 1), 0);
const isNumeric = (cell: unknown): boolean => typeof cell === "number" || /^\s*-?\d+([.,]\d+)?\s*$/.test(String(cell));
const nameOf = (cell: unknown): string => (isBlank(cell) ? "" : String(cell).trim());

/**
 * The header is the first row that names nearly all the columns in use: titles and notes above it fill fewer cells.
 * One name may lack, as over R's and pandas' row names.
 */
function findHeader(rows: Cells[]): number {
  const counts = rows.map(filledCount);
  const typical = counts.toSorted((a, b) => a - b)[Math.floor(counts.length * 0.75)];
  const isWordy = (row: number) => row < rows.length && !rows[row].some(isNumeric);
  const first = counts.findIndex((count, row) => {
    if (count >= typical) return !(String(rows[row][0]).startsWith("#") && isWordy(row + 1));
    const isTitle = isWordy(row + 1) && counts[row + 1] > count && (count < 3 || !isWordy(row + 2));
    return count > typical / 2 && count > 1 && !isTitle;
  });
  // Rows of data above the choice mean that it was too strict: the header is sparse, and comes first.
  const isData = (cells: Cells) => cells.filter(isNumeric).length > filledCount(cells) / 2;
  return first < 0 || (isData(rows[first]) && counts[0] > 1) ? 0 : first;
}

/** Turns the rows of a text file or a sheet into a table: finds the header, skips blank rows, refuses ragged ones. */
export class GridReader {
  private head: { cells: Cells; line: number }[] = [];
  private builders: ColumnBuilder[] | undefined;
  /** Cells that a row must have: a header may end in delimiters that the rows lack. */
  private needed = 0;
  private names: string[] = [];
  private rowCount = 0;
  private capacity = 1024;
  private lastLine = -1;
  private readonly lines: LineRuns = { rows: [], lines: [] };

  add(cells: Cells, line: number): void {
    if (isBlank(cells[0]) && cells.every(isBlank)) return;
    if (this.builders) this.addRow(this.builders, cells, line);
    else if (this.head.push({ cells, line }) === HEAD_ROWS) this.start();
  }

  finish(options: ReadOptions): Table {
    const builders = this.builders ?? this.start();
    if (this.rowCount === 0) throw new InputError("The file has a header but no rows of data.");
    const columns = inferColumns(
      builders.map((builder) => builder.finish()),
      options,
    );
    return { ...assembleTable(this.rowCount, columns), lines: this.lines };
  }

  private start(): ColumnBuilder[] {
    if (this.head.length === 0) throw new InputError("The file is empty.");
    const [header, ...body] = this.head.slice(findHeader(this.head.map((row) => row.cells)));
    if (header.cells.every((cell) => isBlank(cell) || isNumeric(cell))) {
      throw new InputError(`The file has no header: line ${header.line} holds numbers. Add a line of column names.`);
    }
    this.names = header.cells.map(nameOf);
    // R's write.table leaves out the header's cell above the row names.
    const hasRowNames = ({ cells }: { cells: Cells }) => cells.length === this.names.length + 1;
    const isFull = ({ cells }: { cells: Cells }) => !isBlank(cells.at(-1));
    const firstCells = new Set(body.map(({ cells }) => cells[0]));
    if (body.length > 1 && body.every(hasRowNames) && body.some(isFull) && firstCells.size === body.length) {
      this.names.unshift("");
    }
    this.needed = this.names.findLastIndex((name) => name !== "") + 1;
    checkTableSize(0, this.needed);
    const builders = this.names.slice(0, this.needed).map((name) => new ColumnBuilder(name, this.capacity));
    this.builders = builders;
    for (const { cells, line } of body) this.addRow(builders, cells, line);
    return builders;
  }

  private addRow(builders: ColumnBuilder[], cells: Cells, line: number): void {
    if (cells.length !== this.needed) this.checkWidth(cells, line);
    // Files joined end to end repeat the header.
    if (cells[0] === this.names[0] && builders.every(({ name }, at) => nameOf(cells[at]) === name)) return;
    if (this.rowCount === this.capacity) {
      this.capacity *= 2;
      for (const builder of builders) builder.reserve(this.capacity);
    }
    if (this.rowCount % 1024 === 0) checkTableSize(this.rowCount + 1, builders.length);
    if (line !== this.lastLine + 1) {
      this.lines.rows.push(this.rowCount);
      this.lines.lines.push(line);
    }
    this.lastLine = line;
    for (let at = 0; at < builders.length; at++) builders[at].addValue(cells[at]);
    this.rowCount++;
  }

  private checkWidth(cells: Cells, line: number): void {
    const isShort = cells.length < this.needed;
    if (!isShort && cells.slice(this.names.length).every(isBlank)) return;
    const cause = isShort
      ? `it ends before column "${this.names[cells.length]}". Add the missing cells, or remove the line`
      : "a cell that holds the delimiter needs quotes";
    const start = cells.join(" | ").slice(0, 80);
    const found = `${cells.length} ${cells.length === 1 ? "cell" : "cells"}`;
    throw new InputError(`Line ${line} ("${start}") has ${found} where the header has ${this.needed}: ${cause}.`);
  }
}
