import {
  AlignmentType,
  BorderStyle,
  Document,
  HeadingLevel,
  Packer,
  Paragraph,
  Table,
  TableCell,
  TableLayoutType,
  TableRow,
  TextRun,
  WidthType,
} from "docx";
import { printable, type TerminalColumn } from "../terminal/text.js";
import type { ResultTable } from "./result-table.js";
import { printedColumns } from "./rounding.js";

const FONT = "Times New Roman";
/** Word measures type in half points, and lengths in twentieths of a point. */
const SIZES = { heading: 26, text: 22, table: 20, note: 18 };
/** The text's width on an A4 page with margins of an inch. It fits US Letter too. */
const PAGE_WIDTH = 9026;
/** The width of an average character in a table, and the space on either side of a cell's text. */
const CHARACTER_WIDTH = 102;
const CELL_MARGIN = 90;
/** A table with more rows than this may run over to the next page. */
const MOST_ROWS_KEPT_TOGETHER = 35;

const RULE = { style: BorderStyle.SINGLE, size: 6, color: "000000" };
const NO_RULE = { style: BorderStyle.NONE, size: 0, color: "FFFFFF" };

/** XML cannot hold control characters, so any in the user's text are spelled out. */
const run = (text: string, size: number, bold = false) => new TextRun({ text: printable(text), size, bold });

/** Numbers get the room that they need to stay on one line, and the labels share the rest. */
function widthsOf(columns: TerminalColumn[]): number[] {
  const needed = columns.map(({ title, cells }) => {
    const longest = cells.reduce((most, cell) => Math.max(most, cell.length), Math.min(title.length + 1, 13));
    return longest * CHARACTER_WIDTH + 2 * CELL_MARGIN;
  });
  const totalOf = (isText: boolean) =>
    needed.reduce((total, width, k) => total + (!!columns[k].isText === isText ? width : 0), 0);
  const [labels, numbers] = [totalOf(true), totalOf(false)];
  const forLabels = Math.min((PAGE_WIDTH * labels) / (labels + numbers), PAGE_WIDTH);
  const labelShare =
    labels + numbers <= PAGE_WIDTH ? forLabels : Math.max(PAGE_WIDTH - numbers, Math.min(labels, PAGE_WIDTH / 4));
  return needed.map((width, k) =>
    Math.floor(columns[k].isText ? (width * labelShare) / labels : (width * (PAGE_WIDTH - labelShare)) / numbers),
  );
}

/** With rules above and below the headings and at the foot, and no others. */
function drawTable(columns: TerminalColumn[], hasNote: boolean): Table {
  const widths = widthsOf(columns);
  const count = columns[0].cells.length;
  const drawRow = (row: number) => {
    const isHeading = row < 0;
    const keepNext = isHeading || (row === count - 1 ? hasNote : count <= MOST_ROWS_KEPT_TOGETHER);
    const cells = columns.map(({ title, cells, isText }, k) => {
      const text = run(isHeading ? title : cells[row], SIZES.table, isHeading);
      return new TableCell({
        width: { size: widths[k], type: WidthType.DXA },
        borders: { top: isHeading ? RULE : undefined, bottom: isHeading || row === count - 1 ? RULE : undefined },
        children: [
          new Paragraph({ children: [text], keepNext, alignment: isText ? AlignmentType.LEFT : AlignmentType.RIGHT }),
        ],
      });
    });
    return new TableRow({ children: cells, tableHeader: isHeading || undefined, cantSplit: true });
  };
  return new Table({
    width: { size: PAGE_WIDTH, type: WidthType.DXA },
    columnWidths: widths,
    layout: TableLayoutType.FIXED,
    margins: { top: 30, bottom: 30, left: CELL_MARGIN, right: CELL_MARGIN },
    borders: {
      top: NO_RULE,
      bottom: NO_RULE,
      left: NO_RULE,
      right: NO_RULE,
      insideHorizontal: NO_RULE,
      insideVertical: NO_RULE,
    },
    rows: Array.from({ length: count + 1 }, (_, row) => drawRow(row - 1)),
  });
}

function captionedTable(table: ResultTable, place: number): (Paragraph | Table)[] {
  const { title, note } = table;
  const caption = [run(`Table ${place + 1}. `, SIZES.text, true), run(title, SIZES.text)];
  return [
    new Paragraph({ children: caption, keepNext: true, spacing: { before: 360, after: 100 } }),
    drawTable(printedColumns(table), Boolean(note)),
    new Paragraph({ children: note ? [run(note, SIZES.note)] : [], spacing: { before: 60 } }),
  ];
}

/** A Word document with the methods paragraph and then the tables. */
export async function wordFile(methods: string, tables: ResultTable[]): Promise<Uint8Array<ArrayBuffer>> {
  const document = new Document({
    title: "Methods and tables",
    creator: "mixlens",
    lastModifiedBy: "mixlens",
    styles: {
      default: {
        document: { run: { font: FONT, size: SIZES.text } },
        heading1: {
          run: { font: FONT, size: SIZES.heading, bold: true, color: "000000" },
          paragraph: { spacing: { after: 120 } },
        },
      },
    },
    sections: [
      {
        children: [
          new Paragraph({ text: "Statistical methods", heading: HeadingLevel.HEADING_1 }),
          new Paragraph({ children: [run(methods, SIZES.text)], spacing: { line: 276 } }),
          ...tables.flatMap(captionedTable),
        ],
      },
    ],
  });
  return new Uint8Array(await Packer.toArrayBuffer(document));
}
