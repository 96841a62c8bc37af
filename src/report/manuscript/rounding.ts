// A table of results as a journal prints it: rounded, with each interval in one column.
import { percent } from "../terminal/numbers.js";
import type { TerminalColumn } from "../terminal/text.js";
import {
  capitalized,
  filledLabels,
  filledNumbers,
  isKnown,
  type NumberName,
  type ResultRow,
  type ResultTable,
} from "./result-table.js";

/** More decimals than this are written with an exponent. */
const MOST_DECIMALS = 7;

/** The decimals that show two digits of a number. */
const decimalsFor = (scale: number): number => Math.max(0, 1 - Math.floor(Math.log10(scale)));

function fixed(value: number | undefined, decimals: number): string {
  if (!isKnown(value)) return "";
  const isPlain = decimals <= MOST_DECIMALS && Math.abs(value) < 1e12;
  const text = isPlain ? Math.abs(value).toFixed(decimals) : Math.abs(value).toExponential(2).replace("-", "−");
  return (value < 0 && /[1-9I]/.test(text) ? "−" : "") + text.replace("Infinity", "∞");
}

/** An estimate is shown to the second digit of its standard error, or else of a quarter of its interval. */
function precisionOf(estimate = Number.NaN, se?: number, lower = Number.NaN, upper = Number.NaN): number {
  const scale = [se, (upper - lower) / 4, Math.abs(estimate) / 10].find((value) => value && Number.isFinite(value));
  return scale ? decimalsFor(scale) : 0;
}

/** The decimals of each row's estimate. Rows that measure the same thing share the most that any of them needs. */
function estimateDecimals({ rows, measures }: ResultTable): number[] {
  const own = rows.map(({ estimate, se, lower, upper }) => precisionOf(estimate, se, lower, upper));
  if (!measures) return own;
  const most = new Map<string, number>();
  for (const [k, measure] of measures.entries()) most.set(measure, Math.max(most.get(measure) ?? 0, own[k]));
  return measures.map((measure) => most.get(measure) as number);
}

/** Two decimals, as is usual. More if the interval is narrow or the ratio small, or a limit would look like 1. */
function ratioDecimals({ ratio, ratioLower, ratioUpper }: ResultRow): number {
  const decimals = Math.max(2, precisionOf(ratio, undefined, ratioLower, ratioUpper) - 1);
  return [ratioLower, ratioUpper].some((limit) => Number(limit?.toFixed(Math.min(decimals, MOST_DECIMALS))) === 1)
    ? decimals + 1
    : decimals;
}

const interval = (lower: number | undefined, upper: number | undefined, decimals: number): string =>
  isKnown(lower) || isKnown(upper) ? `${fixed(lower, decimals) || "?"} to ${fixed(upper, decimals) || "?"}` : "";

const degrees = (df?: number): string => fixed(df, Number.isInteger(df) ? 0 : 1);

/** The heading and the cell of each number that is printed. The upper limits are in their lower limits' columns. */
const PRINTED: Partial<Record<NumberName, [heading: string, cell: (row: ResultRow, decimals: number) => string]>> = {
  clusters: ["n", ({ clusters }) => fixed(clusters, 0)],
  rows: ["Rows", ({ rows }) => fixed(rows, 0)],
  estimate: ["Estimate", ({ estimate }, decimals) => fixed(estimate, decimals)],
  se: ["SE", ({ se }, decimals) => fixed(se, decimals)],
  lower: ["CI", ({ lower, upper }, decimals) => interval(lower, upper, decimals)],
  ratio: ["Ratio", (row) => fixed(row.ratio, ratioDecimals(row))],
  ratioLower: ["CI", (row) => interval(row.ratioLower, row.ratioUpper, ratioDecimals(row))],
  statistic: ["Statistic", ({ statistic }) => fixed(statistic, 2)],
  df: ["df", ({ df }) => degrees(df)],
  denominatorDf: ["Error df", ({ denominatorDf }) => degrees(denominatorDf)],
  p: ["p", ({ p }) => (isKnown(p) && p < 0.001 ? "<0.001" : fixed(p, 3))],
};

/** Whether a number would only repeat what the other columns say. */
function isRedundant(name: NumberName, filled: NumberName[], { rows }: ResultTable): boolean {
  if (name === "lower") return filled.includes("ratioLower");
  if (name === "statistic") return filled.includes("estimate");
  return name === "rows" && rows.every((row) => row.rows === row.clusters);
}

export function printedColumns(table: ResultTable): TerminalColumn[] {
  const { rows, headings, level = 0.95 } = table;
  const labels = filledLabels(table).map(({ name, title = name, cells, readable }) => ({
    title: capitalized(title),
    cells: readable ?? cells.map((cell) => String(cell ?? "")),
    isText: true,
  }));
  const filled = filledNumbers(table);
  const decimals = estimateDecimals(table);
  const numbers = filled.flatMap((name) => {
    if (!PRINTED[name] || isRedundant(name, filled, table)) return [];
    const [heading, cell] = PRINTED[name];
    return {
      title: headings?.[name] ?? (heading === "CI" ? `${percent(level)} CI` : heading),
      cells: rows.map((row, k) => cell(row, decimals[k])),
    };
  });
  return [...labels, ...numbers];
}
