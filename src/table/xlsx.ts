import { strFromU8, unzipSync, zipSync } from "fflate";
import readSheets, { type Sheet } from "read-excel-file/universal";
import { InputError } from "../errors.js";
import { limits } from "../limits.js";
import { GridReader } from "./grid.js";
import type { ReadOptions, Table } from "./table.js";

/** The reader fills a sheet out to the rectangle around its values, so one far-off cell could exhaust memory. */
function checkExtent(sheet: Uint8Array): void {
  let widest = "";
  let lastRow = "0";
  for (const [, column, row] of strFromU8(sheet).matchAll(/ r="([A-Z]+)(\d+)"[^>/]*>/g)) {
    if (column.length > widest.length || (column.length === widest.length && column > widest)) widest = column;
    lastRow = row;
  }
  const width = [...widest].reduce((total, letter) => 26 * total + letter.charCodeAt(0) - 64, 0);
  if (width * Number(lastRow) > limits.sheetCells) {
    throw new InputError(
      `A sheet reaches to ${widest}${lastRow}, past the limit of ${limits.sheetCells} cells. Delete stray cells, or save it as CSV.`,
    );
  }
}

/** The workbook's XML, checked against the limits and stored again without compression, so it is inflated only once. */
function checkedArchive(bytes: Uint8Array): Uint8Array {
  let unpacked = 0;
  const parts = unzipSync(bytes, {
    filter({ name, originalSize }) {
      if (!/\.(xml|rels)$/.test(name)) return false;
      unpacked += originalSize;
      if (unpacked <= limits.unpackedWorkbookBytes) return true;
      throw new InputError(
        `The workbook unpacks to over ${limits.unpackedWorkbookBytes} bytes, the limit. Save it as CSV.`,
      );
    },
  });
  if (!parts["xl/workbook.xml"]) {
    throw new InputError("This zip archive is not an xlsx workbook. Unpack it, or save the sheet as .xlsx or CSV.");
  }
  for (const [name, part] of Object.entries(parts)) if (name.startsWith("xl/worksheets/")) checkExtent(part);
  return zipSync(parts, { level: 0 });
}

const holdsTable = ({ data }: Sheet): boolean =>
  data.filter((cells) => cells.filter((cell) => cell !== null).length > 1).length > 1;

function chooseSheet(sheets: Sheet[], wanted: ReadOptions["sheet"]): Sheet {
  const listed = (some: Sheet[]) => some.map(({ sheet }) => `"${sheet}"`).join(", ");
  if (wanted === undefined) {
    const tables = sheets.filter(holdsTable);
    if (tables.length > 1)
      throw new InputError(`The workbook has several sheets: ${listed(tables)}. Choose one with --sheet.`);
    return tables[0] ?? sheets[0];
  }
  const isNamed = ({ sheet }: Sheet) => typeof wanted === "string" && sheet.toLowerCase() === wanted.toLowerCase();
  const chosen = sheets.find(isNamed) ?? sheets[Number(wanted) - 1];
  if (!chosen) throw new InputError(`The workbook has no sheet "${wanted}". Its sheets are ${listed(sheets)}.`);
  return chosen;
}

export async function readWorkbook(bytes: Uint8Array, options: ReadOptions): Promise<Table> {
  const sheets = await readSheets(checkedArchive(bytes).buffer as ArrayBuffer);
  const grid = new GridReader();
  for (const [row, cells] of chooseSheet(sheets, options.sheet).data.entries()) grid.add(cells, row + 1);
  return grid.finish(options);
}
