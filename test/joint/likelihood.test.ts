import { describe, expect, test } from "vitest";
import { fitJoint } from "../../src/api/joint-model.js";
import { fitJointDesign } from "../../src/fit/joint/fit.js";
import { jointParametersOf } from "../../src/fit/joint/result.js";
import { jointScores } from "../../src/likelihood/clustered/cluster-scores.js";
import { jointQuadrature } from "../../src/likelihood/clustered/joint.js";
import { buildJointDesign } from "../../src/model/joint/coding/build.js";
import { fromUserJoint, standardizeJoint } from "../../src/model/joint/standardized.js";
import { transferParameters } from "../../src/model/joint/transfer.js";
import { applyRoot, invertInformation } from "../../src/numeric/information.js";
import { toTable } from "../../src/table/convert.js";
import { overEffects } from "./brute-force.js";
import { BASIC, cohort } from "./cohort.js";

const rows = cohort({ subjects: 70, rival: true, entry: true });
const table = toTable(rows);

describe.each([
  ["variance, car1 and weights", { variance: "~ time", correlation: "car1(time)", weights: "weight" }],
  ["ar1, value and slope", { correlation: "ar1(visit)", association: ["value", "slope"] }],
  ["competing risks and delayed entry", { event: "Surv(start, stop, status) ~ age", censored: 0 }],
  [
    "strata and an effect in time",
    { event: "Surv(stop, status > 0) ~ strata(site) + arm + arm:time", baseline: "piecewise" },
  ],
  ["two Gaussian markers", { formula: [BASIC.formula, "y2 ~ time + (time || id)"], association: "area" }],
  [
    "a count beside a Gaussian marker",
    { formula: ["y ~ time + (1 | id)", "count ~ time + (1 | id)"], family: ["gaussian", "negbin"] },
  ],
  [
    "three markers with slopes",
    { formula: ["y", "y2", "log(level)"].map((marker) => `${marker} ~ time + (time | id)`) },
  ],
  ["a probit marker", { formula: "sick ~ time + (1 | id)", family: "binomial", link: "probit" }],
  ["a gamma marker", { formula: "level ~ time + (1 | id)", family: "gamma" }],
  ["a beta marker", { formula: "share ~ time + (1 | id)", family: "beta" }],
])("%s", (_, options) => {
  test("the gradient and the information are the differences of the value and the gradient", async () => {
    const design = buildJointDesign(table, { ...BASIC, ...options });
    const fit = await fitJointDesign(design);
    expect(fit.converged).toBe(true);
    const parameters = jointParametersOf(fit);
    const standard = standardizeJoint(design, parameters.markers);
    const point = fromUserJoint(standard, parameters).map((value, i) => value + 0.03 * Math.sin(i + 1));
    const likelihood = jointQuadrature(standard, standard.layout.factor.effects === 1 ? 45 : 17);
    const { length } = point;
    const gradient = new Float64Array(length);
    likelihood.expectInformation();
    likelihood.evaluate(point, gradient);
    const information = await likelihood.information({ point });
    const scale = (i) => Math.sqrt(Math.abs(information[i * length + i]));
    for (let i = 0; i < length; i++) {
      const [up, down] = [new Float64Array(length), new Float64Array(length)];
      const rise =
        likelihood.evaluate(point.with(i, point[i] + 1e-4), up) -
        likelihood.evaluate(point.with(i, point[i] - 1e-4), down);
      expect(Math.abs(rise / 2e-4 - gradient[i]) / scale(i)).toBeLessThan(1e-4);
      for (let j = 0; j < length; j++) {
        expect(Math.abs((down[j] - up[j]) / 2e-4 - information[i * length + j]) / (scale(i) * scale(j))).toBeLessThan(
          1e-3,
        );
      }
    }
  });
});

test("logLik is that of a brute-force sum, with two causes, delayed entry, a slope and a changing covariate", async () => {
  const data = cohort({ subjects: 90, rival: true, entry: true, sigma: 0.6 });
  const model = await fitJoint(data, {
    formula: "y ~ time + dose + (time | id)",
    event: "Surv(start, stop, status) ~ age",
    time: "time",
    censored: 0,
    baseline: "piecewise",
    knots: [4],
    association: ["value", "slope"],
  });
  const get = (term, cause) => model.parameters().find((row) => row.term === term && row.cause === cause).estimate;
  const [intercept, trend, byDose, sigma] = ["(Intercept)", "time", "dose", "sigma"].map((term) => get(term));
  const covariance = ["var((Intercept))", "cov((Intercept),time)", "var(time)"].map((term) => get(term));
  const causes = ["1", "2"].map((cause) =>
    ["log(h1)", "log(h2)", "age", "value", "slope"].map((term) => get(term, cause)),
  );
  let logLik = 0;
  for (let id = 1; id <= 90; id++) {
    const visits = data.filter((row) => row.id === id);
    const { start, stop, status, age } = visits[0];
    // Between cuts the log hazard is a straight line, which integrates in closed form.
    const cuts = [0, 4, ...visits.map(({ time }) => time), 99].sort((a, b) => a - b);
    const doseAt = (t) => (visits.findLast(({ time }) => time < t) ?? visits[0]).dose;
    const logHazard = ([early, late, byAge, value, slope], t, b0, b1) =>
      (t <= 4 ? early : late) +
      byAge * age +
      value * (intercept + b0 + (trend + b1) * t + byDose * doseAt(t)) +
      slope * (trend + b1);
    const survival = (end, b0, b1) => {
      let total = 0;
      for (let k = 0; cuts[k] < end; k++) {
        const half = (Math.min(cuts[k + 1], end) - cuts[k]) / 2;
        for (const cause of causes) {
          const rate = cause[3] * (trend + b1);
          total += (Math.exp(logHazard(cause, cuts[k] + half, b0, b1)) * 2 * Math.sinh(rate * half)) / rate;
        }
      }
      return Math.exp(-total);
    };
    const joint = overEffects(covariance, (b0, b1) => {
      let log = status ? logHazard(causes[status - 1], stop, b0, b1) : 0;
      for (const { y, time, dose } of visits) {
        log -=
          ((y - intercept - b0 - (trend + b1) * time - byDose * dose) / sigma) ** 2 / 2 +
          Math.log(sigma * Math.sqrt(2 * Math.PI));
      }
      return Math.exp(log) * survival(stop, b0, b1);
    });
    logLik += Math.log(joint / overEffects(covariance, (b0, b1) => survival(start, b0, b1)));
  }
  expect(Math.abs(model.statistics().logLik - logLik)).toBeLessThan(1e-3);
  expect(model.statistics().notes.join()).toContain("dose at the value last recorded");
});

test("fixed node counts approach the refined fit", async () => {
  const logLikOn = async (nodes) => (await fitJoint(table, { ...BASIC, nodes })).statistics();
  const exact = (await logLikOn("auto")).logLik;
  const fits = await Promise.all([1, 3, 15].map(logLikOn));
  const errors = fits.map(({ logLik }) => Math.abs(logLik - exact));
  expect(fits.map(({ converged }) => converged)).toEqual([true, true, true]);
  expect(fits[0].integration).toBe("Laplace approximation");
  expect(errors[0]).toBeGreaterThan(errors[1]);
  expect(errors[0]).toBeLessThan(0.5);
  expect(errors[2]).toBeLessThan(1e-3);
});

test("an enlarged model has the same likelihood at the transferred estimates, and its score test is near the likelihood ratio", async () => {
  const data = toTable(cohort({ subjects: 300 }));
  const fit = await fitJointDesign(buildJointDesign(data, BASIC));
  const design = buildJointDesign(data, { ...BASIC, event: `${BASIC.event} + arm:time`, variance: "~ time" });
  const start = transferParameters(fit.design.coding, jointParametersOf(fit), design.coding);
  const { logLik, scores, information } = await jointScores(design, start);
  expect(logLik).toBeCloseTo(fit.logLik, 3);
  const total = new Float64Array(scores.columns);
  for (const [at, score] of scores.values.entries()) total[at % scores.columns] += score;
  const statistic = applyRoot(invertInformation(information, total.length).root, total).reduce(
    (sum, step, i) => sum + step * total[i],
    0,
  );
  const ratio = 2 * ((await fitJointDesign(design, { start })).logLik - fit.logLik);
  expect(Math.abs(statistic / ratio - 1)).toBeLessThan(0.1);
});
