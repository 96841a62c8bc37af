export type DecimalMark = "." | ",";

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
