import { expect, test } from "vitest";
import { fitJoint } from "../../src/api/joint-model.js";
import { compareModels } from "../../src/api/model.js";
import { loadModel } from "../../src/api/saved.js";
import { bySubject, estimatesOf, integrateExp, logNormal, overEffects } from "./brute-force.js";
import { BASIC, cohort } from "./cohort.js";

const rows = cohort({ sigma: 0.6 });
const subjects = bySubject(rows);
const fitWith = (association, data = rows) =>
  fitJoint(data, { ...BASIC, baseline: "piecewise", knots: [4], association });
const termsOf = (model) =>
  model.parameters().flatMap(({ component, term }) => (component === "association" ? term : []));
const COVARIANCE = ["var((Intercept))", "cov((Intercept),time)", "var(time)"];

test.each([
  [
    ["value(lag = 1.5):arm", "slope", "value(lag=1.5)"],
    ["value(lag = 1.5)", "value(lag = 1.5):armplacebo", "slope"],
    ({ level, slope, arm }, t) =>
      [1, arm === "placebo"].map((x) => x * (level + slope * Math.max(t - 1.5, 0))).concat(slope),
  ],
  [
    "effects + effects:age",
    ["effects:(Intercept)", "effects:(Intercept):age", "effects:time", "effects:time:age"],
    ({ b0, b1, age }) => [b0, b0 * age, b1, b1 * age],
  ],
])("%j has the log-likelihood of a brute-force sum, and is saved", async (association, terms, links) => {
  const model = await fitWith(association);
  expect(termsOf(model)).toEqual(terms);
  const get = estimatesOf(model);
  const [intercept, trend, sigma, early, late, byArm, byAge] = [
    "(Intercept)",
    "time",
    "sigma",
    "log(h1)",
    "log(h2)",
    "armplacebo",
    "age",
  ].map((term) => get(term));
  const alphas = terms.map((term) => get(term));
  let logLik = 0;
  for (const visits of subjects) {
    const [{ stop, status, arm, age }] = visits;
    const density = (b0, b1) => {
      const subject = { level: intercept + b0, slope: trend + b1, b0, b1, arm, age };
      const logHazard = (t) =>
        links(subject, t).reduce(
          (sum, link, k) => sum + alphas[k] * link,
          (t <= 4 ? early : late) + byArm * (arm === "placebo") + byAge * age,
        );
      const markers = visits.reduce(
        (sum, { y, time }) => sum + logNormal(y - subject.level - subject.slope * time, sigma),
        0,
      );
      return markers < -60
        ? 0
        : Math.exp(markers + status * logHazard(stop) - integrateExp(logHazard, 0, stop, [1.5, 4]));
    };
    logLik += Math.log(
      overEffects(
        COVARIANCE.map((term) => get(term)),
        density,
      ),
    );
  }
  expect(Math.abs(model.statistics().logLik - logLik)).toBeLessThan(1e-3);
  const asked = { from: "last", window: 2, ids: [1, 2] };
  expect(await loadModel(await model.save()).survival(rows, asked)).toEqual(await model.survival(rows, asked));
});

test("crossed with a factor alone, an association has a coefficient for each level, and contains the plain one", async () => {
  const [plain, contrasts, levels] = [
    await fitWith("value"),
    await fitWith("value,value:arm"),
    await fitWith("value:arm"),
  ];
  expect(termsOf(levels)).toEqual(["value:armdrug", "value:armplacebo"]);
  const [first, second] = [estimatesOf(contrasts), estimatesOf(levels)];
  expect(second("value:armplacebo")).toBeCloseTo(first("value") + first("value:armplacebo"), 3);
  for (const wider of [contrasts, levels]) {
    const { models } = await compareModels([plain, wider]);
    expect(models[1].statistic).toBeCloseTo(2 * (wider.statistics().logLik - plain.statistics().logLik), 8);
  }
});

test("the origin and unit of a covariate that the association differs by do not matter", async () => {
  const plain = await fitWith(["value", "value:age"]);
  const moved = await fitWith(
    ["value", "value:age"],
    rows.map((row) => ({ ...row, age: 1e6 + 100 * row.age })),
  );
  expect(moved.statistics().logLik).toBeCloseTo(plain.statistics().logLik, 3);
  expect(100 * estimatesOf(moved)("value:age")).toBeCloseTo(estimatesOf(plain)("value:age"), 3);
});

test("each marker may have associations of its own, or none", async () => {
  const formula = [BASIC.formula, "y2 ~ time + (1 | id)", "log(level) ~ time + (1 | id)"];
  const model = await fitJoint(rows, {
    ...BASIC,
    formula,
    association: ["slope(marker = 1)", "value(marker = 2)", "value(marker = 1)"],
  });
  const named = (list) =>
    list.filter(({ component }) => component === "association").map(({ term, marker }) => `${marker} ${term}`);
  expect(named(model.parameters())).toEqual(["1 value", "1 slope", "2 value"]);
  expect(named(await model.termTests())).toEqual(["1 value + slope", "2 value"]);
});

test("one SD of a value or a slope is that between subjects at the median event time", async () => {
  const model = await fitWith(["value", "slope"]);
  const [level, covariance, slope] = COVARIANCE.map((term) => estimatesOf(model)(term));
  const [ofValue, ofSlope] = model.statistics().associationSds;
  const times = subjects.flatMap(([{ stop, status }]) => (status ? stop : []));
  expect(Math.abs(times.filter((time) => time < ofValue.time).length - times.length / 2)).toBeLessThan(1.1);
  expect(ofValue.sd ** 2).toBeCloseTo(level + 2 * covariance * ofValue.time + slope * ofValue.time ** 2, 8);
  expect(ofSlope.sd ** 2).toBeCloseTo(slope, 8);
});

test.each([
  ["valeu", /Did you mean value/],
  ["value * arm", /give both value and value:x/],
  ["value(2)", /Name the argument/],
  ["value(lag = -1)", /A lag is a number from 0 up/],
  ["effects(lag = 1)", /has no lag/],
  ["slope(marker = 2)", /from 1 to 1/],
  ["value:nothing", /no column "nothing"/],
  ["value:dose", /dose differs within id/],
  ["variability", /variability needs.*variance: "~ \(1 \| id\)"/],
  [["value", "value(lag = 1000)", "effects"], /cannot identify/],
])("refuses %j", async (association, message) => {
  await expect(fitWith(association)).rejects.toThrow(message);
});
