import { describe, expect, test } from "vitest";
import { logDensity } from "../../src/families/family.js";
import { chooseFamily } from "../../src/families/index.js";
import { Point } from "../../src/families/point.js";
import { fitMixed, loadModel } from "../../src/index.js";
import { normalCdf, normalDensity } from "../../src/numeric/distributions.js";
import { clustered } from "../support/clustered.js";

const [LOW, HIGH] = [0.9, 4];
const rows = clustered({}, { clusters: 60, slopeSd: 0 }).map((row) => {
  const amount = Math.exp(row.y);
  const cell = amount <= LOW ? `<${LOW}` : amount >= HIGH ? `> ${HIGH}` : String(amount);
  return { ...row, amount, cell, zeroed: amount <= LOW ? 0 : amount, limit: amount <= LOW ? LOW : null };
});
const fitWith = (response, more) => fitMixed(rows, { formula: `${response} ~ t + x + (1 | id)`, ...more });
const model = await fitWith(`censor(y, log(${LOW}), log(${HIGH}))`);
const { logLik } = model.statistics();

test("the log-likelihood is that of a dense grid", () => {
  const [intercept, byT, byX, variance, sigma] = model.parameters().map(({ estimate }) => estimate);
  let total = 0;
  for (const id of new Set(rows.map((row) => row.id))) {
    const own = rows.filter((row) => row.id === id);
    let integral = 0;
    for (let z = -7; z < 7; z += 0.02) {
      const likelihoods = own.map(({ y, t, x, amount }) => {
        const score = (value) => (value - intercept - byT * t - byX * x - Math.sqrt(variance) * z) / sigma;
        if (amount <= LOW) return normalCdf(score(Math.log(LOW)));
        return amount >= HIGH ? normalCdf(-score(Math.log(HIGH))) : normalDensity(score(y)) / sigma;
      });
      integral += likelihoods.reduce((product, each) => product * each, 0.02 * normalDensity(z));
    }
    total += Math.log(integral);
  }
  expect(Math.abs(logLik - total)).toBeLessThan(1e-3);
  expect(model.statistics().method).toBe("ML");
});

test.each([
  "censor(log(cell))",
  "censor(-log(cell))",
  `censor(log(zeroed), lower = log(${LOW}), upper = log(${HIGH}))`,
  `censor(y, log(limit), log(${HIGH}))`,
])("%s is the same model", async (response) => {
  const same = await fitWith(response);
  expect(same.statistics().n).toBe(rows.length);
  expect(same.statistics().logLik).toBeCloseTo(logLik, 5);
  expect((await loadModel(await same.save())).parameters()).toEqual(same.parameters());
});

test("with no row beyond a limit, it is the uncensored fit", async () => {
  const plain = await fitWith("y", { method: "ML", weights: "w" });
  const wrapped = await fitWith("censor(y, -Inf, 99)", { weights: "w" });
  expect(wrapped.statistics().logLik).toBeCloseTo(plain.statistics().logLik, 5);
});

test("censored rows are marked, and their residuals come from beyond the limit", async () => {
  const { observed, censored, imputed, fitted_conditional, resid_conditional } = await model.observations();
  rows.forEach(({ amount }, i) => {
    expect(censored[i]).toBe(amount <= LOW ? -1 : +(amount >= HIGH));
    expect(Math.sign(imputed[i] - observed[i])).toBe(censored[i]);
    expect(resid_conditional[i]).toBeCloseTo(imputed[i] - fitted_conditional[i], 12);
  });
  // The true values are known here, and the draws should lie as far beyond the limits as they do.
  const beyond = (values) => rows.reduce((total, _, i) => total + Math.abs(values[i] - observed[i]), 0);
  expect(Math.abs(beyond(imputed) / beyond(rows.map(({ y }) => y)) - 1)).toBeLessThan(0.15);
});

test("a simulation is censored again, at the limits that the cells state", async () => {
  const { response, censored } = await (await fitWith("censor(log(cell))")).simulate();
  expect([...censored]).toEqual(Array.from(response, (y) => (y === Math.log(LOW) ? -1 : +(y === Math.log(HIGH)))));
  expect([Math.min(...response), Math.max(...response)]).toEqual([Math.log(LOW), Math.log(HIGH)]);
});

describe("far into the tails", () => {
  const logTail = (family, values) =>
    logDensity(chooseFamily({ formula: "censor(y) ~ 1", family }), Object.assign(new Point(), { eta: 0 }, values));

  // The values are R's pnorm(-60, log = TRUE), and pgamma(1e-200, 2, 2, log = TRUE) and its like.
  test("the log probability keeps its digits", () => {
    expect(logTail("gaussian", { y: 60, censoring: 1 })).toBeCloseTo(-1805.01356, 4);
    expect(logTail("gamma", { y: 1e-200, censoring: -1, dispersion: 2 })).toBeCloseTo(-920.34089, 4);
    expect(logTail("gamma", { y: 1000, censoring: 1, dispersion: 2 })).toBeCloseTo(-1992.3986, 4);
  });
});

test.each([
  ["log(cell)", {}, /censor\(/],
  ["log(censor(amount, 1))", {}, /goes around the whole left side/],
  ["censor(y, 2, 1)", {}, /lower must be below upper/],
  ["censor(y, lower = 99)", {}, /y is censored in every row/],
  ["censor(log(zeroed), upper = 9)", {}, /log\(zeroed\) is not a finite number/],
  ["censor(y, 0)", { method: "REML" }, /censor\(\) is fitted by ML/],
  ["censor(y, 0)", { correlation: "ar1(visit)" }, /cannot be combined with censor\(\)/],
  ["censor(amount, 1)", { family: "gamma", zero: "~ 1" }, /zero cannot be combined with censor/],
])("%s with %j is refused", async (response, options, message) => {
  await expect(fitWith(response, options)).rejects.toThrow(message);
});
