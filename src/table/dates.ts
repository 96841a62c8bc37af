import type { ReadOptions } from "./table.js";

export const MS_PER_DAY = 86_400_000;

type DateOrder = NonNullable<ReadOptions["dateOrder"]>;

const MONTHS = "january february march april may june july august september october november december".split(" ");
const CLOCK =
  /(?:T|,?\s+|:(?=\d\d:\d\d:\d\d))(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*([ap]m)?\s*(?:Z|UTC|GMT)?(?:([+-]\d\d):?(\d\d)?)?$/i;
const YEAR_FIRST = /^(\d{4})([-/.])(\d\d?)\2(\d\d?)$/;
const YEAR_LAST = /^(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)$/;
const DAY_THEN_NAME = /^(\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?([a-z]{3,9})\.?,?[-/ ]?(\d{4}|\d\d)$/i;
const NAME_THEN_DAY = /^([a-z]{3,9})\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})$/i;

function calendarDay(yearText: string, month: number, day: number): number {
  const short = Number(yearText);
  const year = yearText.length > 2 ? short : short + (short < 40 ? 2000 : 1900);
  const date = new Date(Date.UTC(year, month - 1, day));
  return date.getUTCMonth() === month - 1 && date.getUTCFullYear() === year ? date.getTime() / MS_PER_DAY : Number.NaN;
}

const monthNamed = (name: string): number => MONTHS.findIndex((month) => month.startsWith(name.toLowerCase())) + 1;

function parseDay(text: string, order: DateOrder): number {
  let match = YEAR_FIRST.exec(text);
  if (match) return calendarDay(match[1], +match[3], +match[4]);
  match = YEAR_LAST.exec(text);
  if (match) {
    const [day, month] = order === "dmy" ? [match[1], match[3]] : [match[3], match[1]];
    return calendarDay(match[4], +month, +day);
  }
  match = DAY_THEN_NAME.exec(text);
  if (match) return calendarDay(match[3], monthNamed(match[2]), +match[1]);
  match = NAME_THEN_DAY.exec(text);
  return match ? calendarDay(match[3], monthNamed(match[1]), +match[2]) : Number.NaN;
}

/** Days since 1970-01-01, or NaN. A time without a zone counts as UTC, so that the result is the same everywhere. */
export function parseDate(text: string, order: DateOrder): number {
  if (text.length < 6 || text.length > 50) return Number.NaN;
  const clock = CLOCK.exec(text);
  if (!clock) return parseDay(text, order);
  const [, hour, minute, second = "0", half, zoneHour = "0", zoneMinute = "0"] = clock;
  if (+hour > 24 || +minute > 59) return Number.NaN;
  const hours = half ? (+hour % 12) + (half.toLowerCase() === "pm" ? 12 : 0) : +hour;
  const zone = +zoneHour * 60 + (zoneHour.startsWith("-") ? -zoneMinute : +zoneMinute);
  return parseDay(text.slice(0, clock.index), order) + ((hours * 60 + +minute - zone) * 60 + +second) / 86_400;
}

/** ISO 8601, without the time when it is midnight. */
export function formatDate(days: number): string {
  return new Date(Math.round(days * MS_PER_DAY)).toISOString().replace(/T00:00:00\.000Z|\.000(?=Z)/, "");
}

/** Whether days since 1970-01-01 fall in the years 1 to 9999. */
export const isCalendarDay = (days: number): boolean => days >= -719_162 && days < 2_932_897;
