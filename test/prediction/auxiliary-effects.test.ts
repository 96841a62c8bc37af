import { describe, expect, test } from "vitest";
import { moments } from "../../src/families/moments.js";
import { Point } from "../../src/families/point.js";
import { meanOfRows } from "../../src/inference/mean-of-rows.js";
import { buildDesign } from "../../src/model/coding/build.js";
import { componentsOf } from "../../src/model/mixture.js";
import { layoutOf, responseModel } from "../../src/model/parameters.js";
import { hermiteGrid } from "../../src/numeric/grid.js";
import { dot, matrixOf, times } from "../../src/numeric/matrix.js";
import { seededRandom } from "../../src/numeric/random.js";
import { meanSlopes, meanVariances } from "../../src/prediction/mean-slopes.js";
import { aim, averaged, marginalMeans, meansOf, pluggedIn, variancesOf } from "../../src/prediction/means.js";
import { drawResponses } from "../../src/residuals/simulate.js";
import { toTable } from "../../src/table/convert.js";

const data = toTable({ y: [0.3, 0.5, 0.2], n: [0, 2, 5], x: [-1, 0.2, 1], id: ["a", "a", "b"], site: ["s", "t", "t"] });

/** Each has three random effects. */
const MODELS = [
  { formula: "y ~ x + (x |p| id)", variance: "~ x + (1 |p| id)" },
  { formula: "n ~ x + (1 |p| id)", family: "negbin", zero: "~ x + (1 |p| id)", dispersion: "~ (1 |p| id)" },
  {
    formula: "n ~ x + (1 |p| id)",
    family: "negbin",
    zeroModel: "hurdle",
    zero: "~ x + (1 |p| id)",
    dispersion: "~ x + (1 |p| id)",
  },
  { formula: "n ~ x + (x | id)", family: "negbin", zeroModel: "hurdle", zero: "~ x + (1 | site)" },
  { formula: "n ~ x + (x | id)", family: "negbin", zeroModel: "hurdle", zero: "~ x", dispersion: "~ (1 | site)" },
  { formula: "y ~ x + (1 |p| id)", family: "beta", zero: "~ (0 + x |p| id)", dispersion: "~ x + (1 | site)" },
  { formula: "y ~ x + (x |p| id)", variance: "~ (1 |p| id)", effectsMixture: 2 },
  { formula: "n ~ x + (x |p| id)", family: "poisson", zero: "~ (1 |p| id)", effectsMixture: 3 },
];

describe.each(MODELS)("%j", (options) => {
  const design = buildDesign(data, options, { estimable: false });
  const random = seededRandom(3);
  const { size } = layoutOf(design.coding);
  const draw = () => Float64Array.from({ length: size }, () => 0.4 * random.normal());
  const [values, direction] = [draw(), draw()];
  const modelAt = (step) =>
    responseModel(design.coding, {
      estimates: {
        values: values.map((value, i) => value + step * direction[i]),
        directions: matrixOf([direction], size),
      },
    });
  const model = modelAt(0);
  const { family, parameters } = model;
  const rows = [0, 1, 2];
  /** The design with all rows in one cluster of each factor. */
  const together = { ...design, groups: design.groups.map(() => ({ index: new Int32Array(3) })) };
  const effectsAt = (standard) =>
    parameters.factors.map((factor) => matrixOf([times(factor, standard.splice(0, factor.columns))], factor.rows));

  test("the marginal mean and variance are those over a grid of all effects", () => {
    const { count, coordinates, logWeights } = hermiteGrid(3, 22);
    const [means, squares] = [new Float64Array(3), new Float64Array(3)];
    const point = new Point();
    for (const component of componentsOf(parameters)) {
      for (let k = 0; k < count; k++) {
        const standard = rows.map((a) => coordinates[a * count + k]);
        const weight = component.weight * Math.exp(logWeights[k] - dot(standard, standard) / 2);
        const effects = effectsAt(standard);
        effects[0].values = effects[0].values.map((value, a) => value + component.mean[a]);
        const linear = pluggedIn(together, parameters, effects);
        for (const i of rows) {
          moments(family, aim(point, linear, i), 0);
          means[i] += weight * point.mean;
          squares[i] += weight * (point.variance + point.mean ** 2);
        }
      }
    }
    const variances = variancesOf(family, averaged(design, parameters));
    for (const i of rows) {
      expect(marginalMeans(family, design, parameters)[i] / means[i]).toBeCloseTo(1, 6);
      expect(variances[i] / (squares[i] - means[i] ** 2)).toBeCloseTo(1, 5);
    }
  });

  test("the slopes of marginal means, and of their average, are their differences", () => {
    const [above, below] = [1e-4, -1e-4].map((step) => marginalMeans(family, design, modelAt(step).parameters));
    const slopes = above.map((value, i) => (value - below[i]) / 2e-4);
    const treatments = design.groups.map(() => "average");
    const variances = meanVariances(meanSlopes(model, design, treatments), model.directions, treatments);
    for (const i of rows) expect(Math.sqrt(variances[i])).toBeCloseTo(Math.abs(slopes[i]), 4);
    const weights = Float64Array.of(0.2, 0.3, 0.5);
    expect(meanOfRows(model, design, weights).slopes[0]).toBeCloseTo(dot(weights, slopes), 4);
  });

  test("a conditional mean moves with the effects of every predictor", () => {
    const [effects, change] = [effectsAt([0.5, -1, 0.7]), effectsAt([1, 0.4, -0.8])];
    const [above, below] = [1e-4, -1e-4].map((step) => {
      const moved = effects.map((b, g) => ({
        ...b,
        values: b.values.map((value, a) => value + step * change[g].values[a]),
      }));
      return meansOf(family, pluggedIn(together, parameters, moved));
    });
    const treatments = effects.map((b, g) => ({ ...together.groups[g], effects: b }));
    const { byEffects } = meanSlopes(model, design, treatments);
    for (const i of rows) {
      const slope = change.reduce((total, { values }, g) => total + times(byEffects(g), values)[i], 0);
      expect(slope).toBeCloseTo((above[i] - below[i]) / 2e-4, 4);
    }
  });

  test("simulated responses have the marginal mean and variance", () => {
    const means = marginalMeans(family, design, parameters);
    const variances = variancesOf(family, averaged(design, parameters));
    const scores = Array.from(
      { length: 4000 },
      () => (drawResponses(design, parameters, random)[1] - means[1]) / Math.sqrt(variances[1]),
    );
    expect(Math.abs(scores.reduce((total, score) => total + score)) / Math.sqrt(4000)).toBeLessThan(4);
    expect(Math.abs(dot(scores, scores) / 4000 - 1)).toBeLessThan(0.3);
  });
});
