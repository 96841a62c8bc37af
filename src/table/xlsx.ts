import { InputError } from "../errors.js";
import { GridReader } from "./grid.js";
import { describeRow } from "./lookup.js";
import type { ReadOptions, Table } from "./table.js";
import { WorkbookParts } from "./xlsx-parts.js";
import { RichText, readSheet, UNCALCULATED, type Workbook } from "./xlsx-sheet.js";

/** The built-in number formats that show a date, East Asian ones included (ECMA-376, part 1, 18.8.30). */
const DATE_FORMATS = [14, 15, 16, 17, 22, 27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58];

interface Sheet {
  name: string;
  path: string;
  isHidden: boolean;
}

/** Whether a number format shows a day, month or year. A time of day or an elapsed time alone stays a number of days. */
function showsDate(format: string): boolean {
  const unquoted = format.replace(/"[^"]*"|[\\_*]./g, "").split(";")[0];
  const codes = unquoted.replace(/\[[^\]]*\]|general|am\/pm|a\/p|(?<=s)[.,]0+/gi, "");
  if (/\[(h+|m+|s+)\]/i.test(unquoted) || /[0#?]/.test(codes)) return false;
  return /[dy]/i.test(codes) || (/m/i.test(codes) && !/[hs]/i.test(codes));
}

function readDateStyles(parts: WorkbookParts, path: string): boolean[] {
  const isDate = new Map(DATE_FORMATS.map((id) => [id, true]));
  const styles: boolean[] = [];
  let list = "";
  parts.visit(path, {
    open(name, attribute) {
      if (["numFmts", "cellStyleXfs", "cellXfs", "dxfs"].includes(name)) list = name;
      const id = Number(attribute("numFmtId"));
      if (name === "numFmt" && list === "numFmts") isDate.set(id, showsDate(attribute("formatCode") ?? ""));
      if (name === "xf" && list === "cellXfs") styles.push(isDate.get(id) ?? false);
    },
  });
  return styles;
}

function readSharedTexts(parts: WorkbookParts, path: string): string[] {
  const texts: string[] = [];
  const rich = new RichText();
  parts.visit(path, { close: (name, text) => (name === "si" ? texts.push(rich.take()) : rich.close(name, text)) });
  return texts;
}

function openWorkbook(bytes: Uint8Array): { book: Workbook; sheets: Sheet[] } {
  const parts = new WorkbookParts(bytes);
  const main = parts.linksOf("").find(({ type }) => type === "officeDocument")?.path ?? "xl/workbook.xml";
  const links = parts.linksOf(main);
  const book: Workbook = { parts, texts: [], dateStyles: [], from1904: false, recalculates: false };
  const sheets: Sheet[] = [];
  const isTrue = (value?: string) => value === "1" || value === "true";
  if (parts.has(main)) {
    parts.visit(main, {
      open(name, attribute) {
        if (name === "workbookPr") book.from1904 ||= isTrue(attribute("date1904"));
        if (name === "calcPr") book.recalculates = isTrue(attribute("fullCalcOnLoad"));
        const link = name === "sheet" && links.find(({ id, type }) => id === attribute("id") && type === "worksheet");
        if (!link) return;
        sheets.push({
          name: attribute("name") ?? "",
          path: link.path,
          isHidden: /hidden/i.test(attribute("state") ?? ""),
        });
      },
    });
  }
  if (sheets.length === 0) {
    throw new InputError(
      "This is not a table, but a zip archive with no xlsx sheet in it. Unpack it, or save the sheet as .xlsx or CSV.",
    );
  }
  for (const { type, path } of links.filter((link) => parts.has(link.path))) {
    if (type === "sharedStrings") book.texts = readSharedTexts(parts, path);
    if (type === "styles") book.dateStyles = readDateStyles(parts, path);
  }
  return { book, sheets };
}

const holdsTable = (rows: unknown[][]): boolean => rows.filter((cells) => Object.keys(cells).length > 1).length > 1;

/** The rows of the sheet asked for, or else of the only table that the user sees on opening the workbook. */
function chooseSheet(book: Workbook, sheets: Sheet[], wanted: ReadOptions["sheet"]): unknown[][] {
  const listed = (some: Sheet[]) => some.map(({ name }) => `"${name}"`).join(", ");
  if (wanted !== undefined) {
    const isNamed = ({ name }: Sheet) => typeof wanted === "string" && name.toLowerCase() === wanted.toLowerCase();
    const chosen = sheets.find(isNamed) ?? sheets[Number(wanted) - 1];
    if (!chosen) throw new InputError(`The workbook has no sheet "${wanted}". Its sheets are ${listed(sheets)}.`);
    return readSheet(book, chosen.path);
  }
  for (const isHidden of [false, true]) {
    const tables = sheets
      .filter((sheet) => sheet.isHidden === isHidden)
      .map((sheet) => ({ ...sheet, rows: readSheet(book, sheet.path) }))
      .filter(({ rows }) => holdsTable(rows));
    if (tables.length > 1 || (isHidden && tables.length > 0)) {
      const which = isHidden ? "tables only on hidden sheets" : "several sheets";
      throw new InputError(`The workbook has ${which}: ${listed(tables)}. Choose one with --sheet.`);
    }
    if (tables.length === 1) return tables[0].rows;
  }
  return readSheet(book, sheets[0].path);
}

/** Reads an xlsx workbook (ECMA-376). */
export function readWorkbook(bytes: Uint8Array, options: ReadOptions): Table {
  const { book, sheets } = openWorkbook(bytes);
  const rows = chooseSheet(book, sheets, options.sheet);
  const length = rows.reduce((widest, cells) => Math.max(widest, cells.length), 0);
  const grid = new GridReader();
  rows.forEach((cells, row) => {
    grid.add(
      Array.from({ length }, (_, column) => cells[column]),
      row + 1,
    );
  });
  const table = grid.finish(options);
  for (const column of table.columns.values()) {
    if (column.kind !== "text" || !column.levels.includes(UNCALCULATED)) continue;
    const place = describeRow(table, column.codes.indexOf(column.levels.indexOf(UNCALCULATED)));
    column.fault = `Column "${column.name}", ${place}, has a formula with no stored value. Open the workbook in a spreadsheet program, and save it again.`;
  }
  return table;
}
