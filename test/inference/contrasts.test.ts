import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { compareModels, fitMixed, readTable } from "../../src/index.js";
import { correlatedTailRatio, largestTail, rangeTailRatio } from "../../src/inference/largest-statistic.js";
import { twoSidedP } from "../../src/numeric/distributions.js";
import { averageTables } from "../../src/report/terminal/averages.js";
import { dataFile } from "../support/data.js";

const fromR = JSON.parse(readFileSync("test/fixtures/contrasts.json", "utf8"));
const fitTo = async (data, formula, options = {}) => fitMixed(await readTable(dataFile(data)), { formula, ...options });

function expectRows(actual, expected) {
  expect(actual.length).toBe(expected.length);
  for (const [k, { estimate, se, df, lower, upper, p, pError }] of expected.entries()) {
    for (const [name, value] of Object.entries({ estimate, se, lower, upper }))
      expect(Math.abs(actual[k][name] - value) / se, `${name} ${k}`).toBeLessThan(3e-3);
    expect(actual[k].df / df).toBeCloseTo(1, 2);
    if ("p" in actual[k]) expect(Math.abs(actual[k].p - p), `p ${k}`).toBeLessThan(5e-3 * p + pError);
  }
}

test.each(fromR.contrasts)("contrasts match emmeans: $name", async ({ data, formula, settings, expected }) => {
  const { contrasts } = await (await fitTo(data, formula)).averages(settings);
  expectRows(
    contrasts.filter(({ kind }) => kind === "difference"),
    expected,
  );
});

test("slopes match emtrends", async () => {
  const { data, formula, settings, expected } = fromR.slopes;
  expectRows((await (await fitTo(data, formula)).averages(settings)).means, expected);
});

test("the studentized range matches R's ptukey", () => {
  for (const { t, means, df, p } of fromR.range)
    expect(largestTail(rangeTailRatio(means), t, df) / p).toBeCloseTo(1, 3);
});

test("independent statistics get Šidák's p-values, far into the tail, and identical ones are not adjusted", () => {
  const independent = correlatedTailRatio([0, 1, 2, 3].map((k) => new Float64Array(4).fill(1, k, k + 1)));
  for (const t of [0.5, 2.2, 7])
    expect(largestTail(independent, t) / -Math.expm1(4 * Math.log1p(-twoSidedP(t)))).toBeCloseTo(1, 2);
  const identical = correlatedTailRatio([Float64Array.of(1, 0), Float64Array.of(-1, 0)]);
  expect(largestTail(identical, 2, 10)).toBeCloseTo(twoSidedP(2, 10), 10);
});

describe("a binary outcome", async () => {
  const model = await fitTo("toenail", "outcome ~ treatment * time + I(time == 0) + (1 | patientID)", {
    family: "binomial",
  });

  test("has the slope, and its standard error, that two close means give", async () => {
    const { means } = await model.averages({ slope: "time", at: { time: 3 } });
    const [difference] = (await model.averages({ at: { time: [2.99, 3.01] } })).contrasts;
    expect(means[0].estimate / (difference.estimate / 0.02)).toBeCloseTo(1, 4);
    expect(means[0].se / (difference.se / 0.02)).toBeCloseTo(1, 3);
  });

  test("has a slope that a jump does not enter", async () => {
    const { means } = await model.averages({ slope: "time", at: { time: [0, 1e-9] } });
    expect(Math.abs(means[0].estimate / means[1].estimate - 1)).toBeLessThan(0.2);
  });

  test.each([
    [{ slope: "treatment" }, /is a factor/],
    [{ by: "treatment", weights: { a: [1, 2, 3] } }, /needs 2 numbers, for itraconazole; terbinafine/],
    [{ by: "treatment", weights: [1, -1] }, /by name/],
    [{ by: "treatment", adjust: "tukey", pairs: "first" }, /all pairs/],
    [{ adjust: "holm" }, /needs contrasts/],
  ])("refuses %j", async (settings, message) => {
    await expect(model.averages(settings)).rejects.toThrow(message);
  });
});

describe("visits that are named in words", () => {
  const visits = ["Week 8", "Week 16", "Week 24"];
  // The last subjects of the active arm leave early.
  const rows = Array.from({ length: 60 }, (_, i) => ({
    id: Math.floor(i / 3),
    arm: i < 30 ? "placebo" : "active",
    visit: visits[i % 3],
    y: i > 48 && i % 3 === 2 ? null : Math.sin(i * i) + Math.floor(i / 3) / 4,
  }));
  const formula = "y ~ arm * visit + (1 | id)";

  test("are listed in their own order, with the subjects behind each mean", async () => {
    const averages = await (await fitMixed(rows, { formula })).averages({ by: ["visit", "arm"] });
    expect(averages.means.map(({ at, clusters }) => [at.visit, clusters])).toEqual(
      [...visits, ...visits].map((visit, k) => [visit, k === 2 ? 6 : 10]),
    );
    expect(averages.contrasts[0].label).toBe("Week 16 vs Week 8");
    const [means, contrasts] = averageTables(averages);
    expect(means.note).toMatch(/each id counting once/);
    expect(means.columns.map(({ title }) => title)).toEqual(expect.arrayContaining(["n (id)", "df"]));
    expect(contrasts.note).toMatch(/not adjusted/);
  });

  test.each(["Week 16", "Week 24"])("keep the reference level %s first", async (visit) => {
    const { means } = await (await fitMixed(rows, { formula, reference: { visit } })).averages({ by: "visit" });
    expect(means.map(({ at }) => at.visit)).toEqual([visit, ...visits.filter((other) => other !== visit)]);
  });

  test("give no test of slopes that the model makes equal", async () => {
    const timed = rows.map((row, i) => ({ ...row, t: 2020 + (i % 3) }));
    const model = await fitMixed(timed, { formula: "y ~ arm + t + (1 | id)" });
    expect((await model.averages({ by: "arm", slope: "t" })).contrasts).toMatchObject([{ estimate: 0, p: Number.NaN }]);
  });
});

test.each([{}, { reference: { sex: "M" } }, { contrasts: "sum" }])(
  "tests without an intercept do not depend on the coding %j",
  async (options) => {
    const { data, formula, expected } = fromR.tests;
    const [model, plain] = [await fitTo(data, formula, options), await fitTo(data, formula)];
    for (const [k, { term, statistic, df }] of (await model.termTests({ type: 3 })).entries()) {
      expect([term, df]).toEqual([expected[k].term, expected[k].df]);
      expect(statistic / expected[k].statistic).toBeCloseTo(1, 3);
    }
    expect((await model.termTests())[0].statistic / (await plain.termTests())[0].statistic).toBeCloseTo(1, 5);
  },
);

describe("models that were integrated differently", () => {
  const binomial = { family: "binomial" };
  const formulas = ["1", "factor(period)"].map((terms) => `cbind(incidence, size - incidence) ~ ${terms} + (1 | herd)`);
  const fitBoth = (options) => Promise.all(formulas.map((formula) => fitTo("cbpp", formula, options)));

  test("are compared by one method", async () => {
    const [laplace, [small, large]] = [await fitBoth({ ...binomial, nodes: 1 }), await fitBoth(binomial)];
    // What `auto` gives where a finer rule is out of reach.
    Object.assign(large.fit, { integration: laplace[1].fit.integration, logLik: laplace[1].fit.logLik });
    const { models, refitted, notes } = await compareModels([small, large]);
    for (const [k, { logLik }] of models.entries()) expect(logLik).toBeCloseTo(laplace[k].statistics().logLik, 4);
    expect([refitted, notes.join()]).toEqual([true, expect.stringMatching(/different methods.*Laplace/)]);
  });

  test("get a p-value that allows for a large known error", async () => {
    const fits = await fitBoth(binomial);
    const before = (await compareModels(fits)).models[1];
    fits[1].fit.integration = { ...fits[1].fit.integration, error: 2 };
    const { models, notes } = await compareModels(fits);
    expect(models[1].p).toBeGreaterThan(5 * before.p);
    expect(notes.join()).toMatch(/error of 4.0 in the AIC/);
  });
});

test("a cell of all zeros has a mean of 0, and no Wald interval, test or R² that would only reflect where the search stopped", async () => {
  const rows = Array.from({ length: 90 }, (_, i) => ({
    id: i % 10,
    a: "abc"[i % 3],
    x: Math.sin(i),
    y: i % 3 === 2 ? 0 : (i * i) % 7,
  }));
  const model = await fitMixed(rows, { formula: "y ~ a + x + (1 | id)", family: "poisson" });
  const { means, contrasts, notes } = await model.averages({ by: "a", adjust: "dunnett" });
  expect(means[2]).toMatchObject({ estimate: 0, se: Number.NaN, upper: Number.NaN });
  expect(contrasts.map(({ p }) => Number.isNaN(p))).toEqual([false, true, false, true]);
  expect([contrasts[3].estimate, notes.join()]).toEqual([0, expect.stringMatching(/end of their range/)]);
  expect((await model.termTests()).map(({ p, note }) => [Number.isNaN(p), note !== undefined])).toEqual([
    [true, true],
    [false, false],
  ]);
  expect((await model.explained()).r2Marginal).toBeNaN();
});
