const DIGITS = 4;

const orderOf = (value: number): number => Math.floor(Math.log10(Math.abs(value)));

/** `value` to the decimal place of the fourth digit of `scale`, which is its standard error where it has one. */
export function formatNumber(value: number | undefined, scale?: number): string {
  if (value === undefined || Number.isNaN(value)) return "";
  if (value === 0 || !Number.isFinite(value)) return String(value).replace("Infinity", "Inf");
  const place = orderOf(scale && Number.isFinite(scale) ? scale : value) - DIGITS + 1;
  if (place >= -9 && Math.abs(value) < 1e12) return value.toFixed(Math.max(0, -place));
  return value.toExponential(Math.min(Math.max(orderOf(value) - place, 1), 15));
}

/** Four digits, without trailing zeros. */
export const brief = (value: number): string => String(Number(formatNumber(value)));

export function formatP(p: number | undefined): string {
  if (p === undefined || Number.isNaN(p)) return "";
  return p < 0.0001 ? "<0.0001" : p.toFixed(4);
}

/** `p = 0.0123` or `p < 0.0001`. */
export const stateP = (p?: number): string => `p ${formatP(p).replace(/^<?/, (less) => (less ? "< " : "= "))}`;

export const formatFixed = (value: number | undefined, decimals: number): string =>
  value === undefined || Number.isNaN(value) ? "" : value.toFixed(decimals);

/** 95% for 0.95. */
export const percent = (share: number): string => `${Number((100 * share).toPrecision(6))}%`;

/** Pads numbers on the right, so that their decimal points line up when they are set flush right. */
export function alignPoints(cells: string[]): string[] {
  const tails = cells.map((cell) => (cell.includes(".") ? cell.length - cell.indexOf(".") : 0));
  const longest = tails.reduce((a, b) => Math.max(a, b), 0);
  return cells.map((cell, at) => cell && cell + " ".repeat(longest - tails[at]));
}
