import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { gaussianLikelihood } from "../../src/fit/gaussian.js";
import { integratedLikelihood } from "../../src/fit/mixed.js";
import { generalizedStart } from "../../src/fit/start.js";
import { fitMixed, toTable } from "../../src/index.js";
import { gaussianStart } from "../../src/likelihood/gaussian/solve.js";
import { buildDesign } from "../../src/model/coding/build.js";
import { standardize } from "../../src/model/standardized.js";
import { seededRandom } from "../../src/numeric/random.js";
import { clustered, MODELS } from "../support/clustered.js";

const formula = "y ~ t + x + arm + (t | id)";
const find = (model, term) => model.parameters().find((row) => row.component === "fixed" && row.term === term);

describe.each(MODELS)("%j", (choices) => {
  const rows = clustered(choices, { clusters: 25, slopeSd: 0.6 });
  const options = { formula, ...choices };
  const fitted = fitMixed(rows, options);

  test.each(choices.family ? [1, 2, 5] : ["auto"])("the gradient matches differences with nodes: %s", async (nodes) => {
    const standard = standardize(buildDesign(toTable(rows), { ...options, nodes }));
    const likelihood = await (choices.family ? integratedLikelihood : gaussianLikelihood)(standard);
    const start = choices.family ? await generalizedStart(standard) : gaussianStart(standard, { errorShare: 0.5 });
    const point = start.map((value, i) => value + 0.05 * Math.sin(i + 1));
    const [gradient, ignored] = [point.slice(), point.slice()];
    // A search on a fixed number of nodes begins on a finer rule, and takes the one asked for once it is refined.
    if (nodes > 1) await likelihood.refine({ point, gradient, value: await likelihood.evaluate(point, gradient) });
    await likelihood.evaluate(point, gradient);
    for (const [i, slope] of gradient.entries()) {
      const at = (h) => likelihood.evaluate(point.with(i, point[i] + h), ignored);
      expect(slope).toBeCloseTo(((await at(1e-5)) - (await at(-1e-5))) / 2e-5, 4);
    }
  });

  test("row order, ids, and a predictor's origin and unit change nothing", async () => {
    const model = await fitted;
    const { logLik, singular } = model.statistics();
    const changes = fc.record({
      seed: fc.nat(),
      origin: fc.integer({ min: -1e4, max: 1e4 }),
      power: fc.integer({ min: -6, max: 6 }),
    });
    const property = fc.asyncProperty(changes, async ({ seed, origin, power }) => {
      const random = seededRandom(seed);
      const unit = 10 ** power;
      const shuffled = rows.map((row) => ({
        ...row,
        id: `${seed}${row.id}`,
        t: (row.t + origin) * unit,
        key: random.uniform(),
      }));
      const other = await fitMixed(
        shuffled.sort((a, b) => a.key - b.key),
        options,
      );
      // The restricted likelihood has log|XᵀV⁻¹X| in it, and so the unit of each column.
      const shift = model.statistics().method === "REML" ? Math.log(unit) : 0;
      expect(other.statistics()).toMatchObject({ converged: true, singular });
      expect(Math.abs(other.statistics().logLik + shift - logLik)).toBeLessThan(1e-3);
      const [before, after] = [find(model, "t"), find(other, "t")];
      expect(Math.abs(after.estimate * unit - before.estimate)).toBeLessThan(0.005 * before.se);
      expect(Math.abs((after.se * unit) / before.se - 1)).toBeLessThan(0.005);
    });
    await fc.assert(property, { seed: 7, numRuns: 3 });
  });

  test.runIf(choices.family)("a finer quadrature agrees", async () => {
    // A plain grid needs far more nodes to reach the tails of Student errors.
    const nodes = choices.family === "student" ? 61 : 19;
    const [model, finer] = [await fitted, await fitMixed(rows, { ...options, nodes })];
    expect(Math.abs(model.statistics().logLik - finer.statistics().logLik)).toBeLessThan(1e-3);
    for (const { term } of model.parameters().filter(({ component }) => component === "fixed")) {
      const [coarse, fine] = [find(model, term), find(finer, term)];
      expect(Math.abs(coarse.estimate - fine.estimate)).toBeLessThan(0.005 * fine.se);
      expect(Math.abs(coarse.se / fine.se - 1)).toBeLessThan(0.005);
    }
  });

  test.runIf(!choices.family)("the response's origin and unit change nothing", async () => {
    const other = await fitMixed(
      rows.map((row) => ({ ...row, y: 1e8 + 1e3 * row.y })),
      options,
    );
    const [before, after] = [find(await fitted, "x"), find(other, "x")];
    for (const field of ["estimate", "se"]) expect(after[field] / before[field] / 1e3).toBeCloseTo(1, 5);
    expect(after.df / before.df).toBeCloseTo(1, 3);
  });
});

describe("the verdict", () => {
  test("names the term on the boundary", async () => {
    const rows = clustered({}, { seed: 2, slopeSd: 0 }).map((row) => ({ ...row, flip: row.visit % 2 }));
    const balanced = rows.flatMap((row) => [
      { ...row, flip: 0 },
      { ...row, flip: 1 },
    ]);
    const model = await fitMixed(balanced, { formula: "y ~ t + (flip || id)" });
    expect(model.statistics()).toMatchObject({
      converged: true,
      singular: true,
      singularTerms: [{ group: "id", term: "flip" }],
    });
  });

  test("refuses variances that the data cannot tell apart", async () => {
    await expect(fitMixed(clustered({}), { formula: "y ~ t + (arm | id)" })).rejects.toThrow(/identif|vary/);
  });

  test("fits the limit of a level in which the response never varies, and says so", async () => {
    const rows = clustered({ family: "poisson" }).map((row, i) =>
      i % 9 ? { ...row, site: "a" } : { ...row, site: "b", y: 0 },
    );
    const model = await fitMixed(rows, { formula: "y ~ t + site + (1 | id)", family: "poisson" });
    const rest = await fitMixed(rows, { formula: "y ~ t + (1 | id)", family: "poisson", subset: 'site == "a"' });
    expect(model.statistics().notes[0]).toMatch(/no finite estimate of siteb: .* predicted perfectly/);
    expect([find(model, "siteb").estimate, find(model, "siteb").se]).toEqual([-Infinity, undefined]);
    expect(model.statistics().logLik).toBeCloseTo(rest.statistics().logLik, 3);
    expect(find(model, "t").estimate).toBeCloseTo(find(rest, "t").estimate, 3);
  });

  test("says so when counts are not overdispersed", async () => {
    const rows = clustered({}).map((row, i) => ({ ...row, y: 4 + (i % 3) }));
    const model = await fitMixed(rows, { formula: "y ~ t + (1 | id)", family: "negbin" });
    const poisson = await fitMixed(rows, { formula: "y ~ t + (1 | id)", family: "poisson" });
    expect(model.statistics().notes.join()).toMatch(/theta has no finite estimate/);
    expect(model.statistics().logLik).toBeCloseTo(poisson.statistics().logLik, 4);
  });

  test("an aborted fit rejects", async () => {
    await expect(fitMixed(clustered({}), { formula, signal: AbortSignal.abort() })).rejects.toMatchObject({
      name: "AbortError",
    });
  });
});
