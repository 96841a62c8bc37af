import { describe, expect, test } from "vitest";
import { fitMixed, fromParameters, readTable } from "../../src/index.js";
import { averageMeans, compareFits, explainedVariance, intervals, testTerms } from "../../src/inference/index.js";
import { criticalValue } from "../../src/numeric/distributions.js";
import { labelsOf } from "../../src/table/labels.js";
import { dataFile } from "../support/data.js";

async function columnsOf(name) {
  const { columns } = await readTable(dataFile(name));
  const cells = (column) => column.values ?? Array.from(column.codes, (code) => labelsOf(column).levels[code]);
  return Object.fromEntries([...columns].map(([key, column]) => [key, [...cells(column)]]));
}
const [toenail, sleep, cbpp, seizures] = await Promise.all(
  ["toenail", "sleepstudy", "cbpp", "seizures"].map(columnsOf),
);
const fitTo = async (data, formula, options = {}) => (await fitMixed(data, { formula, ...options })).fit;
const mean = (values) => values.reduce((total, value) => total + value) / values.length;
const binomial = { family: "binomial" };

describe("averaged means", () => {
  const options = { formula: "outcome ~ treatment * time + (1 | patientID)", ...binomial };

  test("at fixed values are the marginal predictions", async () => {
    const model = await fitMixed(toenail, options);
    const { means, contrasts } = await averageMeans(model.fit, { compare: "treatment", at: { time: "6" } });
    const predicted = await model.predict(
      means.map(({ at }) => at),
      { target: "marginal" },
    );
    for (const name of ["estimate", "se", "lower", "upper"]) {
      for (const [k, row] of means.entries()) expect(row[name]).toBeCloseTo(predicted[name][k], 9);
    }
    const [a, b] = predicted.estimate;
    expect(contrasts.map(({ kind, at, value, versus }) => [kind, at, value, versus])).toEqual(
      ["difference", "ratio", "odds ratio"].map((kind) => [kind, { time: 6 }, "terbinafine", "itraconazole"]),
    );
    for (const [k, value] of [b - a, b / a, b / (1 - b) / (a / (1 - a))].entries())
      expect(contrasts[k].estimate).toBeCloseTo(value, 9);
  });

  test("over the sample have the standard errors that moving the parameters gives", async () => {
    const fitted = await fitTo(toenail, options.formula, binomial);
    const { values, directions } = fitted.estimates;
    const at = async (k, step) => {
      const moved = values.map((value, i) => value + step * directions.values[k * values.length + i]);
      return (await averageMeans({ ...fitted, estimates: { values: moved, directions } }, { by: "treatment" }))
        .contrasts;
    };
    const variances = [0, 0, 0];
    for (let k = 0; k < directions.rows; k++) {
      const [above, below] = [await at(k, 1e-3), await at(k, -1e-3)];
      for (const c of variances.keys()) variances[c] += ((above[c].estimate - below[c].estimate) / 2e-3) ** 2;
    }
    for (const [c, { se }] of (await at(0, 0)).entries()) expect(se / Math.sqrt(variances[c])).toBeCloseTo(1, 4);
  });

  test("with nothing set are the mean of the marginal fitted values, by row or by cluster", async () => {
    const model = await fitMixed(toenail, options);
    const fitted = (await model.observations()).fitted_marginal;
    expect((await averageMeans(model.fit, { over: "rows" })).means[0].estimate).toBeCloseTo(mean(fitted), 10);
    const byPatient = [...new Set(toenail.patientID)].map((id) =>
      mean(fitted.filter((_, i) => toenail.patientID[i] === id)),
    );
    const { means, over, group } = await averageMeans(model.fit);
    expect(means[0].estimate).toBeCloseTo(mean(byPatient), 10);
    expect([over, group, means[0].clusters, means[0].rows]).toEqual(["clusters", "patientID", 294, 1908]);
  });

  test("keep a rate ratio, since a random intercept cancels under the log link", async () => {
    const model = await fitMixed(seizures, {
      formula: "y ~ trt + age + offset(log(weeks)) + (1 | subject)",
      family: "poisson",
    });
    const { estimate, lower, p } = model.parameters()[1];
    const [, ratio] = (await averageMeans(model.fit, { by: "trt", data: { age: [20, 40], weeks: [1, 3] } })).contrasts;
    expect(ratio.estimate).toBeCloseTo(Math.exp(estimate), 9);
    expect(ratio.lower).toBeCloseTo(Math.exp(lower), 5);
    expect(ratio.p).toBeCloseTo(p, 5);
  });

  test("are left out for an empty cell, and remarked on outside the data", async () => {
    const late = sleep.Days.map((day) => day > 4);
    const arm = sleep.Days.map((day, i) => (day > 4 || i % 3 ? "a" : "b"));
    const fitted = await fitTo({ ...sleep, late, arm }, "Reaction ~ late * arm + Days + (1 | Subject)");
    const { means, notes } = await averageMeans(fitted, { by: ["late", "arm"], at: { Days: 20 } });
    expect(means.map(({ estimate }) => Number.isNaN(estimate))).toEqual([false, false, false, true]);
    expect(notes.join()).toMatch(/left out.*Days = 20 is outside/);
  });

  test.each([
    [{ by: "patientID" }, /does not depend on patientID/],
    [{ by: "time" }, /Choose some/],
    [{ at: { treatment: "placebo" } }, /"placebo".*"itraconazole"/],
    [{ at: { time: "soon" } }, /takes a number/],
    [{ at: { time: 6 }, compare: "time" }, /several values/],
    [{ ovre: "grid" }, /Did you mean over/],
    [{ marker: 2 }, /no marker 2/],
  ])("refuse %j", async (settings, message) => {
    await expect(averageMeans(await fitTo(toenail, options.formula, binomial), settings)).rejects.toThrow(message);
  });
});

test("type 2 tests do not depend on the origin of time or the reference level", async () => {
  const formula = "outcome ~ treatment * time + (1 | patientID)";
  const shifted = { ...toenail, time: toenail.time.map((time) => 2020 + time / 12) };
  const before = testTerms(await fitTo(toenail, formula, binomial));
  const after = testTerms(await fitTo(shifted, formula, { ...binomial, reference: { treatment: "terbinafine" } }));
  for (const [k, { statistic }] of before.entries()) expect(after[k].statistic / statistic).toBeCloseTo(1, 2);
});

describe("comparison", () => {
  const poisson = { family: "poisson" };

  test("finds nesting from the columns, however they were written", async () => {
    const formulas = ["Days", "poly(Days, 3)", "sqrt(Days) + I(Days > 4)"].map(
      (terms) => `Reaction ~ ${terms} + (1 | Subject)`,
    );
    const { models, notes } = await compareFits(await Promise.all(formulas.map((formula) => fitTo(sleep, formula))));
    expect(models.map(({ model, against, df }) => [model, against, df])).toEqual([
      [1, undefined, undefined],
      [3, undefined, undefined],
      [2, 1, 2],
    ]);
    expect(notes.join()).toMatch(/special case of model 3/);
  });

  test("puts the Poisson on the negative binomial's boundary, and an offset inside a covariate", async () => {
    const fits = [
      await fitTo(seizures, "y ~ post + offset(log(age)) + (1 | subject)", poisson),
      await fitTo(seizures, "y ~ post + log(age) + (1 | subject)", poisson),
      await fitTo(seizures, "y ~ post + log(age) + (1 | subject)", { family: "negbin" }),
    ];
    const { models } = await compareFits(fits);
    expect(models.slice(1).map(({ against, boundary }) => [against, boundary])).toEqual([
      [1, false],
      [2, true],
    ]);
  });

  test("refuses other rows, responses, kinds of likelihood and approximations", async () => {
    const base = await fitTo(seizures, "y ~ post + (1 | subject)", poisson);
    const gap = (at) => ({ ...seizures, age: seizures.age.with(at, null) });
    const withAge = (at) => fitTo(gap(at), "y ~ age + (1 | subject)", poisson);
    await expect(compareFits([base, await withAge(0)])).rejects.toThrow(/different rows/);
    await expect(compareFits([await withAge(0), await withAge(1)])).rejects.toThrow(/different rows/);
    await expect(compareFits([base, await fitTo(seizures, "I(y + 1) ~ (1 | subject)", poisson)])).rejects.toThrow(
      /responses differ/,
    );
    await expect(compareFits([base, await fitTo(seizures, "y ~ (1 | subject)")])).rejects.toThrow(/density/);
    await expect(
      compareFits([base, await fitTo(seizures, "y ~ (1 | subject)", { ...poisson, nodes: 1 })]),
    ).rejects.toThrow(/nodes/);
  });
});

describe("profiles", () => {
  test("of sigma follow the closed form when the random effect stays at zero", async () => {
    const dye = await columnsOf("dyestuff2");
    const { parameters } = await intervals(await fitTo(dye, "Yield ~ (1 | Batch)"), { terms: "sigma" });
    const [{ estimate, upper }] = parameters;
    const ratio = (estimate / upper) ** 2;
    expect(30 * (ratio - 1 - Math.log(ratio))).toBeCloseTo(criticalValue(0.95) ** 2, 3);
  });

  test("of a coefficient end where holding it by an offset costs half the critical value", async () => {
    const fitted = await fitTo(seizures, "y ~ post + trt + (post | subject)", { family: "negbin" });
    const [{ lower, upper }] = (await intervals(fitted, { terms: "post", level: 0.9 })).parameters;
    for (const limit of [lower, upper]) {
      const held = await fitTo(seizures, `y ~ offset(${limit} * post) + trt + (post | subject)`, { family: "negbin" });
      expect(2 * (fitted.logLik - held.logLik)).toBeCloseTo(criticalValue(0.9) ** 2, 2);
    }
  });

  test("have no limit on the side where the likelihood is flat", async () => {
    const counts = { id: sleep.Subject, y: sleep.Days.map((day, i) => 3 + (day % 2) + (Math.floor(i / 10) % 3) * 4) };
    const fitted = await fitTo(counts, "y ~ (1 | id)", { family: "negbin" });
    const [{ lower, upper }] = (await intervals(fitted, { terms: "theta" })).parameters;
    expect([lower > 10 && lower < 1e4, upper]).toEqual([true, Number.POSITIVE_INFINITY]);
  });

  test("do not depend on units", async () => {
    const formula = "Reaction ~ Days + (Days | Subject)";
    const other = {
      ...sleep,
      Reaction: sleep.Reaction.map((y) => 1e9 + y / 10),
      Days: sleep.Days.map((day) => 1.7e9 + day * 86400),
    };
    const terms = ["Days", "var(Days)", "sigma"];
    const [before, after] = await Promise.all(
      [sleep, other].map(async (data) => intervals(await fitTo(data, formula), { terms })),
    );
    for (const [k, unit] of [864000, 864000 ** 2, 10].entries()) {
      for (const end of ["lower", "upper"])
        expect((after.parameters[k][end] * unit) / before.parameters[k][end]).toBeCloseTo(1, 3);
    }
  });
});

test("the bootstrap repeats with its seed, and reports progress", async () => {
  const fitted = await fitTo(cbpp, "cbind(incidence, size - incidence) ~ period + (1 | herd)", binomial);
  const seen = [];
  const run = (seed) =>
    intervals(fitted, { method: "bootstrap", replicates: 40, seed, onProgress: (progress) => seen.push(progress) });
  expect(await run(3)).toEqual(await run(3));
  expect(await run(4)).not.toEqual(await run(3));
  expect(seen.at(-1)).toEqual({ task: "Bootstrap", done: 40, total: 40 });
});

test("given parameters have means and an ICC, but no tests or intervals", async () => {
  const parameters = [
    { component: "fixed", term: "(Intercept)", estimate: 1 },
    { component: "random", group: "id", term: "var((Intercept))", estimate: 3 },
  ];
  const given = (
    await fromParameters({ y: [1], id: ["a"] }, { formula: "y ~ (1 | id)", ...binomial, link: "probit", parameters })
  ).fit;
  expect((await averageMeans(given)).means[0]).toMatchObject({
    estimate: expect.closeTo(0.6914625, 6),
    se: Number.NaN,
  });
  expect((await explainedVariance(given)).icc).toBeCloseTo(0.75, 12);
  expect(() => testTerms(given)).toThrow(/were given/);
  await expect(intervals(given)).rejects.toThrow(/were given/);
});
