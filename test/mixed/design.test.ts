import { describe, expect, test } from "vitest";
import { buildDesign } from "../../src/model/coding/build.js";
import { codeDesign, codePredictors, groupLabels } from "../../src/model/coding/rows.js";
import { correlationKeys } from "../../src/model/effects.js";
import { toTable } from "../../src/table/convert.js";

const columns = {
  id: ["b", "b", "b", "a", "a", "a", "c", "c", "c", "d", "d", "d"],
  site: [1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2],
  visit: [1, 2, 3, 3, 1, 2, 1, 2, 4, 1, 2, 3],
  arm: ["x", "y", "z", "x", "y", "z", "z", "y", "x", "x", "x", "y"],
  y: [1.5, 2, 3, 2, 1, 0.5, 4, 5, 3, 2, 2.5, 1],
  gappy: [null, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, null],
  hits: [0, 1, 2, 0, 3, 1, 0, 2, 2, 1, 0, 3],
  trials: [0, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3],
  share: [0, 0.333, 0.667, 0, 1, 0.333, 0, 0.667, 0.667, 0.333, 0, 1],
  cured: ["yes", "no", "no", "yes", "no", "yes", "no", "no", "yes", "yes", "no", "no"],
  row: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12],
};
const table = toTable(columns);
const build = (formula, options = {}, settings = {}) => buildDesign(table, { formula, ...options }, settings);
const binomial = { family: "binomial" };

test("rows with a missing value or no trials are dropped and counted", () => {
  expect(build("y ~ gappy + (1 | id)").dropped).toEqual({ missing: 2, weightless: 0 });
  expect(build("y ~ visit + gappy - gappy + (1 | id)").rows.length).toBe(12);
  const design = build("cbind(hits, trials - hits) ~ 1 + (1 | id)", binomial);
  expect(design.dropped).toEqual({ missing: 0, weightless: 1 });
  expect([...design.rows]).toEqual(columns.row.slice(0, -1));
});

test("counts, and proportions rounded in the file, give the same response", () => {
  const counts = build("cbind(hits, trials - hits) ~ 1 + (1 | id)", binomial);
  const shares = build("share ~ 1 + (1 | id)", { ...binomial, weights: "trials" });
  expect([...counts.y]).toEqual(columns.hits.slice(1).map((hits) => hits / 3));
  expect([shares.y, shares.weights]).toEqual([counts.y, counts.weights]);
});

test("the second level of a text response is the success, unless it is the reference", () => {
  const successes = columns.cured.map((cured) => Number(cured === "yes"));
  expect([...build("cured ~ 1 + (1 | id)", binomial).y]).toEqual(successes);
  expect([...build("cured == 'yes' ~ 1 + (1 | id)", binomial).y]).toEqual(successes);
  const turned = build("cured ~ arm + (1 | id)", { ...binomial, reference: { cured: "yes", arm: "z" } });
  expect([...turned.y]).toEqual(successes.map((y) => 1 - y));
  expect(turned.coding.fixed.names).toEqual(["(Intercept)", "armx", "army"]);
});

test("bar terms gather by grouping factor", () => {
  const { coding, groups, random } = build("y ~ (1 | site/id) + (0 + visit + gappy || site:id)");
  expect(coding.groups.map(({ name, names, blocks }) => [name, names, blocks])).toEqual([
    ["site", ["(Intercept)"], [1]],
    ["id:site", ["(Intercept)", "visit", "gappy"], [1, 1, 1]],
  ]);
  expect(groups[1].levels).toEqual(["b:1", "a:1", "c:2", "d:2"]);
  expect([...groups[1].index]).toEqual([0, 0, 1, 1, 1, 2, 2, 2, 3, 3]);
  expect([...random[1].values.subarray(0, 6)]).toEqual([1, 2, 1, 1, 3, 2]);
});

test("a random term in the variance joins the mean's factor, and correlates with it only under a shared label", () => {
  const apart = build("y ~ (1 | id)", { variance: "~ (1 | id)" }).coding;
  const labelled = build("y ~ (1 |p| id)", { variance: "~ (1 |p| id)" }).coding;
  for (const { groups } of [apart, labelled])
    expect(groups.map(({ name, names }) => [name, names])).toEqual([["id", ["(Intercept)", "variance:(Intercept)"]]]);
  expect([apart, labelled].map(({ groups }) => new Set(correlationKeys(groups[0])).size)).toEqual([2, 1]);
});

test("ids with colons stay distinct in an interaction", () => {
  const data = toTable({ y: [1, 2, 3, 4], a: ["p:q", "p:q", "p", "p"], b: ["r", "r", "q:r", "q:r"] });
  expect(buildDesign(data, { formula: "y ~ (1 | a:b)" }).groups[0].levels).toEqual(['"p:q":r', 'p:"q:r"']);
});

test("dates count in the unit given, and weekly ones are whole steps for ar1", () => {
  const date = columns.visit.map((visit) => new Date(Date.UTC(2020, 0, 7 * visit)));
  const options = {
    formula: "y ~ I(date > '2020-01-14') + (1 | id)",
    dateUnit: "weeks",
    time: "date",
    correlation: "ar1(date)",
  };
  const { time, serial, fixed } = buildDesign(toTable({ ...columns, date }), options);
  expect(time[1] - time[0]).toBeCloseTo(1, 10);
  expect([...serial.positions.subarray(0, 6)]).toEqual([0, 1, 2, 0, -2, -1]);
  expect([...fixed.values.subarray(0, 6)]).toEqual([1, 0, 1, 0, 1, 1]);
});

test.each([
  ["y ~ (1 | id)", { family: "poisson" }, /y is 1.5 in row 1.*poisson/],
  ["hits ~ (1 | id)", binomial, /hits is 2 in row 3.*cbind/],
  ["share ~ (1 | id)", { ...binomial, weights: "visit" }, /no whole number of successes/],
  ["cbind(hits, 2 - hits) ~ (1 | id)", binomial, /2 - hits is -1 in row 5/],
  ["cbind(hits, trials) ~ (1 | id)", {}, /needs the binomial or betabinomial family, not gaussian/],
  ["cbind(hits, trials) ~ (1 | id)", { ...binomial, weights: "trials" }, /weights cannot be combined/],
  ["arm ~ (1 | id)", binomial, /needs two levels/],
  ["cured ~ (1 | id)", {}, /use the binomial family/],
  ["log(hits) ~ (1 | id)", {}, /row 1, where hits is 0, and in 3 more/],
  ["y ~ log(arm) + (1 | id)", {}, /arm must hold numbers/],
  ["I(0 * y) ~ (1 | id)", {}, /0 in every row/],
  ["y ~ (1 | row)", {}, /row has one row/],
  ["cured ~ (1 | row)", binomial, /row has one row/],
  ["y ~ (1 | id) + (1 | id:site)", {}, /in the same way/],
  ["hits ~ (1 | id)", { family: "poisson", variance: "~ visit" }, /variance.*poisson/],
  ["hits ~ (1 | id)", { family: "poisson", method: "REML" }, /REML/],
  ["visit ~ (1 | id)", { family: "poisson", zero: "~ 1" }, /no zeros/],
  ["y ~ (1 | id)", { varianceLink: "identity" }, /needs a variance formula/],
  ["y ~ (1 | id)", { correlation: "ar1(y)" }, /whole steps.*car1\(y\)/],
  ["y ~ (1 | id)", { correlation: "car1(1 * (hits > 0))" }, /id b has two rows.*row 2 and row 3/],
  ["y ~ (1 | id) + (1 | arm)", { correlation: "ar1(visit)" }, /crossed/],
  ["y ~ arm + (1 | id)", { reference: { arm: "w" } }, /"w" is not among/],
  ["y ~ visit + (1 | id)", { reference: { visit: "2" } }, /not a factor/],
])("%s with %j is refused", (formula, options, message) => expect(() => build(formula, options)).toThrow(message));

test("one row per cluster is enough for counts, and for unequal weights", () => {
  expect(build("hits ~ (1 | row)", { family: "poisson" }).groups[0].levels.length).toBe(12);
  expect(build("y ~ (1 | row)", { weights: "visit" }).groups[0].levels.length).toBe(12);
});

test("an id used as a fixed effect is refused before its matrix is made", () => {
  const data = toTable(Array.from({ length: 5000 }, (_, i) => ({ y: i, id: `p${i >> 1}` })));
  expect(() => buildDesign(data, { formula: "y ~ id + (1 | id)" })).toThrow(/more than 500 levels.*\(1 \| id\)/);
});

describe("new rows", () => {
  const options = { variance: "~ arm", correlation: "ar1(visit)", weights: "row", time: "visit" };
  const design = build("scale(y) ~ ns(visit, 2) + arm + offset(hits) + (scale(visit) | site/id)", options);
  const coding = JSON.parse(JSON.stringify(design.coding));

  test("are coded as the fitting rows were", () => {
    expect(codeDesign(coding, table)).toEqual(design);
    const some = codeDesign(coding, table, Int32Array.of(7, 8));
    expect([some.y, some.fixed.values]).toEqual([design.y.slice(7, 9), design.fixed.values.slice(35, 45)]);
    expect(groupLabels(coding.groups[1], table, some.rows)).toEqual(["c:2", "c:2"]);
  });

  test("need predictors only, and known levels", () => {
    const { rows, fixed, offset } = codePredictors(
      coding,
      toTable({ visit: [null, 4], arm: ["x", "x"], hits: [0, 2] }),
    );
    expect([[...rows], fixed.values, [...offset]]).toEqual([[1], design.fixed.values.slice(40, 45), [2]]);
    expect(() => codePredictors(coding, toTable({ visit: [1], arm: ["w"], hits: [0] }))).toThrow(
      /"w" in row 1.*"x", "y", "z"/,
    );
  });
});

describe("given parameters", () => {
  const terms = ["(Intercept)", "t", "armlow", "armmid", "t:armlow", "t:armmid"];
  const names = terms.map((term) => ({ component: "fixed", term }));
  const code = (arm, options = {}) =>
    buildDesign(
      toTable([{ y: 1, t: 2, arm, id: "a" }]),
      { formula: "y ~ t * arm + (1 | id)", ...options },
      { estimable: false, names },
    );

  test("tell the levels that one row lacks", () => {
    expect(code("mid").coding.fixed.names).toEqual(terms);
    expect([...code("mid").fixed.values]).toEqual([1, 2, 0, 1, 0, 2]);
    expect([...code("high").fixed.values]).toEqual([1, 2, 0, 0, 0, 0]);
  });

  test("do not make a reference of a level that may only be unlisted", () => {
    expect(() => code("none")).toThrow(/"none".*reference/);
    expect([...code("none", { reference: { arm: "none" } }).fixed.values]).toEqual([1, 2, 0, 0, 0, 0]);
  });

  test("may lack the columns that their own fit dropped as aliased", () => {
    const given = ["(Intercept)", "visit"].map((term) => ({ component: "fixed", term }));
    const { coding } = build("y ~ visit + I(2 * visit) + (1 | id)", {}, { estimable: false, names: given });
    expect(coding.fixed.aliased).toEqual(["I(2 * visit)"]);
  });
});
