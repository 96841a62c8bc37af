// A subject's risks as numbers.

import { counted } from "../checks/wording.js";
import type { Survival } from "../prognosis/survival.js";
import { causeName, exact } from "./names.js";
import { numberColumn, textColumn } from "./terminal/columns.js";
import { formatFixed, percent } from "./terminal/numbers.js";
import type { TerminalColumn, TextTable } from "./terminal/text.js";

const LISTED_ROWS = 200;

/** The risk of one cause, with its interval. A lone cause has no `status`. */
export interface CauseRisk {
  status?: string;
  risk: Float64Array;
  lower: Float64Array;
  upper: Float64Array;
}

/** For a lone cause, the columns `lower` and `upper` bound the survival, so the risk's interval is their complement. */
export function risksByCause(columns: Survival): CauseRisk[] {
  const complement = (values: Float64Array) => values.map((value) => 1 - value);
  if (columns.risk) return [{ risk: columns.risk, lower: complement(columns.upper), upper: complement(columns.lower) }];
  const statuses = Object.keys(columns).flatMap((name) => (name.startsWith("risk_") ? name.slice("risk_".length) : []));
  return statuses.map((status) => ({
    status,
    risk: columns[`risk_${status}`],
    lower: columns[`lower_${status}`],
    upper: columns[`upper_${status}`],
  }));
}

/** A risk that is merely small or large is never rounded to an impossibility or a certainty. */
function asPercentage(risk: number): string {
  if (risk > 0 && risk < 0.0005) return "<0.1%";
  if (risk < 1 && risk >= 0.9995) return ">99.9%";
  return Number.isNaN(risk) ? "" : `${(100 * risk).toFixed(1)}%`;
}

/** The number of recurrences to expect, in a model that has a recurrent event. */
function recurrenceColumns(columns: Survival, rows: number[], level: number): TerminalColumn[] {
  const { recurrences, lower_recurrences: lower, upper_recurrences: upper } = columns;
  if (!recurrences) return [];
  return [
    numberColumn("recurrences", rows, (row) => formatFixed(recurrences[row], 2)),
    textColumn(`${percent(level)} interval`, rows, (row) =>
      Number.isNaN(lower[row]) ? "" : `${formatFixed(lower[row], 2)} to ${formatFixed(upper[row], 2)}`,
    ),
  ];
}

/** Each cause's risk between two times, in percent. */
export function riskTable(title: string, columns: Survival, level = 0.95): TextTable {
  const { length } = columns.id;
  const rows = Array.from({ length: Math.min(length, LISTED_ROWS) }, (_, row) => row);
  const risks = risksByCause(columns).flatMap(({ status, risk, lower, upper }) => [
    numberColumn(status === undefined ? "risk" : `risk of ${causeName(status)}`, rows, (row) =>
      asPercentage(risk[row]),
    ),
    textColumn(`${percent(level)} interval`, rows, (row) =>
      Number.isNaN(lower[row]) ? "" : `${asPercentage(lower[row])} to ${asPercentage(upper[row])}`,
    ),
  ]);
  const notes = [
    "Each risk is for a subject who is event-free at the first time, given the visits until then.",
    columns.recurrences && "It is the risk of the terminal event or, in a model without one, of the next recurrence.",
    rows.some((row) => columns.extrapolated[row]) && "* Past the longest follow-up in the fitted data.",
    rows.some((row) => Number.isNaN(columns.survival[row])) && "A subject that lacks a covariate has no risk.",
    length > LISTED_ROWS && `These are the first ${LISTED_ROWS} of ${counted(length, "row")}.`,
  ];
  return {
    title,
    columns: [
      textColumn("id", rows, (row) => columns.id[row]),
      numberColumn("from", rows, (row) => exact(columns.from[row])),
      numberColumn("to", rows, (row) => exact(columns.time[row])),
      textColumn("", rows, (row) => (columns.extrapolated[row] ? "*" : "")),
      ...risks,
      ...recurrenceColumns(columns, rows, level),
      numberColumn("measurements", rows, (row) => String(columns.measurements[row])),
    ],
    note: notes.filter(Boolean).join(" "),
  };
}
