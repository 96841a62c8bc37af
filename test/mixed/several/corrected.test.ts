import { expect, test } from "vitest";
import { fitMixed, readTable } from "../../../src/index.js";
import { seededRandom } from "../../../src/numeric/random.js";
import { dataFile } from "../../support/data.js";

test("a crossed model whose variance runs away ends in few steps, and says why it did not converge", async () => {
  let steps = 0;
  const options = { formula: "y ~ x + (x | g) + (1 | h)", family: "binomial", link: "probit" };
  const model = await fitMixed(await readTable(dataFile("sim-crossed-probit")), {
    ...options,
    onProgress: () => steps++,
  });
  expect(steps).toBeLessThan(100);
  expect(model.statistics().converged).toBe(false);
  expect(model.statistics().notes.join()).toMatch(/all but perfectly predicted/);
});

test("a singular maximal model gets the estimates and standard errors of a full grid", async () => {
  const random = seededRandom(2);
  const effects = (length) => Array.from({ length }, () => [0.9, 0.5, 0].map((sd) => sd * random.normal()));
  const items = effects(12);
  const rows = effects(24).flatMap((own, subject) =>
    items.map((other, item) => {
      const [a, b] = [1, 2].map((bit) => ((subject + item) & bit ? 1 : -1));
      const eta = [1, a, b].reduce((sum, z, k) => sum + z * (0.3 + own[k] + other[k]), 0);
      return { subject, item, a, b, y: +(random.uniform() < 1 / (1 + Math.exp(-eta))) };
    }),
  );
  const options = { formula: "y ~ a + b + (a + b | subject) + (a + b | item)", family: "binomial" };
  const [model, full] = [await fitMixed(rows, options), await fitMixed(rows, { ...options, nodes: 7 })];
  expect(model.statistics()).toMatchObject({ converged: true, singular: true });
  expect(model.statistics().logLik).toBeCloseTo(full.statistics().logLik, 2);
  for (const [i, { estimate, se }] of full.parameters().entries()) {
    expect(Math.abs(model.parameters()[i].estimate - estimate)).toBeLessThan(0.01 * se);
    expect(Math.abs(model.parameters()[i].se - se)).toBeLessThan(0.02 * se);
  }
});

test("a step down to Laplace's approximation is explained, unless it was asked for", async () => {
  const random = seededRandom(1);
  const rows = Array.from({ length: 120 }, (_, j) => {
    const [a, b] = [j % 12, Math.floor(8 * random.uniform())];
    return { a, b, y: random.poisson(Math.exp(12 + Math.sin(a * a) + Math.cos(3 * b))) };
  });
  const notesOf = async (nodes) =>
    (await fitMixed(rows, { formula: "y ~ (1 | a) + (1 | b)", family: "poisson", nodes })).statistics().notes;
  expect(await notesOf("auto")).toEqual([expect.stringMatching(/Laplace.*counts this large.*not known/)]);
  expect(await notesOf(1)).toEqual([]);
});
