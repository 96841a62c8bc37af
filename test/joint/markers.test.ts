import { expect, test } from "vitest";
import { fitJoint } from "../../src/api/joint-model.js";
import { loadModel } from "../../src/api/saved.js";
import { spreadOf } from "../../src/numeric/columns.js";
import { seededRandom } from "../../src/numeric/random.js";
import { BASIC, cohort } from "./cohort.js";

const random = seededRandom(4);
const errorScales = Array.from({ length: 101 }, () => Math.exp(0.4 * random.normal()));
const rows = cohort({ subjects: 100 }).map((row) => ({
  ...row,
  grade: [-0.5, 0.3, 1].filter((cut) => row.y2 > cut).length,
  patchy: random.uniform() < 0.25 ? 0 : row.count,
  heavy: row.y2 + (0.3 * random.normal()) / Math.sqrt(random.gamma(1.5) / 1.5),
  uneven: row.y2 + errorScales[row.id] * random.normal(),
}));
const ONE = "~ time + (1 | id)";

test.each([
  ["Student's t", { formula: `heavy ${ONE}`, family: "student" }, ["df"]],
  ["censored", { formula: `censor(y2, lower = -0.3) ${ONE}` }, ["sigma"]],
  ["ordinal", { formula: `grade ${ONE}`, family: "ordinal", link: "probit" }, ["0|1"]],
  [
    "of its own variability",
    { formula: `uneven ${ONE}`, variance: "~ (1 | id)", association: ["value", "variability"] },
    ["variability"],
  ],
  [
    "zero-inflated, with a dispersion formula, beside a Gaussian one",
    { formula: [`y ${ONE}`, `patchy ${ONE}`], family: ["gaussian", "negbin"], zero: "~ 1", dispersion: "~ site" },
    ["sitesouth"],
  ],
])("a marker that is %s has residuals, a simulation, predictions and a saved form", async (_, options, terms) => {
  const model = await fitJoint(rows, { ...BASIC, ...options });
  expect(model.statistics().converged).toBe(true);
  expect(model.parameters().map(({ term }) => term)).toEqual(expect.arrayContaining(terms));
  const { std_sequential: residuals, fitted_conditional: fitted } = await model.observations();
  const { mean, sd } = spreadOf(residuals);
  expect(Math.abs(mean)).toBeLessThan(3 / Math.sqrt(residuals.length));
  expect(Math.abs(sd - 1)).toBeLessThan(3 / Math.sqrt(2 * residuals.length));
  expect((await model.simulate()).response.every(Number.isFinite)).toBe(true);
  const saved = loadModel(await model.save());
  // For a censored subject, the fit and a prediction at the end of its follow-up know the same things.
  const first = rows.findIndex(({ status, visit }) => status === 0 && visit === 0);
  const path = await saved.markerPath(rows, { from: rows[first].stop, times: 0, ids: rows[first].id });
  expect(path.estimate.at(-1)).toBeCloseTo(fitted[fitted.length - rows.length + first], 3);
  const asked = { from: "last", window: 2, ids: [1, 2, 3] };
  for (const method of ["survival", "markerPath"]) {
    const predicted = await saved[method](rows, asked);
    expect(predicted).toEqual(await model[method](rows, asked));
    expect(predicted.lower.every((lower, i) => lower < predicted.upper[i])).toBe(true);
  }
});

test("a random variance on another factor is refused", async () => {
  await expect(fitJoint(rows, { ...BASIC, variance: "~ (1 | site)" })).rejects.toThrow(
    /one grouping factor, id, but a random term is on site/,
  );
});
