import { describe, expect, test } from "vitest";
import { jointParameterTable } from "../../src/model/joint/parameter-table.js";
import { seededRandom } from "../../src/numeric/random.js";
import { modelOf, OPTIONS, patient, pbc, pick } from "./models.js";

const FROM = 3.5;

/** The competing Weibull model written out by hand, from its reported parameters. */
function byHand(parameters) {
  const get = (component, term, cause) =>
    parameters.find((row) => row.component === component && row.term === term && row.cause === cause).estimate;
  const [intercept, slope, sigma] = [get("fixed", "(Intercept)"), get("fixed", "year"), get("dispersion", "sigma")];
  const [a, c, d] = ["var((Intercept))", "cov((Intercept),year)", "var(year)"].map((term) => get("random", term));
  const marker = (b, t) => intercept + b[0] + (slope + b[1]) * t;
  const hazards = ["1", "2"].map((cause) => {
    const [shape, alpha] = [Math.exp(get("baseline", "log(shape)", cause)), get("association", "value", cause)];
    const level = get("baseline", "(Intercept)", cause) + 55 * get("event", "age", cause);
    return (b, t) => shape * t ** (shape - 1) * Math.exp(level + alpha * marker(b, t));
  });
  /** The survival and the two risks, by the midpoint rule. */
  const course = (b, from, to, steps) => {
    const state = [1, 0, 0];
    for (let k = 0, width = (to - from) / steps; k < steps; k++) {
      const [first, second] = hazards.map((hazard) => width * hazard(b, from + (k + 0.5) * width));
      const lost = -state[0] * Math.expm1(-first - second);
      state[0] -= lost;
      state[1] += (lost * first) / (first + second);
      state[2] += (lost * second) / (first + second);
    }
    return state;
  };
  const density = (b, steps) => {
    const squares = patient.reduce((total, { year, bili }) => total + (Math.log(bili) - marker(b, year)) ** 2, 0);
    const prior = (d * b[0] ** 2 - 2 * c * b[0] * b[1] + a * b[1] ** 2) / (a * d - c * c);
    return Math.exp(-(squares / sigma ** 2 + prior) / 2) * course(b, 0, FROM, steps)[0];
  };
  return { marker, course, density };
}

const sum = (values) => values.reduce((total, value) => total + value, 0);

test("competing risks and the marker's path agree with a plain grid", async () => {
  const model = await modelOf("competing");
  const { marker, course, density } = byHand(model.parameters());
  const grid = Array.from({ length: 25 * 41 }, (_, k) => [-1.8 + 0.12 * (k % 25), -0.6 + 0.035 * Math.floor(k / 25)]);
  const weights = grid.map((b) => density(b, 500));
  const mean = (values) => sum(values.map((value, k) => value * weights[k])) / sum(weights);
  const times = [4, 6, 12];
  const found = await model.survival(patient, { from: FROM, times });
  const path = await model.markerPath(patient, { from: FROM, times });
  times.forEach((time, i) => {
    const courses = grid.map((b) => course(b, FROM, time, 500));
    for (const [c, column] of [found.survival, found.risk_1, found.risk_2].entries())
      expect(Math.abs(column[i] - mean(courses.map((state) => state[c])))).toBeLessThan(1e-5);
    expect(path.estimate[i]).toBeCloseTo(mean(grid.map((b) => marker(b, time))), 5);
  });
});

test("intervals agree with draws of the parameters and the patient's effects", async () => {
  const model = await modelOf("competing");
  const { values, directions } = model.fit.estimates;
  const random = seededRandom(1);
  const times = [5, 9];
  const draws = Array.from({ length: 3000 }, () => {
    const z = Array.from({ length: directions.rows }, random.normal);
    const point = values.map(
      (value, i) => value + sum(z.map((step, k) => step * directions.values[k * values.length + i])),
    );
    const estimates = { values: point, directions: { ...directions, rows: 0 } };
    const { marker, course, density } = byHand(jointParameterTable(model.fit.design.coding, estimates));
    let b = [-0.3, 0.15];
    for (let step = 0, here = density(b, 8); step < 80; step++) {
      const next = [b[0] + 0.25 * random.normal(), b[1] + 0.12 * random.normal()];
      const there = density(next, 8);
      if (random.uniform() * here < there) [b, here] = [next, there];
    }
    return times.map((time) => [...course(b, FROM, time, 40), marker(b, time)]);
  });
  const found = await model.survival(patient, { from: FROM, times, level: 0.9 });
  const path = await model.markerPath(patient, { from: FROM, times, level: 0.9 });
  const ends = [
    [found.lower, found.upper],
    [found.lower_1, found.upper_1],
    [found.lower_2, found.upper_2],
    [path.lower, path.upper],
  ];
  for (const [c, [lower, upper]] of ends.entries()) {
    for (const i of times.keys()) {
      const share = (holds) => draws.filter((draw) => holds(draw[i][c])).length / draws.length;
      const tails = [share((value) => value < lower[i]), share((value) => value > upper[i])];
      for (const tail of tails) expect(Math.abs(tail - 0.05)).toBeLessThan(0.025);
    }
  }
});

describe.each(Object.keys(OPTIONS))("%s", (name) => {
  const some = pbc.filter(({ id }) => id <= 17);
  const options = { from: 2, times: [8, 2, 3, 20, 3], laterVisits: "ignore" };

  test("the answer is the same alone, in a batch, in any order and without the later visits", async () => {
    const model = await modelOf(name);
    for (const method of ["survival", "markerPath"]) {
      const all = await model[method](some, options);
      const reversed = await model[method](some.toReversed(), options);
      for (const id of ["2", "17"]) {
        const own = some.filter((row) => `${row.id}` === id && row.year <= 2);
        const alone = pick(await model[method](own, { from: 2, times: options.times }), () => true);
        expect(pick(all, (i) => all.id[i] === id)).toEqual(alone);
        expect(pick(reversed, (i) => reversed.id[i] === id)).toEqual(alone);
        expect(pick(await model[method](some, { ...options, ids: id }), () => true)).toEqual(alone);
      }
    }
  });

  test("probabilities sum to 1, lie in their intervals, and do not depend on the other times", async () => {
    const model = await modelOf(name);
    const found = await model.survival(some, options);
    const alone = await model.survival(some, { ...options, times: 8 });
    const risks = Object.keys(found).filter((column) => column.startsWith("risk"));
    expect(risks).toEqual(OPTIONS[name].censored === 0 ? ["risk_1", "risk_2"] : ["risk"]);
    found.survival.forEach((value, i) => {
      expect(value + sum(risks.map((column) => found[column][i]))).toBeCloseTo(1, 14);
      expect([0, found.lower[i], value, found.upper[i], 1].every((each, k, all) => !k || all[k - 1] <= each)).toBe(
        true,
      );
      expect(found.extrapolated[i]).toBe(found.time[i] === 20);
      if (found.time[i] === 2) expect([value, found.lower[i], found[risks[0]][i]]).toEqual([1, 1, 0]);
      if (found.time[i] !== 8) return;
      for (const column of ["survival", ...risks]) expect(found[column][i]).toBeCloseTo(alone[column][i / 5], 5);
    });
  });

  test("the history is the prediction at each visit", async () => {
    const model = await modelOf(name);
    const history = await model.riskHistory([...patient, ...some.slice(0, 11)], { window: [1, 2] });
    for (const [j, { year }] of patient.entries()) {
      const then = await model.survival(patient.slice(0, j + 1), { from: "last", window: [1, 2] });
      expect(pick(history, (i) => history.id[i] === "new" && history.from[i] === year)).toEqual(pick(then, () => true));
    }
  });
});

test("a subject may lack measurements, and one that lacks a covariate gets NaN", async () => {
  const model = await modelOf("single");
  const visits = [...patient, { id: "bare", year: 0, bili: null, age: 55 }, { id: "ageless", year: 0, bili: 1 }];
  const found = await model.survival(visits, { from: 3, times: Float64Array.of(5) });
  expect([...found.measurements]).toEqual([5, 0, 0]);
  expect(found.survival[1]).toBeGreaterThan(found.survival[0]);
  expect(found.survival[2]).toBeNaN();
  const ageless = patient.map((visit) => ({ ...visit, id: "ageless", age: null }));
  const history = await model.riskHistory([patient[0], ...ageless], { window: 1 });
  expect([...history.risk].map(Number.isNaN)).toEqual([false, true, true, true, true, true]);
  const events = [
    { id: "new", age: 55 },
    { id: "bare", age: 55 },
  ];
  const joined = await model.survival(
    patient.map(({ age: _, ...visit }) => visit),
    { from: 3, times: 5, events },
  );
  expect(joined.survival).toEqual(found.survival.slice(0, 2));
});

test.each([
  [{ from: 2.5, times: [4] }, /id new has a visit after from = 2.5: year is 3 in row 5/],
  [{ from: 3, times: [2] }, /time 2 is before from = 3/],
  [{ from: 3 }, /times.*window/],
  [{ times: [4] }, /from is required/],
  [{ from: -1, times: [4] }, /starts at 0/],
  [{ from: 3, times: [Number.NaN] }, /times must be a number/],
  [{ from: 3, window: -1 }, /negative/],
  [{ from: 3, times: [4], ids: 7 }, /no id 7/],
  [{ from: 3, times: [4], level: 95 }, /between 0 and 1/],
  [undefined, /from is required/],
])("%j is refused", async (options, message) => {
  await expect((await modelOf("single")).survival(patient, options)).rejects.toThrow(message);
});

test("a time column of dates, or a from before every visit, is refused", async () => {
  const model = await modelOf("single");
  const options = { from: 0.1, times: 4, laterVisits: "ignore" };
  await expect(model.survival([{ ...patient[0], year: "2020-03-01" }], options)).rejects.toThrow(/holds dates/);
  await expect(model.survival(patient.slice(1), options)).rejects.toThrow(/No subject has a visit by from = 0.1/);
});
