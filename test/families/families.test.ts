import { describe, expect, test } from "vitest";
import { Point } from "../../src/families/family.js";
import { chooseFamily } from "../../src/families/index.js";
import { links } from "../../src/families/links.js";
import { moments } from "../../src/families/moments.js";
import { seededRandom } from "../../src/numeric/random.js";

const cases = [
  [{ family: "gaussian" }, 0.7, 2],
  [{ family: "binomial" }, 0.4, 5],
  [{ family: "binomial", link: "probit" }, 0.4, 5],
  [{ family: "binomial", link: "cloglog" }, 0.4, 5],
  [{ family: "poisson" }, 3, 1],
  [{ family: "negbin" }, 3, 1],
  [{ family: "gamma" }, 1.7, 1],
  [{ family: "beta" }, 0.3, 1],
  ...["poisson", "negbin"].flatMap((family) =>
    ["inflated", "hurdle"].flatMap((zeroModel) => [0, 2].map((y) => [{ family, zero: "~ 1", zeroModel }, y, 1])),
  ),
];

describe.each(cases)("%j at y = %d", (options, y, weight) => {
  const family = chooseFamily(options);
  const at = (changes = {}) => {
    const point = Object.assign(new Point(), { y, weight, eta: 0.4, dispersion: 2.5, zeroLogit: -0.6 }, changes);
    family.evaluate(point);
    return point;
  };
  const slope = (f) => (f(1e-5) - f(-1e-5)) / 2e-5;

  test("derivatives match differences", () => {
    const point = at();
    expect(point.score).toBeCloseTo(
      slope((h) => at({ eta: 0.4 + h }).logKernel),
      7,
    );
    expect(point.curvature).toBeCloseTo(-slope((h) => at({ eta: 0.4 + h }).score), 7);
    expect(point.dispersionScore).toBeCloseTo(
      slope((h) => at({ dispersion: 2.5 * Math.exp(h) }).logKernel),
      7,
    );
    expect(point.zeroScore).toBeCloseTo(
      slope((h) => at({ zeroLogit: -0.6 + h }).logKernel),
      7,
    );
    expect(family.constantScore?.(y, weight, 2.5) ?? 0).toBeCloseTo(
      slope((h) => family.logConstant(y, weight, 2.5 * Math.exp(h))),
      7,
    );
  });

  test("the density is the rise of the distribution function", () => {
    const density = Math.exp(family.logConstant(y, weight, 2.5) + weight * at().logKernel);
    const cdf = (value) => (value < 0 && family.discrete ? 0 : family.cdf(at({ y: value })));
    expect(family.discrete ? cdf(y) - cdf(y - 1 / weight) : slope((h) => cdf(y + h))).toBeCloseTo(density, 7);
  });

  test.each([0, 0.3])("draws have the stated moments when η has variance %d", (spread) => {
    const random = seededRandom(5);
    const point = at();
    const draws = Array.from({ length: 40_000 }, () => {
      point.eta = 0.4 + Math.sqrt(spread) * random.normal();
      return family.draw(point, random);
    });
    point.eta = 0.4;
    moments(family, point, spread);
    const mean = draws.reduce((total, value) => total + value) / draws.length;
    const variance = draws.reduce((total, value) => total + (value - mean) ** 2, 0) / draws.length;
    expect(Math.abs(mean - point.mean)).toBeLessThan(4 * Math.sqrt(point.variance / draws.length));
    expect(Math.abs(variance / point.variance - 1)).toBeLessThan(0.08);
  });
});

test.each(["logit", "probit", "cloglog"])("the marginal mean under the %s link is exact at any variance", (name) => {
  const link = links[name];
  for (const sd of [0.01, 0.5, 1, 2.5, 6, 9.9, 10.1, 60]) {
    for (const eta of [-25, -3, 0.2, 4, 30]) {
      let exact = 0;
      for (let z = -9; z < 9; z += 1 / 1024) exact += (link.inverse(eta + sd * z) * Math.exp((-z * z) / 2)) / 1024;
      expect(link.marginalMean(eta, sd * sd)).toBeCloseTo(exact / Math.sqrt(2 * Math.PI), 8);
    }
  }
});

test("a link or zero part that a family lacks is refused by name", () => {
  expect(() => chooseFamily({ family: "poisson", link: "probit" })).toThrow(/poisson family has no probit/);
  expect(() => chooseFamily({ family: "gamma", zero: "~ 1" })).toThrow(/count family/);
});
