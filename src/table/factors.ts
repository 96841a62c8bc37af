import { formatDate, MS_PER_DAY } from "./dates.js";
import { LevelIndex, labelsOf } from "./labels.js";
import { parseNumber } from "./numbers.js";
import type { StoredColumn } from "./stored.js";
import type { Column, NumberColumn, ReadOptions, TextColumn } from "./table.js";

function levelText(cell: unknown): string {
  if (cell === null || cell === undefined || Number.isNaN(cell)) return "";
  if (typeof cell === "boolean") return cell ? "TRUE" : "FALSE";
  return cell instanceof Date ? formatDate(+cell / MS_PER_DAY) : String(cell).trim().normalize("NFC");
}

/** A factor of a Parquet or Arrow file. Its levels are taken at their word: "NA" is a region, and "2" is a level. */
export function declaredFactor({ name, chunks, factor }: StoredColumn, rowCount: number, options: ReadOptions): Column {
  const missing = new Set(["", ...(options.missing ?? [])]);
  const index = new LevelIndex(name);
  const known = new Map<unknown, number>();
  const codes = new Int32Array(rowCount);
  let row = 0;
  for (const cells of chunks) {
    for (let at = 0; at < cells.length; at++) {
      let code = known.get(cells[at]);
      if (code === undefined) {
        const text = levelText(cells[at]);
        code = missing.has(text) ? -1 : index.codeOf(text);
        known.set(cells[at], code);
      }
      codes[row++] = code;
    }
  }
  const column: TextColumn = { kind: "text", name, codes, levels: index.levels };
  const ordered = factor?.order ? inDeclaredOrder(column, factor.order.map(levelText)) : column;
  // A factor of days or of 0 and 1 still serves where a number is needed, as a time or as an event's status.
  const numbers = ordered.levels.map((level) => parseNumber(level, "."));
  return numbers.some(Number.isNaN) ? ordered : { ...ordered, numbers };
}

/** The column with its levels in this order. Levels that the order lacks come last, and unused ones are left out. */
export function inDeclaredOrder(column: TextColumn, order: string[]): TextColumn {
  const present = new Set(column.levels);
  const levels = [...new Set([...order.filter((level) => present.has(level)), ...column.levels])];
  const places = new Map(levels.map((level, place) => [level, place]));
  const moved = column.levels.map((level) => places.get(level) as number);
  return { ...column, codes: column.codes.map((code) => (code < 0 ? -1 : moved[code])), levels, declared: true };
}

/** Codes for "refused" or "not known" are negative, or all nines but for a last digit of 6 to 9: 9, 98, 999. */
const MISSING_CODE = /^(-\d+|9*[6-9]|77+|88+)$/;

/**
 * A measurement with a few labelled values. Labels on the ends of a scale change nothing. But 999, labelled "Refused"
 * and far from the other values, would be fitted as a number, so the column is refused until the user says what it is.
 */
function checkLabelledCodes(column: NumberColumn, held: number[], labels: Map<number | string, string>): Column {
  const plain = held.filter((value) => !labels.has(value));
  const [least, most] = [plain[0], plain[plain.length - 1]];
  const isApart = (value: number) => value > most + 1 || value < least - 1 || (value < 0 && least >= 0);
  const code = held.find((value) => labels.has(value) && MISSING_CODE.test(String(value)) && isApart(value));
  if (code === undefined) return column;
  const fault = `Column "${column.name}", row ${column.values.indexOf(code) + 1}, has the code ${code}, labelled "${labels.get(code)}", among measurements. If it means a missing value, give --missing=${code}. If it is a measurement, remove its label.`;
  return { ...column, fault };
}

/**
 * A column of codes as a factor whose levels are their labels, in the order of the codes. It stays as it is if half of
 * its different values or more have no label: it is then a measurement, or a scale with only its ends labelled.
 */
export function withValueLabels(column: Column, labels: Map<number | string, string>, options: ReadOptions): Column {
  const missing = new Set(options.missing);
  const isMissing = (code: number | string) => missing.has(labels.get(code) as string);
  const isNumeric = column.kind === "number" && [...labels.keys()].every((code) => typeof code === "number");
  let cells: (number | string | undefined)[];
  if (isNumeric) {
    for (const [row, value] of column.values.entries()) if (isMissing(value)) column.values[row] = Number.NaN;
    cells = Array.from(column.values, (value) => (Number.isNaN(value) ? undefined : value));
  } else {
    const { codes, levels } = labelsOf(column);
    cells = Array.from(codes, (code) => (isMissing(levels[code]) ? undefined : levels[code]));
  }
  const held = [...new Set(cells)].filter((code) => code !== undefined).sort((a, b) => (a < b ? -1 : 1));
  if (isNumeric && 2 * held.filter((code) => labels.has(code)).length <= held.length) {
    return checkLabelledCodes(column, held as number[], labels);
  }
  const texts = held.map((code) => levelText(labels.get(code) || code));
  const uses = new Map<string, number>();
  for (const text of texts) uses.set(text, (uses.get(text) ?? 0) + 1);
  const places = new Map(held.map((code, place) => [code, place]));
  return {
    kind: "text",
    name: column.name,
    codes: Int32Array.from(cells, (code) => (code === undefined ? -1 : (places.get(code) as number))),
    // Two codes with one label stay two levels.
    levels: texts.map((text, place) => (uses.get(text) === 1 ? text : `${text} (${held[place]})`)),
    declared: true,
    ...(isNumeric && { numbers: held as number[] }),
  };
}
