// Each answer is a plain sum over a dense grid, of densities that are written out here.

import gammaln from "@stdlib/math-base-special-gammaln";
import { expect, test } from "vitest";
import { fitMixed } from "../../src/index.js";
import { seededRandom } from "../../src/numeric/random.js";
import { bySubject, logNormal, overEffects } from "../joint/brute-force.js";
import { clustered } from "../support/clustered.js";

const estimatesOf = (model, ...terms) =>
  terms.map(
    (term) => model.parameters().find((row) => [row.term, `${row.component} ${row.term}`].includes(term)).estimate,
  );
const total = (values) => values.reduce((sum, value) => sum + value, 0);

/** The log probability of a Poisson count that is replaced by zero with the given log odds. */
function logInflated(y, eta, logit) {
  const logKept = y * eta - Math.exp(eta) - gammaln(y + 1);
  return (y ? logKept : Math.log(Math.exp(logit) + Math.exp(logKept))) - Math.log1p(Math.exp(logit));
}

/** The log-likelihood with one effect of this variance, and how many clusters have a second peak of some height. */
function overOneEffect(rows, variance, logDensity, step = 0.004) {
  const axis = Array.from({ length: 16 / step }, (_, k) => step * k - 8);
  let [logLik, twoPeaked] = [0, 0];
  for (const own of bySubject(rows)) {
    const heights = axis.map((u) =>
      Math.exp(logNormal(u, 1) + total(own.map((row) => logDensity(row, Math.sqrt(variance) * u)))),
    );
    const least = 0.05 * Math.max(...heights);
    const peaks = heights.filter((height, k) => height > Math.max(least, heights[k - 1], heights[k + 1]));
    logLik += Math.log(step * total(heights));
    if (peaks.length > 1) twoPeaked++;
  }
  return { logLik, twoPeaked };
}

test.each([1, 2])("Student errors whose rows disagree about a cluster's level: seed %d", async (seed) => {
  const random = seededRandom(seed);
  // Every fifth cluster has two rows far apart, and either may be the outlier.
  const rows = Array.from({ length: 40 }, (_, id) => {
    const level = 2 * random.normal();
    const errors = id % 5 ? Array.from({ length: 5 }, () => 0.1 * random.normal()) : [0, 1 + 2 * random.uniform()];
    return errors.map((error) => ({ id, y: level + error }));
  }).flat();
  const model = await fitMixed(rows, { formula: "y ~ 1 + (1 | id)", family: "student" });
  const [intercept, variance, sigma, df] = estimatesOf(model, "(Intercept)", "var((Intercept))", "sigma", "df");
  const constant = gammaln((df + 1) / 2) - gammaln(df / 2) - Math.log(sigma * Math.sqrt(df * Math.PI));
  const { logLik, twoPeaked } = overOneEffect(
    rows,
    variance,
    ({ y }, b) => constant - ((df + 1) / 2) * Math.log1p(((y - intercept - b) / sigma) ** 2 / df),
  );
  expect(twoPeaked).toBeGreaterThanOrEqual(5);
  expect(model.statistics().converged).toBe(true);
  expect(Math.abs(model.statistics().logLik - logLik)).toBeLessThan(1e-4);
});

test.each([1, 2])("inflated counts whose clusters of zeros may be low or unlucky: seed %d", async (seed) => {
  const random = seededRandom(seed);
  const rows = Array.from({ length: 120 }, (_, id) => {
    const rate = Math.exp(3 + 1.3 * random.normal());
    return Array.from({ length: 4 }, () => ({ id, y: random.uniform() < 0.35 ? 0 : random.poisson(rate) }));
  }).flat();
  const model = await fitMixed(rows, { formula: "y ~ 1 + (1 | id)", family: "poisson", zero: "~ 1" });
  const [intercept, variance, logit] = estimatesOf(model, "fixed (Intercept)", "var((Intercept))", "zero (Intercept)");
  const { logLik, twoPeaked } = overOneEffect(rows, variance, ({ y }, b) => logInflated(y, intercept + b, logit));
  expect(twoPeaked).toBeGreaterThanOrEqual(1);
  expect(model.statistics().converged).toBe(true);
  expect(Math.abs(model.statistics().logLik - logLik)).toBeLessThan(1e-4);
});

test.each([1, 2, 3])("inflated counts with a random slope: seed %d", async (seed) => {
  const options = { formula: "y ~ t + x + (t | id)", family: "poisson", zero: "~ 1" };
  const rows = clustered(options, { seed, clusters: 25, visits: 4, sd: 1.2, slopeSd: 0.8, intercept: 1 });
  const model = await fitMixed(rows, options);
  const [intercept, trend, byX, logit] = estimatesOf(model, "fixed (Intercept)", "t", "x", "zero (Intercept)");
  const covariance = estimatesOf(model, "var((Intercept))", "cov((Intercept),t)", "var(t)");
  const likelihoodOf = (own) => (b0, b1) =>
    Math.exp(total(own.map(({ t, x, y }) => logInflated(y, intercept + b0 + (trend + b1) * t + byX * x, logit))));
  const logLik = total(bySubject(rows).map((own) => Math.log(overEffects(covariance, likelihoodOf(own), 0.15))));
  expect(model.statistics().converged).toBe(true);
  expect(Math.abs(model.statistics().logLik - logLik)).toBeLessThan(3e-4);
});

test.each([1, 2])(
  "an error variance that differs by cluster, and rises with the cluster's mean: seed %d",
  async (seed) => {
    const random = seededRandom(seed);
    const rows = Array.from({ length: 50 }, (_, id) => {
      const level = random.normal();
      const sd = 0.6 * Math.exp(0.35 * level + 0.5 * random.normal());
      return Array.from({ length: 1 + (id % 6) }, (_, t) => ({ id, t, y: level + 0.2 * t + sd * random.normal() }));
    }).flat();
    const model = await fitMixed(rows, { formula: "y ~ t + (1 |p| id)", variance: "~ (1 |p| id)" });
    const [intercept, trend, logVariance] = estimatesOf(model, "fixed (Intercept)", "t", "variance (Intercept)");
    const covariance = estimatesOf(
      model,
      "var((Intercept))",
      "cov((Intercept),variance:(Intercept))",
      "var(variance:(Intercept))",
    );
    const likelihoodOf = (own) => (b, omega) =>
      Math.exp(
        total(own.map(({ t, y }) => logNormal(y - intercept - trend * t - b, Math.exp((logVariance + omega) / 2)))),
      );
    const logLik = total(bySubject(rows).map((own) => Math.log(overEffects(covariance, likelihoodOf(own), 0.1))));
    expect(model.statistics()).toMatchObject({ converged: true, singular: false });
    expect(covariance[1]).toBeGreaterThan(0);
    expect(Math.abs(model.statistics().logLik - logLik)).toBeLessThan(3e-4);
  },
);

// With an independent effect for each of five cells, a cluster's integral is a product of five single ones.
test("five effects by quasi-Monte Carlo are within four of the errors that the fit reports", async () => {
  const random = seededRandom(1);
  const cells = ["a", "b", "c", "d", "e"];
  const rows = Array.from({ length: 60 }, (_, id) =>
    cells.flatMap((cell) => {
      const chance = 1 / (1 + Math.exp(-0.3 - 0.8 * random.normal()));
      return Array.from({ length: 15 }, () => ({ id, cell, y: Number(random.uniform() < chance) }));
    }),
  ).flat();
  const model = await fitMixed(rows, { formula: "y ~ 1 + diag(0 + cell | id)", family: "binomial", threads: 1 });
  const byCell = cells.map((cell) => {
    const [intercept, variance] = estimatesOf(model, "(Intercept)", `var(cell${cell})`);
    const own = rows.filter((row) => row.cell === cell);
    return overOneEffect(own, variance, ({ y }, b) => -Math.log1p(Math.exp((1 - 2 * y) * (intercept + b))), 0.1).logLik;
  });
  const { logLik, converged, integration, integrationError } = model.statistics();
  expect(converged).toBe(true);
  expect(integration).toMatch(/^quasi-Monte Carlo, .* in 5 dimensions$/);
  expect(integrationError).toBeLessThan(0.05);
  expect(Math.abs(logLik - total(byCell))).toBeLessThan(4 * integrationError);
});
