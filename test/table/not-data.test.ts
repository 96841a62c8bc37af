import { describe, expect, test } from "vitest";
import { readTable } from "../../src/api/read-table.js";
import { cells, contents, oneColumn, read, used } from "./contents.js";

const twelve = (make) => Array.from({ length: 12 }, (_, k) => make(k + 1));

describe("marks for a missing value", () => {
  test.each(["NULL", "nan", "<NA>", "NaT", "\\N", "#DIV/0!", "#NAME?", "#N/A", "#WERT!", "#¡VALOR!"])(
    "%s, in text and among numbers",
    async (mark) => {
      expect(cells(await oneColumn(["drug", mark, "placebo"]))).toEqual(["drug", null, "placebo"]);
      expect(cells(await oneColumn(["1.5", mark, "2"]))).toEqual([1.5, Number.NaN, 2]);
    },
  );

  test("null in text may be a category", () =>
    expect(oneColumn(["present", "null"])).rejects.toThrow(/--missing null.*factor\(x\)/));
});

describe("thousands or decimals", () => {
  test.each([
    ["1.453", "\t"],
    ["1,453", "\t"],
    ["1,453", ";"],
    ["1.453", ";"],
    ["1.453", ","],
  ])("%s beside 918, separated by %j, is refused", (number, delimiter) =>
    expect(oneColumn([number, "918"], {}, delimiter)).rejects.toThrow(`"${number}" where the mark could be`),
  );

  test.each([[["1.453", "918.000"]], [["1.453", "1.45", "918"]], [["1.453", "0"]], [["1.453", "1918"]]])(
    "%j are decimals",
    async (values) => expect(cells(await oneColumn(values))).toEqual(values.map(Number)),
  );
});

describe("numbers with a unit", () => {
  test.each(["# mg", "#mg", "#.5 mmol/L", "$#", "#%", "# °C", "#:30", "# days 04:00:00"])("%s is refused", (form) =>
    expect(oneColumn(twelve((k) => form.replace("#", k)))).rejects.toThrow(/Remove the unit/),
  );

  test.each([[["5 mg", "10 mg", "20 mg"]], [twelve((k) => `Week ${k}`)], [twelve((k) => `${k}${"ABCD"[k % 4]}`)]])(
    "%j are categories",
    async (values) => expect(cells(await oneColumn(values))).toEqual(values),
  );
});

describe("rows under the table", () => {
  const table = "id,day,y\nA,0,1\nA,1,2\nB,0,3\nB,1,4\n";

  test.each([
    "Measured at noon,,",
    "\nConfidential",
    "* estimated",
    "Source: trial 12, site B",
    "\n(4 rows affected)\nExported: today,,",
    ",Values are in kg,",
  ])("the note %j is left out, and that is said", async (note) => {
    const found = await read(table + note);
    expect(contents(found)).toEqual(contents(await read(table)));
    expect(found.notes).toEqual([expect.stringMatching(/left out/)]);
  });

  test("a subject without values is no note, nor is a row with data under it", async () => {
    expect(contents(await read(`${table}C,,`)).id.at(-1)).toBe("C");
    expect(contents(await read(`${table}Ann Lee,,\nC,0,5`)).id.slice(4)).toEqual(["Ann Lee", "C"]);
    await expect(read(`${table}Ann Lee,0`)).rejects.toThrow(/Line 6 .*2 cells/);
  });

  test.each(["Total,2,10", "\nGrand total:,,10", "Mean,0.5,2.5\nSD,0.6,1.3", ",Sum,10", "All,2,10"])(
    "%j is refused",
    (summary) => expect(read(table + summary)).rejects.toThrow(/sum up others/),
  );

  test("subtotals are refused, and a category called Total is not", async () => {
    const subtotals = await read("id,y\nA,1\nA,2\nA Total,3\nB,3\nB,4\nB Total,7\n");
    expect(() => used(subtotals, "id")).toThrow(/line 4, has "A Total"/);
    expect(used(await read("lipid,y\nHDL,1\nTotal,2\nHDL,3\nTotal,4\n"), "lipid").levels).toEqual(["HDL", "Total"]);
  });
});

describe("what is not a table", () => {
  test.each([
    "%PDF-1.7\n%\xe2\xe3\xcf\xd3\n",
    "\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    "\xff\xd8\xff\xe0\0\x10JFIF",
    "\x7fELF\x02\x01\x01\0\0\0",
    "<!DOCTYPE html>\n<html>",
    "These are my notes on the trial.\nThe data are in the other file.\n",
    "Dear Ann, here are the data\nthat you asked for in May, with thanks\n",
    "Dear Ann,\nhere are the data.\n",
    "hello there\nsecond line\n",
    `${"[".repeat(200_000)}${"]".repeat(200_000)}`,
    `${'{"a":'.repeat(200_000)}1${"}".repeat(200_000)}`,
  ])("case %#", (content) => expect(readTable(Buffer.from(content, "latin1"))).rejects.toThrow(/is not a table/));

  test.each([
    "arm\ndrug\nplacebo\n",
    "name hand side rt\nann left up 3.2\nbob left down 2.5\n",
    "id, remark\n1, felt well all day\n2, came late to the clinic\n",
    "id,remark\nA,Felt well all day.\nB,Came late to the clinic.\n",
    `[{"a":"${"[".repeat(200)}"},{"a":"\\"{"}]`,
  ])("table %# is one", async (text) => expect((await read(text)).rowCount).toBe(2));
});
