import { InputError } from "../errors.js";
import { assembleTable, checkTableSize } from "./assemble.js";
import { ColumnBuilder } from "./builder.js";
import { checkSummaryRows, looksLikeNote } from "./footer.js";
import { type Cells, findHeader, isBlank, isNumeric, type Row } from "./header.js";
import { inferColumns } from "./infer.js";
import type { LineRuns, ReadOptions, Table } from "./table.js";

/** Rows that are looked at to find the header. */
const HEAD_ROWS = 60;

const nameOf = (cell: unknown): string => (isBlank(cell) ? "" : String(cell).trim());

/** Turns the rows of a text file or a sheet into a table: finds the header, skips blank rows, refuses ragged ones. */
export class GridReader {
  /** Whether rows one cell wider than the header may start with R's row names. Among commas, a decimal comma is likelier. */
  mayHaveRowNames = false;
  private head: Row[] = [];
  /** Rows that read as notes. They are held back until data follow them, and left out if none do. */
  private held: Row[] = [];
  private builders: ColumnBuilder[] | undefined;
  /** Cells that a row must have: a header may end in delimiters that the rows lack. */
  private needed = 0;
  private names: string[] = [];
  private rowCount = 0;
  private capacity = 1024;
  private lastLine = -1;
  private readonly lines: LineRuns = { rows: [], lines: [] };

  /** `shareRead` tells how much of the file has come, from which the columns' final length is foreseen. */
  constructor(private readonly shareRead = () => 0.5) {}

  add(cells: Cells, line: number): void {
    if (isBlank(cells[0]) && cells.every(isBlank)) return;
    if (this.builders) this.addBodyRow(this.builders, cells, line);
    else if (this.head.push({ cells, line }) === HEAD_ROWS) this.start();
  }

  finish(options: ReadOptions): Table {
    const builders = this.builders ?? this.start();
    if (this.rowCount === 0) throw new InputError("The file has a header but no rows of data.");
    const columns = inferColumns(
      builders.map((builder) => builder.finish()),
      options,
    );
    const table: Table = { ...assembleTable(this.rowCount, columns), lines: this.lines };
    checkSummaryRows(table);
    if (this.held.length === 0) return table;
    const [{ cells, line }, last] = [this.held[0], this.held[this.held.length - 1].line];
    const place = last === line ? `Line ${line} is` : `Lines ${line} to ${last} are`;
    const start = nameOf(cells.find((cell) => !isBlank(cell))).slice(0, 60);
    return { ...table, notes: [`${place} left out, as a note under the table: "${start}".`] };
  }

  private start(): ColumnBuilder[] {
    if (this.head.length === 0) throw new InputError("The file is empty.");
    const [header, ...body] = this.head.slice(findHeader(this.head));
    if (header.cells.every((cell) => isBlank(cell) || isNumeric(cell))) {
      throw new InputError(`The file has no header: line ${header.line} holds numbers. Add a line of column names.`);
    }
    this.names = header.cells.map(nameOf);
    // R's write.table leaves out the header's cell above the row names.
    const hasRowNames = ({ cells }: Row) => cells.length === this.names.length + 1;
    const isFull = ({ cells }: Row) => !isBlank(cells.at(-1));
    const firstCells = new Set(body.map(({ cells }) => cells[0]));
    if (
      this.mayHaveRowNames &&
      body.length > 1 &&
      body.every(hasRowNames) &&
      body.some(isFull) &&
      firstCells.size === body.length
    ) {
      this.names.unshift("");
    }
    this.needed = this.names.findLastIndex((name) => name !== "") + 1;
    checkTableSize(0, this.needed);
    const builders = this.names.slice(0, this.needed).map((name) => new ColumnBuilder(name, this.capacity));
    this.builders = builders;
    for (const { cells, line } of body) this.addBodyRow(builders, cells, line);
    return builders;
  }

  private addBodyRow(builders: ColumnBuilder[], cells: Cells, line: number): void {
    const isSetOff = line > this.lastLine + 1;
    const mayBeNote = this.rowCount > 0 && (isBlank(cells[this.needed - 1]) || isBlank(cells[0]));
    if (mayBeNote && looksLikeNote({ cells, line }, this.needed, isSetOff)) this.held.push({ cells, line });
    else {
      if (this.held.length > 0) for (const row of this.held.splice(0)) this.addRow(builders, row.cells, row.line);
      this.addRow(builders, cells, line);
    }
  }

  private addRow(builders: ColumnBuilder[], cells: Cells, line: number): void {
    if (cells.length !== this.needed) this.checkWidth(cells, line);
    // Files joined end to end repeat the header.
    if (cells[0] === this.names[0] && builders.every(({ name }, at) => nameOf(cells[at]) === name)) return;
    if (this.rowCount === this.capacity) this.grow(builders);
    if (this.rowCount % 1024 === 0) checkTableSize(this.rowCount + 1, builders.length);
    if (line !== this.lastLine + 1) {
      this.lines.rows.push(this.rowCount);
      this.lines.lines.push(line);
    }
    this.lastLine = line;
    for (let at = 0; at < builders.length; at++) builders[at].addValue(cells[at]);
    this.rowCount++;
  }

  /** Steps are bounded above, since a file's first rows foretell little, and below, so that copying stays cheap. */
  private grow(builders: ColumnBuilder[]): void {
    const factor = Math.min(32, Math.max(1.25, 1.03 / this.shareRead()));
    this.capacity = Math.ceil(this.capacity * factor);
    for (const builder of builders) builder.reserve(this.capacity);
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
