import { expect, test } from "vitest";
import { changeInformation, changeScores, reducedColumn } from "../../src/checks/score-tests/covariance-change.js";
import { meanTest } from "../../src/checks/score-tests/mean-test.js";
import { WorkingModel } from "../../src/checks/score-tests/working-model.js";
import { parametersOf } from "../../src/fit/result.js";
import { fitJoint, fitMixed, fromParameters } from "../../src/index.js";
import { cholesky, invert } from "../../src/numeric/cholesky.js";
import { chiSquareTail } from "../../src/numeric/distributions.js";
import { multiply } from "../../src/numeric/matrix.js";
import { cohort, panel } from "../../study/data.mjs";
import { drawsFor, logistic } from "../../study/draws.mjs";
import { PATIENT } from "./support.js";

const draw = drawsFor("scores", 1);
const x = (rows) => Float64Array.from(rows, (row) => row.x);
const fixed = { component: "fixed", term: "(Intercept)", estimate: 0.2 };
const variance = (term, estimate) => ({ component: "random", group: "id", term: `var(${term})`, estimate });

test.each([
  ["gaussian", ({ b0, noise }) => b0 + noise, [{ component: "dispersion", term: "sigma", estimate: 1.1 }]],
  ["binomial", ({ b0 }) => +(draw.uniform() < logistic(b0)), []],
  ["negbin", ({ b0 }) => draw.negbin(Math.exp(b0), 2), [{ component: "dispersion", term: "theta", estimate: 2 }]],
])("the score of a random slope is the slope of the %s likelihood", async (family, respond, more) => {
  const rows = panel(draw, 30, respond);
  const parameters = [variance("(Intercept)", 0.8), ...more];
  const options = { family, nodes: 21, ...(family === "gaussian" && { method: "ML" }) };
  const logLik = async (tau) => {
    const wider = { ...options, formula: "y ~ 0 + (x || id)", parameters: [...parameters, variance("x", tau)] };
    return (await fromParameters(rows, wider)).statistics().logLik;
  };
  const { fit: given } = await fromParameters(rows, { ...options, formula: "y ~ 0 + (1 | id)", parameters });
  const clusters = new WorkingModel(given.design, parametersOf(given), 0);
  const slope = reducedColumn(clusters, x(rows));
  const [score] = changeScores(clusters, [{ pairs: [[slope, slope]] }]);
  expect(score).toBeCloseTo(((await logLik(2e-5)) - (await logLik(1e-5))) / 1e-5, 1);
});

test("the information between forms is ½ tr(AMBM), by dense matrices", async () => {
  const rows = panel(draw, 3, ({ b0, noise }) => b0 + noise);
  const parameters = [
    fixed,
    variance("(Intercept)", 0.8),
    variance("time", 0.3),
    { component: "dispersion", term: "sigma", estimate: 1 },
  ];
  const { fit: given } = await fromParameters(rows, { formula: "y ~ (time || id)", parameters });
  const clusters = new WorkingModel(given.design, parametersOf(given), 0);
  const n = rows.length;
  const dense = (entry) => {
    const at = (j, k) => (rows[j].id === rows[k].id ? entry(rows[j], rows[k], j - k) : 0);
    return {
      rows: n,
      columns: n,
      values: new Float64Array(n * n).map((_, cell) => at(Math.floor(cell / n), cell % n)),
    };
  };
  const precision = dense((a, b, gap) => 0.8 + 0.3 * a.time * b.time + +(gap === 0));
  cholesky(precision.values, n);
  precision.values = invert(precision.values, n);
  const times = Float64Array.from(rows, (row) => row.time);
  const forms = [
    [
      { pairs: [[reducedColumn(clusters, x(rows)), reducedColumn(clusters, times)]] },
      dense((a, b) => (a.x * b.time + a.time * b.x) / 2),
    ],
    [{ pairs: [], diagonal: x(rows) }, dense((a, _, gap) => (gap ? 0 : a.x))],
    [{ pairs: [], lag: times }, dense((a, b, gap) => (Math.abs(gap) === 1 ? Math.max(a.time, b.time) : 0))],
  ];
  for (const [first, a] of forms) {
    for (const [second, b] of forms) {
      const { values } = multiply(multiply(a, precision), multiply(b, precision));
      const trace = values.reduce((total, value, cell) => total + (cell % (n + 1) ? 0 : value), 0);
      expect(changeInformation(clusters, first, second)).toBeCloseTo(trace / 2, 9);
    }
  }
});

test("the test of an added column is near its likelihood ratio", async () => {
  const rows = panel(draw, 150, ({ eta, b0 }) => +(draw.uniform() < logistic(0.7 * eta + b0)));
  const fitted = (formula) => fitMixed(rows, { formula, family: "binomial" });
  const [small, large] = [await fitted("y ~ time + (1 | id)"), await fitted("y ~ time + x + (1 | id)")];
  const [z] = meanTest(new WorkingModel(small.fit.design, parametersOf(small.fit), 0), [x(rows)]).components;
  expect(z / Math.sqrt(2 * (large.statistics().logLik - small.statistics().logLik))).toBeCloseTo(1, 1);
});

test("the test of an offset is near the likelihood ratio of its free coefficient", async () => {
  const rows = panel(drawsFor("offset", 1), 150, ({ x, b0, noise }) => 0.9 * x + b0 + noise);
  const fitted = (term) => fitMixed(rows, { formula: `y ~ time + ${term} + (1 | id)`, method: "ML" });
  const [small, large] = [await fitted("offset(x)"), await fitted("x")];
  const ratio = 2 * (large.statistics().logLik - small.statistics().logLik);
  const { p } = (await small.diagnose(PATIENT)).findings.find(({ check }) => check === "offset");
  expect(p).toBeGreaterThan(chiSquareTail(1.03 * ratio, 1));
  expect(p).toBeLessThan(chiSquareTail(0.97 * ratio, 1));
});

test("the test of proportional hazards is near its likelihood ratio", async () => {
  const rows = cohort(draw, 400, { extra: ({ time, arm }) => 0.15 * (arm - 0.5) * (time - 3) });
  const fitted = (right) =>
    fitJoint(rows, { formula: "y ~ time + (time | id)", event: `Surv(stop, status) ~ ${right}`, time: "time" });
  const small = await fitted("arm + age");
  const events = rows.filter(({ time, status }) => time === 0 && status).map(({ stop }) => stop);
  const median = events.sort((a, b) => a - b)[events.length >> 1];
  const large = await fitted(`arm + age + arm:I(time / (time + ${median}))`);
  const ratio = 2 * (large.statistics().logLik - small.statistics().logLik);
  const { p } = (await small.diagnose(PATIENT)).findings.find(
    ({ check, term }) => check === "proportional-hazards" && term === "arm",
  );
  expect(p).toBeGreaterThan(chiSquareTail(1.15 * ratio, 1));
  expect(p).toBeLessThan(chiSquareTail(0.85 * ratio, 1));
});

test.each([2, 3, 4])(
  "the test of a spline baseline has a degree of freedom for each new knot: cohort %i",
  async (seed) => {
    const rows = cohort(drawsFor("knots", seed), 400);
    const options = {
      formula: "y ~ time + (1 | id)",
      event: "Surv(stop, status) ~ arm",
      time: "time",
      knots: [1, 2, 3, 4],
    };
    const small = await fitJoint(rows, options);
    const events = rows.filter(({ time, status }) => time === 0 && status).map(({ stop }) => stop);
    const halves = [0, 1, 2, 3, 4].flatMap((from) => {
      const within = events.filter((time) => Math.min(Math.floor(time), 4) === from).sort((a, b) => a - b);
      return within.length < 12 ? [] : Number(within[within.length >> 1].toPrecision(3));
    });
    const large = await fitJoint(rows, { ...options, knots: [...options.knots, ...halves].sort((a, b) => a - b) });
    const ratio = 2 * (large.statistics().logLik - small.statistics().logLik);
    const { p } = (await small.diagnose(PATIENT)).findings.find(({ check }) => check === "baseline");
    expect(p).toBeGreaterThan(chiSquareTail(1.1 * ratio, halves.length));
    expect(p).toBeLessThan(chiSquareTail(0.9 * ratio, halves.length));
  },
);
