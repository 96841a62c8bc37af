import { expect, test } from "vitest";
import { compareModels, fitMixed, readTable, toTable } from "../../src/index.js";
import { responseNestingOf } from "../../src/inference/nesting.js";
import { buildDesign } from "../../src/model/coding/build.js";
import { chiSquareTail } from "../../src/numeric/distributions.js";
import { dataFile } from "../support/data.js";

const table = toTable(
  Array.from({ length: 160 }, (_, i) => ({
    id: Math.floor(i / 4),
    visit: i % 4,
    x: Math.sin(i),
    y: (i * i + (i >> 2)) % 5,
  })),
);
const designOf = ({ terms = "x + (1 | id)", ...options }) =>
  buildDesign(table, { formula: `y ~ ${terms}`, ...options });
const [poisson, negbin] = [{ family: "poisson" }, { family: "negbin" }];
const errors = (kind) => ({ terms: "x", correlation: `${kind}(visit | id)` });

// The smaller model, the larger, and how many constraints are on the boundary, or undefined if it is no special case.
test.each([
  [{ terms: "x" }, {}, 1],
  [{ terms: "x", ...poisson }, { terms: "x + (x | id)", ...poisson }, 2],
  [{}, { variance: "~ (1 | id)" }, 1],
  [{ variance: "~ (1 | id)" }, { terms: "x + (1 |p| id)", variance: "~ (1 |p| id)" }, 0],
  [{ terms: "x + (1 |p| id)", variance: "~ (1 |p| id)" }, { terms: "x + (x | id)", variance: "~ (1 | id)" }, undefined],
  [{ variance: "~ (1 | id)" }, { terms: "x + (x | id)" }, undefined],
  [negbin, { ...negbin, dispersion: "~ x" }, 0],
  [{ ...negbin, dispersion: "~ x" }, { ...negbin, dispersion: "~ factor(visit)" }, undefined],
  [poisson, { family: "negbin1" }, 1],
  [poisson, { family: "compois" }, 0],
  [negbin, { family: "negbin1", dispersion: "~ x" }, undefined],
  [{}, { family: "student" }, 1],
  [{ ...poisson, zero: "~ 1" }, { ...poisson, zero: "~ (1 | id)" }, 1],
  [{ ...poisson, zero: "~ (1 | id)" }, { ...poisson, terms: "x + (x | id)", zero: "~ x" }, undefined],
  [{ terms: "x + (visit | id)" }, errors("us"), 0],
  [{ terms: "x + (x | id)" }, errors("us"), undefined],
  [{}, errors("toep"), 0],
  [{}, errors("ar1h"), undefined],
  [{ terms: "x", variance: "~ factor(visit)" }, errors("csh"), 0],
])("%j within %j", (small, large, boundary) => {
  expect(responseNestingOf(designOf(small), designOf(large))?.boundary).toBe(boundary);
});

test("a mixture of more normals is marked as having no χ² test", () => {
  expect(responseNestingOf(designOf({}), designOf({ effectsMixture: 2 }))).toMatchObject({ widensMixture: true });
  expect(responseNestingOf(designOf({ effectsMixture: 2 }), designOf({ terms: "x + (x | id)" }))).toBeUndefined();
});

// The log-likelihoods are those of lm and lmer by REML, and of glm and glmmTMB.
test.each([
  ["sleepstudy", "Reaction ~ Days", "Subject", {}, [-946.8318, -893.2325]],
  [
    "cbpp",
    "cbind(incidence, size - incidence) ~ factor(period)",
    "herd",
    { family: "binomial", nodes: 1 },
    [-99.0292, -92.0263],
  ],
])("the only random term of a model of %s is tested against none", async (name, formula, group, options, logLiks) => {
  const data = await readTable(dataFile(name));
  const fits = [
    await fitMixed(data, { formula, ...options }),
    await fitMixed(data, { formula: `${formula} + (1 | ${group})`, ...options }),
  ];
  const { models } = await compareModels(fits);
  for (const [k, { logLik }] of models.entries()) expect(logLik).toBeCloseTo(logLiks[k], 3);
  expect(models[1]).toMatchObject({ against: 1, df: 1, boundary: true });
  expect(models[1].p / (chiSquareTail(2 * (logLiks[1] - logLiks[0]), 1) / 2)).toBeCloseTo(1, 2);
  expect((await fits[0].explained()).icc).toBeNaN();
});
