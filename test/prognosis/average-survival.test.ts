import { expect, test } from "vitest";
import { fitJoint } from "../../src/api/joint-model.js";
import { loadModel } from "../../src/api/saved.js";
import { mean } from "../../src/numeric/summary.js";
import { estimatesOf, integrateExp, overEffects } from "../joint/brute-force.js";
import { BASIC, cohort } from "../joint/cohort.js";

const rows = cohort({ rival: true }).map((row) => ({ ...row, age: Math.round(row.age) }));
const ages = rows.filter(({ visit }) => visit === 0).map(({ age }) => age);
const options = { ...BASIC, formula: "y ~ time + time:arm + (time | id)", baseline: "piecewise", knots: [4] };
const model = await fitJoint(rows, options);
const pick = (list, measure, time, arm) =>
  list.find((row) => row.measure === measure && row.time === time && row.arm === arm);

test("survival and its restricted mean are those of a brute-force sum over ages and effects", async () => {
  const get = estimatesOf(model);
  const covariance = ["var((Intercept))", "cov((Intercept),time)", "var(time)"].map((term) => get(term));
  const [intercept, trend, slower, early, late, direct, byAge, alpha] = [
    "(Intercept)",
    "time",
    "time:armplacebo",
    "log(h1)",
    "log(h2)",
    "armplacebo",
    "age",
    "value",
  ].map((term) => get(term));
  const given = (placebo, age) =>
    overEffects(
      covariance,
      (b0, b1) => {
        const logHazard = (t) =>
          (t <= 4 ? early : late) +
          direct * placebo +
          byAge * age +
          alpha * (intercept + b0 + (trend + slower * placebo + b1) * t);
        const survival = (t) => Math.exp(-integrateExp(logHazard, 0, t, [4]));
        let area = 0;
        for (let t = 0.05; t < 6; t += 0.1) area += 0.1 * survival(t);
        return [survival(6), area];
      },
      0.5,
    );
  const [drug, placebo] = [0, 1].map((arm) => {
    const byOwnAge = new Map([...new Set(ages)].map((age) => [age, given(arm, age)]));
    return [0, 1].map((k) => mean(ages.map((age) => byOwnAge.get(age)[k])));
  });
  const { estimates, differences } = await model.averageSurvival({ by: "arm", times: [6, 1] });
  ["survival", "restricted mean"].forEach((measure, k) => {
    const [own, difference] = [pick(estimates, measure, 6, "drug"), pick(differences, measure, 6, "placebo")];
    expect(Math.abs(own.estimate - drug[k])).toBeLessThan(0.01 * own.se);
    expect(Math.abs(difference.estimate - (placebo[k] - drug[k]))).toBeLessThan(0.01 * difference.se);
    expect(difference.reference).toBe("drug");
  });
});

test("with no covariate, the standard error is a little under that of the share of survivors", async () => {
  const plain = await fitJoint(cohort({ subjects: 600 }), {
    ...BASIC,
    event: "Surv(stop, status) ~ 1",
    baseline: "spline",
  });
  const { estimate, se } = pick((await plain.averageSurvival({ times: 4.9 })).estimates, "survival", 4.9);
  // Nobody is censored before 5, so the share is binomial. The model can only add precision.
  const ratio = se / Math.sqrt((estimate * (1 - estimate)) / 600);
  expect(ratio).toBeGreaterThan(0.8);
  expect(ratio).toBeLessThan(1.01);
});

test("competing risks and survival sum to 1, whatever the order of the rows", async () => {
  const competing = { ...options, event: "Surv(stop, status) ~ arm + age + strata(site)", censored: 0 };
  const answers = [];
  for (const data of [rows, rows.toReversed()])
    answers.push(await (await fitJoint(data, competing)).averageSurvival({ by: "site", times: 5 }));
  const shares = answers[0].estimates.filter(({ arm, measure }) => arm === "south" && measure !== "restricted mean");
  expect(shares.map(({ cause }) => cause)).toEqual([undefined, "1", "2"]);
  expect(3 * mean(shares.map(({ estimate }) => estimate))).toBeCloseTo(1, 10);
  for (const [k, { estimate }] of answers[0].differences.entries())
    expect(answers[1].differences[k].estimate).toBeCloseTo(estimate, 4);
  expect(answers[0].notes.join()).toContain("site is in no marker's formula");
});

test("a covariate that changes must be held at a value", async () => {
  const dosed = await fitJoint(rows, { ...options, formula: "y ~ time + dose + (time | id)" });
  await expect(dosed.averageSurvival({ by: "arm", times: 5 })).rejects.toThrow(/dose changes over time/);
  const byArm = await dosed.averageSurvival({ by: "arm", times: 5, at: { dose: 2 } });
  const byDose = await dosed.averageSurvival({ by: "dose", times: 5, at: { arm: "placebo", dose: [0, 2] } });
  expect(pick(byDose.estimates, "survival", 5, "2").estimate).toBeCloseTo(
    pick(byArm.estimates, "survival", 5, "placebo").estimate,
    10,
  );
});

test("the report draws the answer beside Kaplan–Meier", async () => {
  const report = await model.report({ survival: await model.averageSurvival({ by: "arm", times: 5 }) });
  for (const text of [
    "Population-averaged survival by arm",
    "Difference in survival by arm",
    "placebo − drug",
    "for one SD more",
  ])
    expect(report).toContain(text);
});

test.each([
  [{ by: "weight", times: 1 }, /weight is not a covariate.*They are: arm, age/],
  [{ by: "arm", times: 0 }, /after time 0/],
  [{ by: "arm" }, /times is required/],
  [{ times: 1, at: { arm: "pill" } }, /arm cannot be set to "pill"/],
  [{ times: 1, at: { age: [1, 2] } }, /one for each column/],
])("refuses %j", async (asked, message) => {
  await expect(model.averageSurvival(asked)).rejects.toThrow(message);
});

test("a saved model scores another cohort as the fitted one does", async () => {
  const saved = loadModel(await model.save());
  const asked = { landmark: 2, horizon: 5, data: cohort({ rival: true, seed: 9 }) };
  expect(await saved.accuracy(asked)).toEqual(await model.accuracy(asked));
  await expect(saved.accuracy({ landmark: 2, horizon: 5 })).rejects.toThrow(/Give the option data/);
});
