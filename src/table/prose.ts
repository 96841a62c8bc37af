import { InputError } from "../errors.js";
import type { Table } from "./table.js";

/** A table may have a few sentences above and below it, but not in this share of its lines. */
const PROSE_SHARE = 0.8;

function refuse(): never {
  throw new InputError(
    "This is not a table, but running text. A table has a line of column names, then a line for each observation.",
  );
}

/** Words with few numbers among them, and a space after each comma. */
function isSentence(line: string): boolean {
  const words = line.trim().split(/ +/);
  const hasPhrase = line.split(/[,;]/).some((part) => part.trim().split(/ +/).length >= 3);
  return hasPhrase && !/[\t|]|[,;]\S/.test(line) && words.filter((word) => /\d/.test(word)).length < words.length / 3;
}

/** Refuses the first lines of a file if they are sentences. Cells separated by spaces differ: each line has as many. */
export function checkNotProse(lines: string[]): void {
  const filled = lines.filter((line) => line.trim() !== "");
  const sentences = filled.filter(isSentence);
  if (sentences.length === 0 || sentences.length < PROSE_SHARE * filled.length) return;
  const lengths = new Set(
    sentences.map(
      (line) =>
        line
          .replace(/"[^"]*"/g, "x")
          .trim()
          .split(/ +/).length,
    ),
  );
  const hasNumbers = sentences.filter((line) => /(^| )-?\d/.test(line)).length > sentences.length / 2;
  if (sentences.every((line) => /[.!?]\s*$/.test(line)) || (lengths.size > 1 && !hasNumbers)) refuse();
}

/** Refuses what short lines of text were read as: words in a grid, or one column of sentences. */
export function checkHoldsData({ columns }: Table, isSplitAtSpaces: boolean): void {
  const cells = [...columns.values()].map((column) => (column.kind === "text" ? column.levels : undefined));
  if (cells.includes(undefined)) return;
  if (isSplitAtSpaces || (cells.length === 1 && cells[0]?.every(isSentence))) refuse();
}
