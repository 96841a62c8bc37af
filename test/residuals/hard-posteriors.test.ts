import { expect, test } from "vitest";
import { fitJoint, fitMixed, fromParameters, readTable } from "../../src/index.js";
import { dataFile } from "../support/data.js";

test("a beta model of high precision has glmmTMB's conditional means, and finite residuals", async () => {
  const data = await readTable(dataFile("sim-beta-precise"));
  const model = await fitMixed(data, { formula: "y ~ x + arm + (1 | g)", family: "beta" });
  const columns = await model.observations();
  for (const [k, mean] of [0.420075, 0.463258, 0.122707, 0.072068].entries())
    expect(columns.fitted_conditional[20 * k + 19]).toBeCloseTo(mean, 3);
  expect(Object.values(columns).every((column) => column.every(Number.isFinite))).toBe(true);
});

test("a joint model of counts that span orders of magnitude has finite sequential residuals", async () => {
  const model = await fitJoint(await readTable(dataFile("sim-joint-steep-counts")), {
    formula: "y ~ t + (t | g)",
    family: "poisson",
    time: "t",
    event: "Surv(stop, status) ~ age + arm",
    censored: 0,
    baseline: "weibull",
  });
  const { std_sequential } = await model.observations();
  expect(std_sequential).toHaveLength(90);
  expect(Math.abs(Math.hypot(...std_sequential) / Math.sqrt(90) - 1)).toBeLessThan(0.25);
});

test("a cluster whose mode cannot be found is named", async () => {
  const parameters = [
    { component: "fixed", term: "x", estimate: 1 },
    { component: "random", term: "var((Intercept))", estimate: 1 },
  ];
  const data = { id: ["a", "b"], x: [0, 1e6], y: [1, 2] };
  await expect(
    fromParameters(data, { formula: "y ~ 0 + x + (1 | id)", family: "poisson", parameters }),
  ).rejects.toThrow(/gives id b no finite likelihood/);
});
