import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { addRandomSlope } from "../../src/formula/edit.js";
import { compareModels, fitJoint, fitMixed, fromParameters, loadModel, readTable } from "../../src/index.js";
import { dataFile } from "../support/data.js";

const { peers, small, lme4, profiles } = JSON.parse(readFileSync("test/fixtures/tied.json", "utf8"));
const data = await readTable(dataFile("sim-tied"));

const rowsOf = (model, kind) => model.parameters().filter(({ component }) => component === kind);
const fitWith = (random, options = {}, rows = data) => fitMixed(rows, { formula: `y ~ x + f + ${random}`, ...options });
const expectRatio = (value, expected, tolerance) => expect(Math.abs(value / expected - 1)).toBeLessThan(tolerance);

test.each(peers)("$options.formula agrees with glmmTMB", async (peer) => {
  const model = await fitMixed(data, peer.options);
  expect(model.statistics()).toMatchObject({ converged: true, parameterCount: peer.parameterCount });
  expect(Math.abs(model.statistics().logLik - peer.logLik)).toBeLessThan(1e-3);
  rowsOf(model, "fixed").forEach(({ estimate, se }, j) => {
    expect(Math.abs(estimate - peer.estimates[j])).toBeLessThan(0.005 * se);
    // A linear model's standard errors take the variances as known, as lme4's do, and glmmTMB's do not.
    if (peer.options.method !== "ML") expectRatio(se, peer.ses[j], 0.005);
  });
  const random = rowsOf(model, "random");
  [peer.covariances].flat().forEach((expected, k) => {
    expect(Math.abs(random[k].estimate - expected)).toBeLessThan(0.01 * (random[k].se ?? 0.01));
  });
});

test.each(small)("$options.formula has the $options.df df of lmerTest", async ({ options, logLik, ses, dfs }) => {
  const model = await fitMixed(data, options);
  expect(model.statistics().logLik).toBeCloseTo(logLik, 3);
  rowsOf(model, "fixed").forEach(({ se, df }, j) => {
    expectRatio(se, ses[j], 1e-3);
    // pbkrtest takes the expected information where lmerTest takes the observed.
    expectRatio(df, dfs[j], options.df === "satterthwaite" ? 1e-3 : 0.02);
  });
});

test.each(lme4)("$terms agrees with lme4", async ({ terms, logLik, ses }) => {
  const model = await fitWith(terms, { method: "ML" });
  expect(model.statistics().logLik).toBeCloseTo(logLik, 3);
  for (const [j, { se }] of rowsOf(model, "fixed").entries()) expectRatio(se, ses[j], 1e-3);
});

describe("one variance for the levels of f is the model (1 | id:f)", () => {
  test.each([{}, { se: "robust" }, { correlation: "ar1(item | id:f)" }, { variance: "~ z" }])("%j", async (options) => {
    const [tied, plain] = await Promise.all(
      ["homdiag(0 + f | id)", "(1 | id:f)"].map((term) => fitWith(`(1 | site) + ${term}`, options)),
    );
    expect(tied.statistics().aic).toBeCloseTo(plain.statistics().aic, 3);
    for (const [j, { se }] of rowsOf(tied, "fixed").entries()) expectRatio(se, rowsOf(plain, "fixed")[j].se, 1e-3);
    expectRatio(rowsOf(tied, "random")[3].se, rowsOf(plain, "random")[1].se, 2e-3);
  });

  test("by quadrature", async () => {
    const [tied, plain] = await Promise.all(
      ["homdiag(0 + f | id)", "(1 | id:f)"].map((term) =>
        fitMixed(data, { formula: `hit ~ x + ${term}`, family: "binomial" }),
      ),
    );
    expect(tied.statistics().aic).toBeCloseTo(plain.statistics().aic, 2);
    expectRatio(rowsOf(tied, "random")[2].se, rowsOf(plain, "random")[0].se, 0.005);
  });

  test("in its profile", async () => {
    const [tied] = (await (await fitWith("homdiag(0 + f | id)")).intervals({ terms: "var(fb)" })).parameters;
    const [plain] = (await (await fitWith("(1 | id:f)")).intervals({ terms: "var((Intercept))" })).parameters;
    for (const end of ["lower", "upper"]) expectRatio(tied[end], plain[end], 2e-3);
  });
});

test.each([{}, { method: "bootstrap", replicates: 20 }])("all pairs have one interval, with %j", async (options) => {
  const model = await fitWith("cs(0 + f | id)");
  const { parameters } = await model.intervals({ terms: ["cor(fa,fb)", "cor(fb,fc)"], threads: 1, ...options });
  for (const end of ["estimate", "lower", "upper"]) expect(parameters[0][end]).toBeCloseTo(parameters[1][end], 3);
  expect(parameters[0].upper - parameters[0].lower).toBeGreaterThan(0.1);
});

test.each(profiles)("the profile of $term in $formula has glmmTMB's limit", async ({ formula, term, upper }) => {
  const model = await fitMixed(data, { formula, method: "ML" });
  expectRatio((await model.intervals({ terms: term })).parameters[0].upper, upper, 2e-3);
});

describe("on the boundary", () => {
  /** Two rows in each cell, 1 above and 1 below its effect. So the likelihood's maximum is known. */
  const cells = (effect) =>
    Array.from({ length: 72 }, (_, i) => {
      const [id, f] = [Math.floor(i / 6), i % 3];
      return { id, f: "abc"[f], y: effect(id, f) + (i % 6 < 3 ? 1 : -1) };
    });
  const fitCells = (term, effect) => fitMixed(cells(effect), { formula: `y ~ f + ${term}` });

  test.each(["cs", "homcs", "homdiag"])("%s without any variance is a regression", async (name) => {
    const [model, plain] = await Promise.all([`${name}(0 + f | id)`, "1"].map((term) => fitCells(term, () => 0)));
    expect(model.statistics()).toMatchObject({ converged: true, singular: true });
    expect(model.statistics().logLik).toBeCloseTo(plain.statistics().logLik, 5);
    expect(rowsOf(model, "random").every(({ estimate }) => estimate === 0)).toBe(true);
    expect(rowsOf(model, "fixed")[1].df).toBeCloseTo(69, 1);
  });

  test.each(["cs", "homcs"])("%s reaches both ends of its correlation", async (name) => {
    for (const [effect, correlation] of [
      [(id) => id % 4, 1],
      [(id, f) => 3 * ((id + f) % 3), -0.5],
    ]) {
      const model = await fitCells(`${name}(0 + f | id)`, effect);
      const [variance, covariance] = rowsOf(model, "random");
      expect(model.statistics()).toMatchObject({ converged: true, singular: true });
      expect(covariance.estimate / variance.estimate).toBeCloseTo(correlation, 4);
    }
  });

  test("cs with one variance left is that effect alone", async () => {
    const terms = ["cs(0 + f | id)", "(0 + as.numeric(f == 'b') | id)"];
    const [model, plain] = await Promise.all(terms.map((term) => fitCells(term, (id, f) => (f === 1 ? id : 0))));
    expect(model.statistics()).toMatchObject({ converged: true, singular: true });
    expect(model.statistics().logLik).toBeCloseTo(plain.statistics().logLik, 5);
    expectRatio(rowsOf(model, "random")[2].se, rowsOf(plain, "random")[0].se, 1e-3);
  });
});

test.each([
  ["homdiag(0 + f | id)", "homcs(0 + f | id)", { df: 1, boundary: false }],
  ["homdiag(0 + f | id)", "diag(0 + f | id)", { df: 2, boundary: false }],
  ["homdiag(0 + f | id)", "cs(0 + f | id)", { df: 3, boundary: false }],
  ["homcs(0 + f | id)", "cs(0 + f | id)", { df: 2, boundary: false }],
  ["diag(0 + f | id)", "cs(0 + f | id)", { df: 1, boundary: false }],
  ["cs(0 + f | id)", "(f | id)", { df: 2, boundary: false }],
  ["(1 | id)", "homcs(0 + f | id)", { df: 1, boundary: true }],
  ["(1 | id)", "(1 | id) + homdiag(0 + f | id)", { df: 1, boundary: true }],
  ["(x | id)", "cs(x + z | id)", undefined],
  ["(1 | id)", "homcs(x + z | id)", undefined],
  ["homcs(0 + f | id)", "diag(0 + f | id)", undefined],
  ["homcs(0 + f | id)", "cs(f | id)", undefined],
  ["(1 | id)", "homdiag(x | id) + (1 | item)", undefined],
])("the test of %s within %s is %j", async (inner, outer, expected) => {
  const { models } = await compareModels([await fitWith(inner), await fitWith(outer)]);
  if (expected) expect(models[1]).toMatchObject(expected);
  else expect(models[1].p).toBeUndefined();
});

test("a saved model keeps its structure, and given parameters must have it", async () => {
  const options = { formula: "y ~ x + homcs(0 + f | id)", method: "ML" };
  const model = await fitMixed(data, options);
  const saved = await loadModel(await model.save());
  expect([saved.parameters(), saved.statistics()]).toEqual([model.parameters(), model.statistics()]);
  const given = await fromParameters(data, { ...options, parameters: model.parameters() });
  expect(given.statistics().aic).toBeCloseTo(model.statistics().aic, 5);
  const parameters = model.parameters().map((row) => (row.term === "var(fa)" ? { ...row, estimate: 99 } : row));
  await expect(fromParameters(data, { ...options, parameters })).rejects.toThrow(/has one variance/);
});

test("a remedy leaves a tied term as it is", () => {
  expect(addRandomSlope("y ~ homcs(0 + f | id)", "x", "id")).toBe("y ~ homcs(0 + f | id) + (0 + x | id)");
});

test("identification is judged by the structure", async () => {
  await expect(fitWith("homdiag(0 + f | id:item)")).rejects.toThrow(/apart from the error/);
  await expect(fitWith("(1 | id) + (0 + f | id)")).rejects.toThrow(/cannot identify/);
  await expect(fitWith("(1 | id) + homcs(0 + f | id)")).rejects.toThrow(/cannot identify/);
  expect((await fitWith("(1 | id) + homdiag(0 + f | id)")).statistics().converged).toBe(true);
});

test("what cannot keep the structure is refused by name", async () => {
  await expect(fitWith("cs(0 + f |p| id)")).rejects.toThrow(/label .* cannot go with cs\(\)/);
  await expect(fitWith("homcs(x | id)", { effectsMixture: 2 })).rejects.toThrow(
    /hom = TRUE\) cannot .* effectsMixture/,
  );
  const visits = Array.from({ length: 60 }, (_, i) => {
    const id = Math.floor(i / 3);
    return { id, t: i % 3, y: Math.sin(i), stop: 3 + id, dead: id % 2 };
  });
  const joint = { formula: "y ~ t + homdiag(t | id)", event: "Surv(stop, dead) ~ 1", time: "t" };
  await expect(fitJoint(visits, joint)).rejects.toThrow(/diag\(…, hom = TRUE\) cannot be combined with a joint model/);
});
