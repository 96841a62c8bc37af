import { InputError } from "../errors.js";
import { formatDate, MS_PER_DAY } from "./dates.js";
import { LevelIndex } from "./labels.js";
import { type DecimalMark, EXACT_POWERS } from "./numbers.js";
import type { NumberColumn } from "./table.js";

const [ZERO, MINUS, POINT, COMMA] = [48, 45, 46, 44];
/** Up to this many digits, both the digits and the power of ten are exact, so their quotient is correctly rounded. */
const EXACT_DIGITS = 15;

/** Stands for a cell that holds a list or an object. Such a column is refused only if a model uses it. */
export const NESTED = "[list or object]";

/** A column as it was read, before its type is known: plain numbers in `values`, every other cell in `spelled`. */
export interface RawColumn extends NumberColumn {
  /** The mark that the plain numbers have, if any has one. */
  mark?: DecimalMark;
  /** Whether some number shows that the mark is decimal: 1,5 does and 1,500 does not. */
  markIsDecimal: boolean;
  hasNumbers: boolean;
}

/** Collects one column's cells into typed arrays, each of which is made only when a cell needs it. */
export class ColumnBuilder {
  private length = 0;
  private values: Float64Array | undefined;
  private padding: Uint8Array | undefined;
  private codes: Int32Array | undefined;
  private readonly index: LevelIndex;
  private mark = 0;
  private markIsDecimal = false;

  constructor(
    readonly name: string,
    private capacity: number,
  ) {
    this.index = new LevelIndex(name);
  }

  /** Makes room for this many cells in all. */
  reserve(capacity: number): void {
    const { values, padding, codes } = this;
    this.capacity = capacity;
    if (values) this.makeValues().set(values);
    if (padding) this.makePadding().set(padding);
    if (codes) this.makeCodes().set(codes);
  }

  addText(cell: string): void {
    if (this.addPlainNumber(cell)) return;
    const text = cell.trim();
    if (text.length < cell.length && this.addPlainNumber(text)) return;
    if (this.values && (text === "" || text === "NA")) this.addNumber(Number.NaN);
    else this.addSpelled(text);
  }

  addValue(value: unknown): void {
    if (typeof value === "number") this.addNumber(value);
    else if (typeof value === "string") this.addText(value);
    else if (value === null || value === undefined) this.addText("");
    else if (typeof value === "boolean") this.addSpelled(value ? "TRUE" : "FALSE");
    else if (typeof value === "bigint") this.addText(String(value));
    else if (value instanceof Date) this.addText(Number.isNaN(+value) ? "" : formatDate(+value / MS_PER_DAY));
    else if (typeof value === "object") this.addSpelled(NESTED);
    else throw new InputError(`Column "${this.name}", row ${this.length + 1}, holds a ${typeof value}.`);
  }

  finish(): RawColumn {
    const { name, length, values, padding, codes } = this;
    const spelled = codes?.subarray(0, length);
    if (spelled) for (let row = 0; row < length; row++) spelled[row]--;
    return {
      kind: "number",
      name,
      values: values?.subarray(0, length) ?? new Float64Array(0),
      padding: padding?.subarray(0, length),
      spelled: spelled && { codes: spelled, levels: this.index.levels },
      mark: this.mark === 0 ? undefined : this.mark === POINT ? "." : ",",
      markIsDecimal: this.markIsDecimal,
      hasNumbers: values !== undefined,
    };
  }

  private makeValues(): Float64Array {
    this.values = new Float64Array(this.capacity);
    return this.values;
  }

  private makePadding(): Uint8Array {
    this.padding = new Uint8Array(this.capacity);
    return this.padding;
  }

  /** Codes count from 1 until `finish`, so that fresh memory means "not spelled". */
  private makeCodes(): Int32Array {
    this.codes = new Int32Array(this.capacity);
    return this.codes;
  }

  private addNumber(value: number): void {
    (this.values ?? this.makeValues())[this.length++] = value;
  }

  private addSpelled(text: string): void {
    (this.codes ?? this.makeCodes())[this.length++] = this.index.codeOf(text) + 1;
  }

  /** Takes the cell if it is like -12.50 or 1.25e-7, and its spelling as an id can be restored or does not matter. */
  private addPlainNumber(cell: string): boolean {
    const start = cell.charCodeAt(0) === MINUS ? 1 : 0;
    let mantissa = 0;
    let markAt = -1;
    let end = start;
    for (; end < cell.length; end++) {
      const code = cell.charCodeAt(end);
      if (code >= ZERO && code <= ZERO + 9) mantissa = mantissa * 10 + (code - ZERO);
      else if (markAt < 0 && (code === POINT || code === COMMA)) markAt = end;
      else break;
    }
    if (markAt < 0) {
      if (end === start || end < cell.length || end - start > EXACT_DIGITS) return false;
      this.notePadding(cell, start, end, end);
      this.addNumber(start ? -mantissa : mantissa);
      return true;
    }

    const mark = cell.charCodeAt(markAt);
    const decimals = end - markAt - 1;
    if (decimals === 0 || (this.mark !== 0 && mark !== this.mark)) return false;
    const isShort = end === cell.length && end - start - 1 <= EXACT_DIGITS;
    const value = isShort
      ? (start ? -mantissa : mantissa) / EXACT_POWERS[decimals]
      : Number(mark === POINT ? cell : cell.replace(",", "."));
    if (!Number.isFinite(value)) return false;
    this.mark = mark;
    const mayGroupThousands = isShort && decimals === 3 && markAt - start <= 3 && cell.charCodeAt(start) > ZERO;
    if (!mayGroupThousands) this.markIsDecimal = true;
    if (isShort) this.notePadding(cell, start, markAt, end);
    this.addNumber(value);
    return true;
  }

  private notePadding(cell: string, start: number, markAt: number, end: number): void {
    let leading = 0;
    while (start + leading < markAt - 1 && cell.charCodeAt(start + leading) === ZERO) leading++;
    let trailing = 0;
    while (end - 1 - trailing > markAt && cell.charCodeAt(end - 1 - trailing) === ZERO) trailing++;
    if (leading + trailing > 0) (this.padding ?? this.makePadding())[this.length] = 16 * leading + trailing;
  }
}
