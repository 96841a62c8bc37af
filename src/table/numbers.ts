export type DecimalMark = "." | ",";

/** The powers of ten that a double holds exactly. */
export const EXACT_POWERS = Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

/** A sign, digits that may be grouped by thousands, a fraction and an exponent. */
const pattern = (groupers: string, mark: string): RegExp =>
  new RegExp(
    `^([-+−]?)(\\d*|[1-9]\\d{0,2}([${groupers}'’ \\u00a0\\u202f\\u2009])\\d{3}(?:\\3\\d{3})*)(?:[${mark}](\\d*))?([eE][-+]?\\d+)?$`,
  );
const PATTERNS = { ".": pattern(",", "."), ",": pattern(".", ",") };

/** A number as people and spreadsheets write it (1,234.5, 1 234,5, −3, 1E-4), or NaN. */
export function parseNumber(text: string, mark: DecimalMark): number {
  const match = PATTERNS[mark].exec(text);
  if (!match) return Number.NaN;
  const [, sign, whole, grouper, fraction = "", exponent = ""] = match;
  const value = Number(`${grouper ? whole.replaceAll(grouper, "") : whole}.${fraction}${exponent}`);
  if (!Number.isFinite(value)) return Number.NaN;
  return sign === "" || sign === "+" ? value : -value;
}

/** The number that was meant by one stored in single precision: 0.2 for 0.20000000298, the shortest that rounds to it. */
export function widenFloat(value: number): number {
  if (Number.isInteger(value) || !Number.isFinite(value)) return value;
  const magnitude = Math.floor(Math.log10(Math.abs(value)));
  // Single precision keeps any 6 digits, and 9 always identify it.
  for (let digits = 6; digits <= 9; digits++) {
    const scale = EXACT_POWERS[digits - 1 - magnitude];
    const short = scale ? Math.round(value * scale) / scale : Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}
