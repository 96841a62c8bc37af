import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { data, json, mixlens, scratch } from "./run.js";

test("a contrast's weights may be fractions, and its tables go to the file that the ending names", () => {
  const file = join(scratch(), "Tables.CSV");
  const flags = ["--by", "Diet", "--contrast-weights", "lupins=-1, 1/2, 1/2", "--tables", file];
  const { means, contrasts } = json(["fit", data("milk"), "--formula", "protein ~ Diet + (1 | Cow)", ...flags]).means;
  expect(contrasts[0].estimate).toBeCloseTo((means[1].estimate + means[2].estimate) / 2 - means[0].estimate, 12);
  expect(readFileSync(file, "utf8")).toContain(`,${contrasts[0].estimate},`);
});

test("a file of tables with another ending is refused before the fit", () => {
  const { status, stdout, stderr } = mixlens([
    "fit",
    data("milk"),
    "--formula",
    "protein ~ Diet",
    "--tables",
    "out.doc",
  ]);
  expect([status, stdout, stderr]).toEqual([2, "", expect.stringMatching(/\.docx, \.xlsx or \.csv/)]);
});

test("a repeated-measures summary has the errors' matrix, and says once that the three means agree", () => {
  const model = [
    "--formula",
    "FEV1 ~ ARMCD * AVISIT",
    "--correlation",
    "us(AVISIT | USUBJID)",
    "--subset",
    'SEX == "Male"',
  ];
  const { stdout } = mixlens(["fit", data("fev"), ...model, "--no-diagnose"]);
  expect(stdout).toMatch(/AVISIT +SD +VIS1 +VIS2 +VIS3\n/);
  expect(stdout.match(/means agree/g)).toHaveLength(1);
  expect(stdout).toMatch(/Subset +SEX == "Male", which left out \d+ rows/);
});

test("what the reading left out is said on standard error", () => {
  const input = `${readFileSync(data("sleepstudy"), "utf8")}\nSource: a note under the table\n`;
  const { status, stdout, stderr } = mixlens(["fit", "-", "--formula", "Reaction ~ Days", "--json"], { input });
  expect([status, JSON.parse(stdout).statistics.n, stderr]).toEqual([
    0,
    180,
    expect.stringMatching(/^mixlens: standard input: /),
  ]);
});
