import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { fitMixed, readTable } from "../../src/index.js";
import { averageMeans, compareFits, explainedVariance, intervals, testTerms } from "../../src/inference/index.js";
import { dataFile } from "../support/data.js";

const fromR = JSON.parse(readFileSync("test/fixtures/inference.json", "utf8"));
const fitOf = async ({ data, options }) => (await fitMixed(await readTable(dataFile(data)), options)).fit;
const sleep = (formula) => fitOf({ data: "sleepstudy", options: { formula } });

function expectClose(actual, expected, tolerance) {
  for (const [name, value] of Object.entries(expected)) {
    if (typeof value !== "number") expect(actual[name]).toBe(value);
    else if (name === "p") expect(Math.log(actual.p) / Math.log(value), name).toBeCloseTo(1, 2);
    else
      expect(Math.abs(actual[name] - value), `${name}: ${actual[name]} for ${value}`).toBeLessThan(
        tolerance * Math.abs(value) + 1e-9,
      );
  }
}

/** An interval of lme4's, which are for SDs and correlations, as ours for variances and correlations. */
function counterpart(parameters, { term }) {
  const [, kind, effects, group] = /^(sd|cor)_(.*)\|(.*)$/.exec(term) ?? [];
  const name = kind === "sd" ? `var(${effects})` : kind ? `cor(${effects.split(".").reverse()})` : term;
  const { lower, upper } = parameters.find((row) => row.term === name && row.group === group);
  return kind === "sd" ? [Math.sqrt(lower), Math.sqrt(upper)] : [lower, upper];
}

test.each(fromR.tests)("tests of terms match lmerTest and emmeans: $options.formula", async (known) => {
  const tests = testTerms(await fitOf(known), { type: known.type });
  expect(tests.length).toBe(known.expected.length);
  for (const [k, expected] of known.expected.entries()) expectClose(tests[k], expected, 1e-3);
});

test.each(fromR.means)("means match emmeans: $options.formula", async (known) => {
  const { means, contrasts } = await averageMeans(await fitOf(known), known.settings);
  const differences = contrasts.filter(({ kind }) => kind === "difference");
  expect([means.length, differences.length]).toEqual([known.expected.means.length, known.expected.differences.length]);
  for (const [k, expected] of known.expected.means.entries()) expectClose(means[k], expected, 1e-3);
  for (const [k, expected] of known.expected.differences.entries()) expectClose(differences[k], expected, 1e-3);
});

test.each(fromR.profiles)("profiles match lme4: $data", async (known) => {
  const { parameters } = await intervals(await fitOf(known));
  // On the boundary lme4 loses the profile of sigma; a closed form checks that one.
  for (const expected of known.expected.filter(({ upper }) => upper !== undefined)) {
    const [lower, upper] = counterpart(parameters, expected);
    const miss = Math.max(Math.abs(lower - expected.lower), Math.abs(upper - expected.upper));
    expect(miss / (expected.upper - expected.lower), expected.term).toBeLessThan(2e-4);
  }
});

test("the bootstrap matches bootMer, within the noise of 2,000 refits each", async () => {
  const { parameters, failed } = await intervals(await sleep(fromR.comparison.formulas[3]), {
    method: "bootstrap",
    replicates: 2000,
  });
  expect(failed).toBe(0);
  for (const expected of fromR.bootstrap) {
    const [lower, upper] = counterpart(parameters, expected);
    const miss = Math.max(Math.abs(lower - expected.lower), Math.abs(upper - expected.upper));
    // A normal limit has an SD of 0.022 widths between two such runs, and the skewed correlation's about twice that.
    expect(miss / (expected.upper - expected.lower), expected.term).toBeLessThan(
      expected.term.startsWith("cor") ? 0.13 : 0.066,
    );
  }
});

test.each(fromR.explained)("ICC and R² match performance: $data", async (known) => {
  expectClose(await explainedVariance(await fitOf(known)), known.expected, 1e-3);
});

describe("comparison matches lme4 and lmerTest", () => {
  const { formulas, logLik, aic, bic, statistic, p, restricted } = fromR.comparison;

  test("REML fits with different fixed effects are refitted, and a new variance halves the p-value", async () => {
    const { models, refitted } = await compareFits(await Promise.all(formulas.map(sleep)));
    expect(refitted).toBe(true);
    for (const [k, model] of models.entries())
      expectClose(model, { logLik: logLik[k], aic: aic[k], bic: bic[k] }, 1e-7);
    for (const [k, model] of models.slice(1).entries()) {
      expectClose(
        model,
        { against: k + 1, boundary: k === 1, statistic: statistic[k], p: k === 1 ? p[k] / 2 : p[k] },
        1e-4,
      );
    }
  });

  test("those with the same stay restricted", async () => {
    const { models, method } = await compareFits([await sleep(formulas[3]), await sleep(formulas[1])]);
    expect(method).toBe("REML");
    expectClose(models[1], { model: 1, against: 2, df: 2, boundary: true, statistic: restricted }, 1e-6);
  });
});
