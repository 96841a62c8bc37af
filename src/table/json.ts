import { InputError } from "../errors.js";
import { limits } from "../limits.js";
import { fromColumns, fromRows, isFactorRecord } from "./convert.js";
import { GridReader } from "./grid.js";
import type { ReadOptions, Table } from "./table.js";
import { isRecord } from "./table.js";

/** A string, or what JSON.parse would spoil: Python's NaN, and an integer too long for a double. */
const STRING_OR_INEXACT = /"[^"\\]*(?:\\.[^"\\]*)*"|NaN|(?<![\d.eE+-])-?\d{16,}(?![\d.eE])/g;

/** A table is at most four levels deep. This leaves room for nested cells, and is far below what exhausts the stack. */
const DEEPEST = 100;

function checkDepth(text: string, what: string): void {
  let depth = 0;
  let inString = false;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') inString = !inString;
    else if (inString) at += character === "\\" ? 1 : 0;
    else if (character === "]" || character === "}") depth--;
    else if ((character === "[" || character === "{") && ++depth > DEEPEST) {
      throw new InputError(`${what} is not a table: its brackets are nested over ${DEEPEST} deep, the limit.`);
    }
  }
}

function parse(text: string, what: string): unknown {
  checkDepth(text, what);
  const exact = /[:,[]\s*(-?\d{16}|NaN)/.test(text)
    ? text.replace(STRING_OR_INEXACT, (token) => (token.startsWith('"') ? token : `"${token}"`))
    : text;
  try {
    return JSON.parse(exact);
  } catch (error) {
    throw new InputError(`${what} is not valid JSON: ${(error as Error).message}`);
  }
}

function fromGrid(rows: unknown[][], options: ReadOptions): Table {
  const grid = new GridReader();
  for (const [at, cells] of rows.entries()) grid.add(cells, at + 1);
  return { ...grid.finish(options), lines: undefined };
}

function fromValue(value: unknown, options: ReadOptions): Table {
  if (Array.isArray(value)) return value.every(Array.isArray) ? fromGrid(value, options) : fromRows(value, options);
  const record = value as Record<string, unknown>;
  const entries = Object.entries(record);
  // pandas writes { columns, data } as its "split" form, and { column: { row: value } } by default.
  if (Array.isArray(record.columns) && Array.isArray(record.data) && record.data.every(Array.isArray)) {
    return fromGrid([record.columns, ...record.data], options);
  }
  const rowLists = entries.filter(([, list]) => Array.isArray(list) && isRecord(list[0]));
  if (rowLists.length === 1) return fromRows(rowLists[0][1] as unknown[], options);
  if (entries.length > 0 && entries.every(([, cells]) => isRecord(cells) && !isFactorRecord(cells))) {
    const parts = entries as [string, Record<string, unknown>][];
    if (parts.every(([key]) => /^\d+$/.test(key)))
      return fromRows(
        parts.map(([, row]) => row),
        options,
      );
    const rows = [...new Set(parts.flatMap(([, cells]) => Object.keys(cells)))];
    return fromColumns(
      parts.map(([name, cells]) => [name, rows.map((row) => cells[row])]),
      options,
    );
  }
  return fromColumns(entries, options);
}

/** Reads an array of rows, an object of columns, pandas' forms, or one row object a line. */
export async function readJson(pieces: AsyncIterable<string>, options: ReadOptions): Promise<Table> {
  let text = "";
  for await (const piece of pieces) {
    if (text.length + piece.length > limits.jsonBytes) {
      throw new InputError(`The JSON file is over ${limits.jsonBytes} bytes, the limit. Save it as CSV or Parquet.`);
    }
    text += piece;
  }
  if (!/^\s*\{[^\r\n]*\}\s*[\r\n]\s*\{/.test(text)) return fromValue(parse(text, "The file"), options);
  const rows = text
    .split(/\r\n?|\n/)
    .flatMap((line, at) => (line.trim() === "" ? [] : [parse(line, `Line ${at + 1}`)]));
  return fromRows(rows, options);
}
