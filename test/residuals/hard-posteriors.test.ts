import { expect, test } from "vitest";
import { fitJoint, fitMixed, fromParameters, readTable } from "../../src/index.js";
import { normalQuantile } from "../../src/numeric/distributions.js";
import { dot } from "../../src/numeric/matrix.js";
import { seededRandom } from "../../src/numeric/random.js";
import { logistic } from "../../src/numeric/special.js";
import { sum } from "../../src/numeric/summary.js";
import { dataFile } from "../support/data.js";

test("a beta model of high precision has glmmTMB's conditional means, and finite residuals", async () => {
  const data = await readTable(dataFile("sim-beta-precise"));
  const model = await fitMixed(data, { formula: "y ~ x + arm + (1 | g)", family: "beta" });
  const columns = await model.observations();
  for (const [k, mean] of [0.420075, 0.463258, 0.122707, 0.072068].entries())
    expect(columns.fitted_conditional[20 * k + 19]).toBeCloseTo(mean, 3);
  expect(Object.values(columns).every((column) => column.every(Number.isFinite))).toBe(true);
});

test("a joint model of counts that span orders of magnitude has finite sequential residuals", async () => {
  const model = await fitJoint(await readTable(dataFile("sim-joint-steep-counts")), {
    formula: "y ~ t + (t | g)",
    family: "poisson",
    time: "t",
    event: "Surv(stop, status) ~ age + arm",
    censored: 0,
    baseline: "weibull",
  });
  const { std_sequential } = await model.observations();
  expect(std_sequential).toHaveLength(90);
  expect(Math.abs(Math.hypot(...std_sequential) / Math.sqrt(90) - 1)).toBeLessThan(0.25);
});

test("a cluster whose mode cannot be found is named", async () => {
  const parameters = [
    { component: "fixed", term: "x", estimate: 1 },
    { component: "random", term: "var((Intercept))", estimate: 1 },
  ];
  const data = { id: ["a", "b"], x: [0, 1e6], y: [1, 2] };
  await expect(
    fromParameters(data, { formula: "y ~ 0 + x + (1 | id)", family: "poisson", parameters }),
  ).rejects.toThrow(/gives id b no finite likelihood/);
});

test("a Student cluster with two peaks has the higher as its mode, and both in its mean and its residuals", async () => {
  const y = [0.5, 6, 6.1, 3];
  const parameters = [
    { component: "fixed", term: "(Intercept)", estimate: 0 },
    { component: "random", term: "var((Intercept))", estimate: 9 },
    { component: "dispersion", term: "sigma", estimate: 0.2 },
    { component: "dispersion", term: "df", estimate: 2 },
  ];
  const modelOf = (rows, effects) =>
    fromParameters(
      { id: rows.map(() => "a"), y: rows },
      { formula: "y ~ 1 + (1 | id)", family: "student", parameters, effects },
    );
  // With two degrees of freedom, the density and the CDF have closed forms.
  const effects = Array.from({ length: 4001 }, (_, k) => (k - 2000) / 100);
  const posterior = (rows) =>
    effects.map((b) =>
      rows.reduce((product, value) => product * (2 + ((value - b) / 0.2) ** 2) ** -1.5, Math.exp((-b * b) / 18)),
    );
  const average = (rows, of) => dot(posterior(rows), effects.map(of)) / sum(posterior(rows));

  const { std_sequential } = await (await modelOf(y)).observations();
  for (const [j, value] of y.entries()) {
    const cdf = (b) => 0.5 + (value - b) / (2 * Math.hypot(0.2 * Math.SQRT2, value - b));
    expect(Math.abs(std_sequential[j] - normalQuantile(average(y.slice(0, j), cdf)))).toBeLessThan(0.02);
  }
  const estimateOf = async (rows, kind) => (await (await modelOf(rows, kind)).randomEffects())[0].estimate;
  expect(await estimateOf(y.slice(0, 3), "mode")).toBeCloseTo(6.04, 1);
  expect(await estimateOf(y.slice(0, 2), "mean")).toBeCloseTo(
    average(y.slice(0, 2), (b) => b),
    4,
  );
});

test("twenty effects, each of its own rows, have the posteriors that they have one by one", async () => {
  const levels = Array.from({ length: 20 }, (_, k) => `k${k + 10}`);
  const rows = [0, 1].flatMap((turn) =>
    levels.map((level, k) => ({ id: "a", level, y: +((k + turn * k * k) % 3 > 0) })),
  );
  const modelOf = (formula, names) => {
    const variances = names.map((name) => ({ component: "random", term: `var(${name})`, estimate: 0.5 }));
    const parameters = [{ component: "fixed", term: "(Intercept)", estimate: 0.2 }, ...variances];
    return fromParameters(rows, { formula, family: "binomial", effects: "mean", parameters });
  };
  const together = await modelOf(
    "y ~ 1 + (0 + level || id)",
    levels.map((level) => `level${level}`),
  );
  const apart = await modelOf("y ~ 1 + (1 | level)", ["(Intercept)"]);
  expect(Math.abs(together.statistics().logLik - apart.statistics().logLik)).toBeLessThan(0.03);
  const [left, right] = [await together.observations(), await apart.observations()];
  expect(
    Math.max(...left.fitted_conditional.map((mean, i) => Math.abs(mean - right.fitted_conditional[i]))),
  ).toBeLessThan(0.01);

  // A row depends only on the row of its own level, twenty before it.
  const random = seededRandom();
  const standards = Array.from({ length: 121 }, (_, k) => (k - 60) / 10);
  const chanceOf = (y, u) => logistic((2 * y - 1) * (0.2 + Math.SQRT1_2 * u));
  const gaps = rows.map(({ y }, i) => {
    const weights = standards.map((u) => Math.exp((-u * u) / 2) * (i < 20 ? 1 : chanceOf(rows[i - 20].y, u)));
    const failure =
      dot(
        weights,
        standards.map((u) => chanceOf(0, u)),
      ) / sum(weights);
    return Math.abs(
      left.std_sequential[i] - normalQuantile((y ? 1 : failure) - random.uniform() * (y ? 1 - failure : failure)),
    );
  });
  expect(Math.max(...gaps)).toBeLessThan(0.05);
});
