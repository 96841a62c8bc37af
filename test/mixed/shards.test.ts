import { expect, test } from "vitest";
import { gaussianLikelihood } from "../../src/fit/gaussian.js";
import { integratedLikelihood } from "../../src/fit/mixed.js";
import { generalizedStart } from "../../src/fit/start.js";
import { gaussianStart } from "../../src/likelihood/gaussian/solve.js";
import { shareableSeconds } from "../../src/likelihood/shards.js";
import { buildDesign } from "../../src/model/coding/build.js";
import { standardize } from "../../src/model/standardized.js";
import { toTable } from "../../src/table/convert.js";
import { WORTH_THREADS_SECONDS, WorkerPool } from "../../src/threads/pool.js";
import { clustered, MODELS } from "../support/clustered.js";

/** The sites take turns, so that a shard's clusters are no run. */
const withSites = (rows) => rows.map((row) => ({ ...row, site: Number(row.id.slice(1)) % 15 }));

const CASES = [
  ...MODELS.map((choices) => ({ formula: "y ~ t + x + (t | id)", ...choices })),
  ...MODELS.map((choices) => ({ formula: "y ~ t + x + (1 | site) + (1 | id)", ...choices })),
  { formula: "y ~ t + (1 | site) + (1 | id) + (1 | site:visit)" },
  { formula: "y ~ t + (1 | site) + (1 | id) + (1 | site:visit)", family: "poisson", nodes: 1 },
  { formula: "y ~ t + (t | id)", family: "negbin", nodes: 3 },
];

test.each(CASES)("a sum over shards is the whole likelihood: %j", async (options) => {
  const standard = standardize(buildDesign(toTable(withSites(clustered(options, { clusters: 60 }))), options));
  const point = options.family ? await generalizedStart(standard) : gaussianStart(standard, { errorShare: 0.5 });
  const measure = async (pool) => {
    const likelihood = await (options.family ? integratedLikelihood : gaussianLikelihood)(standard, pool);
    const gradient = new Float64Array(point.length);
    const value = await likelihood.evaluate(point, gradient);
    return [value, ...gradient, ...(await likelihood.information({ point, gradient, value }))];
  };
  const [whole, summed] = [await measure(), await WorkerPool.during(60, 1, measure)];
  for (const [i, value] of whole.entries())
    expect(Math.abs(summed[i] - value)).toBeLessThan(i <= point.length ? 1e-6 : 1e-2 + 1e-4 * Math.abs(value));
});

test("threads are for large fits whose factors all lie within one", () => {
  const rows = (clusters) => toTable(withSites(clustered({ family: "gamma" }, { clusters })));
  const isWorth = (table, random) =>
    shareableSeconds(buildDesign(table, { formula: `y ~ t + ${random}`, family: "gamma" })) > WORTH_THREADS_SECONDS;
  const large = rows(4000);
  expect(isWorth(rows(100), "(t | id)")).toBe(false);
  expect(isWorth(large, "(t | id)")).toBe(true);
  expect(isWorth(large, "(1 | site/id)")).toBe(true);
  expect(isWorth(large, "(1 | visit) + (1 | id)")).toBe(false);
});

test("many fixed nodes make a small fit a long one", () => {
  const options = { formula: "y ~ t + (t | id)", family: "binomial" };
  const table = toTable(clustered(options, { clusters: 500 }));
  expect(shareableSeconds(buildDesign(table, { ...options, nodes: "auto" }))).toBeLessThan(WORTH_THREADS_SECONDS);
  expect(shareableSeconds(buildDesign(table, { ...options, nodes: 61 }))).toBeGreaterThan(WORTH_THREADS_SECONDS);
});
