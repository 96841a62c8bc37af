import type { RawColumn } from "./builder.js";
import { parseDate } from "./dates.js";
import { LevelIndex, spelledLabels } from "./labels.js";
import { type DecimalMark, parseNumber } from "./numbers.js";
import type { Column, Labels, NumberColumn, ReadOptions } from "./table.js";

const MISSING = new Set(["", ".", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NAN", "NaT", "NULL", "(null)", "\\N"]);
/** A spreadsheet's error values, such as #DIV/0!, #NAME? and #N/A, in any of its languages. */
const SPREADSHEET_ERROR = /^#([¡¿]?[\p{Lu}/0_]{3,}[!?]|N\/[ABD]|NV)$/u;
/** Missing among numbers, dates and logicals only: in text, "Na" or "null" may be a level. Stata has .a and SAS .A. */
const LOOSELY_MISSING = /^(na|n\/a|n\.a\.|-?nan|nat|null|<na>|\.[a-z_])$/i;

/** The labels with missing texts taken out and composed and decomposed accents made one. */
function tidy(name: string, { codes, levels }: Labels, isMissing: (text: string) => boolean): Labels {
  if (levels.every((level) => !isMissing(level) && level.normalize("NFC") === level)) return { codes, levels };
  const index = new LevelIndex(name);
  const recoded = levels.map((level) => (isMissing(level) ? -1 : index.codeOf(level.normalize("NFC"))));
  return { codes: codes.map((code) => (code < 0 ? -1 : recoded[code])), levels: index.levels };
}

/** The value of every level, or nothing if one cannot be read. */
function readLevels(levels: string[], read: (text: string) => number): number[] | undefined {
  const values: number[] = [];
  for (const level of levels) {
    const value = read(level);
    if (Number.isNaN(value) && !LOOSELY_MISSING.test(level)) return undefined;
    values.push(value);
  }
  return values;
}

/** The one reading that the candidates which succeed agree on. */
function onlyReading(candidates: (number[] | undefined)[]): number[] | undefined {
  const [first, second] = candidates.filter((candidate) => candidate !== undefined);
  return !second || first.every((value, level) => Object.is(value, second[level])) ? first : undefined;
}

function readDates(levels: string[], order: ReadOptions["dateOrder"]): number[] | undefined {
  const inOrder = (tried: "dmy" | "mdy") => readLevels(levels, (text) => parseDate(text, tried));
  if (order) return inOrder(order);
  // With dots the day always comes first.
  if (levels.some((level) => /^\d\d?\.\d\d?\.\d{4}/.test(level))) return inOrder("dmy");
  return onlyReading([inOrder("dmy"), inOrder("mdy")]);
}

function readLogicals(levels: string[]): number[] | undefined {
  const words = levels.includes("T") && levels.includes("F") ? ["f", "t"] : ["false", "true"];
  return readLevels(levels, (text) => (words.includes(text.toLowerCase()) ? words.indexOf(text.toLowerCase()) : NaN));
}

/** Writes the spelled cells' values into the column, and forgets the spelling of those that are missing. */
function fillSpelled(column: NumberColumn, { codes, levels }: Labels, read: number[]): NumberColumn {
  for (let row = 0; row < codes.length; row++) {
    if (codes[row] < 0) continue;
    column.values[row] = read[codes[row]];
    if (Number.isNaN(column.values[row])) codes[row] = -1;
  }
  return read.every(Number.isNaN) ? column : { ...column, spelled: { codes, levels } };
}

function fromLabels(name: string, labels: Labels, marks: DecimalMark[], options: ReadOptions): Column {
  const { codes, levels } = labels;
  const filled = (kind: NumberColumn["kind"], read: number[]) =>
    fillSpelled({ kind, name, values: new Float64Array(codes.length).fill(Number.NaN) }, labels, read);
  const readNumbers = (mark: DecimalMark) => readLevels(levels, (text) => parseNumber(text, mark));
  const numbers =
    onlyReading(marks.map(readNumbers)) ??
    (options.decimal || marks.length > 1 ? undefined : readNumbers(marks[0] === "." ? "," : "."));
  if (numbers) return filled("number", numbers);
  const dates = readDates(levels, options.dateOrder);
  if (dates) return filled("date", dates);
  const truths = readLogicals(levels);
  if (!truths) return { kind: "text", name, codes, levels, ...(marks.length === 1 && { decimal: marks[0] }) };
  const recoded = codes.map((code) => (code < 0 || Number.isNaN(truths[code]) ? -1 : truths[code]));
  return { kind: "logical", name, codes: recoded, levels: ["FALSE", "TRUE"] };
}

/**
 * Whether a column whose marks all have three digits after them also has a larger whole number, as with 1.453 and 918. A
 * writer of decimals would give 918.000, or else 1.45 somewhere. A file with commas between its cells nearly always has
 * decimal points, so there the whole number must be ten times any marked one.
 */
function seemsGrouped({ values, padding }: RawColumn, delimiter: string | undefined): boolean {
  let [whole, marked] = [0, 0];
  for (let row = 0; row < values.length; row++) {
    const size = Math.abs(values[row]);
    if (Number.isInteger(size) && !((padding?.[row] ?? 0) & 15)) whole = Math.max(whole, size);
    else if (size > marked) marked = size;
  }
  return whole < 1000 && whole > (delimiter === "," || delimiter === undefined ? 10 * marked : marked);
}

/**
 * The marks that may be decimal in a number such as 1,234 or 1.234, which does not say.
 * The rest of the table says, and failing that the delimiter: files with semicolons come from both traditions.
 */
function possibleMarks(column: RawColumn, shown: Set<DecimalMark | undefined>, options: ReadOptions): DecimalMark[] {
  if (options.decimal) return [options.decimal];
  if (column.markIsDecimal && column.mark) return [column.mark];
  if (column.mark && shown.size === 0 && seemsGrouped(column, options.delimiter)) return [".", ","];
  const semicolons = options.delimiter === ";";
  if (column.mark === ".") return shown.has(".") || !(shown.has(",") || semicolons) ? ["."] : [".", ","];
  if (shown.size === 1) return shown.has(".") ? ["."] : [","];
  return semicolons && shown.size === 0 ? [","] : [".", ","];
}

function inferColumn(raw: RawColumn, marks: DecimalMark[], options: ReadOptions): Column {
  const { name, values, padding, spelled, mark } = raw;
  const extra = new Set(options.missing);
  const isMissing = (text: string) => MISSING.has(text) || SPREADSHEET_ERROR.test(text) || extra.has(text);
  if (spelled && !raw.hasNumbers) return fromLabels(name, tidy(name, spelled, isMissing), marks, options);

  for (const text of extra) {
    const code = parseNumber(text, mark ?? ".");
    for (let row = 0; row < values.length; row++) if (values[row] === code) values[row] = Number.NaN;
  }
  if (!mark || (marks.length === 1 && marks[0] === mark)) {
    const column: NumberColumn = { kind: "number", name, values, ...(padding && { padding }) };
    if (!spelled) return column;
    const present = spelled.levels.map((level) => (isMissing(level) ? "na" : level));
    const read = onlyReading(marks.map((tried) => readLevels(present, (text) => parseNumber(text, tried))));
    if (read) return fillSpelled(column, spelled, read);
  }
  return fromLabels(name, tidy(name, spelledLabels(raw, mark), isMissing), marks, options);
}

/** Gives each column its type. One that could be read in two ways stays text, for `checkUnambiguous` to explain. */
export function inferColumns(columns: RawColumn[], options: ReadOptions): Column[] {
  const shown = new Set(columns.filter((column) => column.markIsDecimal).map((column) => column.mark));
  return columns.map((column) => inferColumn(column, possibleMarks(column, shown, options), options));
}
