import { expect, test } from "vitest";
import { fitJoint, fitMixed, readTable } from "../../src/index.js";
import { normalCdf } from "../../src/numeric/distributions.js";
import { seededRandom } from "../../src/numeric/random.js";
import { dataFile } from "../support/data.js";
import { inverted, product, transposed, trial } from "./support.js";

const errorsOf = (model, component = "fixed") =>
  model.parameters().flatMap((row) => (row.component === component ? row.se : []));

const expectRatios = (actual, expected, tolerance) =>
  expect(Math.max(...expected.map((value, k) => Math.abs(actual[k] / value - 1)))).toBeLessThan(tolerance);

test("the sandwich of a Poisson mixed model is that of numerical scores on a dense grid", async () => {
  const table = await readTable(dataFile("seizures"));
  const options = { formula: "y ~ post * trt + offset(log(weeks)) + (1 | subject)", family: "poisson", se: "robust" };
  const expected = [0.14950166, 0.11709632, 0.19527038, 0.21544362];
  expectRatios(errorsOf(await fitMixed(table, options)), expected, 1e-3);
  expectRatios(errorsOf(await fitMixed(table, { ...options, nodes: 1 })), expected, 0.01);
});

test("that of a logistic regression is White's, by row", async () => {
  const rows = trial();
  const model = await fitMixed(rows, { formula: "I(y > 0) ~ base", family: "binomial", se: "robust" });
  const [a, b] = model.parameters().map(({ estimate }) => estimate);
  const weighted = (f) =>
    rows.map(({ y, base }) => [1, base].map((x) => x * f(+(y > 0), 1 / (1 + Math.exp(-a - b * base)))));
  const [root, scores] = [weighted((_, p) => Math.sqrt(p * (1 - p))), weighted((y, p) => y - p)];
  const bread = inverted(product(transposed(root), root)).inverse;
  const sandwich = product(bread, transposed(scores), scores, bread);
  expectRatios(
    errorsOf(model),
    [0, 1].map((k) => Math.sqrt((sandwich[k][k] * rows.length) / (rows.length - 1))),
    1e-4,
  );
});

test.each(["auto", 1])(
  "with nested factors and nodes %s it is close to the jackknife over the coarsest",
  async (nodes) => {
    const random = seededRandom(5);
    const sites = 60;
    const rows = Array.from({ length: sites }, (_, site) => {
      const [level, slope] = [0.6 * random.normal(), 0.3 * random.normal()];
      return [0, 1, 2].flatMap((id) => {
        const own = 0.5 * random.normal();
        return [-1, 0, 1].map((t) => ({
          site,
          id,
          t,
          y: Math.round(Math.exp(2 + level + own + slope * t + 0.3 * random.normal())),
        }));
      });
    }).flat();
    const options = { formula: "y ~ t + (1 | site/id)", family: "poisson" };
    const left = [];
    for (let site = 0; site < sites; site++)
      left.push((await fitMixed(rows, { ...options, nodes: 1, subset: `site != ${site}` })).parameters());
    const jackknife = [0, 1].map((k) => {
      const mean = left.reduce((total, each) => total + each[k].estimate, 0) / sites;
      return Math.hypot(...left.map((each) => each[k].estimate - mean)) * Math.sqrt((sites - 1) / sites);
    });
    expectRatios(errorsOf(await fitMixed(rows, { ...options, nodes, se: "robust" })), jackknife, 0.08);
    expect(errorsOf(await fitMixed(rows, { ...options, nodes }))[1]).toBeLessThan(jackknife[1] / 2);
  },
);

test("a robust test of more coefficients than there are clusters is refused", async () => {
  const model = await fitMixed(trial({ visits: 9 }), { formula: "y ~ visit + (1 | site)", se: "robust" });
  await expect(model.termTests()).rejects.toThrow(/too few for a robust test of 8/);
});

test("a coefficient that rests on one cluster keeps a standard error, with a note", async () => {
  const options = { formula: 'y ~ base + I(id == "s3")', correlation: "cs(visit | id)" };
  const [model, robust] = [await fitMixed(trial(), options), await fitMixed(trial(), { ...options, se: "robust" })];
  expect(errorsOf(robust)[2] / errorsOf(model)[2]).toBeCloseTo(1, 1);
  expect(robust.statistics().notes.join()).toMatch(/single cluster \(id s3\)/);
});

test("a joint model takes robust standard errors and a covariance over visits", async () => {
  const random = seededRandom(8);
  const rows = Array.from({ length: 250 }, (_, id) => {
    const [level, slope] = [random.normal(), 0.5 * random.normal()];
    const death = -Math.log(random.uniform()) / (0.15 * Math.exp(0.6 * level));
    let error = random.normal();
    return [0, 1, 2, 3].flatMap((time) => {
      error = 0.5 * error + Math.sqrt(0.75) * random.normal();
      const y = level + slope * time + 0.4 * (1 + 0.3 * time) * error;
      const dose = random.normal();
      return time < death ? { id, time, y, dose, stop: Math.min(death, 4), died: +(death < 4) } : [];
    });
  }).flat();
  const options = { formula: "y ~ dose + (1 | id)", event: "Surv(stop, died) ~ 1", time: "time", baseline: "weibull" };
  // Without the slope, the effect of time is a contrast whose variance the model understates.
  const timed = { ...options, formula: "y ~ time + (1 | id)" };
  const [plain, robust] = [await fitJoint(rows, timed), await fitJoint(rows, { ...timed, se: "robust" })];
  expect(robust.statistics().logLik).toBe(plain.statistics().logLik);
  expect(errorsOf(robust)[1] / errorsOf(plain)[1]).toBeGreaterThan(1.3);
  expectRatios(errorsOf(robust, "association"), errorsOf(plain, "association"), 0.25);

  const fits = [];
  for (const correlation of ["ar1(time)", "ar1h(time)", "adh(time)"])
    fits.push(await fitJoint(rows, { ...options, correlation }));
  const [ar1, ar1h, adh] = fits.map((model) => model.statistics());
  expect([ar1, ar1h, adh].map(({ converged }) => converged)).toEqual([true, true, true]);
  expect(ar1h.logLik).toBeGreaterThan(ar1.logLik + 10);
  expect(adh.logLik).toBeGreaterThan(ar1h.logLik);
  const { std_loo } = await fits[2].observations();
  expect(Math.hypot(...std_loo) / Math.sqrt(std_loo.length)).toBeCloseTo(1, 1);
});

test("without random effects, a sequential residual is the row's own quantile residual", async () => {
  const rows = trial();
  const model = await fitMixed(rows, { formula: "I(y > 0) ~ base", family: "binomial" });
  const { std_sequential, fitted_marginal, observed } = await model.observations();
  // A failure has the probabilities below 1 − p, and a success those above.
  const sides = std_sequential.map((residual, j) => Number(normalCdf(residual) > 1 - fitted_marginal[j]));
  expect(sides).toEqual(observed);
});
