import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { applyCoding, undeterminedRows } from "../../src/formula/apply.js";
import { timeBreaks } from "../../src/formula/breaks.js";
import { learnCoding } from "../../src/formula/learn.js";
import { sortTexts } from "../../src/formula/level-names.js";
import { parseFormula } from "../../src/formula/parse.js";
import { expandTerms } from "../../src/formula/terms.js";
import { modelMatrix } from "../../src/saved/model-matrix.js";
import { toTable } from "../../src/table/convert.js";

const fromR = JSON.parse(readFileSync("test/fixtures/model-matrices.json", "utf8"));
const table = toTable(fromR.data);
const firstRows = toTable(
  Object.fromEntries(Object.entries(fromR.data).map(([name, cells]) => [name, cells.slice(0, 4)])),
);
const learn = (formula, sample = { table }) => learnCoding(expandTerms(parseFormula(formula).right), sample);

function expectClose(actual, expected, tolerance = 1e-10) {
  expect(actual.length).toBe(expected.length);
  for (const [i, value] of expected.entries()) {
    expect(Math.abs(actual[i] - value) / (1 + Math.abs(value))).toBeLessThan(tolerance);
  }
}

describe("R's model.matrix", () => {
  test.each(fromR.cases)("$formula", (expected) => {
    const { coding, matrix } = learn(expected.formula);
    expect(coding.names).toEqual(expected.names);
    expectClose(matrix.values.subarray(0, 3 * matrix.columns), expected.first);
    const sums = new Float64Array(matrix.columns);
    for (const [at, value] of matrix.values.entries())
      sums[at % matrix.columns] += value * (1 + Math.floor(at / matrix.columns));
    expectClose(sums, expected.weightedSums);
    const saved = modelMatrix().read(JSON.parse(JSON.stringify(modelMatrix().write(coding))), "fixed");
    const later = applyCoding(saved, { table: expected.relearned ? firstRows : toTable(fromR.new) });
    expectClose(later.matrix.values, expected.new);
    expectClose(later.offset ?? [], expected.offset);
  });
});

describe("time", () => {
  const rows = Int32Array.of(3, 3, 7, 0, 3, 11);
  const times = Float64Array.of(0.05, 1.3, 2.7, 5.5, 8.1, 12.2);

  test.each([
    "~ t * a + x",
    "~ ns(t, 3) * b + bs(sqrt(t), 5):x",
    "~ poly(t, 3):log(t) + scale(t):exp(-t/4)",
    "~ I(t^2/(1 + t)) + I(2^t) + I(t > 2):t + sqrt(pmax(t - 2, 0)) + offset(x * log(t))",
    "~ ifelse(t > 2, log(t - 2), cos(t)) + abs(t - 3) + I(t %% 2)",
    "~ C(a, sum) * t + qlogis(t/13) + qnorm(t/13) + asin(t/13) + acos(t/14) + atanh(t/13) + tan(t/9) + floor(t):t",
    "~ plogis(t) + pnorm(t) + atan(t) + sinh(t/3) + cosh(t/3) + tanh(t) + asinh(t) + expm1(t/5)",
  ])("the derivative of %s matches finite differences", (formula) => {
    const { coding } = learn(formula);
    const at = (shift) =>
      applyCoding(coding, {
        table,
        rows,
        vary: { column: "t", values: times.map((t) => t + shift), derivative: true },
      });
    const [below, here, above] = [-1e-6, 0, 1e-6].map(at);
    const slopes = (low, high) => Array.from(high ?? [], (value, i) => (value - low[i]) / 2e-6);
    expectClose(here.derivative.matrix.values, slopes(below.matrix.values, above.matrix.values), 1e-6);
    expectClose(here.derivative.offset ?? [], slopes(below.offset, above.offset), 1e-6);
  });

  test("knots, corners and jumps are found, also where they differ by subject", () => {
    const breaks = (formula) => timeBreaks([learn(formula).coding], table, Int32Array.of(0, 1), "t", 0, 10);
    expect(breaks("~ t + poly(t, 2) + ns(x, 3)")).toEqual([[], []]);
    expectClose(breaks("~ bs(sqrt(t), knots = 2) + I(t > 2.5) + pmin(t, 7.1)")[1], [2.5, 4, 7.1], 1e-14);
    expectClose(breaks("~ ns(t, knots = 3, Boundary.knots = c(0, 9))")[0], [3, 9], 1e-14);
    expectClose(breaks("~ cut(t, c(0, 4.5, Inf)) + floor(t/4) + round(t/6)")[0], [3, 4, 4.5, 8, 9], 1e-14);
    expectClose(breaks("~ I(t > x + 5)").flat(), [fromR.data.x[0] + 5, fromR.data.x[1] + 5], 1e-14);
  });
});

describe("aliased columns", () => {
  const count = 3000;
  const column = (value) => Array.from({ length: count }, (_, i) => value(i));
  const data = toTable({
    year: column((i) => 2000 + (i % 11)),
    stamp: column((i) => 1.7e9 + (i % 50)),
    day: column((i) => (1.7e9 + (i % 50)) / 86400),
    rare: column((i) => Number(i === 1777)),
    same: column(() => 0.1),
    arm: column((i) => "ab"[i % 2]),
    site: column((i) => `s${i % 100}`),
  });

  test.each([
    ["~ year + I(year^2) + I(year^3)", []],
    ["~ stamp * arm + rare", []],
    ["~ site + rare", []],
    ["~ site + arm + rare", ["armb"]],
    ["~ 0 + arm + stamp", []],
    ["~ stamp + day + year", ["day"]],
    ["~ day + I(stamp - 1.7e9)", ["I(stamp - 1.7e+09)"]],
    ["~ same + year + I(0 * year) + rare", ["same", "I(0 * year)"]],
  ])("%s", (formula, aliased) => expect(learn(formula, { table: data }).coding.aliased).toEqual(aliased));
});

test("rows that break the relation between aliased columns are found", () => {
  const { coding } = learn("~ x + t + I(x - t) + a * b", {
    table,
    rows: Int32Array.from([...fromR.data.a.keys()].filter((i) => fromR.data.a[i] !== "b" || fromR.data.b[i] !== "lo")),
  });
  expect(coding.aliased).toEqual(["I(x - t)", "ab:blo"]);
  const later = toTable({ x: [1, 20, 3], t: [5, 1, 0], a: ["b", "A", "b"], b: ["Hi", "lo", "lo"] });
  expect(undeterminedRows(coding, { table: later })).toEqual([2]);
});

test("ASCII levels sort as the collator sorts them", () => {
  const { compare } = new Intl.Collator("en");
  const texts = fc.array(fc.oneof(fc.string({ maxLength: 3 }), fc.stringMatching(/^[aAbB ]{1,3}$/)), { maxLength: 30 });
  fc.assert(
    fc.property(texts, (list) => void expect(sortTexts(list)).toEqual(list.toSorted(compare))),
    { seed: 1, numRuns: 500 },
  );
  expect(sortTexts(["Placebo", "Étude B", "active"])).toEqual(["active", "Étude B", "Placebo"]);
});

test("a quoted date counts as the column's dates do, and one that the calendar lacks is refused", () => {
  const dated = { table: toTable({ day: ["2021-02-28", "2021-03-01", "2021-03-04"] }) };
  expect([...learn('~ 0 + I(day - "2021-03-01")', dated).matrix.values]).toEqual([-1, 0, 3]);
  expect(() => learn('~ I(day > "2021-02-31")', dated)).toThrow(/calendar has no such day/);
});
