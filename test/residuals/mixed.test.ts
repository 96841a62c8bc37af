import { describe, expect, test } from "vitest";
import { chooseFamily } from "../../src/families/index.js";
import { fitMixed, fromParameters, readTable } from "../../src/index.js";
import { normalCdf } from "../../src/numeric/distributions.js";
import { clustered, MODELS } from "../support/clustered.js";

const formula = "y ~ t + x + arm + (t | id)";
const mean = (values) => values.reduce((total, value) => total + value, 0) / values.length;
const largestGap = (left, right) => Math.max(...left.map((value, i) => Math.abs(value - right[i])));

describe.each(MODELS)("%j", (choices) => {
  const rows = clustered(choices, { clusters: 300, slopeSd: 0.5, seed: 4 });
  const options = { formula, ...choices };
  const fitted = fitMixed(rows, options);

  test.each(["conditional", "marginal", "zero"])(
    "predict reproduces fitted_%s, inside its interval",
    async (target) => {
      const model = await fitted;
      const { estimate, lower, upper } = await model.predict(rows.slice(0, 40), { target });
      expect(largestGap(estimate, (await model.observations())[`fitted_${target}`])).toBeLessThan(1e-12);
      expect(estimate.every((value, i) => lower[i] < value && value < upper[i])).toBe(true);
      if (!chooseFamily(choices).units?.shifts) expect(Math.min(...lower)).toBeGreaterThan(0);
    },
  );

  test("its own parameters give the same model back", async () => {
    const few = rows.filter(({ id }) => Number(id.slice(1)) < 60);
    const model = await fitMixed(few, options);
    const given = await fromParameters(few, { ...options, parameters: model.parameters() });
    const [before, after] = [await model.observations(), await given.observations()];
    expect(Object.keys(after)).toEqual(Object.keys(before));
    for (const name of Object.keys(before)) {
      // The two models place their grids differently, and a non-Gaussian sequential residual is good to 0.01.
      const allowed = choices.family && name === "std_sequential" ? 0.01 : 1e-4;
      expect(largestGap(before[name], after[name]), name).toBeLessThan(allowed);
    }
    if (model.statistics().method === "ML")
      expect(Math.abs(given.statistics().logLik - model.statistics().logLik)).toBeLessThan(0.001);
  });

  test("sequential residuals of simulated data are independent N(0, 1), and marginal ones have variance 1", async () => {
    const model = await fitted;
    const [sequential, marginal] = [[], []];
    for (const seed of [1, 2, 3]) {
      const { response } = await model.simulate({ seed });
      const simulated = rows.map((row, i) => ({ ...row, y: response[i] }));
      const columns = await (
        await fromParameters(simulated, { ...options, parameters: model.parameters(), seed: seed + 10 })
      ).observations();
      sequential.push(...columns.std_sequential);
      marginal.push(...columns.std_marginal);
    }
    const error = 4 / Math.sqrt(sequential.length);
    expect(Math.abs(mean(sequential))).toBeLessThan(error);
    expect(Math.abs(mean(sequential.map((z) => z * z)) - 1)).toBeLessThan(error * Math.SQRT2);
    expect(Math.abs(mean(sequential.slice(1).map((z, i) => z * sequential[i])))).toBeLessThan(error);
    expect(Math.abs(mean(marginal.map((z) => z * z)) - 1)).toBeLessThan(0.35);
  });
});

test.each([2, 500])("sequential residuals match a brute-force sum for a gamma of shape %d", async (shape) => {
  const y = [1.9, 2.1, 1.8, 2.05, 2.2];
  const parameters = [
    { component: "fixed", term: "(Intercept)", estimate: 0.2 },
    { component: "random", group: "id", term: "var((Intercept))", estimate: 0.49 },
    { component: "dispersion", term: "shape", estimate: shape },
  ];
  const model = await fromParameters(
    { id: y.map(() => "a"), y },
    { formula: "y ~ 1 + (1 | id)", family: "gamma", parameters },
  );
  const { std_sequential } = await model.observations();
  const effects = Array.from({ length: 8001 }, (_, k) => (k - 4000) / 1000);
  let weights = effects.map((b) => Math.exp((-b * b) / 0.98));
  y.forEach((value, j) => {
    const rates = effects.map((b) => (shape * value) / Math.exp(0.2 + b));
    // For a whole shape, P(Y ≤ y) is the chance of at least that many Poisson events.
    const below = rates.map((rate) => {
      let fewer = 0;
      for (let k = 0, logTerm = -rate; k < shape; logTerm += Math.log(rate / ++k)) fewer += Math.exp(logTerm);
      return 1 - fewer;
    });
    expect(normalCdf(std_sequential[j])).toBeCloseTo(mean(weights.map((w, k) => w * below[k])) / mean(weights), 2);
    weights = weights.map((w, k) => w * Math.exp(shape * (1 + Math.log(rates[k] / shape)) - rates[k]));
  });
});

describe("on sleepstudy", async () => {
  const model = await fitMixed(await readTable("data/sleepstudy.csv"), {
    formula: "Reaction ~ Days + (Days | Subject)",
  });

  test("random effects and their posterior covariance are lme4's", async () => {
    const [intercept, slope] = await model.randomEffects();
    expect(intercept).toMatchObject({ group: "Subject", level: "308", term: "(Intercept)" });
    expect(largestGap([intercept.estimate, slope.estimate], [2.2586, 9.199])).toBeLessThan(2e-3);
    expect(largestGap([...intercept.covariance, slope.sd ** 2], [145.706, -21.4445, 5.31228])).toBeLessThan(0.01);
  });

  test("an unknown cluster points to the marginal target", async () => {
    await expect(model.predict({ Days: [1], Subject: ["999"] }, { target: "conditional" })).rejects.toThrow(
      /"999".*"marginal"/,
    );
    await expect(model.predict({ Days: [1] }, { target: "conditional" })).rejects.toThrow(/Subject.*"marginal"/);
    await expect(model.predict({ Days: [1] })).rejects.toThrow(/needs a target/);
  });

  test("a row with a missing predictor keeps its place", async () => {
    const { estimate } = await model.predict([{ Days: null }, { Days: 0 }], { target: "marginal" });
    expect(estimate[0]).toBeNaN();
    expect(estimate[1]).toBeCloseTo(251.405, 3);
  });

  test("given parameters must be the model's own, all of them", async () => {
    const data = { Reaction: [250], Days: [0], Subject: ["a"] };
    const attempt = (parameters) => fromParameters(data, { ...model.options, parameters });
    await expect(attempt(model.parameters().slice(1))).rejects.toThrow(/lack "fixed \(Intercept\)"/);
    await expect(attempt([...model.parameters(), { component: "fixed", term: "age", estimate: 1 }])).rejects.toThrow(
      /age/,
    );
    const impossible = model.parameters().map((row) => (row.term.startsWith("cov") ? { ...row, estimate: 1e4 } : row));
    await expect(attempt(impossible)).rejects.toThrow(/correlation beyond/);
  });
});
