import { expect, test } from "vitest";
import { fitMixed } from "../../src/index.js";
import { clustered } from "../support/clustered.js";

// The data have no slope in x, so its variance is on or near the boundary.
test.each([
  { family: "binomial", seed: 1 },
  { family: "binomial", seed: 2 },
  { family: "poisson", seed: 3 },
])("three effects on their own axes' nodes match a fine fixed grid: %j", async ({ family, seed }) => {
  const options = { formula: "y ~ t + x + (t + x | id)", family };
  const rows = clustered(options, { seed, clusters: 80, visits: 8, sd: 1.2, slopeSd: 0.8 });
  const [auto, fine] = [await fitMixed(rows, options), await fitMixed(rows, { ...options, nodes: 13 })];
  expect(auto.statistics().converged).toBe(true);
  expect(Math.abs(auto.statistics().logLik - fine.statistics().logLik)).toBeLessThan(1e-3);
  for (const [i, { estimate, se }] of fine.parameters().entries()) {
    expect(Math.abs(auto.parameters()[i].estimate - estimate)).toBeLessThan(0.005 * se);
    expect(Math.abs(auto.parameters()[i].se / se - 1)).toBeLessThan(0.005);
  }
});
