import { causeName } from "../names.js";
import { alignPoints, formatNumber, percent } from "./numbers.js";
import type { TerminalColumn } from "./text.js";

export function textColumn<Row>(title: string, rows: readonly Row[], cell: (row: Row) => unknown): TerminalColumn {
  return { title, cells: rows.map((row) => String(cell(row) ?? "")), isText: true };
}

export function numberColumn<Row>(title: string, rows: readonly Row[], cell: (row: Row) => string): TerminalColumn {
  return { title, cells: alignPoints(rows.map(cell)) };
}

export interface Estimate {
  estimate: number;
  se?: number;
  lower?: number;
  upper?: number;
}

/** Estimates with their standard errors and intervals, each row to the precision of its own uncertainty. */
export function estimateColumns(rows: readonly Estimate[], level: number, title = "estimate"): TerminalColumn[] {
  const scaleOf = ({ se, lower = Number.NaN, upper = Number.NaN }: Estimate) => se ?? upper - lower;
  const column = (heading: string, key: keyof Estimate) =>
    numberColumn(heading, rows, (row) => formatNumber(row[key], scaleOf(row)));
  return [
    column(title, "estimate"),
    column("SE", "se"),
    column(percent((1 - level) / 2), "lower"),
    column(percent((1 + level) / 2), "upper"),
  ];
}

/** The estimate and its interval on another scale, such as an odds ratio. */
export function mapEstimate({ estimate, lower, upper }: Estimate, f: (value: number) => number): Estimate {
  return {
    estimate: f(estimate),
    ...(lower !== undefined && upper !== undefined && { lower: f(lower), upper: f(upper) }),
  };
}

/** A row of results that may belong to one of several markers or hazards. */
export interface OwnedRow {
  component?: string;
  marker?: number;
  cause?: string;
}

/** Each row's hazard by name. Beside a recurrent event, a single terminal event needs a name too, though it has no status. */
export function causeNames(rows: readonly OwnedRow[]): (string | undefined)[] {
  const hasRecurrent = rows.some(({ cause }) => cause === "recurrent");
  return rows.map(({ cause, component = "event" }) => {
    if (cause) return causeName(cause);
    return hasRecurrent && ["event", "association", "baseline"].includes(component) ? "the terminal event" : undefined;
  });
}

/** What a row belongs to, in models with several markers or causes. */
export function ownerColumns(rows: readonly OwnedRow[], markers: string[]): TerminalColumn[] {
  return [
    textColumn("cause", causeNames(rows), (name) => name),
    textColumn("marker", rows, ({ marker }) => marker && markers[marker - 1]),
  ];
}
