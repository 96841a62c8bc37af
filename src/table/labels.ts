import { InputError } from "../errors.js";
import { limits } from "../limits.js";
import { formatDate } from "./dates.js";
import type { Column, Labels, NumberColumn } from "./table.js";

/** Numbers texts in order of first appearance. */
export class LevelIndex {
  readonly levels: string[] = [];
  private readonly codes = new Map<string, number>();

  constructor(private readonly columnName: string) {}

  codeOf(text: string): number {
    const known = this.codes.get(text);
    if (known !== undefined) return known;
    if (this.levels.length >= limits.distinctTexts) {
      throw new InputError(`Column "${this.columnName}" has over ${limits.distinctTexts} different texts, the limit.`);
    }
    // A copy, because a slice would keep the whole chunk of the file that it came from alive.
    const level = ` ${text}`.slice(1);
    this.codes.set(level, this.levels.length);
    return this.levels.push(level) - 1;
  }
}

/** One cell of a number or date column as it was written. */
export function spell({ kind, values, padding, spelled }: NumberColumn, row: number, mark = "."): string {
  if (spelled && spelled.codes[row] >= 0) return spelled.levels[spelled.codes[row]];
  const value = values[row];
  if (kind === "date") return formatDate(value);
  let digits = String(Math.abs(value));
  if (padding?.[row] && !digits.includes("e")) {
    const trailing = padding[row] & 15;
    const point = trailing > 0 && Number.isInteger(value) ? "." : "";
    digits = "0".repeat(padding[row] >> 4) + digits + point + "0".repeat(trailing);
  }
  return (value < 0 ? "-" : "") + (mark === "." ? digits : digits.replace(".", mark));
}

/** Labels by direct look-up, for plain whole numbers in a range not much wider than the column is long. */
function compactIntegerLabels({ kind, values, padding, spelled }: NumberColumn): Labels | undefined {
  if (kind === "date" || padding || spelled) return undefined;
  let least = Infinity;
  let most = -Infinity;
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    if (Number.isNaN(value)) continue;
    if (!Number.isInteger(value)) return undefined;
    if (value < least) least = value;
    if (value > most) most = value;
  }
  if (most < least || most - least > 4 * values.length + 1000) return undefined;
  const seen = new Int32Array(most - least + 1);
  const codes = new Int32Array(values.length).fill(-1);
  const levels: string[] = [];
  for (let row = 0; row < values.length; row++) {
    if (Number.isNaN(values[row])) continue;
    const slot = values[row] - least;
    if (seen[slot] === 0) seen[slot] = levels.push(String(values[row]));
    codes[row] = seen[slot] - 1;
  }
  return { codes, levels };
}

/** Labels by the spelling of each cell, with `mark` as the decimal mark. */
export function spelledLabels(column: NumberColumn, mark = "."): Labels {
  const { values, padding, spelled } = column;
  const index = new LevelIndex(column.name);
  const codes = new Int32Array(values.length).fill(-1);
  for (let row = 0; row < values.length; row++) {
    const isSpelled = spelled !== undefined && spelled.codes[row] >= 0;
    if (!isSpelled && Number.isNaN(values[row])) continue;
    const repeats =
      row > 0 &&
      (isSpelled || (values[row] === values[row - 1] && padding?.[row] === padding?.[row - 1])) &&
      spelled?.codes[row] === spelled?.codes[row - 1];
    codes[row] = repeats ? codes[row - 1] : index.codeOf(spell(column, row, mark));
  }
  return { codes, levels: index.levels };
}

const cache = new WeakMap<NumberColumn, Labels>();

/**
 * Any column as text, exactly as it was spelled: 007 and 7 differ, as do integers past 2^53.
 * The result is shared, so callers must not change it.
 */
export function labelsOf(column: Column): Labels {
  if ("codes" in column) return column;
  const labels = cache.get(column) ?? compactIntegerLabels(column) ?? spelledLabels(column);
  cache.set(column, labels);
  return labels;
}
