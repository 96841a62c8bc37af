import { readFileSync } from "node:fs";
import { Readable } from "node:stream";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readTable } from "../../src/api/read-table.js";
import { checkUnambiguous } from "../../src/table/ambiguity.js";
import { toTable } from "../../src/table/convert.js";
import { describeRow, findColumn, requireColumn } from "../../src/table/lookup.js";
import { csvPieces } from "../../src/table/write-csv.js";
import { bytes, cells, contents, fixture, oneColumn, read, texts } from "./contents.js";

describe("a file as people save it", () => {
  const clean = "id,y,arm\n1,1.5,café\n2,NA,drug\n3,-20,café\n";
  const expected = { id: [1, 2, 3], y: [1.5, Number.NaN, -20], arm: ["café", "drug", "café"] };
  test.each(
    Object.entries({
      clean,
      "byte-order mark": `\ufeff${clean}`,
      "Windows line ends": clean.replaceAll("\n", "\r\n"),
      "mixed line ends": clean.replace("\n", "\r").replace("\n", "\r\n"),
      "semicolons and decimal commas": clean.replaceAll(",", ";").replace(".", ","),
      "quoted decimal commas": clean.replace("1.5", '"1,5"'),
      tabs: clean.replaceAll(",", "\t"),
      "R's write.table": '"id" "y" "arm"\n"1" 1 1.5 "café"\n"2" 2 NA "drug"\n"3" 3 -20 "café"\n',
      "R's row names": '"","id","y","arm"\n"1",1,1.5,"café"\n"2",2,NA,"drug"\n"3",3,-20,"café"\n',
      "a title": `Trial 12, visits\n\n${clean}`,
      "a title padded by a spreadsheet": `Trial 12,,\nExported:,2020-04-03,\n,,\n${clean}`,
      "a title with as many commas as the header": `Trial 12, site B, spring\n\n${clean}`,
      "a title with more commas": `Trial, site, season, year\n${clean}`,
      "a comment": `# id, outcome, arm\n${clean}`,
      "columns aligned by spaces": clean.replaceAll(",", "   ").replaceAll("\n", " \n  "),
      "a stated separator": `sep=;\n${clean.replaceAll(",", ";")}`,
      "blank and separator-only rows": `${clean.replace("\n2", "\n\n  \n,,\n2")},,\n`,
      "padded cells": clean.replaceAll(",", " , "),
      "a space before quotes": clean.replace(",drug", ', "drug"'),
      "trailing separators": clean.replaceAll("\n", ",\n"),
      "a repeated header": clean.replace("\n3", "\nid,y,arm\n3"),
      "a decomposed accent": clean.replace("é", "e\u0301"),
      ...Object.fromEntries(
        ["", "N/A", "NaN", ".", "null"].map((na) => [`missing as "${na}"`, clean.replace("NA", na)]),
      ),
      "JSON rows": '[{"id":1,"y":1.5,"arm":"café"},{"id":2,"arm":"drug"},{"id":3,"y":-20,"arm":"café"}]',
      "JSON columns": '{"id":[1,2,3],"y":[1.5,NaN,-20],"arm":["café","drug","café"]}',
      "JSON lines": '{"id":1,"y":1.5,"arm":"café"}\n{"id":2,"y":null,"arm":"drug"}\n{"id":3,"y":-20,"arm":"café"}\n',
      "pandas JSON":
        '{"id":{"0":1,"1":2,"2":3},"y":{"0":1.5,"1":null,"2":-20},"arm":{"0":"café","1":"drug","2":"café"}}',
    }),
  )("%s", async (_, text) => expect(contents(await read(text))).toEqual(expected));

  test("other encodings are read when named or marked, and never guessed", async () => {
    const latin = Buffer.from(clean, "latin1");
    await expect(readTable(latin)).rejects.toThrow(/not UTF-8.*--encoding/);
    expect(contents(await readTable(latin, { encoding: "windows-1252" }))).toEqual(expected);
    expect(contents(await readTable(Buffer.from(`\ufeff${clean}`, "utf16le")))).toEqual(expected);
  });

  test("a Blob is read as its bytes", async () =>
    expect(contents(await readTable(new Blob([clean])))).toEqual(expected));

  test("where the chunks break changes nothing, nor the line numbers", async () => {
    const rows = Array.from({ length: 4000 }, (_, row) => `${row},"é\r\n${row % 7}",${row / 8}\r\n`);
    const whole = bytes(`id,note,y\r\n${rows.join("")}`);
    const pieces = Array.from({ length: whole.length / 7 + 1 }, (_, at) => whole.subarray(7 * at, 7 * at + 7));
    const table = await readTable(Readable.from(pieces));
    expect(contents(table)).toEqual(contents(await readTable(whole)));
    expect(contents(table).y).toEqual(rows.map((_, row) => row / 8));
    expect(describeRow(table, 3999)).toBe("line 8000");
  });
});

describe("binary formats", () => {
  test.each(["snappy.parquet", "zstd.parquet", "lz4.feather", "zstd.feather", "stream.arrows", "one-table.xlsx"])(
    "%s",
    async (name) => {
      const table = await fixture(name);
      expect(contents(table)).toMatchObject({
        id: ["007", "7", "7", "A1"],
        y: [1.5, Number.NaN, -2.25, 1e-8],
        count: [1, Number.NaN, 3, 4],
        arm: ["drug", "placebo", null, "drug"],
        ill: ["TRUE", "FALSE", null, "TRUE"],
        seen: [18355, 18365, Number.NaN, -1],
      });
      expect(texts(table.columns.get("account"))).toEqual(["9007199254740993", "9007199254740992", "1", null]);
      expect(table.columns.get("seen").kind).toBe("date");
    },
  );

  test("a workbook with two tables needs a choice", async () => {
    await expect(fixture("two-tables.xlsx")).rejects.toThrow(/"Visits", "Events".*--sheet/);
    for (const sheet of ["events", 3, "3"])
      expect(contents(await fixture("two-tables.xlsx", { sheet })).id).toEqual([7, 8, 9, 10]);
  });

  test.each(["snappy.parquet", "lz4.feather", "one-table.xlsx"])("half of %s is refused", async (name) => {
    const whole = readFileSync(`test/fixtures/table/${name}`);
    await expect(readTable(whole.subarray(0, whole.length >> 1))).rejects.toMatchObject({ name: "InputError" });
  });
});

describe("types", () => {
  test("numbers are parsed to the nearest double, and ids keep their spelling", async () => {
    const digits = (most) => fc.stringMatching(new RegExp(`^[0-9]{1,${most}}$`));
    const decimal = fc.tuple(digits(7), digits(8)).map((parts) => parts.join("."));
    const property = fc.asyncProperty(fc.array(fc.oneof(digits(25), decimal), { minLength: 1 }), async (values) => {
      const column = await oneColumn(values, { decimal: "." });
      expect(cells(column)).toEqual(values.map(Number));
      expect(texts(column)).toEqual(values);
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test.each([
    [
      ["1,234.5", "12", "1,000"],
      [1234.5, 12, 1000],
    ],
    [
      ["1.234,5", "1 000,25", "−3"],
      [1234.5, 1000.25, -3],
    ],
    [
      ["1e-04", "2.5E3", "+4", "0.30000000000000004"],
      [1e-4, 2500, 4, 0.1 + 0.2],
    ],
    [
      ["2020-04-03", "2020-04-03T12:00:00Z", "2020-04-03 07:00-05:00"],
      [18355, 18355.5, 18355.5],
    ],
    [
      ["03/04/2020", "13/04/2020"],
      [18355, 18365],
    ],
    [
      ["4/3/2020", "4/13/20 12:00 PM"],
      [18355, 18365.5],
    ],
    [["03.04.2020"], [18355]],
    [
      ["3 April 2020", "03-Apr-20", "Apr 3, 2020", "03APR2020"],
      [18355, 18355, 18355, 18355],
    ],
    [
      ["True", "false", "NA"],
      ["TRUE", "FALSE", null],
    ],
    [
      ["0", "1", "2", "3+"],
      ["0", "1", "2", "3+"],
    ],
    [
      ["AA", "Aa", "aa"],
      ["AA", "Aa", "aa"],
    ],
    [
      ["K", "Na", "None"],
      ["K", "Na", "None"],
    ],
  ])("%j", async (values, expected) => expect(cells(await oneColumn(values))).toEqual(expected));

  test("options settle what a file leaves open", async () => {
    expect(cells(await oneColumn(["1,234", "950"], { decimal: "." }))).toEqual([1234, 950]);
    expect(cells(await oneColumn(["1,234", "950"], { decimal: "," }))).toEqual([1.234, 950]);
    expect(cells(await oneColumn(["04/03/2020"], { dateOrder: "mdy" }))).toEqual([18355]);
    expect(cells(await oneColumn(["1", "-999", "?"], { missing: ["-999", "?"] }))).toEqual([1, Number.NaN, Number.NaN]);
  });

  test("rows and columns from JavaScript give the same table", () => {
    const rows = [
      { y: 1, ill: true, seen: new Date(0) },
      { y: null, ill: false },
    ];
    const expected = { y: [1, Number.NaN], ill: ["TRUE", "FALSE"], seen: [0, Number.NaN] };
    expect(contents(toTable(rows))).toEqual(expected);
    const table = toTable({ y: Float64Array.of(1, Number.NaN), ill: [true, false], seen: ["1970-01-01", ""] });
    expect(contents(table)).toEqual(expected);
    expect(toTable(table)).toBe(table);
    expect(() => toTable({ x: [1, 2], y: [1] })).toThrow(/"y" has 1 values/);
  });
});

describe("what is ambiguous names its column, line and value", () => {
  test.each([
    [["1.5", "<0.5", "2"], /"x", line 3, has "<0.5" among numbers/],
    [["Male", "male", "Male", "Female"], /line 3, has "male" beside "Male"/],
    ...["<b>Male</b>", "**Male**", "\x1b[31mMale\x1b[0m"].map((pasted) => [
      ["Male", "Male", pasted],
      /line 4.*beside "Male"/,
    ]),
    [["Male", "Male", "Male."], /line 4, has "Male." beside "Male"/],
    [["01/01/2020", "03/04/2020"], /line 3, has "03\/04\/2020".*--date-order/],
    [["13/04/2020", "04/13/2020"], /line 3.*month first/],
    [["2020-04-03", "2020-04-04", "2020-02-30"], /line 4, has "2020-02-30" among dates/],
    [["950", "1,234"], /line 3, has "1,234".*--decimal/],
    [["1.5", "2,5"], /line 2, has "1.5".*--decimal/],
  ])("%j", (values, message) => expect(oneColumn(values)).rejects.toThrow(message));

  test.each([
    ["a,b,c\n1,2,3\n\n4,5\n6,7,8", /Line 4 .*2 cells.*column "c"/],
    ["a,b\n1,2\n3,4,5\n6,7", /Line 3 .*3 cells/],
    ['a,b\n1,2\n3,"x\n4,5', /Line 3 has a quote/],
    ["id,y\n1,2,5\n2,3,5\n", /Line 2 .*3 cells/],
    ["1,2\n3,4\n", /no header/],
    ["", /empty/],
    ["**COMPRESSED** **COMPRESSED**", /proc export/],
    [`${"a,".repeat(20_001)}a\n`, /20000 columns/],
  ])("case %#", (text, message) => expect(read(text)).rejects.toThrow(message));

  test("a duplicate name matters only when it is used", async () => {
    const table = await read("id,y,y\n1,2,3\n");
    expect(cells(requireColumn(table, "ID"))).toEqual([1]);
    expect(() => requireColumn(table, "y")).toThrow(/Duplicate column name "y"/);
  });

  test("names match across case and accents only when one column does", async () => {
    const table = await read("âge,Dose,DOSE,week,__proto__\n1,2,3,4,5\n");
    expect(findColumn(table, "A\u0302ge").name).toBe("âge");
    expect(cells(findColumn(table, "__proto__"))).toEqual([5]);
    expect(() => requireColumn(table, "dose")).toThrow(/"Dose" or "DOSE"/);
    expect(() => requireColumn(table, "weeks")).toThrow(/Did you mean "week"/);
  });
});

test("reading can be aborted", () =>
  expect(read("a,b\n1,2\n", { signal: AbortSignal.abort() })).rejects.toMatchObject({ name: "AbortError" }));

test("written CSV keeps every digit, and no text becomes a formula", () => {
  const { columns } = toTable({ "=id": ["007", "-3", "=1+1", '@a,"b"', "-1+cmd"] });
  const written = csvPieces(
    [
      { name: "=id", column: columns.get("=id"), rows: Int32Array.of(0, 1, 2, 3, 4) },
      { name: "y", cells: Float64Array.of(0.1 + 0.2, -1, Number.NaN, 1e-9, 2) },
    ],
    5,
  );
  expect(Buffer.concat([...written]).toString()).toBe(
    `'=id,y\n007,0.30000000000000004\n-3,-1\n'=1+1,NA\n"'@a,""b""",1e-9\n'-1+cmd,2\n`,
  );
});

test("any text gives a table of equal columns, or an InputError", async () => {
  const pieces = [
    "a",
    "1",
    "0.5",
    "1,234",
    ",",
    ";",
    "\t",
    " ",
    "\n",
    "\r",
    '"',
    "{",
    "[",
    "]",
    "}",
    ":",
    "NA",
    "1/2/20",
    "é",
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 40, size: "max" }).map((parts) => parts.join(""));
  const property = fc.asyncProperty(text, async (content) => {
    try {
      const table = await read(content);
      for (const column of table.columns.values()) expect(texts(column)).toHaveLength(table.rowCount);
      for (const column of table.columns.values()) checkUnambiguous(table, column);
    } catch (error) {
      if (error.name !== "InputError") throw error;
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 3000 });
});
