import { expect, test } from "vitest";
import { gaussianLikelihood } from "../../../src/fit/gaussian.js";
import { toTable } from "../../../src/index.js";
import { sensitivityOf } from "../../../src/likelihood/gaussian/sensitivity.js";
import { gaussianStart } from "../../../src/likelihood/gaussian/solve.js";
import { buildDesign } from "../../../src/model/coding/build.js";
import { standardize } from "../../../src/model/standardized.js";
import { identity } from "../../../src/numeric/matrix.js";
import { maximize } from "../../../src/numeric/optimizer.js";
import { seededRandom } from "../../../src/numeric/random.js";
import { peakAmongCovariances } from "../../../src/numeric/semidefinite.js";
import { largestGap } from "./support.js";

/** A 2 × 2 experiment with a tenth of its cells missing. The last effect does not vary, so D̂ is singular. */
async function experiment(options, seed = 1) {
  const random = seededRandom(seed);
  const effects = (length) => Array.from({ length }, () => [0.8, 0.4, 0.1, 0].map((sd) => sd * random.normal()));
  const items = effects(20);
  const rows = effects(30).flatMap((own, subject) =>
    items.flatMap((other, item) => {
      const [a, b] = [1, 2].map((bit) => ((subject + item) & bit ? 1 : -1));
      const y = [1, a, b, a * b].reduce((sum, z, k) => sum + z * (own[k] + other[k]), random.normal());
      return random.uniform() < 0.1 ? [] : { subject, item, a, b, y };
    }),
  );
  const standard = standardize(buildDesign(toTable(rows), options));
  const likelihood = await gaussianLikelihood(standard);
  return { likelihood, guess: gaussianStart(standard, await likelihood.guess()) };
}

const MAXIMAL = "y ~ a * b + (a * b | subject) + (a * b | item)";

test.each([
  { formula: MAXIMAL },
  { formula: MAXIMAL, method: "ML" },
  { formula: "y ~ a * b + (a | subject) + (0 + b + a:b | subject) + (a * b || item)" },
])("%j: scoring leads to the same maximum in fewer steps, with the information of differences", async (options) => {
  const { likelihood, guess } = await experiment(options);
  const plain = await maximize({ evaluate: likelihood.evaluate.bind(likelihood) }, guess);
  const scored = await maximize(likelihood, await likelihood.start(guess, {}));
  expect(scored.value).toBeCloseTo(plain.value, 6);
  expect(scored.iterations).toBeLessThan(plain.iterations);

  const position = { point: scored.point, gradient: scored.point.slice() };
  await likelihood.evaluate(position.point, position.gradient);
  const information = await likelihood.information(position);
  const { slopes } = likelihood.sensitivity;
  const expected = await sensitivityOf(likelihood, position);
  expect(largestGap(information, expected.information)).toBeLessThan(1e-3 * Math.max(...information));
  for (const [i, { estimates, covariance }] of expected.slopes.entries()) {
    expect(largestGap(slopes[i].estimates, estimates)).toBeLessThan(1e-5);
    expect(largestGap(slopes[i].covariance, covariance)).toBeLessThan(1e-5);
  }
});

test("the expected information from a few sets of levels is close to the exact one", async () => {
  const { likelihood, guess } = await experiment({ formula: MAXIMAL });
  await likelihood.evaluate(guess, guess.slice());
  const derivatives = likelihood.parts.first.derivatives();
  const [rough, exact] = [160, Infinity].map((probes) => derivatives.expected(probes).values);
  // With K sets of L levels, the relative error is about √(2/K)/L. Here K is 8 and L is 20.
  expect(largestGap(rough, exact)).toBeLessThan(((2 * Math.sqrt(2 / 8)) / 20) * Math.max(...exact));
});

test("a quadratic's peak among covariance matrices drops the negative eigenvalue", () => {
  // The free peak is [[1, 2], [2, 1]], with eigenvalues 3 and −1.
  const constraint = { blocks: [{ at: 0, size: 2 }], floor: 0 };
  const { point } = peakAmongCovariances(identity(2).values, Float64Array.of(0, 2, 2, 0), identity(4), constraint);
  expect(largestGap(point, [1.5, 1.5, 1.5, 1.5])).toBeLessThan(1e-2);
});
