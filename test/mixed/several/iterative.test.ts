import { describe, expect, test } from "vitest";
import { fitMixed, toTable } from "../../../src/index.js";
import { IterativeMatrix } from "../../../src/likelihood/sparse/iterative.js";
import { assemble, fillLoadings, multiplyRows, sideBySide } from "../../../src/likelihood/sparse/loadings.js";
import { structureOf } from "../../../src/likelihood/sparse/structure.js";
import { buildDesign } from "../../../src/model/coding/build.js";
import { standardize } from "../../../src/model/standardized.js";
import { seededRandom } from "../../../src/numeric/random.js";
import { compareSolvers, ratings as drawRatings } from "../../../study/iterative/solvers.mjs";
import { dense, largestGap } from "./support.js";

/** Users and items that cross at random, with items in shops and a few weekdays. */
function ratings(levels, rowsEach, seed = 1) {
  const random = seededRandom(seed);
  const [users, items] = [1, 0.7].map((sd) => Array.from({ length: levels }, () => sd * random.normal()));
  return Array.from({ length: levels * rowsEach }, () => {
    const [user, item, day] = [levels, levels, 7].map((count) => Math.floor(count * random.uniform()));
    const x = random.normal();
    return { user, item, day, shop: item % 9, x, y: 0.5 * x + users[user] + items[item] + 0.7 * random.normal() };
  });
}

const standardOf = (rows, formula) => standardize(buildDesign(toTable(rows), { formula }));

describe.each([
  ["y ~ (1 | user) + (1 | item)", 1],
  ["y ~ (1 | user) + (1 | item)", 100],
  ["y ~ (x | user) + (x | item)", 1],
  ["y ~ (1 | user) + (1 | item) + (x | shop) + (1 | day)", 1],
])("%s, with SDs of about %d", (formula, scale) => {
  const standard = standardOf(ratings(200, 12), formula);
  const lambdas = standard.random.map(({ columns: q }) => dense(q, q, (a, b) => (b > a ? 0 : scale / (1 + a + b))));
  const [exact, iterative] = [false, true].map((isIterative) => {
    const structure = structureOf({ ...standard, isIterative }, "effects");
    const { matrix, effects, width } = structure;
    const random = sideBySide(structure, standard.random);
    const loadings = fillLoadings(structure, random, lambdas, random.slice());
    const logDeterminant = assemble(structure, loadings).factor();
    // The two number the effects differently, so all is compared row by row.
    const right = new Float64Array(matrix.size);
    for (const [at, effect] of effects.entries()) right[effect] += Math.sin(at);
    const solved = matrix.solve(right);
    matrix.invert();
    const responses = multiplyRows(structure, loadings, loadings.slice());
    const leverages = standard.y.map((_, j) =>
      loadings
        .subarray(j * width, (j + 1) * width)
        .reduce((sum, value, a) => sum + value * responses[j * width + a], 0),
    );
    const byRow = (entryOf) => Float64Array.from(effects, entryOf);
    const sds = byRow((effect) => Math.sqrt(matrix.values[matrix.placeOf(effect, effect)]));
    return { matrix, logDeterminant, leverages, sds, solution: byRow((effect) => solved[effect]) };
  });

  test("solves are those of the Cholesky factor", () => {
    expect(iterative.matrix).toBeInstanceOf(IterativeMatrix);
    expect(largestGap(iterative.solution, exact.solution)).toBeLessThan(1e-7);
  });

  test("the log determinant is within four of its standard errors", () => {
    expect(iterative.matrix.determinantError).toBeLessThan(0.1);
    expect(Math.abs(iterative.logDeterminant - exact.logDeterminant)).toBeLessThan(
      4 * iterative.matrix.determinantError,
    );
  });

  test("every effect's SD is within 2%, and every row's leverage within 0.01", () => {
    expect(Math.max(...iterative.sds.map((sd, at) => Math.abs(sd / exact.sds[at] - 1)))).toBeLessThan(0.02);
    expect(largestGap(iterative.leverages, exact.leverages)).toBeLessThan(0.01);
  });
});

test("the solver is chosen by how the factors cross, and not by their size", () => {
  const rows = ratings(2500, 8);
  const apart = rows.map((row) => ({ ...row, item: 50 * Math.floor(row.user / 50) + (row.item % 50) }));
  const matrixFor = (data) => structureOf(standardOf(data, "y ~ (1 | user) + (1 | item)"), "linear").matrix;
  expect(matrixFor(rows)).toBeInstanceOf(IterativeMatrix);
  expect(matrixFor(apart)).not.toBeInstanceOf(IterativeMatrix);
});

test("an iterative fit reports its error, and does not depend on the order of the rows or on the ids", async () => {
  const rows = ratings(2500, 8);
  const renamed = rows.toReversed().map((row) => ({ ...row, item: `i${(7 * row.item) % 2500}` }));
  const options = { formula: "y ~ x + (1 | user) + (1 | item)" };
  const [first, second] = [await fitMixed(rows, options), await fitMixed(renamed, options)];
  expect(first.statistics()).toMatchObject({
    converged: true,
    notes: [],
    integration: expect.stringMatching(/stochastic/),
  });
  expect(first.statistics().integrationError).toBeGreaterThan(0);
  const numbers = (model) => [
    model.statistics().logLik,
    ...model.parameters().flatMap(({ estimate, se }) => [estimate, se]),
  ];
  expect(largestGap(numbers(first), numbers(second))).toBeLessThan(1e-5);
});

test.each([
  { formula: "y ~ x + (x | user) + (1 | item) + (1 | day)" },
  { formula: "y ~ x + (1 | user) + (1 | item)", variance: "~ x" },
  { formula: "y ~ x + (1 | user) + (1 | item)", family: "binomial" },
  { formula: "y ~ x + (1 | user) + (1 | item)", family: "binomial", nodes: 1 },
])("%j: estimates are within 0.05 standard errors of the factored fit's, and those within 2%", async (options) => {
  const gaps = await compareSolvers(drawRatings({ levels: 250, rowsEach: 10, family: options.family }, 1), options);
  expect(gaps.converged).toBe(true);
  expect(gaps.integration.description).toMatch(/conjugate gradients/);
  expect(gaps.estimate).toBeLessThan(0.05);
  expect(gaps.se).toBeLessThan(0.02);
  expect(Math.abs(gaps.logLik)).toBeLessThan(0.1);
});
