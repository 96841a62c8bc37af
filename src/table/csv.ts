import Papa from "papaparse";
import { InputError } from "../errors.js";
import { limits } from "../limits.js";
import { GridReader } from "./grid.js";
import { checkHoldsData, checkNotProse } from "./prose.js";
import type { ReadOptions, Table } from "./table.js";

/** In order of preference: where both split the lines evenly, commas are decimal marks or part of the text. */
const DELIMITERS = ["\t", ";", ",", "|"];
const SAMPLE_LINES = 60;
const SAMPLE_LENGTH = 30_000;

function splitRows(text: string, delimiter: string, isPartial: boolean): Papa.ParseResult<string[]> {
  // Its "fast mode" splits each line with String.split, which is the slower of its two ways.
  return new Papa.Parser({ delimiter, newline: "\n", fastMode: false }).parse(text, 0, isPartial);
}

/**
 * The delimiter that splits the most lines into the same number of cells.
 * Papa Parse's own guess goes by the first lines alone, and is misled by a title or by decimal commas.
 */
function findDelimiter(text: string): string {
  const stated = /^"?sep=(.)"?\n/i.exec(text);
  if (stated) return stated[1];
  const sample = text.split("\n", SAMPLE_LINES).join("\n");
  checkNotProse(sample.split("\n"));
  let best = { delimiter: /\S +\S/.test(sample.split("\n")[1] ?? "") ? " " : ",", lines: 0 };
  for (const delimiter of DELIMITERS.filter((candidate) => sample.includes(candidate))) {
    const linesByWidth = new Map<number, number>();
    for (const { length } of splitRows(sample, delimiter, false).data) {
      if (length > 1) linesByWidth.set(length, (linesByWidth.get(length) ?? 0) + 1);
    }
    const lines = Math.max(0, ...linesByWidth.values());
    if (lines > best.lines) best = { delimiter, lines };
  }
  return best.delimiter;
}

/** Removes spaces between a delimiter and an opening quote, which would make the quotes part of the text. */
function unpadQuotes(text: string, delimiter: string): string {
  return text.replace(/"[^"]*(?:"|$)| +(?=")/g, (match, at) =>
    match[0] === " " && text[at - 1] === delimiter ? "" : match,
  );
}

/** Columns aligned by spaces, with one space between cells. */
function closeUp(text: string, isPartial: boolean): string {
  return text.replace(/"[^"]*(?:"|$)| +/g, (match, at) => {
    if (match[0] !== " ") return match;
    const next = text[at + match.length] ?? (isPartial ? "" : "\n");
    return at === 0 || text[at - 1] === "\n" || next === "\n" ? "" : " ";
  });
}

function lineBreaks(cells: string[]): number {
  let count = 0;
  for (const cell of cells) if (cell.includes("\n")) count += cell.split("\n").length - 1;
  return count;
}

/** Reads delimited text piece by piece, so that only the typed columns grow with the file. */
export async function readDelimited(
  pieces: AsyncIterable<string>,
  options: ReadOptions,
  shareRead?: () => number,
): Promise<Table> {
  const grid = new GridReader(shareRead);
  let delimiter = options.delimiter === "tab" || options.delimiter === "\\t" ? "\t" : options.delimiter;
  if (delimiter !== undefined && !/^[^"\r\n]$/.test(delimiter)) {
    throw new InputError(`Option delimiter must be one character, or "tab", not "${delimiter}".`);
  }
  let line = 1;

  /** Takes the complete rows, and returns the rest of the text. */
  function consume(raw: string, isPartial: boolean): string {
    // A carriage return at the very end may be half of a line end, so it waits for the next piece.
    let text = raw.includes("\r") ? raw.replace(isPartial ? /\r\n|\r(?!$)/g : /\r\n?/g, "\n") : raw;
    delimiter ??= findDelimiter(text);
    grid.mayHaveRowNames = delimiter !== ",";
    const hasQuotes = text.includes('"');
    if (delimiter === " ") text = closeUp(text, isPartial);
    else if (hasQuotes && text.includes(`${delimiter} "`)) text = unpadQuotes(text, delimiter);
    const { data, errors, meta } = splitRows(text, delimiter, isPartial);
    const badRow = errors[0]?.row ?? -1;
    for (let row = 0; row < data.length; row++) {
      if (row === badRow) throw quoteError(line);
      grid.add(data[row], line);
      line += hasQuotes ? 1 + lineBreaks(data[row]) : 1;
    }
    return text.slice(meta.cursor);
  }

  let pending = "";
  let enough = SAMPLE_LENGTH;
  for await (const piece of pieces) {
    pending += piece;
    if (pending.length < enough) continue;
    pending = consume(pending, true);
    if (pending.length > limits.rowLength) {
      throw new InputError(`Line ${line} runs past ${limits.rowLength} characters, the limit. Is a quote left open?`);
    }
    enough = 2 * pending.length;
  }
  consume(pending, false);
  const table = grid.finish({ ...options, delimiter });
  if (options.delimiter === undefined) checkHoldsData(table, delimiter === " ");
  return table;
}

function quoteError(line: number): InputError {
  return new InputError(`Line ${line} has a quote that does not close its cell. Inside a quoted cell, write " as "".`);
}
