import { expect, test } from "vitest";
import { favouring } from "../../src/checks/score-tests/evidence.js";
import { adjustForFamily, jointExcess } from "../../src/checks/score-tests/multiplicity.js";
import { normalCdf, normalDensity, normalQuantile } from "../../src/numeric/distributions.js";
import { dot } from "../../src/numeric/matrix.js";
import { drawsFor } from "../../study/draws.mjs";

test.each([0.5, 0.8, 0.95])("two z tests with correlation %f reject together as their integral says", (rho) => {
  const levels = [0.003, 0.001];
  const [first, second] = levels.map((level) => -normalQuantile(level / 2));
  const sd = Math.sqrt(1 - rho * rho);
  let both = 0;
  for (let z = first + 0.0005; z < 9; z += 0.001)
    both += 2 * 0.001 * normalDensity(z) * (normalCdf((rho * z - second) / sd) + normalCdf((-rho * z - second) / sd));
  expect(jointExcess(levels, [1, 1], rho * rho) / (both - levels[0] * levels[1])).toBeCloseTo(1, 3);
});

test.each([2, 4])("the p of a test that favours one of %i components is uniform, by simulation", (count) => {
  const draw = drawsFor("favouring", count);
  const ps = Array.from({ length: 40_000 }, () => {
    const components = Array.from({ length: count }, draw.normal);
    return favouring(0.6 * components[0] + 0.8 * components[1], components).p;
  });
  for (const level of [0.01, 0.1, 0.5]) {
    const share = ps.filter((p) => p < level).length / ps.length;
    expect(Math.abs(share - level)).toBeLessThan(3 * Math.sqrt((level * (1 - level)) / ps.length));
  }
});

/** A test whose components are these unit vectors times one standard normal vector. */
const source = {};
const member = (p, ...vectors) => {
  const weights = () => vectors.map((_, k) => Float64Array.from(vectors, (_, l) => +(k === l)));
  return { p, share: 1, combination: { source, covariance: dot, scores: vectors, nuisanceCount: 0, weights } };
};

test("independent tests get Šidák's adjustment, by their shares", () => {
  const [adjusted] = adjustForFamily([
    { p: 0.01, share: 1 },
    { p: 0.5, share: 1 },
    { p: 0.5, share: 0.5 },
  ]);
  expect(adjusted).toBeCloseTo(1 - 0.99 * 0.99 * 0.995, 12);
});

test("the adjusted p of correlated tests is their simulated familywise error, or a little more", () => {
  const turned = (angle) => [Math.cos(angle), Math.sin(angle), 0];
  const tests = [[turned(0)], [turned(0.3)], [turned(0.7), [0, 0, 1]]];
  const [adjusted] = adjustForFamily(tests.map((vectors) => member(0.02, ...vectors)));
  const critical = [0, normalQuantile(0.01) ** 2, -2 * Math.log(0.02)];
  const draw = drawsFor("familywise", 1);
  let any = 0;
  for (let k = 0; k < 2e5; k++) {
    const z = [draw.normal(), draw.normal(), draw.normal()];
    any +=
      tests.some((vectors) => vectors.reduce((sum, v) => sum + dot(v, z) ** 2, 0) > critical[vectors.length]) / 2e5;
  }
  expect(adjusted).toBeLessThan(0.75 * 3 * 0.02);
  expect(adjusted / any).toBeGreaterThan(0.97);
  expect(adjusted / any).toBeLessThan(1.06);
});
