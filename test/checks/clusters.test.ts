import { expect, test } from "vitest";
import { fitJoint, fitMixed } from "../../src/index.js";
import { twoSidedP } from "../../src/numeric/distributions.js";
import { CORRECT } from "../../study/correct.mjs";
import { panel } from "../../study/data.mjs";
import { drawsFor } from "../../study/draws.mjs";
import { PATIENT } from "./support.js";

const coefficients = (model) =>
  model.parameters().filter(({ component }) => ["fixed", "event", "association"].includes(component));

test.each([
  ["Gaussian", 0.1],
  ["Gaussian with `variance` and `ar1`", 0.1],
  ["binary", 0.1],
  ["zero-inflated Poisson", 0.1],
  ["gamma", 0.1],
  ["joint", 0.25],
  ["crossed", 0.25],
  ["nested Gaussian", 0.25],
])("influence agrees with refits: %s, within %f SE", async (name, tolerance) => {
  const { options, make } = CORRECT.find((cell) => cell.name === name);
  const fitModel = options.event ? fitJoint : fitMixed;
  const rows = make(drawsFor("influence", 1), options.event ? 60 : 24);
  const model = await fitModel(rows, options);
  const full = coefficients(model);
  for (const { group, id, shift, mostMoved, influence } of (await model.diagnose(PATIENT)).clusters) {
    const [column] = group.split(":");
    const most = [...id.keys()].sort((a, b) => influence[b] - influence[a]).slice(0, 5);
    for (const i of most) {
      const others = rows.filter((row) => String(row[column]) !== id[i].split(":")[0]);
      const { estimate, se } = full[mostMoved[i]];
      const moved = (coefficients(await fitModel(others, options))[mostMoved[i]].estimate - estimate) / se;
      expect(Math.abs(shift[i] - moved)).toBeLessThan(tolerance * Math.max(1, Math.abs(moved)));
    }
  }
});

test("a random intercept's shrinkage is σ²/(σ² + nτ²), and sparse clusters get a note", async () => {
  const draw = drawsFor("shrinkage", 1);
  const rows = panel(draw, 200, ({ b0, noise }) => 0.6 * b0 + noise, {
    visits: () => 1 + Math.floor(4 * draw.uniform()),
  });
  const model = await fitMixed(rows, { formula: "y ~ x + (1 | id)" });
  const [tau, sigma] = ["var((Intercept))", "sigma"].map(
    (name) => model.parameters().find(({ term }) => term === name).estimate,
  );
  const { clusters, remarks } = await model.diagnose(PATIENT);
  const [{ size, shrinkage }] = clusters;
  for (const [i, n] of size.entries()) expect(shrinkage[i]).toBeCloseTo(sigma ** 2 / (sigma ** 2 + n * tau), 10);
  expect(remarks.join()).toContain("conditional means and residuals are unreliable");
});

test("in a balanced design, the furthest cluster's p is that of its dummy in a regression of the cluster means", async () => {
  const rows = panel(drawsFor("wild", 1), 12, ({ id, b0, noise }) => b0 + noise + (id === 3 ? 6 : 0));
  const { findings } = await (await fitMixed(rows, { formula: "y ~ arm + (1 | id)" })).diagnose(PATIENT);
  const meanOf = (values) => values.reduce((total, value) => total + value) / values.length;
  const means = Array.from({ length: 12 }, (_, id) => meanOf(rows.filter((row) => row.id === id).map(({ y }) => y)));
  const arms = [0, 1].map((arm) => means.filter((_, id) => id % 2 === arm && id !== 3));
  const squares = arms.flatMap((arm) => arm.map((mean) => (mean - meanOf(arm)) ** 2));
  const t = (means[3] - meanOf(arms[1])) / Math.sqrt(((11 * meanOf(squares)) / 9) * (1 + 1 / 5));
  const { p } = findings.find(({ check, group }) => check === "outliers" && group === "id");
  expect(p / (12 * twoSidedP(t, 9))).toBeCloseTo(1, 6);
});

test("an influential cluster is noted however many rows there are", async () => {
  const respond = ({ id, x, b0, noise }) => b0 + noise + (id === 2 ? 0.2 * x : 0);
  const rows = panel(drawsFor("large", 1), 10, respond, { visits: () => 6000 });
  const { notes } = await (await fitMixed(rows, { formula: "y ~ x + (1 | id)" })).diagnose(PATIENT);
  expect(notes.join()).toContain("Without id 2, x would fall");
});
