import type { Column } from "./table.js";

/** Days in each unit that visits are named in. A single letter is left out: "M1" and "D2" need not be times. */
const UNITS: [name: RegExp, days: number][] = [
  [/^(minutes?|mins?)$/, 1 / 1440],
  [/^(hours?|hrs?)$/, 1 / 24],
  [/^days?$/, 1],
  [/^(weeks?|wks?)$/, 7],
  [/^(months?|mos?|mths?)$/, 365.25 / 12],
  [/^(years?|yrs?)$/, 365.25],
];
/** The stages of a study, in order. The empty place is for every other text. */
const STAGES = [
  /^screen(ing)?\b/,
  /^(baseline|bl|before|pre(-?(test|op|dose|treatment))?)(\b|\d)/,
  undefined,
  /^(after|post(-?(test|op|dose|treatment))?|end of (treatment|study)|eot|eos|final)(\b|\d)/,
  /^(follow[-_ ]?up|fu)(\b|\d)/,
];
/** A hyphen is a minus sign only at the start or after a space: "Day -1", but "Visit-1". */
const NUMBER = /((?:(?<=^| )-)?\d+(?:\.\d+)?)/;

/** Whether a text names a stage of a study, such as Baseline, post or Follow-up. */
export const isStage = (text: string): boolean => STAGES.some((stage) => stage?.test(text.toLowerCase()));

/** What a text is sorted by: its stage, then its words and numbers in turn. */
function keyOf(text: string): (string | number)[] {
  const plain = text.toLowerCase().replace("−", "-");
  const named = STAGES.findIndex((stage) => stage?.test(plain));
  const stage = named < 0 ? STAGES.indexOf(undefined) : named;
  const parts = plain.split(NUMBER).map((part, at) => (at % 2 ? Number(part) : part.replace(/^[-_ ]+|[-_ ]+$/g, "")));
  const unit = parts.length === 3 ? UNITS.find(([name]) => name.test(`${parts[0]}${parts[2]}`)) : undefined;
  return unit ? [stage, "", (parts[1] as number) * unit[1], ""] : [stage, ...parts];
}

/**
 * The order in which people list visits: Week 8 before Week 16, Day 10 before Week 2 before Month 1, and Screening and
 * Baseline before them all. Other texts are in alphabetical order, with the numbers in them compared as numbers.
 */
export function compareNatural(a: string, b: string): number {
  const [left, right] = [keyOf(a), keyOf(b)];
  for (let at = 0; at < Math.min(left.length, right.length); at++) {
    if (left[at] !== right[at]) return left[at] < right[at] ? -1 : 1;
  }
  return left.length - right.length || (a < b ? -1 : a > b ? 1 : 0);
}

/** Some of a column's levels in the order of visits: the one that its file declares, or else the natural one. */
export function inVisitOrder(column: Column, levels: Iterable<string>): string[] {
  const wanted = new Set(levels);
  if (column.kind !== "text" || !column.declared) return [...wanted].sort(compareNatural);
  return column.levels.filter((level) => wanted.has(level));
}
