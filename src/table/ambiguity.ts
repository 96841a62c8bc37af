import { InputError } from "../errors.js";
import { NESTED } from "./builder.js";
import { isDetectionLimit } from "./censored.js";
import { parseDate } from "./dates.js";
import { describeRow } from "./lookup.js";
import { parseNumber } from "./numbers.js";
import type { Column, Table, TextColumn } from "./table.js";

/** With more different numbers than this, a column is a measurement and not a set of categories. */
const MOST_CATEGORIES = 10;
const OPEN_CATEGORY = /^\d+ ?\+$/;
/** A number with a currency before it or a unit after it, or a time such as 1:30 or 3 days 04:00. */
const WITH_UNIT = /^[-+]?([$€£¥]?) ?\d[\d.,]*(?::\d\d)*\s?([\p{L}%°$€£¥][^\s]*(?: \p{L}+)?)?(?: [\d:.]+)?$/u;
/** A measurement has one unit or a few (day and days, mg and g). Labels such as 1A, 1B, 2C and 2D have more. */
const MOST_UNITS = 3;
/** AA, Aa and aa are different on purpose. */
const GENOTYPE = /^(([a-z])\/?\2)+$/;

/** What is wrong, and the level that shows it. */
interface Doubt {
  level: number;
  reason: string;
}

const isNumber = (text: string): boolean =>
  !Number.isNaN(parseNumber(text, ".")) || !Number.isNaN(parseNumber(text, ","));

/** Whether the levels are categories such as 0, 1, 2 and >2: every count from 0 or 1 up to an open last one. */
function isCappedCount(levels: string[]): boolean {
  const counts = levels.filter((text) => /^\d$/.test(text)).map(Number);
  const [least, most] = [Math.min(...counts), Math.max(...counts)];
  const last = new RegExp(`^(> ?${most}|(>=|≥) ?${most + 1})$`);
  const isComplete = least <= 1 && counts.length === most - least + 1;
  return isComplete && counts.length === levels.length - 1 && levels.some((text) => last.test(text));
}

/** A level that shows a column to be measurements typed with their unit, or −1. */
function levelWithUnit(levels: string[], numeric: boolean[]): number {
  if (levels.length <= MOST_CATEGORIES) return -1;
  const matches = levels.map((text, at) => (numeric[at] ? null : WITH_UNIT.exec(text)));
  const units = new Set(matches.flatMap((match) => (match ? [`${match[1]}${match[2]}`.toLowerCase()] : [])));
  const others = matches.filter((match, at) => !match && !numeric[at]).length;
  return units.size <= MOST_UNITS && others <= levels.length / 10 ? matches.findIndex(Boolean) : -1;
}

function doubtNumbers({ name, levels }: TextColumn, counts: Int32Array): Doubt | undefined {
  const numeric = levels.map(isNumber);
  const numberLevels = numeric.filter(Boolean).length;
  if (numberLevels === levels.length) {
    const level = levels.findIndex((text) => parseNumber(text, ".") !== parseNumber(text, ","));
    const reason =
      "where the mark could be decimal or for thousands. Write all numbers alike, or set --decimal to . or ,";
    return level < 0 ? undefined : { level, reason };
  }
  const asCategories = `If these are categories, write factor(${name}).`;
  if (isCappedCount(levels)) return undefined;
  const unit = levelWithUnit(levels, numeric);
  if (unit >= 0) return { level: unit, reason: `where a plain number is needed. Remove the unit. ${asCategories}` };
  const limit = levels.findIndex(isDetectionLimit);
  const others = levels.filter((text, at) => !numeric[at] && !isDetectionLimit(text)).length;
  if (limit >= 0 && numberLevels > others) {
    const reason = `among numbers. If it is a limit of detection in the response, write censor(${name}). In a predictor, replace it with a number. ${asCategories}`;
    return { level: limit, reason };
  }
  let numberRows = 0;
  let textRows = 0;
  for (let level = 0; level < levels.length; level++) {
    if (numeric[level]) numberRows += counts[level];
    else textRows += counts[level];
  }
  const isMeasurement = numberLevels > MOST_CATEGORIES && numberRows > textRows / 4;
  const level = levels.findIndex((text, at) => !numeric[at] && (isMeasurement || !OPEN_CATEGORY.test(text)));
  if (numberLevels === 0 || level < 0) return undefined;
  const isRare = textRows < numberRows / Math.min(2 * numberLevels, 10) || (textRows === 1 && numberRows > 2);
  if (!isMeasurement && !isRare) return undefined;
  return { level, reason: `among numbers. Replace it with a number, or with NA if it is missing. ${asCategories}` };
}

/** Databases write null for a missing value, but it is also the name of a genotype and of a control condition. */
function doubtNull({ name, levels }: TextColumn): Doubt | undefined {
  const level = levels.indexOf("null");
  const reason = `which may mean a missing value. If it does, give --missing null. If it is a category, write factor(${name}).`;
  return level < 0 ? undefined : { level, reason };
}

function doubtDates({ name, levels }: TextColumn): Doubt | undefined {
  const dayFirst = levels.map((text) => parseDate(text, "dmy"));
  const monthFirst = levels.map((text) => parseDate(text, "mdy"));
  const strays = levels.map((_, level) => Number.isNaN(dayFirst[level]) && Number.isNaN(monthFirst[level]));
  if (strays.filter(Boolean).length >= levels.length / 2) return undefined;
  if (strays.includes(true)) {
    const reason = `among dates. Correct it, or make it NA. If these are categories, write factor(${name}).`;
    return { level: strays.indexOf(true), reason };
  }
  if (dayFirst.some(Number.isNaN)) {
    const reason = "which has the month first, unlike the other dates. Write all dates as 2020-04-03.";
    return { level: dayFirst.findIndex(Number.isNaN), reason };
  }
  const unlike = monthFirst.findIndex(Number.isNaN);
  if (unlike >= 0) return { level: unlike, reason: "which cannot have the month first. Check --date-order." };
  const reason = "which could have the day or the month first. Set --date-order to dmy or mdy.";
  return {
    level: Math.max(
      0,
      dayFirst.findIndex((days, level) => days !== monthFirst[level]),
    ),
    reason,
  };
}

/** Terminal colours and HTML tags, which, like Markdown's **, come along when a cell is pasted. */
const MARKUP = /\p{Cc}\[[\d;]*m|<\/?(b|i|u|em|strong|span|br|p) ?\/?>/giu;

/** A text without what typing leaves to chance: letter case and width, spacing, unseen characters, a final period. */
const looseSpelling = (text: string): string =>
  text
    .replace(MARKUP, "")
    .replace(/^\*\*(.+)\*\*$/, "$1")
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\S ]|[^ -\uffff]|[\u200b\u00ad]/g, " ")
    .replace(/ +/g, " ")
    .replace(/[ .]+$/, "");

function doubtSpelling({ levels }: TextColumn, counts: Int32Array): Doubt | undefined {
  const seen = new Map<string, number>();
  for (let level = 0; level < levels.length; level++) {
    const key = looseSpelling(levels[level]);
    const twin = seen.get(key);
    if (twin !== undefined && !GENOTYPE.test(key)) {
      const [rare, usual] = counts[level] <= counts[twin] ? [level, twin] : [twin, level];
      return { level: rare, reason: `beside "${levels[usual]}". Spell them alike, or rename one if they differ.` };
    }
    seen.set(key, level);
  }
  return undefined;
}

/**
 * Refuses a text column that was probably meant otherwise: numbers or dates with a stray text, dates and numbers that
 * can be read in two ways, or one level in two spellings. Inside `factor()` only the spelling is in question.
 */
export function checkUnambiguous(table: Table, column: Column, inFactor = false): void {
  if (column.fault) throw new InputError(column.fault);
  if (column.kind !== "text" || column.numbers) return;
  const counts = new Int32Array(column.levels.length);
  for (let row = 0; row < column.codes.length; row++) if (column.codes[row] >= 0) counts[column.codes[row]]++;
  const nested = column.levels.indexOf(NESTED);
  // R makes a factor of a measurement with one stray text, so only a factor of few levels is taken at its word.
  const isFactor = inFactor || (column.declared && column.levels.length <= MOST_CATEGORIES);
  const doubt =
    (nested >= 0 ? { level: nested, reason: "where a single value is needed." } : undefined) ??
    (isFactor ? undefined : (doubtNumbers(column, counts) ?? doubtDates(column) ?? doubtNull(column))) ??
    doubtSpelling(column, counts);
  if (!doubt) return;
  const place = describeRow(table, column.codes.indexOf(doubt.level));
  throw new InputError(
    `Column "${column.name}", ${place}, has "${column.levels[doubt.level].slice(0, 80)}" ${doubt.reason}`,
  );
}
