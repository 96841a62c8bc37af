import { describe, expect, test } from "vitest";
import { logDensity } from "../../../src/families/family.js";
import { chooseFamily } from "../../../src/families/index.js";
import { Point } from "../../../src/families/point.js";
import { integratedLikelihood } from "../../../src/fit/mixed.js";
import { parametersOf } from "../../../src/fit/result.js";
import { generalizedStart } from "../../../src/fit/start.js";
import { fitMixed, toTable } from "../../../src/index.js";
import { buildDesign } from "../../../src/model/coding/build.js";
import { standardize } from "../../../src/model/standardized.js";
import { dot, times, transpose } from "../../../src/numeric/matrix.js";
import { seededRandom } from "../../../src/numeric/random.js";
import { severalEffects } from "../../../src/posterior/multilevel.js";
import { crossedBinary, MODEL } from "../../../study/laplace-bias/simulate.mjs";
import { MODELS } from "../../support/clustered.js";
import { at, dense, differences, inverse, largestGap, layered, product, wholeModel } from "./support.js";

const FAMILIES = MODELS.filter(({ family }) => family);

async function differentiate(options, sizes) {
  const standard = standardize(buildDesign(toTable(layered(options, sizes)), options));
  const likelihood = await integratedLikelihood(standard);
  const point = (await generalizedStart(standard)).map((value, i) => 0.6 * value + 0.05 * Math.sin(i + 1));
  return { likelihood, ...(await differences(likelihood, point)) };
}

/** A function that gives row j's log density at η + shift, with its derivatives. */
function densities({ design, ...fit }) {
  const { fixed, zero, dispersion, shape } = parametersOf({ design, ...fit });
  const family = chooseFamily(design.coding.options);
  const [predictor, logits] = [times(design.fixed, fixed), design.zero && times(design.zero.fixed, zero)];
  const point = new Point();
  point.logDispersion = dispersion[0] ?? 0;
  point.shape = shape;
  return (j, shift) => {
    const weight = design.weights?.[j] ?? 1;
    [point.y, point.eta, point.zeroLogit] = [design.y[j], predictor[j] + shift, logits?.[j] ?? 0];
    point.weight = weight;
    const value = logDensity(family, point);
    return { value, score: weight * point.score, curvature: weight * point.curvature };
  };
}

describe.each(FAMILIES)("%j", (choices) => {
  test.each([
    ["y ~ x + (t | class) + (t | rater) + (1 | school)", 1],
    ["y ~ x + (1 | class) + (t | rater) + (1 | school)", 27],
  ])("%s has the gradient of its approximation with %d nodes", async (formula, nodes) => {
    const { gradient, slopes } = await differentiate({ ...choices, formula, nodes }, { schools: 4 });
    expect(largestGap(gradient, slopes)).toBeLessThan(1e-4);
  });

  test("nested quadrature has its own gradient and information", async () => {
    const options = { ...choices, formula: "y ~ x + (1 | class) + (1 | school)", nodes: 21 };
    const { likelihood, ...found } = await differentiate(options, { schools: 3 });
    expect(largestGap(found.gradient, found.slopes)).toBeLessThan(1e-4);
    expect(largestGap(await likelihood.information(found), found.information)).toBeLessThan(1e-2);
  });

  test("one node is Laplace's approximation with the dense Hessian", async () => {
    const options = { ...choices, formula: "y ~ x + (t | class) + (1 | rater)", nodes: 1 };
    const { fit } = await fitMixed(layered(options, { schools: 10 }), options);
    const { loadings, lambda } = wholeModel(fit.design, parametersOf(fit));
    const density = densities(fit);
    const { rows, columns: size } = loadings;
    let [mode, logLik, covariance] = [new Float64Array(size)];
    for (let iteration = 0; iteration < 40; iteration++) {
      const terms = Array.from(times(loadings, mode), (shift, j) => density(j, shift));
      // Far from the mode, not every family's density is concave.
      const curvatureOf = (j) => (iteration < 20 ? Math.abs(terms[j].curvature) : terms[j].curvature);
      const hessian = product(
        transpose(loadings),
        dense(rows, size, (j, e) => curvatureOf(j) * at(loadings, j, e)),
      );
      covariance = inverse(dense(size, size, (e, f) => at(hessian, e, f) + (e === f)));
      logLik = terms.reduce((total, { value }) => total + value, -(dot(mode, mode) + covariance.logDeterminant) / 2);
      const gradient = times(
        transpose(loadings),
        terms.map(({ score }) => score),
      ).map((slope, e) => slope - mode[e]);
      mode = times(covariance, gradient).map((step, e) => mode[e] + step * Math.min(1, (iteration + 1) / 10));
    }
    expect(fit.converged).toBe(true);
    expect(fit.logLik).toBeCloseTo(logLik, 5);
    const effects = severalEffects(fit.design, parametersOf(fit), "mode");
    expect(
      largestGap(
        effects.estimates.flatMap(({ values }) => [...values]),
        times(lambda, mode),
      ),
    ).toBeLessThan(1e-6);
    const expected = product(lambda, covariance, transpose(lambda));
    expect(largestGap(dense(size, size, effects.covariance).values, expected.values)).toBeLessThan(1e-6);
  });
});

test("quadrature over an intercept and a slope, within Laplace's approximation, has its own gradient", async () => {
  const options = { family: "poisson", formula: "y ~ x + (t | pupil) + (1 | rater)", nodes: 21 };
  const { gradient, slopes } = await differentiate(options, { schools: 4 });
  expect(largestGap(gradient, slopes)).toBeLessThan(1e-4);
});

test.each(["(1 | pupil) + (1 | school) + (1 | class)", "(t | school) + (1 | class)", "(1 | school) + (t | class)"])(
  "nested quadrature over %s has its own gradient and information",
  async (terms) => {
    const options = { family: "binomial", formula: `y ~ x + ${terms}`, nodes: 13 };
    const { likelihood, ...found } = await differentiate(options, { schools: 2, classes: 2 });
    expect(largestGap(found.gradient, found.slopes)).toBeLessThan(1e-4);
    expect(largestGap(await likelihood.information(found), found.information)).toBeLessThan(1e-3);
  },
);

test.each([{ family: "binomial" }, { family: "poisson" }])(
  "%j in three tiers has the likelihood and the posterior moments of trapezoid sums",
  async (choices) => {
    const options = { ...choices, formula: "y ~ x + (1 | school) + (1 | class) + (1 | pupil)" };
    const { fit } = await fitMixed(layered(options, { schools: 6, classes: 2, visits: 5, seed: 3 }), options);
    const parameters = parametersOf(fit);
    const density = densities(fit);
    const { groups, y } = fit.design;
    const axis = Array.from({ length: 45 }, (_, k) => 0.25 * (k - 22));
    /** The integral over one cluster and all within it, of the likelihood times `moment`(tier, level, b) for each. */
    const integral = (tier, rows, shift, moment) => {
      if (tier === groups.length) return Math.exp(rows.reduce((total, j) => total + density(j, shift).value, 0));
      const { index } = groups[tier];
      let total = 1;
      for (const level of new Set(rows.map((j) => index[j]))) {
        const own = rows.filter((j) => index[j] === level);
        total *= axis.reduce((sum, u) => {
          const effect = parameters.factors[tier].values[0] * u;
          const weight = (0.25 * Math.exp((-u * u) / 2)) / Math.sqrt(2 * Math.PI);
          return sum + weight * moment(tier, level, effect) * integral(tier + 1, own, shift + effect, moment);
        }, 0);
      }
      return total;
    };
    const all = [...y.keys()];
    expect(fit.integration.description).toMatch(/^nested adaptive quadrature.* for school, .* for pupil$/);
    expect(Math.abs(fit.logLik - Math.log(integral(0, all, 0, () => 1)))).toBeLessThan(1e-3);

    // Level 0 of every factor holds the first row.
    const school = all.filter((j) => groups[0].index[j] === 0);
    const sum = (...tiers) => integral(0, school, 0, (tier, level, b) => (level === 0 && tiers.includes(tier) ? b : 1));
    const [total, outer, inner, both] = [sum(), sum(0), sum(2), sum(0, 2)];
    const effects = severalEffects(fit.design, parameters, "mean");
    expect(effects.estimates[0].values[0]).toBeCloseTo(outer / total, 4);
    expect(effects.estimates[2].values[0]).toBeCloseTo(inner / total, 4);
    const pupil = groups[0].levels.length + groups[1].levels.length;
    expect(effects.covariance(0, pupil)).toBeCloseTo(both / total - (outer * inner) / total ** 2, 4);
  },
);

test("with two rows a person, Laplace loses over a third of the variance and the default returns it", async () => {
  const random = seededRandom(1);
  const sizes = { persons: 4000, items: 40, rows: 2, personVariance: 4, itemVariance: 1 };
  const { data, realized } = crossedBinary(random, sizes);
  const ratios = async (nodes) => {
    const model = await fitMixed(data, { ...MODEL, nodes });
    expect(model.statistics().converged).toBe(true);
    return model
      .parameters()
      .slice(2)
      .map(({ estimate }, group) => estimate / realized[group]);
  };
  expect((await ratios(1))[0]).toBeLessThan(2 / 3);
  expect(largestGap(await ratios("auto"), [1, 1])).toBeLessThan(0.1);
});

test("what is not defined is refused by name", async () => {
  const options = { formula: "y ~ x + (1 | class) + (1 | rater)", family: "poisson" };
  const rows = layered(options);
  await expect(fitMixed(rows, { ...options, nodes: 2 })).rejects.toThrow(/nodes is 1, or 3 and more/);
  const means = async () => (await fitMixed(rows, { ...options, effects: "mean" })).randomEffects();
  await expect(means()).rejects.toThrow(/effects "mean" .* class, rater are crossed/);
});

test.each([5, 7, 13])(
  "counts near e^%d, where Laplace's method is all but exact, give its estimates",
  async (level) => {
    const random = seededRandom(1);
    const rows = Array.from({ length: 300 }, (_, j) => {
      const [a, b] = [j % 25, Math.floor(12 * random.uniform())];
      return { a, b, y: random.poisson(Math.exp(level + Math.sin(a * a) + Math.cos(3 * b))) };
    });
    for (const formula of ["y ~ (1 | a) + (1 | b)", "y ~ (1 | a/b)"]) {
      const estimates = async (nodes) => (await fitMixed(rows, { formula, family: "poisson", nodes })).parameters();
      const [plain, corrected] = [await estimates(1), await estimates("auto")].map((table) =>
        table.flatMap(({ estimate, se }) => [estimate, se]),
      );
      expect(largestGap(plain, corrected)).toBeLessThan(2e-3);
    }
  },
);

test("a few skewed clusters get the nodes that the gradient needs", async () => {
  const options = { formula: "y ~ x + t + (1 | class) + (1 | rater)", family: "poisson" };
  const rows = layered(options, { seed: 601, schools: 4 });
  const [refined, fine] = [await fitMixed(rows, options), await fitMixed(rows, { ...options, nodes: 101 })];
  expect(refined.statistics().converged).toBe(true);
  for (const [i, { estimate, se }] of fine.parameters().entries()) {
    expect(Math.abs(refined.parameters()[i].estimate - estimate)).toBeLessThan(0.01 * se);
    expect(Math.abs(refined.parameters()[i].se - se)).toBeLessThan(0.01 * se);
  }
});
