// Standard errors where rounding is most likely to spoil them: huge counts, and parameters at infinity.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fitJoint, fitMixed, readTable } from "../../src/index.js";
import { choicesFor } from "../../study/campaign/choices.mjs";
import { checkCurvature } from "../../study/campaign/curvature.mjs";
import * as library from "../../study/campaign/library.js";
import { drawTrial } from "../../study/campaign/trial.mjs";
import { dataFile } from "../support/data.js";

const errorsOf = (model, components = ["fixed"]) =>
  model.parameters().flatMap(({ component, se }) => (components.includes(component) ? se : []));

function hugeCounts(seed) {
  const random = choicesFor("huge counts", seed);
  return Array.from({ length: 12 }, (_, page) => {
    const level = 12 + 2 * random.normal();
    return Array.from({ length: 8 }, (_, day) => {
      const views = random.poisson(Math.exp(level + 0.03 * day));
      return { page, day, arm: page % 2, views };
    });
  }).flat();
}

// Such counts all but reveal each page's level, so the pages are twelve normal draws, six in each arm.
test.each([1, 2, 3, 4, 5, 6])("counts in the millions have the standard errors of their limit: %d", async (seed) => {
  const rows = hugeCounts(seed);
  const model = await fitMixed(rows, { formula: "views ~ day + arm + (1 | page)", family: "poisson" });
  const variance = model.parameters().find(({ component }) => component === "random").estimate;
  const total = (value) => rows.reduce((sum, row) => sum + row.views * value(row), 0);
  const meanDay = total(({ day }) => day) / total(() => 1);
  const expected = [variance / 6, 1 / total(({ day }) => (day - meanDay) ** 2), variance / 3, variance ** 2 / 6];
  for (const [i, se] of errorsOf(model, ["fixed", "random"]).entries())
    expect(se / Math.sqrt(expected[i])).toBeCloseTo(1, 2);
});

test.each([
  ["sim-crossed-poisson-1", { family: "negbin" }],
  ["sim-crossed-poisson-2", { family: "poisson", zero: "~ x" }],
])("%s: with a parameter at infinity, any row order gives the Poisson model's errors", async (name, options) => {
  const [header, ...lines] = readFileSync(dataFile(name), "utf8").trim().split("\n");
  const formula = "y ~ x + (1 | g) + (1 | h)";
  const expected = errorsOf(await fitMixed(await readTable(dataFile(name)), { formula, family: "poisson" }));
  for (const seed of [1, 2, 3]) {
    const text = [header, ...choicesFor("order", seed).shuffled(lines)].join("\n");
    const model = await fitMixed(await readTable(new TextEncoder().encode(text)), { formula, ...options });
    for (const [i, se] of errorsOf(model).entries()) expect(se / expected[i]).toBeCloseTo(1, 1.7);
  }
});

test("a robust standard error does not make a parameter at infinity look well determined", async () => {
  const table = await readTable(dataFile("sim-crossed-poisson-1"));
  const options = { formula: "y ~ x + factor(h) + (1 | g)", se: "robust" };
  const model = await fitMixed(table, { ...options, family: "negbin" });
  const theta = model.parameters().find(({ term }) => term === "theta");
  expect(theta.estimate).toBeGreaterThan(1e5);
  expect(theta.se / theta.estimate).toBeGreaterThan(100);
  const expected = errorsOf(await fitMixed(table, { ...options, family: "poisson" }));
  for (const [i, se] of errorsOf(model).entries()) expect(se / expected[i]).toBeCloseTo(1, 2);
});

// With no variance in the second factor, the one-factor fit is the same model, found by another engine.
test.each([258, 567])(
  "a crossed model's weakest parameters have the errors of the model without h: %d",
  async (seed) => {
    const { rows, options } = drawTrial(seed);
    const components = ["fixed", "random", "dispersion"];
    const crossed = errorsOf(await fitMixed(rows, options), components).filter(Boolean);
    const simpler = await fitMixed(rows, { ...options, formula: options.formula.replace(" + (1 | h)", "") });
    for (const [i, se] of errorsOf(simpler, components).entries())
      expect(Math.abs(crossed[i] / se - 1)).toBeLessThan(0.03);
  },
);

test("counts with only two values have no Conway–Maxwell–Poisson fit to rely on", async () => {
  const { rows, options } = drawTrial(563);
  const { converged, notes } = (await fitMixed(rows, options)).statistics();
  expect([converged, notes.join()]).toEqual([false, expect.stringMatching(/nu has no finite estimate/)]);
});

test.each([
  [["value", "value:arm"], "piecewise"],
  [["value", "area"], "spline"],
])("a marker's origin changes no standard error of %j", async (association, baseline) => {
  const { rows, options } = drawTrial(823);
  const errorsAt = async (origin) => {
    const shifted = rows.map((row) => ({ ...row, y: row.y - 1000 + origin }));
    return errorsOf(await fitJoint(shifted, { ...options, association, baseline }), ["association"]);
  };
  const expected = await errorsAt(0);
  for (const [i, se] of (await errorsAt(140)).entries()) expect(se / expected[i]).toBeCloseTo(1, 2);
});

test("risk ratios whose clusters meet the cap at 1 have the curvature of the likelihood", async () => {
  const { rows, options } = drawTrial(776);
  const drawn = { rows, options: { ...options, formula: "y ~ x + arm + (1 | g)" } };
  await expect(checkCurvature(library, await fitMixed(rows, drawn.options), drawn)).resolves.toBe(0);
});

test("a rule over six binary effects says what it is, and what its error is or that this is unknown", async () => {
  const random = choicesFor("six effects", 1);
  const rows = Array.from({ length: 240 }, (_, i) => {
    const [a, b, c, d, e] = Array.from({ length: 5 }, () => random.normal());
    return { g: i % 12, a, b, c, d, e, y: +(0.5 * a + (i % 12) / 6 - 1 + 1.5 * random.normal() > 0) };
  });
  const model = await fitMixed(rows, { formula: "y ~ a + (a + b + c + d + e || g)", family: "binomial" });
  const { integration, integrationError } = model.statistics();
  expect(integration).toMatch(/quadrature|Laplace|points/);
  expect(Number.isFinite(integrationError) || /not known/.test(integration)).toBe(true);
});

test.each([
  ["a gamma model whose identity link gives each posterior a cliff", 1252],
  ["a frailty with a barely determined association", 1599],
  ["nested truncated counts, of which a site has only ones", 1413],
  ["crossed risk ratios whose clusters meet the cap at 1", 887],
])("%s has the curvature of the likelihood", async (_, seed) => {
  const drawn = drawTrial(seed);
  const { kind, rows, options, episodes } = drawn;
  const model = await (kind === "joint" ? fitJoint(rows, { ...options, episodes }) : fitMixed(rows, options));
  expect(model.statistics().converged).toBe(true);
  await expect(checkCurvature(library, model, drawn)).resolves.toBe(0);
});

test("risk ratios with a random slope converge in a few steps, though their clusters meet the cap at 1", async () => {
  const { rows, options } = drawTrial(235);
  let steps = 0;
  const onProgress = () => steps++;
  const model = await fitMixed(rows, { formula: options.formula[0], family: "binomial", link: "log", onProgress });
  expect(model.statistics().converged).toBe(true);
  expect(steps).toBeLessThan(20);
});

test.each([773, 1462])(
  "Student errors on a fixed rule have the standard errors of an accurate one: %d",
  async (seed) => {
    const { kind, rows, events, options } = drawTrial(seed);
    const fitOn = (nodes) =>
      kind === "joint" ? fitJoint(rows, { ...options, events, nodes }) : fitMixed(rows, { ...options, nodes });
    const expected = errorsOf(await fitOn("auto"));
    for (const [i, se] of errorsOf(await fitOn(9)).entries()) expect(Math.abs(se / expected[i] - 1)).toBeLessThan(0.03);
  },
);

test.each(["model", "robust"])("a Tweedie power at the end of its range has no %s standard error", async (se) => {
  const { rows, options } = drawTrial(3530);
  const power = (await fitMixed(rows, { ...options, se })).parameters().find(({ term }) => term === "power");
  expect(power.estimate).toBeCloseTo(2, 4);
  expect(power.se).toBeUndefined();
});
