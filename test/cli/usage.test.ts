import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { COMMANDS } from "../../src/cli/commands.js";
import { flagOf } from "../../src/options/spec.js";
import { data, mixlens, SLEEP } from "./run.js";

const fit = ["fit", data("sleepstudy"), ...SLEEP];

test.each([
  [["fti"], "Did you mean fit?"],
  [["fit", data("sleepstudy")], "needs --formula"],
  [["fit", ...SLEEP], "A file is missing"],
  [["fit", "absent.csv", ...SLEEP], 'Cannot read "absent.csv"'],
  [["fit", data("sleepstudy"), "--formula", "Reaction", "~", "Days"], "Put quotes around a formula"],
  [["fit", data("sleepstudy"), "--formula", "Reaction ~ Dys + (1 | Subject)"], "Days"],
  [[...fit, "--famly", "gamma"], "Did you mean --family?"],
  [[...fit, "--nodes", "many"], '--nodes must be "auto" or a whole number'],
  [[...fit, "--rows", "--json"], "--rows needs a value"],
  [[...fit, ...SLEEP], "--formula is given more than once"],
  [[...fit, "--save-effects"], "--save-effects needs --save"],
  [[...fit, "--level", "95"], "between 0 and 1"],
  [[...fit, "--by", "arm"], 'no column "arm"'],
  [["compare", data("sleepstudy"), ...SLEEP], "at least two models"],
  [["predict", data("sleepstudy"), data("sleepstudy")], "sleepstudy.csv: "],
  [["example", "other"], "mixed or joint"],
])("bad usage %# exits 2 with its cause", (args, message) => {
  const { status, stdout, stderr } = mixlens(args);
  expect(stderr).toContain(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
});

test.each([...COMMANDS])("the help of %s and the manual list every flag", (name, { groups }) => {
  const { status, stdout } = mixlens([name, "--help"]);
  const manual = ["command", "options"].map((page) => readFileSync(`docs/${page}.md`, "utf8")).join("");
  expect(status).toBe(0);
  expect(stdout).toContain(`Examples\n  mixlens ${name}`);
  for (const flag of Object.values(groups).flat()) {
    expect(stdout).toContain(flagOf(flag.name));
    expect(manual).toMatch(new RegExp(`\`${flagOf(flag.name)}[\` ]`));
  }
});

test.each(["one-table.xlsx", "zstd.parquet", "lz4.feather", "zstd.feather"])("the command reads %s", (name) => {
  const { stderr } = mixlens(["fit", `test/fixtures/table/${name}`, ...SLEEP, "--by", "treatment"]);
  expect(stderr).toContain("The columns are: id, account, y, count, arm, ill, seen");
});

test("--version is the package's", () => {
  expect(mixlens(["--version"]).stdout.trim()).toBe(JSON.parse(readFileSync("package.json", "utf8")).version);
});
