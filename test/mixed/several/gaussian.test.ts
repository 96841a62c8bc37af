import { describe, expect, test } from "vitest";
import { errorDesign, errorVariances } from "../../../src/covariance/error-design.js";
import { gaussianLikelihood } from "../../../src/fit/gaussian.js";
import { parametersOf } from "../../../src/fit/result.js";
import { fitMixed, fromParameters, toTable } from "../../../src/index.js";
import { gaussianStart } from "../../../src/likelihood/gaussian/solve.js";
import { structureOf } from "../../../src/likelihood/sparse/structure.js";
import { buildDesign } from "../../../src/model/coding/build.js";
import { standardize } from "../../../src/model/standardized.js";
import { times, transpose } from "../../../src/numeric/matrix.js";
import { seededRandom } from "../../../src/numeric/random.js";
import { severalEffects } from "../../../src/posterior/multilevel.js";
import { at, column, dense, differences, inverse, largestGap, layered, product, wholeModel } from "./support.js";

const NESTED = "y ~ x + t + (t | school) + (1 | class) + (1 | pupil)";
const CROSSED = "y ~ x + t + (t | class) + (t | rater)";

describe.each([
  { formula: NESTED },
  { formula: CROSSED, method: "ML", weights: "w" },
  { formula: "y ~ x + (1 | school) + (t || pupil) + (1 | rater)", weights: "w" },
  { formula: "y ~ 0 + (1 | class) + (1 | rater)" },
  { formula: CROSSED, variance: "~ t + x", weights: "w" },
  { formula: NESTED, variance: "~ w", varianceLink: "identity", correlation: "ar1(visit)" },
  { formula: "y ~ x + (1 | school) + (t | pupil)", correlation: "car1(t)", method: "ML" },
])("%j", (options) => {
  const rows = layered(options, { schools: 8, raters: 13 });

  test("the likelihood, β, and the effects with their covariances are those of the dense V", async () => {
    const model = await fitMixed(rows, options);
    const { design } = model.fit;
    const parameters = parametersOf(model.fit);
    const { z, variance } = wholeModel(design, parameters);
    const { serial, fixed, y } = design;
    const sds = errorVariances(errorDesign(design), parameters).map(Math.sqrt);
    const correlation = (j, k) => {
      if (!serial || design.groups[serial.group].index[j] !== design.groups[serial.group].index[k]) return +(j === k);
      return (
        (serial.kind === "ar1"
          ? Math.tanh(parameters.correlation[0])
          : Math.exp(-Math.exp(parameters.correlation[0]))) ** Math.abs(serial.positions[j] - serial.positions[k])
      );
    };
    const shared = product(z, variance, transpose(z));
    const precision = inverse(
      dense(y.length, y.length, (j, k) => at(shared, j, k) + sds[j] * sds[k] * correlation(j, k)),
    );
    const normal = inverse(product(transpose(fixed), precision, fixed));
    const coefficients = product(normal, transpose(fixed), precision, column(y)).values;
    const residuals = column(times(fixed, coefficients).map((mean, j) => y[j] - mean));
    const restricted = options.method !== "ML";
    const deviance =
      precision.logDeterminant +
      product(transpose(residuals), precision, residuals).values[0] +
      y.length * Math.log(2 * Math.PI) +
      (restricted ? normal.logDeterminant - fixed.columns * Math.log(2 * Math.PI) : 0);
    expect(model.statistics().converged).toBe(true);
    expect(model.statistics().logLik).toBeCloseTo(-deviance / 2, 6);
    for (const [c, { estimate, se }] of model.parameters().slice(0, fixed.columns).entries()) {
      expect(estimate).toBeCloseTo(coefficients[c], 6);
      expect(se).toBeCloseTo(Math.sqrt(at(normal, c, c)), 6);
    }

    const effects = severalEffects(design, parameters, "mean");
    const gain = product(variance, transpose(z), precision);
    const estimates = effects.estimates.flatMap(({ values }) => [...values]);
    expect(largestGap(estimates, product(gain, residuals).values)).toBeLessThan(1e-6);
    const explained = product(gain, z, variance);
    const covariance = dense(z.columns, z.columns, effects.covariance);
    expect(
      largestGap(
        covariance.values,
        variance.values.map((prior, i) => prior - explained.values[i]),
      ),
    ).toBeLessThan(1e-9);
    expect(effects.covariances[0].values[0]).toBe(covariance.values[0]);
  });

  test.each([1, 0])("the derivatives match differences, with the first SD multiplied by %d", async (scale) => {
    const standard = standardize(buildDesign(toTable(rows), options));
    const likelihood = await gaussianLikelihood(standard);
    const point = gaussianStart(standard, { errorShare: 0.5 }).map(
      (value, i) => (value + 0.05 * Math.sin(i + 1)) * (i ? 1 : scale),
    );
    const position = await differences(likelihood, point, 1e-5);
    expect(largestGap(position.gradient, position.slopes)).toBeLessThan(1e-5);
    const information = await likelihood.information(position);
    expect(largestGap(information, position.information)).toBeLessThan(1e-3 * Math.max(...information));
  });
});

const structureFor = (columns, formula) => {
  const standard = standardize(buildDesign(toTable(columns), { formula }));
  return structureOf(standard, "linear");
};

test.each([
  "y ~ (1 | region) + (1 | school) + (1 | class)",
  "y ~ (1 | school) + (1 | class) + (1 | year)",
  "y ~ (1 | class) + (1 | school:year)",
])("%s takes memory in proportion to its clusters", (formula) => {
  const count = 30_000;
  const numbered = (size) => Array.from({ length: count }, (_, j) => Math.floor(j / size));
  const ids = { class: numbered(3), school: numbered(12), region: numbered(60) };
  const columns = { ...ids, year: numbered(1).map((j) => j % 2), y: numbered(1).map(Math.sin) };
  const { matrix } = structureFor(columns, formula);
  expect(matrix.values.length).toBeLessThan(5 * matrix.size);
});

test("one row is enough for given parameters, and a variance may be zero", async () => {
  const random = (group, estimate) => ({ component: "random", group, term: "var((Intercept))", estimate });
  const parameters = [
    { component: "fixed", term: "(Intercept)", estimate: 1 },
    { component: "dispersion", term: "sigma", estimate: 2 },
    ...[random("a", 1), random("b", 3), random("c", 0)],
  ];
  const formula = "y ~ (1 | a) + (1 | b) + (1 | c)";
  const model = await fromParameters([{ y: 9, a: 1, b: 1, c: 1 }], { formula, parameters });
  const estimates = (await model.randomEffects()).map(({ estimate }) => estimate);
  expect(largestGap(estimates, [1, 3, 0])).toBeLessThan(1e-12);
});

test("an error far smaller than the effects leaves their variances and standard errors alone, or is refused", async () => {
  const estimates = async (sigma) => {
    const random = seededRandom(1);
    const rows = Array.from({ length: 400 }, (_, j) => {
      const [a, b] = [j % 25, Math.floor(12 * random.uniform())];
      return { a, b, y: Math.sin(a * a) + Math.cos(3 * b) + sigma * random.normal() };
    });
    const model = await fitMixed(rows, { formula: "y ~ (1 | a) + (1 | b)" });
    expect(model.statistics().converged).toBe(true);
    return model
      .parameters()
      .slice(0, 3)
      .flatMap(({ estimate, se }) => [estimate, se]);
  };
  expect(largestGap(await estimates(1e-5), await estimates(1e-3))).toBeLessThan(1e-3);
  await expect(estimates(0)).rejects.toThrow(/effects of a, b give y to six digits/);
});
