import { describe, expect, test } from "vitest";
import { logDensity, predictorsOf } from "../../src/families/family.js";
import { chooseFamily } from "../../src/families/index.js";
import { links } from "../../src/families/links.js";
import { moments } from "../../src/families/moments.js";
import { Point, pairOf, SHAPE } from "../../src/families/point.js";
import { hasMass, randomizedCdf } from "../../src/families/probability.js";
import { seededRandom } from "../../src/numeric/random.js";

const cases = [
  [{ family: "gaussian" }, 0.7, 2],
  [{ family: "student" }, 4.7, 2, [2]],
  [{ family: "student" }, -1.2, 1, [6]],
  [{ family: "binomial" }, 0.4, 5],
  [{ family: "binomial", link: "probit" }, 0.4, 5],
  [{ family: "binomial", link: "cloglog" }, 0.4, 5],
  [{ family: "poisson" }, 3, 1],
  [{ family: "negbin" }, 3, 1],
  [{ family: "gamma" }, 1.7, 1],
  [{ family: "beta" }, 0.3, 1],
  [{ family: "binomial", link: "log" }, 0.4, 5, [], { eta: -0.4 }],
  [{ family: "binomial", link: "log" }, 0.8, 5, [], { eta: -0.05 }],
  [{ family: "gamma", link: "identity" }, 1.7, 1, [], { eta: 3 }],
  ...["logit", "probit", "cloglog"].flatMap((link) => [
    ...[0, 0.4, 1].map((y) => [{ family: "betabinomial", link }, y, 5]),
    ...[1, 2, 3, 4].map((y) => [{ family: "ordinal", link }, y, 1, [-1, 0.2, 1.1]]),
  ]),
  [{ family: "betabinomial" }, 0.55, 100],
  ...["binomial", "betabinomial"].flatMap((family) => [0, 0.4].map((y) => [{ family, zero: "~ 1" }, y, 5])),
  ...["negbin1", "compois"].flatMap((family) => [
    [{ family }, 3, 1],
    [{ family }, 140, 1, [], { eta: 5 }],
    [{ family }, 30, 1, [], { eta: 2.5, dispersion: 0.05 }],
    [{ family: `truncated_${family}` }, 2, 1],
  ]),
  [{ family: "truncated_poisson" }, 2, 1, [], { eta: -3.1 }],
  [{ family: "truncated_negbin" }, 2, 1],
  ...[0, 0.3, 6].flatMap((y) => [-2, 0.5].map((raw) => [{ family: "tweedie" }, y, 1, [raw]])),
  [{ family: "tweedie" }, 1.45, 1, [0.3], { dispersion: 0.01 }],
  ...[0, 2].map((y) => [{ family: "tweedie", zero: "~ 1" }, y, 1, [0.5]]),
  ...[-1, 1].flatMap((censoring) => [
    [{ formula: "censor(y) ~ 1" }, 1.7, 2, [], { censoring }],
    [{ formula: "censor(y) ~ 1", family: "gamma" }, 1.7, 1, [], { censoring }],
    [{ formula: "censor(y) ~ 1", family: "gamma", link: "identity" }, 1.7, 1, [], { censoring, eta: 3 }],
  ]),
  ...["gamma", "beta"].flatMap((family) => [0, 0.4].map((y) => [{ family, zero: "~ 1" }, y, 1])),
  ...["poisson", "negbin", "negbin1", "compois"].flatMap((family) =>
    ["inflated", "hurdle"].flatMap((zeroModel) => [0, 2].map((y) => [{ family, zero: "~ 1", zeroModel }, y, 1])),
  ),
];

const drawn = new Set();

describe.each(cases)("%j at y = %d", (options, y, weight, shape = [], own = {}) => {
  const family = chooseFamily(options);
  const at = (changes = {}) => {
    const start = { y, weight, eta: 0.4, dispersion: 2.5, zeroLogit: -0.6, shape: Float64Array.from(shape) };
    return Object.assign(new Point(), start, { needsCurvatures: true }, own, changes);
  };
  /** The whole log density and its derivatives, with predictor k moved by h. */
  const moved = (k, h) => {
    const point = at();
    if (k < SHAPE) point.setPredictor(k, point.predictor(k) + h);
    else {
      const entry = family.shape.entryOf?.(y, k - SHAPE, shape.length) ?? 0;
      if (entry >= 0) point.shape[entry] += h;
    }
    logDensity(family, point);
    return point;
  };
  const slope = (f) => (f(1e-5) - f(-1e-5)) / 2e-5;

  test("derivatives match differences", () => {
    const point = moved(0, 0);
    const check = (value, expected) => expect(Math.abs(value - expected)).toBeLessThan(1e-7 * (1 + Math.abs(expected)));
    for (const k of predictorsOf(family)) {
      check(
        point.scores[k],
        slope((h) => moved(k, h).logKernel),
      );
      for (const l of predictorsOf(family)) check(point.curvatures[pairOf(k, l)], -slope((h) => moved(k, h).scores[l]));
    }
  });

  test("the density is the rise of the distribution function", () => {
    const density = Math.exp(logDensity(family, at()));
    const cdf = (value) => family.cdf(at({ y: value }));
    const rise = hasMass(family, at())
      ? randomizedCdf(family, at(), 1) - randomizedCdf(family, at(), 0)
      : slope((h) => cdf(y + h));
    expect(rise).toBeCloseTo(density, 7);
  });

  // The draws do not depend on y, so one case of each distribution is enough.
  const key = JSON.stringify([options, weight, shape, own.eta]);
  const spreads = drawn.has(key) || own.censoring ? [] : [0, 0.3];
  drawn.add(key);
  test.each(spreads)("draws have the stated moments when η has variance %d", (spread) => {
    const random = seededRandom(5);
    const point = at();
    const { eta } = point;
    const draws = Array.from({ length: 40_000 }, () => {
      point.eta = eta + Math.sqrt(spread) * random.normal();
      return family.draw(point, random);
    });
    point.eta = eta;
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
  expect(() => chooseFamily({ family: "gaussian", zero: "~ 1" })).toThrow(/family of counts/);
});
