import { expect, test } from "vitest";
import { fitJoint } from "../../src/api/joint-model.js";
import { seededRandom } from "../../src/numeric/random.js";
import { sum } from "../../src/numeric/summary.js";
import { bySubject, estimatesOf, integrateExp, logNormal, overEffects } from "./brute-force.js";

// The log of each subject's error variance has an effect w, which is correlated with its level and raises its hazard.
const random = seededRandom(7);
const rows = Array.from({ length: 100 }, (_, id) => {
  const level = random.normal();
  const w = 0.3 * level + 0.7 * random.normal();
  const death = -Math.log(random.uniform()) / Math.exp(-2.2 + 0.5 * level + 0.6 * w);
  const outcome = { stop: Math.min(death, 6), dead: +(death < 6) };
  return Array.from({ length: Math.ceil(outcome.stop) }, (_, time) => ({
    id,
    time,
    ...outcome,
    y: level + 0.8 * Math.exp(w / 2) * random.normal(),
  }));
}).flat();
const model = await fitJoint(rows, {
  formula: "y ~ time + (1 |p| id)",
  variance: "~ time + (1 |p| id)",
  event: "Surv(stop, dead) ~ 1",
  time: "time",
  baseline: "piecewise",
  knots: [3],
  association: ["value", "variability"],
});

const estimates = (component) => model.parameters().flatMap((row) => (row.component === component ? row.estimate : []));
const [[intercept, trend], [logVariance, widening], [early, late], covariance] = [
  "fixed",
  "variance",
  "baseline",
  "random",
].map(estimates);
const [byValue, byVariability] = ["value", "variability"].map((term) => estimatesOf(model)(term));
const sigmaAt = (time, w) => Math.exp((logVariance + widening * time + w) / 2);
const logHazard = (b, w) => (t) => (t <= 3 ? early : late) + byValue * (intercept + b + trend * t) + byVariability * w;

/** The density of some visits, and of being alive at `until` or dying then. */
function density(visits, until, dead, b, w) {
  const markers = sum(visits.map(({ y, time }) => logNormal(y - intercept - b - trend * time, sigmaAt(time, w))));
  return Math.exp(markers + dead * logHazard(b, w)(until) - integrateExp(logHazard(b, w), 0, until, [3]));
}

test("the log-likelihood is that of a brute-force sum", () => {
  const logs = bySubject(rows).map((own) =>
    Math.log(overEffects(covariance, (b, w) => density(own, own[0].stop, own[0].dead, b, w))),
  );
  expect(Math.abs(model.statistics().logLik - sum(logs))).toBeLessThan(1e-3);
});

test("a subject's scatter informs its predicted survival", async () => {
  const steady = [0, 1, 2].map((time) => ({ id: "steady", time, y: 0.5 }));
  const erratic = [-1.5, 2.5, 0.5].map((y, time) => ({ id: "erratic", time, y }));
  const { survival } = await model.survival([...steady, ...erratic], { from: 2, times: 5 });
  for (const [k, visits] of [steady, erratic].entries()) {
    const [later, now] = overEffects(covariance, (b, w) => [5, 2].map((until) => density(visits, until, 0, b, w)));
    expect(survival[k]).toBeCloseTo(later / now, 4);
  }
  expect(survival[1]).toBeLessThan(survival[0]);
});

test("a conditional residual is divided by the subject's own SD", async () => {
  const { std_conditional: residuals } = await model.observations();
  const effects = await model.randomEffects();
  for (const [j, { id, time, y }] of rows.slice(0, 20).entries()) {
    const [b, w] = effects.filter(({ level }) => level === String(id)).map(({ estimate }) => estimate);
    expect(residuals[j]).toBeCloseTo((y - intercept - b - trend * time) / sigmaAt(time, w), 8);
  }
});

test("the checks and the report run", async () => {
  expect(await model.report()).toContain("variability of y");
});
