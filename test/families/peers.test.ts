import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fitMixed, readTable } from "../../src/index.js";
import { dataFile } from "../support/data.js";

const cases = JSON.parse(readFileSync("test/fixtures/responses.json", "utf8"));
const data = await readTable(dataFile("sim-responses"));

test.each(cases)(
  "$options.family, $options.formula agrees with glmmTMB or clmm",
  async ({ options, logLik, estimates, ses }) => {
    const model = await fitMixed(data, { ...options, nodes: 1 });
    expect(model.statistics().converged).toBe(true);
    expect(Math.abs(model.statistics().logLik - logLik)).toBeLessThan(1e-3);
    const fixed = model.parameters().filter(({ component }) => component === "fixed");
    expect(fixed).toHaveLength(estimates.length);
    fixed.forEach(({ estimate, se }, j) => {
      expect(Math.abs(estimate - estimates[j])).toBeLessThan(0.005 * se);
      expect(Math.abs(se / ses[j] - 1)).toBeLessThan(0.005);
    });
  },
);

test.each([
  [{ family: "Gamma" }, /inverse link/],
  [{ family: "quasipoisson" }, /negbin1 or compois/],
  [{ family: "binomial('probit')", link: "logit" }, /probit link, but option link for logit/],
  [{ family: "tweedie", zero: "~ 1", zeroModel: "hurdle" }, /tweedie family has no hurdle/],
  [{ family: "ordinal", zero: "~ 1" }, /not ordinal/],
  [{ family: "ordinal", dispersion: "~ x" }, /ordinal family. It has no dispersion/],
  [{ family: "truncated_poisson" }, /count is 0 .* from 1 up. Zeros need a hurdle/],
  [{ family: "betabinomial", formula: "I(count > 2) ~ x + (1 | id)" }, /single trial/],
  [{ family: "binomial", zero: "~ 1", formula: "I(count > 2) ~ x + (1 | id)" }, /single trial/],
  [{ family: "poisson", formula: "censor(count, upper = 9) ~ x + (1 | id)" }, /censor\(\) needs .* not poisson/],
])("%j is refused by name", async (options, message) => {
  await expect(fitMixed(data, { formula: "count ~ x + (1 | id)", ...options })).rejects.toThrow(message);
});

test.each([
  ["negbin1", "I(3 + id %% 2)", /phi is on its boundary/],
  ["betabinomial", "cbind(round(0.4 * trials), trials - round(0.4 * trials))", /precision has no finite estimate/],
  ["compois", "I(count^2)", /nu is on its boundary/],
  ["tweedie", "size", /power is on its boundary, 2/],
])("%s says when %s takes it to its boundary", async (family, response, note) => {
  const { converged, notes } = (
    await fitMixed(data, { formula: `${response} ~ 1 + (1 | item)`, family, nodes: 1 })
  ).statistics();
  expect(converged).toBe(true);
  expect(notes.join(" ")).toMatch(note);
});

test("a log link that takes many probabilities to 1 is reported, and Laplace's fit of it is not trusted", async () => {
  const options = { formula: "I(score > 1) ~ x + (1 | id)", family: "binomial", link: "log", nodes: 1 };
  const { converged, notes } = (await fitMixed(data, options)).statistics();
  expect(converged).toBe(false);
  expect(notes.join(" ")).toMatch(/gives \d+% of clusters a probability above 1/);
});
