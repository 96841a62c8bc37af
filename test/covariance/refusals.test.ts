import { expect, test } from "vitest";
import { compareModels, fitMixed, fromParameters, InputError, readTable } from "../../src/index.js";
import { dataFile } from "../support/data.js";
import { trial } from "./support.js";

const rows = trial();
const formula = "y ~ base + arm * visit";
const us = "us(visit | id)";

test.each([
  [{ formula: `${formula} + us(visit | id)` }, /correlation: "us\(visit \| id\)"/],
  [{ formula: `${formula} + (0 + visit | id)` }, /correlation: "us\(visit \| id\)"/],
  [{ formula: `${formula} + (0 + visit | id)`, variance: "~ arm" }, /correlation: "us\(visit \| id\)"/],
  [{ formula: `${formula} + (1 | id)`, correlation: us }, /cannot identify.* of id.*take the random term out/],
  [{ formula: `${formula} + (1 | id)`, correlation: "cs(visit)" }, /cannot identify.* of id/],
  [{ formula: `${formula} + (1 | id)`, correlation: "toep(visit)" }, /cannot identify.* of id/],
  [{ correlation: us, variance: "~ visit" }, /Leave out of the variance formula/],
  [{ correlation: "us(visit)" }, /identifies a subject, as in us\(visit \| id\)/],
  [{ correlation: "un(visit | id)" }, /The structures are us, cs/],
  [{ correlation: "us(0 + visit | id)" }, /Only the visit/],
  [{ correlation: "us(visit | site)" }, /site c\d has two rows with visit = Week \d+ \(row \d+ and row \d+\).*subset/],
  [{ correlation: "us(day | id)" }, /day has more than 100 different values.*car1/],
  [{ correlation: "car1(visit | id)" }, /car1 needs times/],
  [{ correlation: "us(visit | step / id)" }, /id s\d+ has two values of step/],
  [{ formula: `${formula} + (1 | step)`, correlation: us }, /same step/],
  [{ correlation: us, df: "kenward-roger", method: "ML" }, /REML/],
  [{ correlation: us, df: "kenward-roger", se: "robust" }, /Choose one/],
  [{ formula: "I(y > 0) ~ arm + (1 | id)", family: "binomial", df: "kenward-roger" }, /linear Gaussian/],
  [{ formula: `${formula} + (1 | id) + (1 | step)`, se: "robust" }, /crossed/],
  [{ formula: "I(y * (step > 0)) ~ arm * visit", correlation: us }, /only the value -?0 at visit = Week 4.*baseline/],
  [
    { correlation: us, subset: 'step != (arm == "A")', formula: "y ~ base" },
    /No id has two rows that show cor\(Week 4,Week 8\)/,
  ],
  [
    { correlation: "csh(visit | arm / id)", subset: 'step > 0 | arm == "A"', formula: "y ~ 1" },
    /no row at visit = Week 4 with arm = B/,
  ],
])("%j is refused", async (options, message) => {
  const fit = fitMixed(rows, { formula, ...options });
  await expect(fit).rejects.toThrow(InputError);
  await expect(fit).rejects.toThrow(message);
});

test("an effect for each visit is refused whichever visits are missing, and by either method", async () => {
  for (let seed = 1; seed <= 30; seed++) {
    const options = { formula: `${formula} + (0 + visit | id)`, method: seed % 2 ? "ML" : "REML" };
    await expect(fitMixed(trial({ seed, subjects: 12 + 6 * seed }), options)).rejects.toThrow(/apart from the error/);
  }
});

test("a visit that the model fits exactly, or too few subjects, is no maximum, and the note says why", async () => {
  const withBaseline = rows.map((row) => (row.step ? row : { ...row, y: row.base }));
  const exact = (await fitMixed(withBaseline, { formula: "y ~ base * visit", correlation: us })).statistics();
  expect(exact.converged).toBe(false);
  expect(exact.notes.join()).toMatch(/falls to zero at visit = Week 4/);
  const few = (
    await fitMixed(trial({ subjects: 8, visits: 7 }), { formula: "y ~ visit", correlation: us })
  ).statistics();
  expect(few.converged).toBe(false);
  expect(few.notes.join()).toMatch(/becomes singular/);
});

test("correlations that are impossible together are refused", async () => {
  const options = { formula, correlation: "toep(visit | id)" };
  const lags = { lag1: 0.9, lag2: -0.9 };
  const parameters = (await fitMixed(rows, options))
    .parameters()
    .map((row) => ({ ...row, estimate: lags[row.term] ?? row.estimate }));
  await expect(async () => fromParameters(rows, { ...options, parameters })).rejects.toThrow(/not positive definite/);
});

test("text visits are in natural order, whatever the reference level", async () => {
  const logLikOf = async (options) => (await fitMixed(rows, { formula, method: "ML", ...options })).statistics().logLik;
  const byNumber = await logLikOf({ correlation: "ar1(step | id)" });
  expect(await logLikOf({ correlation: "ar1(visit | id)", reference: { visit: "Week 12" } })).toBeCloseTo(byNumber, 6);
  expect(await logLikOf({ correlation: "ar1(factor(visit) | id)" })).toBeCloseTo(byNumber, 6);
});

test("structures are compared by a likelihood-ratio test only if one contains the other", async () => {
  const isTested = async (...kinds) => {
    const models = await Promise.all(
      kinds.map((kind) => fitMixed(rows, { formula, correlation: kind.includes("(") ? kind : `${kind}(visit | id)` })),
    );
    return JSON.stringify(await compareModels(models)).includes('"p":');
  };
  for (const pair of [
    ["cs", "toep"],
    ["ar1", "adh"],
    ["ar1h", "toeph"],
    ["csh", "us"],
    ["us", "us(visit | arm / id)"],
  ])
    expect(await isTested(...pair), pair.join()).toBe(true);
  for (const pair of [
    ["cs", "ad"],
    ["toep", "ar1h"],
    ["ad", "toeph"],
    ["cs(visit | arm / id)", "us"],
  ])
    expect(await isTested(...pair), pair.join()).toBe(false);
});

test("a fit with a model for the errors is never below the fit without it", async () => {
  const table = await readTable(dataFile("sim-nested-local-optimum"));
  const logLikOf = async (data, options) => (await fitMixed(data, options)).statistics().logLik;
  const nested = { formula: "y ~ x * arm + (1 | g/h)" };
  expect(await logLikOf(table, { ...nested, correlation: "car1(tc)" })).toBeGreaterThan(
    (await logLikOf(table, nested)) - 1e-5,
  );
  for (let seed = 1; seed <= 15; seed++) {
    const noise = trial({ seed, subjects: 12 }).map((row) => ({ ...row, y: row.x + row.base }));
    const plain = { formula: "y ~ step + (1 | site) + (1 | id)" };
    const [variance, correlation] = [{ variance: "~ day" }, { correlation: "car1(day)" }];
    const [neither, one, other, both] = await Promise.all(
      [{}, variance, correlation, { ...variance, ...correlation }].map((more) =>
        logLikOf(noise, { ...plain, ...more }),
      ),
    );
    expect(Math.min(one, other)).toBeGreaterThan(neither - 1e-5);
    expect(both).toBeGreaterThan(Math.max(one, other) - 1e-5);
  }
});

test("an SD or a correlation on its boundary is noted, and leaves the tests of the coefficients sound", async () => {
  const cases = [
    [trial({ seed: 2, subjects: 90, visits: 5 }), "(step | id)", "toeph(visit)", /falls to zero at visit = Week 4/],
    [trial({ subjects: 36 }), "(1 | id)", "adh(visit)", /becomes singular|falls to zero/],
  ];
  for (const [data, term, correlation, note] of cases) {
    const model = await fitMixed(data, { formula: `${formula} + ${term}`, correlation, df: "kenward-roger" });
    expect(model.statistics()).toMatchObject({ converged: true, notes: [expect.stringMatching(note)] });
    const saturated = await fitMixed(data, { formula, correlation: us, df: "kenward-roger" });
    const [own, other] = [model, saturated].map((each) => each.parameters().find((row) => row.term === "armB"));
    expect(own.se / other.se).toBeCloseTo(1, 0);
    expect(own.df).toBeGreaterThan(other.df / 2);
  }
});

test("a correlation that is close to 1 and well determined gets no note", async () => {
  const options = { formula: "y ~ x + f + offset(log(expo)) + (1 | g)", correlation: "ar1(t)", method: "ML" };
  const model = await fitMixed(await readTable(dataFile("sim-ridge-ar1")), options);
  expect(model.parameters().at(-1).estimate).toBeGreaterThan(0.9999);
  expect(model.statistics()).toMatchObject({ converged: true, notes: [] });
});
