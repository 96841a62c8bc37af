import { expect, test } from "vitest";
import { fitJointDesign } from "../../src/fit/joint/fit.js";
import { jointParametersOf } from "../../src/fit/joint/result.js";
import { JointLikelihood } from "../../src/likelihood/clustered/joint.js";
import { buildJointDesign } from "../../src/model/joint/coding/build.js";
import { fromUserJoint, standardizeJoint } from "../../src/model/joint/standardized.js";
import { toTable } from "../../src/table/convert.js";
import { WorkerPool } from "../../src/threads/pool.js";
import { BASIC, cohort } from "./cohort.js";

test("a sum over runs of subjects is the whole likelihood", async () => {
  const design = buildJointDesign(toTable(cohort({ subjects: 120, entry: true })), {
    ...BASIC,
    formula: ["y ~ time + dose + (1 | id)", "count ~ time + (1 | id)"],
    family: ["gaussian", "negbin"],
    event: "Surv(start, stop, status) ~ age + strata(site)",
    correlation: "car1(time)",
  });
  const fit = await fitJointDesign(design);
  const standard = standardizeJoint(design, jointParametersOf(fit).markers);
  const point = fromUserJoint(standard, jointParametersOf(fit));
  const informations = [];
  const sharded = await WorkerPool.during(60, 1, async (pool) => new JointLikelihood(standard, pool));
  for (const sum of [new JointLikelihood(standard), sharded]) {
    const gradient = new Float64Array(point.length);
    await sum.refine({ point, gradient, value: await sum.evaluate(point, gradient) });
    const value = await sum.evaluate(point, gradient);
    expect(value + (await sum.integration()).correction + standard.logJacobian).toBeCloseTo(fit.logLik, 3);
    informations.push(await sum.information({ point, gradient, value }));
  }
  const [whole, summed] = informations;
  for (const [at, entry] of whole.entries())
    expect(Math.abs(summed[at] - entry)).toBeLessThan(0.01 + 1e-3 * Math.abs(entry));
});
