// Tables with all their digits, for further work: a workbook with a sheet for each, or one long CSV file.
import type { Cell } from "write-excel-file/universal";
import { csvPieces } from "../../table/write-csv.js";
import { printable } from "../terminal/text.js";
import { filledLabels, filledNumbers, isKnown, NUMBER_NAMES, type ResultTable } from "./result-table.js";

type Value = string | number | boolean | undefined;

const RESERVED: readonly string[] = ["table", "level", "measure", "note", ...NUMBER_NAMES];

/** A table's columns by name. A column of the data whose name is taken gets `data_` in front. */
function columnsOf(table: ResultTable): Map<string, Value[]> {
  const columns = new Map<string, Value[]>();
  for (const { name, cells } of filledLabels(table).toReversed())
    columns.set(RESERVED.includes(name) || columns.has(name) ? `data_${name}` : name, cells);
  const numbers = filledNumbers(table).map((name): [string, Value[]] => [name, table.rows.map((row) => row[name])]);
  return new Map([...[...columns].reverse(), ...numbers]);
}

/** Each row says which table it is from, what its `ratio` is, and the level of its intervals. */
export function csvFile(tables: ResultTable[]): Promise<ArrayBuffer> {
  const all = tables.map((table) => {
    const { title, level, headings, rows, note } = table;
    const about = Object.entries({
      table: title,
      measure: headings?.ratio || undefined,
      level,
      note: note || undefined,
    });
    return new Map([
      ...columnsOf(table),
      ...about.map(([name, value]): [string, Value[]] => [name, rows.map(() => value)]),
    ]);
  });
  const found = new Set(all.flatMap((columns) => [...columns.keys()]));
  const labels = [...found].filter((name) => !RESERVED.includes(name));
  const names = ["table", ...labels, ...NUMBER_NAMES, "measure", "level", "note"].filter((name) => found.has(name));
  const columns = names.map((name) => ({
    name,
    cells: tables.flatMap(({ rows }, k) => all[k].get(name) ?? rows.map(() => undefined)),
  }));
  return new Blob([...csvPieces(columns, columns[0].cells.length)]).arrayBuffer();
}

/** A workbook has no infinity, and its XML no control characters. Text is stored as text, so it is never run. */
function cellOf(value: Value): Cell {
  if (typeof value === "number" && Number.isFinite(value)) return { type: Number, value };
  if (value === undefined || (typeof value === "number" && !isKnown(value))) return null;
  return {
    type: String,
    value: printable(typeof value === "number" ? String(value).replace("Infinity", "Inf") : String(value)),
  };
}

const boldCell = (text: string): Cell => ({ type: String, value: printable(text), fontWeight: "bold" });

/** In characters. */
const COLUMN_WIDTHS = { least: 13, most: 50, methods: 120 };

function sheetOf(table: ResultTable, sheet: string) {
  const columns = [...columnsOf(table)];
  const ratio = table.headings?.ratio;
  const remarks = [
    table.level && `Intervals are at the level ${table.level}.`,
    ratio && `ratio: ${ratio.toLowerCase()}.`,
    table.note,
  ];
  const widthOf = ([name, cells]: [string, Value[]]) =>
    cells.reduce<number>((most, cell) => Math.max(most, typeof cell === "string" ? cell.length : 0), name.length) + 2;
  return {
    sheet,
    columns: columns.map((column) => ({
      width: Math.min(COLUMN_WIDTHS.most, Math.max(COLUMN_WIDTHS.least, widthOf(column))),
    })),
    data: [
      [boldCell(table.title)],
      columns.map(([name]) => boldCell(name)),
      ...table.rows.map((_, row) => columns.map(([, cells]) => cellOf(cells[row]))),
      [null],
      ...remarks.filter(Boolean).map((remark) => [cellOf(remark)]),
    ],
  };
}

export async function excelFile(methods: string, tables: ResultTable[]): Promise<ArrayBuffer> {
  const { default: writeWorkbook } = await import("write-excel-file/universal");
  const sheets = tables.map((table, k) => {
    const earlier = tables.slice(0, k).filter(({ name }) => name === table.name).length;
    return sheetOf(table, earlier > 0 ? `${table.name} ${earlier + 1}` : table.name);
  });
  const paragraph: Cell = { type: String, value: printable(methods), wrap: true, alignVertical: "top" };
  const last = { sheet: "Methods", columns: [{ width: COLUMN_WIDTHS.methods }], data: [[paragraph]] };
  return (await writeWorkbook([...sheets, last]).toBlob()).arrayBuffer();
}
