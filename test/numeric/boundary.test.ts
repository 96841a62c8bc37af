import { expect, test } from "vitest";
import { describeFailure } from "../../src/fit/failure.js";
import { fitMixed, readTable } from "../../src/index.js";
import { maximize } from "../../src/numeric/optimizer.js";
import { dataFile } from "../support/data.js";

const fitFile = async (name, options) => fitMixed(await readTable(dataFile(name)), options);

test("a ridge that ends at a singular D is followed to its end", async () => {
  const statistics = (await fitFile("sim-ridge-slope", { formula: "y ~ x + (x | g)" })).statistics();
  expect(statistics).toMatchObject({ converged: true, singular: true });
  // From lme4, converged tightly.
  expect(statistics.logLik).toBeCloseTo(-152.94792, 4);
});

test("so is one along which serial correlation replaces the random intercept", async () => {
  const options = { formula: "y ~ x + f + offset(log(expo)) + (1 | g)", correlation: "ar1(t)", method: "ML" };
  expect((await fitFile("sim-ridge-ar1", options)).statistics()).toMatchObject({ converged: true, singular: true });
});

test.each([
  ["sim-crossed-poisson-1", { family: "negbin" }],
  ["sim-crossed-poisson-2", { family: "poisson", zero: "~ x" }],
])("%s: a parameter at infinity leaves the Poisson model's standard errors", async (name, options) => {
  const formula = "y ~ x + (1 | g) + (1 | h)";
  const errors = (model) =>
    model.parameters().flatMap(({ component, se }) => (["fixed", "random"].includes(component) ? se : []));
  const expected = errors(await fitFile(name, { formula, family: "poisson" }));
  const model = await fitFile(name, { formula, ...options });
  expect(model.statistics().converged).toBe(true);
  for (const [i, se] of errors(model).entries()) expect(se / expected[i]).toBeCloseTo(1, 1.7);
});

test("a likelihood that levels off is followed to its limit in few steps", async () => {
  const evaluate = ([x, t], gradient) => {
    gradient.set([-x, Math.exp(-t)]);
    return -(x * x) / 2 - Math.exp(-t);
  };
  const { converged, value, iterations } = await maximize({ evaluate }, Float64Array.of(1, 4));
  expect(converged).toBe(true);
  expect(value).toBeCloseTo(0, 7);
  expect(iterations).toBeLessThan(20);
});

test.each([
  ["start", () => Number.NaN, /overflows at the starting values/],
  ["iterations", (point) => point[1], /still rising.*through b/],
  ["stalled", (point) => -Math.abs(point[1]), /stalled.*slopes upward in b/],
])("a search that fails says why: %s", async (cause, valueAt, words) => {
  const evaluate = (point, gradient) => {
    gradient.set([-point[0], 1]);
    return valueAt(point) - point[0] ** 2 / 2;
  };
  const { converged, failure } = await maximize({ evaluate }, new Float64Array(2));
  expect([converged, failure.cause]).toEqual([false, cause]);
  expect(describeFailure(failure, "ab"[failure.parameter])).toMatch(words);
});

test.each([
  ["differences", 5],
  ["a line search", 52],
])("an abort during %s stops the search before its next pass", async (_, abortAt) => {
  const controller = new AbortController();
  let passes = 0;
  // The gradient points uphill where the value falls, so the first step is halved many times.
  const evaluate = (point, gradient) => {
    if (++passes === abortAt) controller.abort();
    gradient.set(point.map((value) => 1 - value));
    return -Math.abs(point[0]);
  };
  await expect(maximize({ evaluate }, new Float64Array(50), controller)).rejects.toThrow(/abort/);
  expect(passes).toBe(abortAt);
});
