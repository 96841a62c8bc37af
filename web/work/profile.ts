import type { Column, Table } from "../../src/workbench.js";
import { checkUnambiguous, extent, formatDate, InputError, isText, sortTexts } from "../../src/workbench.js";

/** What the page shows of a column, and needs for its form. */
export interface ColumnProfile {
  name: string;
  kind: Column["kind"];
  missing: number;
  /** Its values, when there are few enough to choose among. */
  values?: string[];
  /** Its range, or some of its levels. */
  summary: string;
  /** Why a model would refuse it. */
  doubt?: string;
}

export interface Profile {
  rowCount: number;
  columns: ColumnProfile[];
}

const FEW = 8;

function doubtOf(table: Table, column: Column): string | undefined {
  try {
    checkUnambiguous(table, column);
    return undefined;
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
}

function describe(table: Table, column: Column): ColumnProfile {
  const { name, kind } = column;
  let missing = 0;
  if (isText(column)) {
    const { codes, levels } = column;
    for (let row = 0; row < codes.length; row++) if (codes[row] < 0) missing++;
    const values = levels.length <= FEW ? sortTexts([...levels]) : undefined;
    const shown = (values ?? levels.slice(0, 3)).map((level) => level.slice(0, 30)).join(", ");
    const summary = values ? shown : `${levels.length} different: ${shown}, …`;
    return { name, kind, missing, values, summary, doubt: doubtOf(table, column) };
  }
  const seen = new Set<number>();
  const { values } = column;
  for (let row = 0; row < values.length; row++) {
    if (Number.isNaN(values[row])) missing++;
    else if (seen.size <= FEW) seen.add(values[row]);
  }
  const spell =
    kind === "date"
      ? formatDate
      : (value: number) => String(Number.isInteger(value) ? value : Number(value.toPrecision(5)));
  const few = seen.size <= FEW ? [...seen].sort((a, b) => a - b) : undefined;
  const summary = few?.map(spell).join(", ") ?? extent(values).map(spell).join(" to ");
  return { name, kind, missing, values: few?.map(String), summary };
}

export function profileOf(table: Table): Profile {
  if (table.rowCount === 0) throw new InputError("The file has a header but no rows.");
  return { rowCount: table.rowCount, columns: [...table.columns.values()].map((column) => describe(table, column)) };
}
