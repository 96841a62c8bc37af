import { expect, test } from "vitest";
import { fitMixed, toTable } from "../../dist/node/index.js";
import { integratedLikelihood } from "../../src/fit/mixed.js";
import { generalizedStart } from "../../src/fit/start.js";
import { shareableSeconds } from "../../src/likelihood/shards.js";
import { buildDesign } from "../../src/model/coding/build.js";
import { standardize } from "../../src/model/standardized.js";
import { maximize } from "../../src/numeric/optimizer.js";
import { clustered } from "../support/clustered.js";

// The built package is used, since workers start from its files.
test("a fit on threads, started from a sample, is the same on any number of them, and is the plain fit", async () => {
  const options = { formula: "y ~ t + x + (t | id)", family: "gamma" };
  const data = toTable(clustered(options, { clusters: 4000 }));
  const standard = standardize(buildDesign(data, options));
  expect(shareableSeconds(standard.design)).toBeGreaterThan(1);

  const [one, three] = [
    await fitMixed(data, { ...options, threads: 1 }),
    await fitMixed(data, { ...options, threads: 3 }),
  ];
  expect(three.parameters()).toEqual(one.parameters());
  expect(three.statistics()).toEqual(one.statistics());

  const plain = await integratedLikelihood(standard);
  const { value } = await maximize(plain, await generalizedStart(standard));
  expect(Math.abs(value + (await plain.integration()).correction - one.statistics().logLik)).toBeLessThan(1e-3);
});

test.each([
  { formula: "y ~ t + (1 | site/id)", family: "gamma", clusters: 800 },
  { formula: "y ~ t + (1 | site/id)", correlation: "ar1(visit)", clusters: 35_000 },
])("a fit of nested factors is the same on one thread and two: %j", async ({ clusters, ...options }) => {
  const data = toTable(clustered(options, { clusters }).map((row) => ({ ...row, site: row.id.slice(0, -1) })));
  expect(shareableSeconds(buildDesign(data, options))).toBeGreaterThan(1);
  const [one, two] = [
    await fitMixed(data, { ...options, threads: 1 }),
    await fitMixed(data, { ...options, threads: 2 }),
  ];
  expect(one.statistics().converged).toBe(true);
  expect(two.parameters()).toEqual(one.parameters());
});

test("a level that the sample misses does not spoil the start", async () => {
  const options = { formula: "y ~ t + site + (1 | id)", family: "binomial" };
  const rows = clustered(options, { clusters: 2500, visits: 3 }).map((row, i) =>
    i >= 100 && i < 112 ? { ...row, site: "rare", y: i % 2 } : { ...row, site: "common" },
  );
  const model = await fitMixed(rows, options);
  expect(model.statistics().converged).toBe(true);
  expect(model.parameters().find(({ term }) => term === "siterare").se).toBeLessThan(1.5);
});
