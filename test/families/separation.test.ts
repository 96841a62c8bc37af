import { describe, expect, test } from "vitest";
import { fitMixed, loadModel } from "../../src/index.js";
import { clustered } from "../support/clustered.js";

const CELLS = ["a", "b", "c"];
const rowsWith = (options, cell, value) =>
  clustered(options, { clusters: 24, visits: 5 })
    .map((row) => ({ ...row, cell: CELLS[row.visit % 3] }))
    .map((row) => (row.cell === cell ? { ...row, y: value } : row));
const find = (model, term) => model.parameters().find((row) => row.term === term);

describe.each([
  [{ family: "poisson" }, "y", 0, -Infinity],
  [{ family: "negbin1" }, "y", 0, -Infinity],
  [{ family: "tweedie" }, "y", 0, -Infinity],
  [{ family: "truncated_poisson" }, "y", 1, -Infinity],
  [{ family: "binomial" }, "y", 1, Infinity],
  [{ family: "binomial", link: "probit" }, "y", 0, -Infinity],
  [{ family: "ordinal" }, "y", 4, Infinity],
  [{}, "censor(y, lower = -0.5)", -9, -Infinity],
])("%j with %s at %d in one cell", (choices, response, value, limit) => {
  const rows = rowsWith(choices, "c", value);
  const fitWith = (terms, more) =>
    fitMixed(rows, { formula: `${response} ~ ${terms} + (1 | id)`, ...choices, ...more });
  const fitted = fitWith("x + cell");

  test("the other estimates are those without the cell", async () => {
    const [model, without] = [await fitted, await fitWith("x + cell", { subset: 'cell != "c"' })];
    expect(model.statistics()).toMatchObject({ n: rows.length, converged: true });
    expect(model.statistics().notes[0]).toMatch(/no finite estimate of cellc: .* predicted perfectly/);
    expect(model.statistics().logLik).toBeCloseTo(without.statistics().logLik, 2);
    for (const term of ["x", "cellb"]) {
      expect(find(model, term).estimate).toBeCloseTo(find(without, term).estimate, 2);
      expect(find(model, term).se).toBeCloseTo(find(without, term).se, 2);
    }
  });

  test("the cell's coefficient is infinite, and at its one finite limit the deviance has risen by 3.84", async () => {
    const model = await fitted;
    const { estimate, se, p, lower, upper } = find(model, "cellc");
    expect([estimate, se, p, limit < 0 ? lower : upper]).toEqual([limit, undefined, undefined, limit]);
    const held = await fitWith(`x + I(cell == "b") + offset(${limit < 0 ? upper : lower} * (cell == "c"))`);
    expect(2 * (model.statistics().logLik - held.statistics().logLik)).toBeCloseTo(3.84, 1);
    expect((await loadModel(await model.save())).parameters()).toEqual(model.parameters());
  });
});

test("where the reference cell holds the zeros, all that refers to it is infinite, and the fitted means are not", async () => {
  const rows = rowsWith({ family: "poisson" }, "a", 0);
  const options = { formula: "y ~ x + cell + (1 | id)", family: "poisson" };
  const [model, other] = [
    await fitMixed(rows, options),
    await fitMixed(rows, { ...options, reference: { cell: "b" } }),
  ];
  expect(["(Intercept)", "cellb", "cellc"].map((term) => find(model, term).estimate)).toEqual([
    -Infinity,
    Infinity,
    Infinity,
  ]);
  const predict = (fitted) => fitted.predict({ x: [0, 0], cell: ["a", "c"] }, { target: "marginal" });
  const [own, same] = [await predict(model), await predict(other)];
  expect(own.estimate[0]).toBeLessThan(1e-30);
  expect(own.estimate[1]).toBeCloseTo(same.estimate[1], 4);
  expect(own.se[1]).toBeCloseTo(same.se[1], 4);
});

test("an interaction with a cell of zeros has no estimate at all", async () => {
  const model = await fitMixed(rowsWith({ family: "poisson" }, "c", 0), {
    formula: "y ~ arm * cell + (1 | id)",
    family: "poisson",
  });
  expect(find(model, "cellc").estimate).toBe(-Infinity);
  expect(find(model, "armdrug:cellc").estimate).toBeNaN();
});

test("behind a hurdle, a cell of zeros says nothing about the amounts", async () => {
  const options = { family: "gamma", zero: "~ 1" };
  const model = await fitMixed(rowsWith(options, "c", 0), { formula: "y ~ cell + (1 | id)", ...options });
  expect(find(model, "cellc").estimate).toBeNaN();
  expect(find(model, "cellb").se).toBeLessThan(1);
});

test.each([
  ["hurdle", Infinity],
  ["inflated", Number.NaN],
])("a cell of zeros that is also in the %s part leaves its mean open", async (zeroModel, estimate) => {
  const options = { family: "poisson", zero: "~ cell", zeroModel };
  const rows = rowsWith({ family: "poisson", zero: "~ 1" }, "c", 0);
  const formula = "y ~ cell + (1 | id)";
  const model = await fitMixed(rows, { formula, ...options });
  const without = await fitMixed(rows, { formula, ...options, subset: 'cell != "c"' });
  const open = model.parameters().filter(({ term }) => term === "cellc");
  expect(open.map((row) => [row.estimate, row.se])).toEqual([
    [Number.NaN, undefined],
    [estimate, undefined],
  ]);
  expect(model.statistics().logLik).toBeCloseTo(without.statistics().logLik, 3);
});

test("a cell without zeros has no inflation, and an upper limit for it", async () => {
  const options = { family: "poisson", zero: "~ cell" };
  const model = await fitMixed(rowsWith({ ...options, zero: "~ 1" }, "c", 2), {
    formula: "y ~ x + (1 | id)",
    ...options,
  });
  const { component, estimate, upper } = find(model, "cellc");
  expect([component, estimate]).toEqual(["zero", -Infinity]);
  const [interval] = (await model.intervals({ terms: "cellc" })).parameters;
  expect(interval).toMatchObject({ estimate, lower: -Infinity, upper });
  expect(upper).toBeLessThan(0);
});
