import { spell } from "./labels.js";
import type { Column } from "./table.js";
import { NUMBER_BYTES, writeNumber } from "./write-number.js";

/** A column to write: a list of values, or some rows of a table's column, which keep their spelling. */
export type OutputColumn = { name: string } & ({ cells: ArrayLike<unknown> } | { column: Column; rows: Int32Array });

/** A CSV file as UTF-8, in pieces that each end a line. */
export type Csv = Iterable<Uint8Array<ArrayBuffer>>;

const PIECE_BYTES = 1 << 18;
const [COMMA, LINE_END] = [0x2c, 0x0a];

/** A spreadsheet would run text that starts so as a formula, unless it is a plain number. */
const FORMULA = /^(?![-+]?[\d.]+(e[-+]?\d+)?$)\s*[=+\-@＝＋－＠]|^[\t\r]/i;

function textCell(text: string): string {
  const inert = FORMULA.test(text) ? `'${text}` : text;
  // Semicolons and tabs are quoted as well, because some spreadsheets split on them.
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function valueCell(value: unknown): string {
  if (typeof value === "number") return Number.isNaN(value) ? "NA" : `${value}`;
  if (typeof value === "boolean") return value ? "TRUE" : "FALSE";
  return value === null || value === undefined ? "NA" : textCell(String(value));
}

/** The bytes of some lines. Each cell is followed by a comma, and the last of a line gives way to the line's end. */
class Lines {
  length = 0;
  private bytes = new Uint8Array(0);
  private view = new DataView(this.bytes.buffer);
  private readonly encoder = new TextEncoder();

  addText(text: string): void {
    this.reserve(3 * text.length + 1);
    const { bytes, length } = this;
    // Most cells are a few ASCII characters, which are copied sooner than the encoder is called.
    let count = 0;
    for (; count < text.length && text.charCodeAt(count) < 0x80; count++)
      bytes[length + count] = text.charCodeAt(count);
    if (count < text.length) count = this.encoder.encodeInto(text, bytes.subarray(length)).written;
    this.endCell(length + count);
  }

  addNumber(values: Float64Array | Int32Array, row: number): void {
    this.reserve(NUMBER_BYTES);
    const end = writeNumber(values, row, this.view, this.length);
    if (end < 0) this.addText(valueCell(values[row]));
    else this.endCell(end);
  }

  endLine(): void {
    this.bytes[this.length - 1] = LINE_END;
  }

  /** Hands over the lines, and starts anew. */
  take(): Uint8Array<ArrayBuffer> {
    const piece = this.bytes.slice(0, this.length);
    this.length = 0;
    return piece;
  }

  private endCell(end: number): void {
    this.bytes[end] = COMMA;
    this.length = end + 1;
  }

  private reserve(count: number): void {
    if (this.length + count <= this.bytes.length) return;
    const larger = new Uint8Array(2 * (this.length + count));
    larger.set(this.bytes);
    this.bytes = larger;
    this.view = new DataView(larger.buffer);
  }
}

function cellWriter(output: OutputColumn, lines: Lines): (row: number) => void {
  if ("cells" in output) {
    const { cells } = output;
    if (cells instanceof Float64Array || cells instanceof Int32Array) return (row) => lines.addNumber(cells, row);
    return (row) => lines.addText(valueCell(cells[row]));
  }
  const { column, rows } = output;
  if ("codes" in column) {
    const texts = column.levels.map(textCell);
    return (row) => lines.addText(texts[column.codes[rows[row]]] ?? "NA");
  }
  const { kind, values, padding, spelled } = column;
  return (row) => {
    const at = rows[row];
    const isSpelled = spelled !== undefined && spelled.codes[at] >= 0;
    if (Number.isNaN(values[at]) || !(isSpelled || padding?.[at] || kind === "date")) lines.addNumber(values, at);
    else lines.addText(isSpelled ? textCell(spell(column, at)) : spell(column, at));
  };
}

/** Only one piece is in memory at a time. Numbers keep every digit; missing values are NA. */
export function* csvPieces(columns: OutputColumn[], rowCount: number): Csv {
  const lines = new Lines();
  for (const { name } of columns) lines.addText(textCell(name));
  lines.endLine();
  const writers = columns.map((column) => cellWriter(column, lines));
  for (let row = 0; row < rowCount; row++) {
    if (lines.length > PIECE_BYTES) yield lines.take();
    for (let at = 0; at < writers.length; at++) writers[at](row);
    lines.endLine();
  }
  yield lines.take();
}
