import { describe, expect, test } from "vitest";
import { jointParametersOf } from "../../src/fit/joint/result.js";
import { compareModels, fitJoint, fitMixed, fromParameters, loadModel, readTable } from "../../src/index.js";
import { jointQuadrature } from "../../src/likelihood/clustered/joint.js";
import { mixedQuadrature, planQuadrature } from "../../src/likelihood/clustered/mixed.js";
import { buildDesign } from "../../src/model/coding/build.js";
import { fromUserJoint, standardizeJoint } from "../../src/model/joint/standardized.js";
import { standardize } from "../../src/model/standardized.js";
import { seededRandom } from "../../src/numeric/random.js";
import { mean, sum } from "../../src/numeric/summary.js";
import { toTable } from "../../src/table/convert.js";
import { clustered } from "../support/clustered.js";
import { dataFile } from "../support/data.js";

const reported = (model, term, field = "estimate") => model.parameters().find((row) => row.term === term)[field];

/** The gradient and the information along one direction, against central differences. */
async function expectDerivatives(likelihood, point) {
  const random = seededRandom(2);
  const direction = point.map(() => random.normal());
  const along = (vector) => sum(direction.map((entry, i) => entry * vector[i]));
  const at = (step) => {
    const [moved, gradient] = [point.map((value, i) => value + step * direction[i]), point.slice()];
    return { point: moved, value: likelihood.evaluate(moved, gradient), slope: along(gradient) };
  };
  const [above, below, here] = [at(1e-4), at(-1e-4), at(0)];
  const information = await likelihood.information(here);
  const curvature = along(direction.map((_, i) => along(information.subarray(i * point.length))));
  expect((above.value - below.value) / 2e-4 / here.slope).toBeCloseTo(1, 3);
  expect((below.slope - above.slope) / 2e-4 / curvature).toBeCloseTo(1, 3);
}

test.each([
  { effectsMixture: 3, correlation: "ar1(visit)" },
  { effectsMixture: 2, family: "binomial" },
  { effectsMixture: 2, family: "negbin", zero: "~ (1 | id)", formula: "y ~ x + (1 | id)" },
])("the score and the information are the derivatives of the likelihood: %j", async (choices) => {
  const options = { formula: "y ~ t + x + (t | id)", ...choices };
  const standard = standardize(buildDesign(toTable(clustered(options, { clusters: 20 })), options));
  const random = seededRandom(1);
  const point = Float64Array.from({ length: standard.layout.size }, () => 0.3 + 0.2 * random.normal());
  await expectDerivatives(mixedQuadrature(standard, planQuadrature(standard, 21)), point);
});

// The expected values are from a likelihood written in R, on a dense grid, with eight starts.
test("a binary model reaches the higher of its two maxima", async () => {
  const options = { formula: "symptom ~ week + arm + (1 | patient)", family: "binomial", effectsMixture: 2 };
  const model = await fitMixed(await readTable(dataFile("sim-diary")), options);
  expect(model.statistics()).toMatchObject({ converged: true, notes: [], effects: "mean" });
  expect(model.statistics().logLik).toBeCloseTo(-768.24, 2);
  expect(reported(model, "armtreated")).toBeCloseTo(-0.8064, 2);
  expect(reported(model, "armtreated", "se")).toBeCloseTo(0.3026, 2);
  expect((await model.observations()).fitted_marginal[0]).toBeCloseTo(0.49069, 3);
});

describe("a Gaussian model with slopes", async () => {
  const data = await readTable(dataFile("sim-two-courses"));
  const formula = "score ~ year + age + (year | patient)";
  const model = await fitMixed(data, { formula, effectsMixture: 2 });

  test("has the maximum of the closed form", () => {
    expect(model.statistics().logLik).toBeCloseTo(-834.6615, 3);
    expect(reported(model, "year", "se")).toBeCloseTo(0.08271, 4);
    expect(Math.min(reported(model, "weight(1)"), reported(model, "weight(2)"))).toBeCloseTo(0.302, 2);
  });

  test("has memberships that average to the weights", async () => {
    const memberships = (await model.randomEffects()).map(({ membership }) => membership);
    expect(mean(memberships.map(([first]) => first))).toBeCloseTo(reported(model, "weight(1)"), 4);
    expect((await model.observations()).membership_2[0]).toBe(memberships[0][1]);
  });

  test("comes back from its parameters, and from its saved form", async () => {
    const given = await fromParameters(data, { ...model.options, parameters: model.parameters() });
    expect(given.statistics().logLik).toBeCloseTo(model.statistics().logLik, 5);
    const saved = loadModel(await model.save({ effects: true }));
    expect(saved.parameters()).toEqual(model.parameters());
    const options = { target: "conditional" };
    expect(await saved.predict(data, options)).toEqual(await model.predict(data, options));
  });

  test("is compared with one normal by AIC, with no χ² test", async () => {
    const { models, notes } = await compareModels([await fitMixed(data, { formula }), model]);
    expect(models.map(({ logLik }) => logLik.toFixed(2))).toEqual(["-842.74", "-834.66"]);
    expect(models[1].p).toBeUndefined();
    expect(notes.join()).toMatch(/no χ² law/);
  });

  test("has its components and their density in the report", async () => {
    const report = await model.report();
    expect(report).toContain("Components of the mixture");
    expect(report).toContain("The fitted distribution of the random effects of year");
  });
});

describe("with given components", () => {
  const parameters = Object.entries({
    "fixed (Intercept)": 1,
    "random var((Intercept))": 0.2,
    "dispersion sigma": 0.5,
    "mixture weight(1)": 0.25,
    "mixture weight(2)": 0.75,
    "mixture mean(1,(Intercept))": -1.5,
    "mixture mean(2,(Intercept))": 0.5,
  }).map(([label, estimate]) => ({ component: label.split(" ")[0], term: label.split(" ")[1], estimate }));
  const modelOf = (y, formula = "y ~ 1 + (1 | id)", given = parameters) =>
    fromParameters({ id: y.map(() => "a"), y }, { formula, effectsMixture: 2, parameters: given });

  test("std_loo is a row less its mean given the others, over the SD of that", async () => {
    const [{ estimate, sd }] = await (await modelOf([0.2, 0.9])).randomEffects();
    const { std_loo } = await (await modelOf([0.2, 2, 0.9])).observations();
    expect(std_loo[1]).toBeCloseTo((2 - 1 - estimate) / Math.hypot(sd, 0.5), 8);
  });

  test("the mean of y is a mixture of lognormal means", async () => {
    const model = await modelOf([1], "log(y) ~ 1 + (1 | id)");
    const { estimate } = await model.predict({ id: ["a"] }, { target: "marginal", scale: "original" });
    expect(estimate[0]).toBeCloseTo((0.25 * Math.exp(-0.5) + 0.75 * Math.exp(1.5)) * Math.exp(0.45 / 2), 8);
  });

  test("the weights must sum to 1, and the means average 0", async () => {
    const changing = (term) => parameters.map((row) => (row.term === term ? { ...row, estimate: 0.1 } : row));
    await expect(modelOf([1], undefined, changing("weight(1)"))).rejects.toThrow(/sum to 1/);
    await expect(modelOf([1], undefined, changing("mean(2,(Intercept))"))).rejects.toThrow(/must average 0/);
  });
});

test("a component that runs away is reported as a limit, and the marginal means keep their standard errors", async () => {
  const options = { formula: "outcome ~ time * treatment + (1 | patientID)", family: "binomial", effectsMixture: 2 };
  const model = await fitMixed(await readTable(dataFile("toenail")), options);
  expect(model.statistics().logLik).toBeCloseTo(-622.611, 2);
  expect(model.statistics().notes.join()).toMatch(/This fit is a limit/);
  expect([reported(model, "(Intercept)"), reported(model, "mean(1,(Intercept))")]).toEqual([-Infinity, -Infinity]);
  const [{ estimate, se }] = (await model.averages({ at: { time: [0] } })).means;
  // At the first visit, 109 of 294 patients have the outcome.
  expect(Math.abs(estimate - 109 / 294)).toBeLessThan(0.03);
  expect(se / Math.sqrt((estimate * (1 - estimate)) / 294)).toBeCloseTo(0.9, 1);
});

test("a joint model's marker can be a mixture, with delayed entry too", async () => {
  const random = seededRandom(4);
  const rows = [];
  for (let id = 0; id < 150; id++) {
    const effect = (random.uniform() < 0.3 ? 1.4 : -0.6) + 0.3 * random.normal();
    const [entry, death] = [0.5 * random.uniform(), -Math.log(random.uniform()) / (0.2 * Math.exp(0.7 * effect))];
    const stop = Math.min(death, 5);
    for (let t = entry; t < stop; t++)
      rows.push({ id, t, entry, stop, dead: +(death < 5), y: effect + 0.5 * random.normal() });
  }
  const options = { formula: "y ~ t + (1 | id)", event: "Surv(entry, stop, dead) ~ 1", time: "t", baseline: "weibull" };
  const model = await fitJoint(rows, { ...options, effectsMixture: 2 });
  for (const [term, truth] of Object.entries({ value: 0.7, "weight(2)": 0.3, "mean(2,(Intercept))": 1.4 }))
    expect(Math.abs(reported(model, term) - truth), term).toBeLessThan(3 * reported(model, term, "se"));
  const { std_sequential, std_loo } = await model.observations();
  for (const column of [std_sequential, std_loo]) expect(mean(column.map((z) => z * z))).toBeCloseTo(1, 0.7);

  const parameters = jointParametersOf(model.fit);
  const standard = standardizeJoint(model.fit.design, parameters.markers);
  await expectDerivatives(
    jointQuadrature(standard, 21),
    fromUserJoint(standard, parameters).map((value) => 0.9 * value),
  );
  const twice = { ...options, formula: [options.formula, "exp(y) ~ t + (1 | id)"], effectsMixture: 2 };
  await expect(fitJoint(rows, twice)).rejects.toThrow(/effectsMixture cannot be combined with several markers/);
});

test.each([
  [{ formula: "y ~ x + (1 | id) + (1 | visit)" }, /effectsMixture cannot be combined with several grouping factors/],
  [{ formula: "y ~ x" }, /effectsMixture .* needs a random term/],
  [{ formula: "y ~ x + (1 | id)", method: "REML" }, /effectsMixture is fitted by ML/],
])("refuses %j", async (options, message) => {
  await expect(fitMixed(clustered({}), { ...options, effectsMixture: 2 })).rejects.toThrow(message);
});
