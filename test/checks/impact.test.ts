import { describe, expect, test } from "vitest";
import { replaceRandomTerms } from "../../src/checks/fixes/edits.js";
import { fitMixed } from "../../src/index.js";
import { sensitivitySection } from "../../src/report/sections/sensitivity.js";
import { findingsSection } from "../../src/report/terminal/findings.js";
import { sensitivityLines } from "../../src/report/terminal/sensitivity.js";
import { logistic } from "../../study/draws.mjs";
import { diagnose, flagsOf, formula, normal, PATIENT, rowsOf } from "./support.js";

const rowOf = (model, name) => model.parameters().find(({ term }) => term === name);
const moveOf = ({ impact }, name) => impact.moves.find(({ term }) => term === name);

describe("whether a fix matters", () => {
  test("a move is that between the two fits, in units and in standard errors", async () => {
    const rows = rowsOf(normal, () => ({ tie: 0.9 }));
    const [first] = (await diagnose(rows, { formula })).findings;
    const [before, after] = [
      rowOf(await fitMixed(rows, { formula }), "x"),
      rowOf(await fitMixed(rows, first.fix), "x"),
    ];
    expect(first.impact.matters).toBe(true);
    expect(first.impact.moves[0]).toMatchObject({
      term: "x",
      scale: "coefficient",
      before: before.estimate,
      after: after.estimate,
      seAfter: after.se,
    });
    expect(first.impact.moves[0].shift).toBeCloseTo((after.estimate - before.estimate) / before.se, 10);
  });

  test("a finding that changes nothing is folded into a line", async () => {
    const rows = rowsOf((row) => normal(row) + 0.35 * row.noise * row.arm).map((row) => ({
      ...row,
      y: row.y + row.arm,
    }));
    const diagnosis = await diagnose(rows, { formula });
    expect(flagsOf(diagnosis).map(({ check, impact }) => [check, impact.matters])).toEqual([["variance", false]]);
    expect(findingsSection(diagnosis).join("\n")).toMatch(
      /no fix changes the answers\.\n {2}- Flagged, but changing no answer: 1\. Unequal variance: arm\.$/,
    );
  });

  test("another scale is compared with its Jacobian, and by effects on the marginal mean", async () => {
    const rows = rowsOf((row) => Math.exp(0.5 * row.arm + 0.2 * row.b0 + 0.5 * row.noise));
    const options = { formula: "y ~ arm + (1 | id)", method: "ML" };
    const [first] = (await diagnose(rows, options)).findings;
    const [plain, logged] = [await fitMixed(rows, options), await fitMixed(rows, first.fix)];
    const logJacobian = -rows.reduce((total, { y }) => total + Math.log(y), 0);
    expect(first.gain).toBeCloseTo(plain.statistics().aic - logged.statistics().aic + 2 * logJacobian, 6);
    // The means of a lognormal response.
    const [intercept, arm, between, sigma] = logged.parameters().map(({ estimate }) => estimate);
    const difference = Math.exp(intercept + (between + sigma ** 2) / 2) * Math.expm1(arm);
    expect(moveOf(first, "arm")).toMatchObject({ scale: "marginal effect" });
    expect(moveOf(first, "arm").before).toBeCloseTo(rowOf(plain, "arm").estimate, 8);
    expect(moveOf(first, "arm").seBefore).toBeCloseTo(rowOf(plain, "arm").se, 8);
    expect(moveOf(first, "arm").after / difference).toBeCloseTo(1, 1.2);
  });

  test("a zero part that changes moves the marginal means, though the coefficients stay", async () => {
    const rows = rowsOf((row, draw) =>
      draw.uniform() < 0.1 + 0.5 * row.arm ? 0 : draw.poisson(Math.exp(2 + 0.2 * row.b0)),
    );
    const [first] = (await diagnose(rows, { formula: "y ~ arm + (1 | id)", family: "poisson", zero: "~ 1" })).findings;
    const [marginal, coefficient] = first.impact.moves;
    const meanOf = (arm) => rows.reduce((total, row) => total + (row.arm === arm ? row.y / 300 : 0), 0);
    expect([marginal.scale, coefficient.scale, first.impact.matters]).toEqual(["marginal effect", "coefficient", true]);
    expect(Math.abs(marginal.after - (meanOf(1) - meanOf(0)))).toBeLessThan(marginal.seAfter / 2);
    expect(Math.abs(coefficient.shift)).toBeLessThan(0.5);
  });

  test("a fix is fitted as the user would fit it, however large the effects", async () => {
    const rows = rowsOf(
      (row, draw) => +(draw.uniform() < logistic(row.eta + 2.5 * row.b0 + 2.5 * row.b1 * row.x)),
      undefined,
      150,
    );
    const options = { formula, family: "binomial" };
    const slope = flagsOf(await diagnose(rows, options)).find(({ check }) => check === "random-slope");
    const [before, after] = [await fitMixed(rows, options), await fitMixed(rows, slope.fix)];
    expect(slope.gain).toBeCloseTo(before.statistics().aic - after.statistics().aic, 6);
  });
});

test("a singular fit gets a simpler model that fits as well, and no flag", async () => {
  const rows = rowsOf((row) => normal(row) + 0.4 * row.b1 * row.time, undefined, 30);
  const maximal = await fitMixed(rows, { formula: "y ~ time * x + arm + (time * x | id)" });
  const diagnosis = await maximal.diagnose(PATIENT);
  const simpler = await fitMixed(rows, diagnosis.simpler.fix);
  expect([maximal.statistics().singular, simpler.statistics().singular, flagsOf(diagnosis)]).toEqual([true, false, []]);
  expect(diagnosis.simpler.fix.formula).toMatch(/\(1 \+ time.* id\)$/);
  expect(simpler.statistics().aic).toBeLessThan(maximal.statistics().aic);
});

test.each([
  ["y ~ x + (x | a) + (1 | b)", "a", "(1 | a)", "y ~ x + (1 | a) + (1 | b)"],
  ["y ~ x + (1 | a) + (0 + x | a)", "a", undefined, "y ~ x"],
  ["y ~ (1 | a/b)", "b:a", undefined, "y ~ (1 | a)"],
  ["y ~ (1 | a)", "a", undefined, "y ~ 1"],
])("in %s the terms of %s are replaced by %s", (before, group, term, after) => {
  expect(replaceRandomTerms(before, group, term)).toBe(after);
});

describe("sensitivity", () => {
  const rows = rowsOf(
    (row) => normal(row) + 0.4 * row.b1 * row.time,
    () => ({ tie: 0.8 }),
  );

  test("follows the fixes until no flag is left, with each model's own estimates", async () => {
    const model = await fitMixed(rows, { formula });
    const result = await model.sensitivity({ terms: ["x", "time"], ...PATIENT });
    const { steps, terms, notes } = result;
    expect(steps.map(({ left }) => left.length > 0)).toEqual([true, true, false]);
    expect([steps[0].options, steps[2].options.formula]).toEqual([
      model.options,
      "y ~ time + x + arm + ave(x, id) + (time | id)",
    ]);
    expect(steps[1].mended).toContain("Missing random slope: time, by id");
    for (const [k, { options }] of steps.entries()) {
      const { estimate, se, lower, upper } = rowOf(await fitMixed(rows, options), "x");
      expect(terms[0].estimates[k]).toEqual({ estimate, se, lower, upper });
    }
    expect(notes[0]).toContain("chosen by these data");
    expect(JSON.parse(JSON.stringify(result))).toEqual(result);
    expect(sensitivityLines(result).join("\n")).toMatch(
      /Fix 2: formula: .*\n +mended: Confounding.*\n +flagged: nothing/,
    );
    const [forest] = sensitivitySection(result).blocks.find(({ kind }) => kind === "panels").panels;
    expect(forest.charts.map(({ title, y }) => [title, y.levels])).toEqual(
      ["x", "time"].map((term) => [term, ["your model", "fix 1", "fix 2"]]),
    );
  });

  test("has one step for a model without flags, and refuses a term that it lacks", async () => {
    const model = await fitMixed(rowsOf(normal), { formula });
    expect((await model.sensitivity(PATIENT)).steps).toHaveLength(1);
    await expect(model.sensitivity({ terms: ["dose"] })).rejects.toThrow(
      'no coefficient "dose" to follow. It has time, x and arm.',
    );
  });
});
