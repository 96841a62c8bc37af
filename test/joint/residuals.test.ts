import { describe, expect, test } from "vitest";
import { fitJoint } from "../../src/api/joint-model.js";
import { normalCdf, normalQuantile } from "../../src/numeric/distributions.js";
import { incompleteGamma } from "../../src/numeric/special.js";
import { BASIC, cohort } from "./cohort.js";

const mean = (values) => values.reduce((total, value) => total + value) / values.length;
const sd = (values) => Math.sqrt(mean(values.map((value) => value * value)) - mean(values) ** 2);
const correlation = (a, b) => (mean(a.map((value, i) => value * b[i])) - mean(a) * mean(b)) / (sd(a) * sd(b));

describe("under informative dropout and a correct model", async () => {
  const rows = cohort({ subjects: 1500 });
  const model = await fitJoint(rows, BASIC);
  const columns = await model.observations();
  const atVisit = (column, visit) => [...columns[column]].filter((_, j) => rows[j].visit === visit);

  test("std_sequential is independent N(0, 1) at every visit", () => {
    for (const visit of [0, 2, 4, 7]) {
      const values = atVisit("std_sequential", visit);
      expect(Math.abs(mean(values))).toBeLessThan(3 / Math.sqrt(values.length));
      expect(Math.abs(sd(values) - 1)).toBeLessThan(3 / Math.sqrt(2 * values.length));
    }
    const later = [...rows.keys()].filter((j) => rows[j].visit > 0);
    const [now, before] = [0, 1].map((lag) => later.map((j) => columns.std_sequential[j - lag]));
    expect(Math.abs(correlation(now, before))).toBeLessThan(3 / Math.sqrt(later.length));
  });

  test("std_marginal drifts down and narrows", () => {
    expect(Math.abs(mean(atVisit("std_marginal", 0)))).toBeLessThan(0.08);
    expect(mean(atVisit("std_marginal", 4))).toBeLessThan(-0.25);
    expect(mean(atVisit("std_marginal", 7))).toBeLessThan(-0.6);
    expect(sd(atVisit("std_marginal", 7))).toBeLessThan(0.85);
  });

  test("simulate() draws a study that gives back the parameters, with no visit after an event", async () => {
    const { row, response, subjects } = await model.simulate({ seed: 5 });
    const drawn = Array.from(row, (place, j) => {
      const visit = rows[place - 1];
      return {
        ...visit,
        y: response[j],
        stop: subjects.time[visit.id - 1],
        status: +(subjects.status[visit.id - 1] === "TRUE"),
      };
    });
    expect(drawn.every(({ time, stop }) => time <= stop)).toBe(true);
    const again = (await fitJoint(drawn, BASIC)).parameters();
    for (const [k, { estimate }] of model.parameters().entries()) {
      expect(Math.abs(again[k].estimate - estimate) / again[k].se).toBeLessThan(3.5);
    }
    expect((await model.simulate({ seed: 5 })).response).toEqual(response);
  });
});

test("simulate() with competing risks and delayed entry gives back the parameters", async () => {
  const rows = cohort({ subjects: 600, rival: true, entry: true });
  const options = { ...BASIC, event: "Surv(start, stop, status) ~ age", censored: 0 };
  const model = await fitJoint(rows, options);
  const { row, response, subjects } = await model.simulate();
  const drawn = Array.from(row, (place, j) => {
    const visit = rows[place - 1];
    return { ...visit, y: response[j], stop: subjects.time[visit.id - 1], status: +subjects.status[visit.id - 1] };
  });
  const again = (await fitJoint(drawn, options)).parameters();
  for (const [k, { estimate }] of model.parameters().entries()) {
    expect(Math.abs(again[k].estimate - estimate) / again[k].se).toBeLessThan(3.5);
  }
});

test("std_sequential and std_loo are those of a brute-force sum, under serial correlation and for an outlier", async () => {
  const rows = cohort({ subjects: 80 }).map((row) =>
    row.id === 2 && row.visit === 1 ? { ...row, y: row.y + 4 } : row,
  );
  const model = await fitJoint(rows, {
    ...BASIC,
    formula: "y ~ time + (1 | id)",
    event: "Surv(stop, status) ~ 1",
    baseline: "piecewise",
    knots: [],
    correlation: "car1(time)",
  });
  const { std_sequential, std_loo } = await model.observations();
  const get = (term) => model.parameters().find((row) => row.term === term).estimate;
  const [intercept, trend, sigma, phi, variance, level, alpha] = [
    "(Intercept)",
    "time",
    "sigma",
    "phi",
    "var((Intercept))",
    "log(h1)",
    "value",
  ].map(get);
  const grid = Array.from({ length: 1401 }, (_, k) => (k - 700) / 100);
  const logSurvival = (t, b) =>
    (-Math.exp(level + alpha * (intercept + b)) * Math.expm1(alpha * trend * t)) / (alpha * trend);
  const average = (logWeight, f) => {
    const weights = grid.map((b) => Math.exp(logWeight(b) - (b * b) / (2 * variance)));
    return mean(grid.map((b, k) => weights[k] * f(b))) / mean(weights);
  };
  for (const [j, row] of [...rows.entries()].slice(0, 30)) {
    const own = rows.filter(({ id }) => id === row.id);
    const error = ({ y, time }, b) => (y - intercept - trend * time - b) / sigma;
    const innovation = (visit, before, b) => {
      const rho = before ? phi ** (visit.time - before.time) : 0;
      return (error(visit, b) - (before ? rho * error(before, b) : 0)) / Math.sqrt(1 - rho * rho);
    };
    const logDensity = (visits, b) =>
      visits.reduce((total, visit, k) => total - innovation(visit, visits[k - 1], b) ** 2 / 2, 0);
    const [before, after] = [own[row.visit - 1], own[row.visit + 1]];
    const above = average(
      (b) => logDensity(own.slice(0, row.visit), b) + logSurvival(row.time, b),
      (b) => normalCdf(-innovation(row, before, b)),
    );
    expect(std_sequential[j]).toBeCloseTo(-normalQuantile(above), 2);

    const others = (b) =>
      logDensity(
        own.filter((visit) => visit !== row),
        b,
      ) +
      logSurvival(row.stop, b) +
      row.status * alpha * b;
    const precision = (1 + (before && after ? phi * phi : 0)) / (before || after ? 1 - phi * phi : 1);
    const pull = (b) =>
      (phi / (1 - phi * phi) / precision) * ((before ? error(before, b) : 0) + (after ? error(after, b) : 0));
    const residual = average(others, (b) => error(row, b) - pull(b));
    const spread = average(others, (b) => (error(row, b) - pull(b) - residual) ** 2);
    expect(std_loo[j]).toBeCloseTo(residual / Math.sqrt(spread + 1 / precision), 2);
  }
});

test("std_sequential is N(0, 1) for other families, and uncorrelated between markers at one visit", async () => {
  const rows = cohort({ subjects: 150 });
  const formula = [BASIC.formula, "count ~ time + (1 | id)"];
  const { std_sequential, std_loo, marker } = await (
    await fitJoint(rows, { ...BASIC, formula, family: ["gaussian", "negbin"] })
  ).observations();
  const binary = await fitJoint(rows, { ...BASIC, formula: "sick ~ time + (1 | id)", family: "binomial" });
  const [first, second] = [1, 2].map((m) => [...std_sequential].filter((_, j) => marker[j] === m));
  for (const values of [second, [...(await binary.observations()).std_sequential]]) {
    expect(Math.abs(mean(values))).toBeLessThan(0.1);
    expect(Math.abs(sd(values) - 1)).toBeLessThan(0.07);
  }
  expect(Math.abs(correlation(first, second))).toBeLessThan(0.1);
  expect(std_loo[rows.length]).toBeNaN();
});

test("predict() gives a marker's fitted means, and asks which marker", async () => {
  const rows = cohort({ subjects: 60 });
  const model = await fitJoint(rows, {
    ...BASIC,
    formula: [BASIC.formula, "sick ~ time + (1 | id)"],
    family: ["gaussian", "binomial"],
  });
  const columns = await model.observations();
  for (const target of ["conditional", "marginal", "zero"]) {
    const { estimate, se } = await model.predict(rows.slice(0, 3), { target, marker: 2 });
    expect(estimate[2]).toBeCloseTo(columns[`fitted_${target}`][rows.length + 2], 10);
    expect(se[2]).toBeGreaterThan(0);
  }
  await expect(model.predict(rows, { target: "zero" })).rejects.toThrow(/marker: 1 for y, 2 for sick/);
});

test("std_sequential of a gamma marker is that of a brute-force sum", async () => {
  const rows = cohort({ subjects: 80 });
  const options = {
    formula: "level ~ (1 | id)",
    family: "gamma",
    event: "Surv(stop, status) ~ 1",
    baseline: "piecewise",
    knots: [],
  };
  const model = await fitJoint(rows, { ...BASIC, ...options });
  const { std_sequential } = await model.observations();
  const get = (term) => model.parameters().find((row) => row.term === term).estimate;
  const [intercept, shape, variance, level, alpha] = [
    "(Intercept)",
    "shape",
    "var((Intercept))",
    "log(h1)",
    "value",
  ].map(get);
  const etas = Array.from({ length: 1201 }, (_, k) => intercept + (k - 600) / 100);
  for (const [j, row] of [...rows.entries()].slice(0, 30)) {
    const earlier = rows.filter(({ id, visit }) => id === row.id && visit < row.visit);
    const weights = etas.map((eta) =>
      Math.exp(
        earlier.reduce(
          (total, visit) => total - shape * (eta + visit.level * Math.exp(-eta)),
          -((eta - intercept) ** 2) / (2 * variance) - row.time * Math.exp(level + alpha * eta),
        ),
      ),
    );
    const below = mean(etas.map((eta, k) => weights[k] * incompleteGamma(shape, shape * row.level * Math.exp(-eta))));
    expect(std_sequential[j]).toBeCloseTo(normalQuantile(below / mean(weights)), 2);
  }
});
