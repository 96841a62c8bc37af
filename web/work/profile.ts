import type { Column, Table } from "../../src/workbench.js";
import {
  checkUnambiguous,
  chooseFamily,
  extent,
  FAMILY_NAMES,
  type FamilyName,
  findColumn,
  formatDate,
  InputError,
  inVisitOrder,
  isText,
} from "../../src/workbench.js";

/** What the page shows of a column, and needs for its form. */
export interface ColumnProfile {
  name: string;
  kind: Column["kind"];
  missing: number;
  /** Its values, when there are few enough to choose among. */
  values?: string[];
  /** Its range, or some of its levels. */
  summary: string;
  /** The families that can take it as their response. */
  families: string[];
  /** Whether it could name clusters: it has two or more values, some of them repeat, and none is a fraction. */
  canGroup: boolean;
}

export interface Profile {
  rowCount: number;
  columns: ColumnProfile[];
  /** What the reading left out, and why a model would refuse some of the columns. */
  notes: string[];
}

const FEW = 8;
/** What a column suits is judged from this many of its rows. It only orders the entries of menus. */
const SAMPLED_ROWS = 5000;
/** A rating from 0 to 10 has this many levels. A response with more is better taken as a number. */
const MOST_ORDERED_LEVELS = 11;

function suitabilityOf(column: Column): Pick<ColumnProfile, "families" | "canGroup"> {
  const cells = isText(column) ? column.codes : column.values;
  const sample = [...cells.subarray(0, SAMPLED_ROWS)].filter((cell) =>
    isText(column) ? cell >= 0 : !Number.isNaN(cell),
  );
  const distinct = [...new Set(sample)];
  const repeats = distinct.length < sample.length || cells.length > SAMPLED_ROWS;
  const canGroup = distinct.length > 1 && repeats && distinct.every(Number.isInteger);
  const suits = (family: FamilyName) => {
    const { support, trials, categorical } = chooseFamily({ family });
    if (categorical) return distinct.length > 2 && distinct.length <= MOST_ORDERED_LEVELS;
    return isText(column) ? trials && column.levels.length === 2 : distinct.every((y) => support.holds(y));
  };
  const families = column.kind === "date" ? [] : FAMILY_NAMES.filter(suits);
  return { families, canGroup };
}

function doubtOf(table: Table, column: Column): string | undefined {
  try {
    // It refuses a name that heads two columns.
    findColumn(table, column.name);
    checkUnambiguous(table, column);
    return undefined;
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
}

function describe(column: Column): Omit<ColumnProfile, "families" | "canGroup"> {
  const { name, kind } = column;
  let missing = 0;
  if (isText(column)) {
    const { codes, levels } = column;
    for (let row = 0; row < codes.length; row++) if (codes[row] < 0) missing++;
    const values = levels.length <= FEW ? inVisitOrder(column, levels) : undefined;
    const shown = (values ?? levels.slice(0, 3)).map((level) => level.slice(0, 30)).join(", ");
    const summary = values ? shown : `${levels.length} different: ${shown}, …`;
    return { name, kind, missing, values, summary };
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
  const columns = [...table.columns.values()];
  return {
    rowCount: table.rowCount,
    columns: columns.map((column) => ({ ...describe(column), ...suitabilityOf(column) })),
    notes: [...(table.notes ?? []), ...columns.flatMap((column) => doubtOf(table, column) ?? [])],
  };
}
