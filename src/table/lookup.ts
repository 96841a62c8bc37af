import { InputError } from "../errors.js";
import { nearest } from "./nearest.js";
import type { Column, Table } from "./table.js";

const LISTED_COLUMNS = 12;

const composed = (name: string): string => name.normalize("NFC");
const folded = (name: string): string => composed(name).toLowerCase().replace(/\s+/g, " ").trim();

function columnsLike(table: Table, name: string, simplify: (name: string) => string): Column[] {
  const wanted = simplify(name);
  return [...table.columns.values()].filter((column) => simplify(column.name) === wanted);
}

/** The column of that name, or else the only one that differs from it in how accents are composed or in letter case. */
export function findColumn(table: Table, name: string): Column | undefined {
  const only = (columns: Column[]) => (columns.length === 1 ? columns[0] : undefined);
  const column =
    table.columns.get(name) ?? only(columnsLike(table, name, composed)) ?? only(columnsLike(table, name, folded));
  if (column && table.duplicates?.includes(column.name)) {
    const header = table.lines ? " in the header line" : "";
    throw new InputError(`Duplicate column name "${column.name}"${header}. Rename all but one of these columns.`);
  }
  if (column?.fault) throw new InputError(column.fault);
  return column;
}

/** What axes and tables call a column: its variable label if the file has one, and otherwise the name as given. */
export function columnTitle(table: Table, name: string): string {
  return table.columns.get(name)?.label ?? name;
}

export function requireColumn(table: Table, name: string): Column {
  const column = findColumn(table, name);
  if (column) return column;
  const rivals = columnsLike(table, name, folded).map((rival) => `"${rival.name}"`);
  if (rivals.length > 1) throw new InputError(`"${name}" could be column ${rivals.join(" or ")}. Spell it exactly.`);
  const suggestion = nearest(name, table.columns.keys());
  const names = [...table.columns.keys()];
  const list = names.slice(0, LISTED_COLUMNS).join(", ") + (names.length > LISTED_COLUMNS ? ", …" : "");
  const help = suggestion === undefined ? `The columns are: ${list}.` : `Did you mean "${suggestion}"?`;
  throw new InputError(`The data have no column "${name}". ${help}`);
}

/** Where a user finds the 0-based row: "line 12" in a file that has lines, "row 11" otherwise. */
export function describeRow({ lines, rowNames }: Table, row: number): string {
  if (rowNames) return `${rowNames.prefix} ${rowNames.names[row]}`;
  if (!lines) return `row ${row + 1}`;
  const run = lines.rows.findLastIndex((first) => first <= row);
  return `line ${lines.lines[run] + row - lines.rows[run]}`;
}
