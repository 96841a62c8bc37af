import { expect, test } from "vitest";
import { compareModels, fitJoint, readTable } from "../../src/index.js";
import { criticalValue } from "../../src/numeric/distributions.js";

const data = await readTable("data/pbcseq.csv");
const fitTo = (terms, covariates, options = {}) =>
  fitJoint(data, {
    formula: `log(bili) ~ ${terms}`,
    event: `Surv(futime, status == 2) ~ ${covariates}`,
    time: "day",
    baseline: "weibull",
    ...options,
  });
const model = await fitTo("day + (1 | id)", "age + sex");

test("a term of one column has the test that its coefficient has", async () => {
  const tests = await model.termTests();
  expect(tests.map(({ term }) => term)).toEqual(["day", "age", "sex", "value"]);
  const rows = model.parameters().filter(({ term }) => ["day", "age", "sexm", "value"].includes(term));
  for (const [k, { statistic }] of tests.entries()) expect(statistic / rows[k].statistic ** 2).toBeCloseTo(1, 9);
});

test("a marker's change over time is its slope", async () => {
  const { contrasts, over } = await model.averages({ at: { day: [0, 1000] } });
  const { estimate, se } = model.parameters().find(({ term }) => term === "day");
  expect([over, contrasts.length]).toEqual(["clusters", 1]);
  expect(contrasts[0].estimate).toBeCloseTo(1000 * estimate, 9);
  expect(contrasts[0].se).toBeCloseTo(1000 * se, 9);
});

test("a profile ends where holding the coefficient by an offset costs half the critical value", async () => {
  const [{ lower, upper }] = (await model.intervals({ terms: "day" })).parameters;
  for (const limit of [lower, upper]) {
    const held = await fitTo(`offset(${limit} * day) + (1 | id)`, "age + sex");
    expect(2 * (model.statistics().logLik - held.statistics().logLik)).toBeCloseTo(criticalValue(0.95) ** 2, 1);
  }
});

test("nested models are tested, others only ranked, and other outcomes refused", async () => {
  const others = [
    await fitTo("day + (1 | id)", "scale(age)"),
    await fitTo("day + (day | id)", "age + sex"),
    await fitTo("day + (1 | id)", "age + sex", { baseline: "spline" }),
  ];
  const { models } = await compareModels([model, ...others]);
  expect(models.map(({ model, against, df, boundary }) => [model, against, df, boundary])).toEqual([
    [2, undefined, undefined, undefined],
    [1, 2, 1, false],
    [3, 1, 2, true],
    [4, undefined, undefined, undefined],
  ]);
  const anyEnd = await fitTo("day + (1 | id)", "age", { event: "Surv(futime, status > 0) ~ age" });
  await expect(compareModels([model, anyEnd])).rejects.toThrow(/different subjects or events/);
});
