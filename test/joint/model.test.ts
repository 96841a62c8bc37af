import { describe, expect, test } from "vitest";
import { fitJoint } from "../../src/api/joint-model.js";
import { seededRandom } from "../../src/numeric/random.js";
import { BASIC, cohort } from "./cohort.js";

const rows = cohort();
const find = (model, component, term) =>
  model.parameters().find((row) => row.component === component && row.term === term);
const events = (visits) =>
  visits.filter(({ visit }) => visit === 0).map(({ id, stop, status, arm, age }) => ({ id, stop, status, arm, age }));
const measurements = (visits) => visits.map(({ id, time, y }) => ({ id, time, y }));

/** The same estimate and standard error, but for a factor. */
function expectSame(first, second, component, term, factor = 1) {
  const [a, b] = [find(first, component, term), find(second, component, term)];
  expect(Math.abs(a.estimate - factor * b.estimate) / a.se).toBeLessThan(2e-3);
  expect(Math.abs((factor * b.se) / a.se - 1)).toBeLessThan(2e-3);
}

describe("what must not matter", () => {
  test.each(["spline", "weibull", "piecewise"])("the unit of time, with a %s baseline", async (baseline) => {
    const unit = 31_557_600;
    const options = {
      ...BASIC,
      baseline,
      formula: "y ~ ns(time, 2) + (time | id)",
      association: ["value", "slope", "area"],
    };
    const years = await fitJoint(rows, options);
    const seconds = await fitJoint(
      rows.map((row) => ({ ...row, time: row.time * unit, stop: row.stop * unit })),
      options,
    );
    const { logLik, events: count } = years.statistics();
    expect(seconds.statistics().logLik + count * Math.log(unit)).toBeCloseTo(logLik, 3);
    expectSame(years, seconds, "association", "value");
    expectSame(years, seconds, "association", "slope", 1 / unit);
    expectSame(years, seconds, "association", "area", unit);
  });

  test.each([
    [1e9, 100],
    [0, 1e-8],
  ])("a marker near %d in units of %d, and covariates on a calendar scale", async (origin, unit) => {
    const options = { ...BASIC, formula: "y ~ time + age + (time | id)" };
    const plain = await fitJoint(rows, options);
    const moved = await fitJoint(
      rows.map((row) => ({ ...row, y: origin + unit * row.y, age: 1.7e9 + 1e3 * row.age })),
      options,
    );
    expect(moved.statistics().logLik + rows.length * Math.log(unit)).toBeCloseTo(plain.statistics().logLik, 3);
    expectSame(plain, moved, "association", "value", unit);
    expectSame(plain, moved, "event", "age", 1e3);
    const [before, after] = await Promise.all([plain, moved].map((model) => model.subjects()));
    expect(after.martingale[5]).toBeCloseTo(before.martingale[5], 3);
  });

  test("the order of the rows, or whether the events have a table of their own", async () => {
    const random = seededRandom(2);
    const shuffle = (list) =>
      list
        .map((row) => [random.uniform(), row])
        .sort((a, b) => a[0] - b[0])
        .map(([, row]) => row);
    const options = { ...BASIC, baseline: "spline", correlation: "car1(time)" };
    const shuffled = shuffle(rows);
    const long = await fitJoint(rows, options);
    const split = await fitJoint(measurements(shuffled), { ...options, events: shuffle(events(rows)) });
    expect(split.statistics().logLik).toBeCloseTo(long.statistics().logLik, 4);
    expectSame(long, split, "association", "value");
    const [before, after] = await Promise.all([long, split].map((model) => model.observations()));
    for (const column of ["std_conditional", "std_sequential", "std_loo"]) {
      for (let j = 0; j < 50; j++) expect(after[column][j]).toBeCloseTo(before[column][rows.indexOf(shuffled[j])], 3);
    }
  });
});

describe("subjects", () => {
  test("one without a usable visit still counts, from either table", async () => {
    const options = { ...BASIC, formula: "y ~ time + arm + (time | id)" };
    const blanked = await fitJoint(
      rows.map((row) => (row.id <= 10 ? { ...row, y: null } : row)),
      options,
    );
    const later = rows.filter(({ id }) => id > 10);
    const absent = await fitJoint(later, { ...options, events: events(rows) });
    expect(blanked.statistics()).toMatchObject({ subjects: 150, n: later.length, dropped: rows.length - later.length });
    expect(absent.statistics().logLik).toBeCloseTo(blanked.statistics().logLik, 4);
    expect(absent.statistics().logLik).toBeLessThan((await fitJoint(later, options)).statistics().logLik - 5);
    expect((await absent.subjects()).id.slice(-10)).toEqual(["1", "2", "3", "4", "5", "6", "7", "8", "9", "10"]);
  });

  test("one without an event covariate is dropped and counted, and a covariate on one visit is enough", async () => {
    const gappy = await fitJoint(
      rows.map((row) => (row.id === 3 || row.visit > 0 ? { ...row, age: null } : row)),
      BASIC,
    );
    const without = await fitJoint(
      rows.filter(({ id }) => id !== 3),
      BASIC,
    );
    expect(gappy.statistics()).toMatchObject({
      subjects: 149,
      droppedSubjects: 1,
      dropped: rows.filter(({ id }) => id === 3).length,
    });
    expect(gappy.statistics().logLik).toBeCloseTo(without.statistics().logLik, 6);
  });

  test("martingale residuals sum to nearly zero for each cause", async () => {
    const data = cohort({ rival: true, entry: true });
    const model = await fitJoint(data, { ...BASIC, event: "Surv(start, stop, status) ~ age", censored: 0 });
    const subjects = await model.subjects();
    for (const cause of [1, 2])
      expect(Math.abs(subjects[`martingale_${cause}`].reduce((a, b) => a + b))).toBeLessThan(0.1 * 40);
    expect(subjects.cumulative_hazard[0]).toBeCloseTo(
      subjects.cumulative_hazard_1[0] + subjects.cumulative_hazard_2[0],
      12,
    );
  });
});

describe("hard fits", () => {
  test("a slope without variance is singular", async () => {
    const model = await fitJoint(cohort({ slopeSd: 0, seed: 2 }), BASIC);
    const simpler = await fitJoint(cohort({ slopeSd: 0, seed: 2 }), { ...BASIC, formula: "y ~ time + (1 | id)" });
    expect(model.statistics()).toMatchObject({ converged: true, singular: true });
    expect(model.statistics().logLik).toBeGreaterThan(simpler.statistics().logLik - 1e-3);
    expect(find(model, "association", "value").se / find(simpler, "association", "value").se).toBeCloseTo(1, 1);
  });

  test("errors far smaller than the effects", async () => {
    const model = await fitJoint(cohort({ sigma: 1e-4 }), BASIC);
    expect(model.statistics().converged).toBe(true);
    expect(find(model, "dispersion", "sigma").estimate / 1e-4).toBeCloseTo(1, 1);
    // Each subject's intercept is then as good as observed, so their mean has the standard error of a plain mean.
    const plain = Math.sqrt(find(model, "random", "var((Intercept))").estimate / 150);
    expect(Math.abs(find(model, "fixed", "(Intercept)").se / plain - 1)).toBeLessThan(0.01);
    expect((await model.observations()).std_sequential.every((value) => Math.abs(value) < 4.5)).toBe(true);
  });
});

const edit = (change) => rows.map((row) => ({ ...row, ...change(row) }));
const surv = (right) => ({ event: `Surv(stop, status) ~ ${right}` });

test.each([
  ["a visit after the event", edit(({ id }) => id === 17 && { stop: 1e-3, time: 1 }), {}, /id 17 has a visit after/],
  [
    "an event time that varies",
    edit(({ id, visit }) => id === 2 && { stop: 20 + visit }),
    {},
    /stop differs within id 2/,
  ],
  ["an event covariate that varies", rows, surv("dose"), /dose differs within id/],
  ["an event at time 0", edit(({ id }) => id === 4 && { stop: 0, status: 1 }), {}, /stop is 0 for id 4/],
  [
    "an entry after the end",
    edit(({ id }) => id === 4 && { start: 99 }),
    { event: "Surv(start, stop, status) ~ 1" },
    /id 4.*start/,
  ],
  ["no events", edit(() => ({ status: 0 })), surv("1"), /status shows no events/],
  ["three statuses", cohort({ rival: true }), surv("1"), /status holds "0", "1", "2".*censored/],
  ["a censored status that never occurs", rows, { ...surv("1"), censored: "alive" }, /censored is "alive"/],
  ["a subject with no event row", measurements(rows), { events: events(rows).slice(1) }, /id 1 has visits but no row/],
  ["a subject with two event rows", measurements(rows), { events: [...events(rows), events(rows)[0]] }, /id 1 twice/],
  [
    "a slope that all subjects share",
    rows,
    { formula: "y ~ time + (1 | id)", association: ["value", "slope"] },
    /identify the association with the slope of y/,
  ],
  [
    "a level with no events",
    edit(({ id, status }) => ({ odd: !status && id < 30 })),
    surv("odd"),
    /identify the event's oddTRUE/,
  ],
  ["a covariate that is a stratum", rows, surv("site + strata(site)"), /identify the event's sitesouth/],
  [
    "an interval with no events",
    rows,
    { baseline: "piecewise", knots: [1e-4, 3] },
    /identify the baseline's log\(h1\)/,
  ],
  [
    "a stratum with no events",
    edit(({ id, status }) => ({ odd: !status && id < 30 })),
    surv("strata(odd)"),
    /odd=TRUE has no events/,
  ],
  ["a knot past follow-up", rows, { baseline: "spline", knots: [50] }, /knots has 50/],
  ["time alone in the event formula", rows, surv("time"), /baseline already describes/],
  [
    "age at the visit",
    edit(({ age, time }) => ({ now: age + time })),
    { formula: "y ~ now + (1 | id)" },
    /now is a function of the time column/,
  ],
  [
    "a square of time made beforehand",
    edit(({ time }) => ({ square: time ** 2 })),
    { formula: "y ~ square + (1 | id)" },
    /square is a function/,
  ],
  [
    "an infinite slope",
    rows,
    { formula: "y ~ sqrt(time) + (time | id)", association: "slope" },
    /slope of y is infinite at time = 0/,
  ],
  ["two grouping factors", rows, { formula: "y ~ time + (1 | id) + (1 | site)" }, /one grouping factor/],
  ["markers of different subjects", rows, { formula: [BASIC.formula, "y2 ~ (1 | site)"] }, /same subjects/],
  [
    "too few families",
    rows,
    { formula: [BASIC.formula, "y2 ~ (1 | id)", "sick ~ (1 | id)"], family: ["gaussian", "binomial"] },
    /2 entries for 3/,
  ],
  [
    "a variance for a binary marker",
    rows,
    { formula: "sick ~ (1 | id)", family: "binomial", variance: "~ time" },
    /variance cannot be combined with the binomial/,
  ],
  ["an undefined covariate", edit(({ id }) => ({ age: id })), surv("log(age - 1)"), /not a finite number in id 1,/],
])("refuses %s", async (_, data, options, message) => {
  const error = await fitJoint(data, { ...BASIC, ...options }).catch((caught) => caught);
  expect(error.name).toBe("InputError");
  expect(error.message).toMatch(message);
});

test("refuses an association whose likelihood rises without limit", async () => {
  const options = {
    ...BASIC,
    formula: "y ~ time + dose + (time | id)",
    event: "Surv(start, stop, status) ~ age",
    censored: 0,
  };
  const data = cohort({ subjects: 40, rival: true, entry: true, sigma: 0.8, seed: 3 });
  const fitting = fitJoint(data, { ...options, baseline: "piecewise", knots: [4], association: ["value", "slope"] });
  await expect(fitting).rejects.toThrow(/cannot identify the association with the .* of y for cause 1/);
});
