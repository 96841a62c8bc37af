import { zipSync } from "fflate";
import { afterEach, expect, test, vi } from "vitest";
import { readTable } from "../../src/api/read-table.js";
import { limits } from "../../src/limits.js";
import { bytes, cells, contents, used } from "./contents.js";

const link = (id, type, target) =>
  `<Relationship Id="${id}" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/${type}" Target="${target}"/>`;

/** A number, a text, or as `{ xml }` a cell written out. */
function cellXml(cell) {
  if (cell === null) return "<c/>";
  return (
    cell.xml ?? (typeof cell === "number" ? `<c><v>${cell}</v></c>` : `<c t="inlineStr"><is><t>${cell}</t></is></c>`)
  );
}

/** A workbook whose parts are not where Excel puts them. Style k has `formats[k]`, a code or a built-in number. */
function workbook(sheets, { settings = "", formats = [0], shared = "" } = {}) {
  const rowsXml = (rows) => rows.map((row) => `<row>${row.map(cellXml).join("")}</row>`).join("");
  const codes = formats.map((code, k) => `<numFmt numFmtId="${200 + k}" formatCode='${code}'/>`);
  const styles = formats.map((code, k) => `<xf numFmtId="${typeof code === "number" ? code : 200 + k}"/>`);
  const tabs = sheets.map(({ state = "visible" }, k) => `<x:sheet name="S${k}" state="${state}" rel:id="s${k}"/>`);
  const links = sheets.map(({ type = "worksheet" }, k) => link(`s${k}`, type, `../data/tab%20${k}.xml`));
  const parts = {
    "_rels/.rels": `<Relationships>${link("a", "officeDocument", "/book/Main.xml")}</Relationships>`,
    "book/main.xml": `<x:workbook>${settings}<x:sheets>${tabs.join("")}</x:sheets></x:workbook>`,
    "book/_rels/main.xml.rels": `<Relationships>${links.join("")}${link("f", "styles", "f.xml")}${link("t", "sharedStrings", "t.xml")}</Relationships>`,
    "book/f.xml": `<styleSheet><numFmts>${codes.join("")}</numFmts><cellXfs>${styles.join("")}</cellXfs></styleSheet>`,
    "book/t.xml": `<sst>${shared}</sst>`,
  };
  for (const [k, { rows = [], after = "" }] of sheets.entries())
    parts[`data/tab ${k}.xml`] = `<worksheet><sheetData>${rowsXml(rows)}</sheetData>${after}</worksheet>`;
  return zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, bytes(xml)])));
}

const tableWith = (...column) => [["id", "x"], ...column.map((cell, row) => [row + 1, cell])];
const readX = async (column, more?) => used(await readTable(workbook([{ rows: tableWith(...column) }], more)), "x");
const MARCH_FIRST_2020 = 18322;

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test.each([
  14,
  22,
  31,
  "yyyymmdd",
  "ddmmmyyyy",
  "yyyy-mm-ddThh:mm:ss.000",
  "[$-409]d-mmm-yy;@",
  "mmm",
  'yyyy"年"m"月"',
])("the format %s shows a date", async (format) =>
  expect(await readX([{ xml: '<c s="0"><v>43891</v></c>' }], { formats: [format] })).toMatchObject({
    kind: "date",
    values: Float64Array.of(MARCH_FIRST_2020),
  }),
);

test.each([0, 20, 46, "General", "[hh]:mm:ss", "[mm]", "h:mm AM/PM", "0.00E+00", '0 "d"', "0.0\\ \\m\\m", "[Red]0.0"])(
  "the format %s shows a number",
  async (format) =>
    expect(await readX([1.25], { formats: [format] })).toMatchObject({ kind: "number", values: Float64Array.of(1.25) }),
);

test.each(["1", "true"])("dates count from 1904 when date1904 is %s", async (flag) =>
  expect(cells(await readX([42429], { formats: [14], settings: `<x:workbookPr date1904="${flag}"/>` }))).toEqual([
    MARCH_FIRST_2020,
  ]),
);

test("a date stored as text does not depend on the time zone", async () => {
  vi.stubEnv("TZ", "Asia/Tokyo");
  expect(cells(await readX([{ xml: '<c t="d"><v>2020-03-01T00:00:00</v></c>' }]))).toEqual([MARCH_FIRST_2020]);
});

test("texts are joined from their runs, and errors are missing", async () => {
  const shared = "<si><r><t>a &amp;</t></r><r><t> b</t></r><rPh><t>hint</t></rPh></si><si><t>c_x0021_</t></si>";
  const column = ['t="s"><v>0', 't="s"><v>1', 't="e"><v>#REF!'].map((start) => ({ xml: `<c ${start}</v></c>` }));
  expect(cells(await readX(column, { shared }))).toEqual(["a & b", "c!", null]);
});

test("charts and hidden sheets are passed over, unless they are asked for", async () => {
  const hidden = ["hidden", "veryHidden"].map((state) => ({ state, rows: tableWith(8, 9) }));
  const book = workbook([{ type: "chartsheet" }, ...hidden, { rows: tableWith(1, 2) }]);
  expect(contents(await readTable(book)).x).toEqual([1, 2]);
  expect(contents(await readTable(book, { sheet: "S1" })).x).toEqual([8, 9]);
  await expect(readTable(workbook([{}, hidden[0]]))).rejects.toThrow(/hidden sheets: "S1"/);
});

test("a cell merged down a column stands for each row, and a title and a note are left out", async () => {
  const rows = [
    ["Trial 12"],
    ["id", "day", "y"],
    ["A", 0, 1],
    [null, 1, 2],
    ["B", 0, 3],
    [null, 1, 4],
    ["Measured at noon"],
  ];
  const after = ["A1:C1", "A3:A4", "A5:A6", "A7:C8"].map((range) => `<mergeCell ref="${range}"/>`).join("");
  const table = await readTable(workbook([{ rows, after }]));
  expect(contents(table)).toEqual({ id: ["A", "A", "B", "B"], day: [0, 1, 0, 1], y: [1, 2, 3, 4] });
  expect(table.notes).toEqual([expect.stringMatching(/Line 7 is left out.*Measured at noon/)]);
});

test("a formula gives its stored value, and without one its column is refused", async () => {
  const formula = (value) => ({ xml: `<c><f>A2</f>${value}</c>` });
  const recalculates = { settings: '<x:calcPr fullCalcOnLoad="1"/>' };
  expect(cells(await readX([formula("<v>0</v>"), formula("<v>2</v>")], recalculates))).toEqual([0, 2]);
  expect(cells(await readX([1, { xml: '<c t="str"><f>""</f><v></v></c>' }]))).toEqual([1, Number.NaN]);
  for (const value of ["", "<v/>", "<v>0</v>"])
    await expect(readX([1, formula(value)], recalculates)).rejects.toThrow(
      /"x", line 3, has a formula with no stored value/,
    );
});

test("a workbook past a limit is refused before it is unpacked or filled out", async () => {
  await expect(readX([{ xml: '<c r="XFD1048576"><v>1</v></c>' }])).rejects.toThrow(/XFD1048576.*limit/);
  vi.spyOn(limits, "unpackedWorkbookBytes", "get").mockReturnValue(1000);
  await expect(readX([" ".repeat(1001)])).rejects.toThrow(/unpacks to over 1000/);
});

test("another zip archive is not a table", () =>
  expect(readTable(zipSync({ "word/document.xml": bytes("<a/>") }))).rejects.toThrow(/not a table/));
