import { expect, test } from "vitest";
import * as library from "../../study/campaign/library.js";
import { drawTrial, runTrial } from "../../study/campaign/trial.mjs";

const failuresOf = ({ failures }) => failures.map(({ step, error }) => `${step}: ${error.message}`);

test.each(Array.from({ length: 17 }, (_, i) => 64 + i))("seed %d of the campaign is clean", async (seed) => {
  expect(failuresOf(await runTrial(library, seed))).toEqual([]);
});

test("the campaign notices standard errors that are 5% too small", async () => {
  const fitMixed = async (rows, options) => {
    const model = await library.fitMixed(rows, options);
    const { directions } = model.fit.estimates;
    directions.values = directions.values.map((value) => 0.95 * value);
    return model;
  };
  expect(failuresOf(await runTrial({ ...library, fitMixed }, 62)).join()).toMatch(/curvature: the SE of .* 0\.95/);
});

// Each of these once failed.
test.each([
  ["a prediction when Student's df is infinite", 149],
  ["a prediction when theta is infinite, with nested factors", 372],
  ["the effects of nested factors, under precise Student errors", 463],
  ["a zero part at infinity, with a random effect", 1186],
  ["the standard error of a tiny variance, with huge counts", 1182],
  ["the checks of counts whose theta is all but 0 in some rows", 30637],
  ["the flags of counts in the millions, with no excess variance", 45131],
])("%s: seed %d is clean", async (_, seed) => {
  expect(failuresOf(await runTrial(library, seed))).toEqual([]);
});

test("crossed counts in the millions converge, with a dispersion too", async () => {
  const result = await runTrial(library, 449);
  expect(failuresOf(result)).toEqual([]);
  expect(result.model.statistics().converged).toBe(true);
});

test("counts that are never near zero get no finding about zeros, and an infinite theta gets a note", async () => {
  const { rows, options } = drawTrial(1043);
  const model = await library.fitMixed(rows, options);
  expect(model.statistics().notes.join()).toMatch(/theta is at the end of its range/);
  const { findings } = await model.diagnose({ timeLimit: 600 });
  expect(findings.filter(({ check, p }) => check === "zeros" && p < 0.5)).toEqual([]);
});

test("a gamma model whose identity link lets some simulated means fall below 0 has a report", async () => {
  const { rows, options } = drawTrial(1252);
  const diagnosis = { findings: [], verdict: "", notRun: [], notes: [], remarks: [], level: 0.05, clusters: [] };
  expect(await (await library.fitMixed(rows, options)).report({ diagnosis })).toMatch(/mean below 0/);
});

test("a zero-inflated mean with more coefficients than positive counts is not called converged", async () => {
  const { rows, options } = drawTrial(30545);
  const { converged, notes } = (await library.fitMixed(rows, options)).statistics();
  expect(converged).toBe(false);
  expect(notes[0]).toMatch(/positive values of y are too few/);
});

test("a precision that is finite in one row only gets a note", async () => {
  const { rows, options } = drawTrial(42308);
  const { notes } = (await library.fitMixed(rows, options)).statistics();
  expect(notes.join()).toMatch(/precision is at the end of its range/);
});

test("a hurdle's mean that falls to zero in one arm is not called converged", async () => {
  const { rows, options } = drawTrial(44637);
  const { converged, notes } = (await library.fitMixed(rows, options)).statistics();
  expect(converged).toBe(false);
  expect(notes[0]).toMatch(/before truncation, which falls to zero/);
});

test("counts in the millions get no false finding about the link", async () => {
  const { rows, options } = drawTrial(45131);
  const model = await library.fitMixed(rows, { ...options, family: "truncated_poisson" });
  const { findings } = await model.diagnose({ timeLimit: 600 });
  expect(findings.find(({ check }) => check === "link").p).toBeGreaterThan(0.05);
});
