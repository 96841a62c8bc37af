import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { readTable } from "../../src/api/read-table.js";
import { columnTitle } from "../../src/table/lookup.js";
import { cells, contents, fixture, used } from "./contents.js";

const FOLDER = "test/fixtures/table/programs";
const FILES = readdirSync(FOLDER).filter((name) => /\.(dta|z?sav|xpt)$/.test(name));
const program = (name, options?) => fixture(`programs/${name}`, options);
const NA = Number.NaN;
const essay = ["abcdé ".repeat(400).trim(), "short", null, "short"];

// The expected values are those that make.R hands to haven, and make.py to pandas.
test.each(FILES.filter((name) => !/^(big|partly|wide)/.test(name)))(
  "%s has its numbers, texts, dates and labels",
  async (name) => {
    const table = await program(name);
    expect(contents(table)).toMatchObject({
      id: ["007", "7", "7", "A1"],
      weight: [1.5, NA, -2.25, 1e-8],
      count: [1, NA, 3, 100000],
      note: ["café", null, "two words", "café"],
      seen: [18355, 18365, NA, -3654],
      at: [18355.5, NA, 0.25, 1],
    });
    expect(["seen", "at"].map((date) => table.columns.get(date).kind)).toEqual(["date", "date"]);
    expect(["weight", "count"].map((column) => columnTitle(table, column))).toEqual(["Weight (kg)", "count"]);
    if (name.endsWith(".xpt")) return;
    expect(cells(used(table, "arm"))).toEqual(["high", "placebo", null, "low"]);
    expect(used(table, "arm")).toMatchObject({
      levels: ["placebo", "low", "high"],
      numbers: [1, 2, 3],
      declared: true,
    });
  },
);

describe("Stata", () => {
  test.each([13, 14, 15])("long texts of version %i", async (version) =>
    expect(contents(await program(`stata${version}.dta`)).essay).toEqual(essay),
  );

  test.each([114, 118, 119])("every type of number in a big-endian file of format %i", async (format) =>
    expect(contents(await program(`big-endian${format}.dta`))).toEqual({
      tiny: [-127, NA, 100],
      small: [-32767, NA, 32740],
      large: [-5, NA, 2147483620],
      dose: [0.2, NA, 1234.567],
      arm: ["low", null, "placebo"],
      note: ["one", null, "three"],
    }),
  );

  test("an old file does not say its encoding, so one that is not UTF-8 must be named", async () => {
    const latin = Buffer.from(
      readFileSync(`${FOLDER}/stata12.dta`, "latin1").replace("two words", "twó words").replaceAll("Ã©", "e\0"),
      "latin1",
    );
    await expect(readTable(latin)).rejects.toThrow(/--encoding/);
    expect(contents(await readTable(latin, { encoding: "windows-1252" })).note[2]).toBe("twó words");
  });

  test("a few labels leave a measurement a number, unless one is on a code for missing", async () => {
    const table = await program("partly-labelled.dta");
    expect(cells(used(table, "pain"))).toEqual([0, 3, 4, 10, 5]);
    expect(used(table, "mood").levels).toEqual(["low", "2", "fair (3)", "fair (4)", "good"]);
    expect(() => used(table, "age")).toThrow(/row 3, has the code 999, labelled "Refused".*--missing/);
    for (const code of ["999", "Refused"])
      expect(cells(used(await program("partly-labelled.dta", { missing: [code] }), "age"))).toEqual([
        41,
        17,
        NA,
        52,
        30,
      ]);
  });
});

test.each(["plain.sav", "compressed.sav", "zlib.zsav"])(
  "SPSS: %s has its missing codes, long names and long texts",
  async (name) => {
    expect(contents(await program(name))).toMatchObject({
      essay,
      age_in_whole_years: [41, NA, NA, 17],
      sex: ["Man", "Woman", null, "Woman"],
      site: ["North", "East", null, "East"],
      wait: [0.25, 1.5, NA, 0],
    });
  },
);

describe("SAS transport", () => {
  test("zero, special missing values, long names and long labels", async () => {
    const table = await program("sas8.xpt");
    expect(contents(table).score).toEqual([0, NA, 1 / 3, -1e20]);
    expect(columnTitle(table, "age_in_whole_years")).toBe("Age at the first visit to the clinic, in whole years");
  });

  test("a file of two data sets needs a choice", async () => {
    const first = readFileSync(`${FOLDER}/sas5.xpt`, "latin1");
    const both = Buffer.from(first + first.slice(240).replace("VISITS", "EVENTS").replace("A1", "B2"), "latin1");
    await expect(readTable(both)).rejects.toThrow(/"VISITS", "EVENTS".*--sheet/);
    expect(contents(await readTable(both, { sheet: "events" })).id).toEqual(["007", "7", "7", "B2"]);
    expect(contents(await readTable(both, { sheet: 1 })).id).toEqual(["007", "7", "7", "A1"]);
  });
});

describe("a damaged file", () => {
  test.each(FILES)("%s cut short is refused", async (name) => {
    const whole = readFileSync(`${FOLDER}/${name}`);
    for (const length of [whole.length - 21, whole.length >> 1, 70])
      await expect(readTable(whole.subarray(0, length))).rejects.toThrow(/may be damaged/);
  });

  test("gives a table or a refusal, in little memory", () => {
    const run = [
      "--max-old-space-size=100",
      "test/table/mutate.mjs",
      "1",
      "150",
      ...FILES.map((name) => `${FOLDER}/${name}`),
    ];
    const { refused, faults, peakMegabytes } = JSON.parse(execFileSync(process.execPath, run, { encoding: "utf8" }));
    expect(faults).toEqual([]);
    expect(refused).toBeGreaterThan(20 * FILES.length);
    expect(peakMegabytes).toBeLessThan(300);
  }, 60_000);
});
