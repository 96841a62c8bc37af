import { expect, test } from "vitest";
import { logDensity } from "../../src/families/family.js";
import { Point } from "../../src/families/point.js";
import { hasMass, randomizedCdf } from "../../src/families/probability.js";
import { fromParameters } from "../../src/index.js";
import { withResponses } from "../../src/model/censoring.js";
import { componentsOf } from "../../src/model/mixture.js";
import { responseModel } from "../../src/model/parameters.js";
import { normalQuantile } from "../../src/numeric/distributions.js";
import { dot, matrixOf, times } from "../../src/numeric/matrix.js";
import { seededRandom } from "../../src/numeric/random.js";
import { sum } from "../../src/numeric/summary.js";
import { aim, pluggedIn } from "../../src/prediction/means.js";
import { mixedEffects, mixedObservations } from "../../src/residuals/mixed.js";
import { drawResponses } from "../../src/residuals/simulate.js";

const [CLUSTERS, VISITS] = [4, 5];

/** A model with given parameters, whose responses are drawn from it. Terms are written "component term". */
async function simulated(options, given) {
  const rows = Array.from({ length: CLUSTERS * VISITS }, (_, i) => ({
    id: Math.floor(i / VISITS),
    t: (i % VISITS) / 2,
    n: 40,
    y: options.family === "beta" ? 0.5 : options.family === "ordinal" ? 1 + (i % 3) : 1,
  }));
  const parameters = Object.entries(given).map(([label, estimate]) => {
    const [component, term] = label.split(" ");
    return { component, term, estimate };
  });
  const { fit } = await fromParameters(rows, { ...options, parameters, effects: "mean" });
  const model = responseModel(fit.design.coding, fit);
  const design = withResponses(fit.design, drawResponses(fit.design, model.parameters, seededRandom(5, 1)));
  return { fit: { ...fit, design }, design, ...model };
}

/** Sequential residuals and posterior means, from a dense, even grid over the prior. */
function bruteForce({ design, family, parameters }) {
  const [factor] = parameters.factors;
  const line = (count) => Array.from({ length: count }, (_, k) => 5.5 * ((2 * k) / (count - 1) - 1));
  const standards =
    factor.rows === 1 ? line(1501).map((u) => [u]) : line(91).flatMap((u) => line(91).map((v) => [u, v]));
  const together = { ...design, groups: [{ index: new Int32Array(design.y.length) }] };
  const nodes = componentsOf(parameters).flatMap(({ weight, mean }) =>
    standards.map((u) => {
      const effect = times(factor, u, mean);
      const linear = pluggedIn(together, parameters, [matrixOf([effect], factor.rows)]);
      return { prior: weight * Math.exp(-dot(u, u) / 2), effect, linear };
    }),
  );
  const [random, point] = [seededRandom(), new Point()];
  const [residuals, means] = [[], []];
  for (let cluster = 0; cluster < CLUSTERS; cluster++) {
    let weights = nodes.map(({ prior }) => prior);
    const average = (of) => sum(nodes.map((node, k) => weights[k] && weights[k] * of(node))) / sum(weights);
    for (let row = cluster * VISITS; row < (cluster + 1) * VISITS; row++) {
      [point.y, point.weight, point.censoring] = [
        design.y[row],
        design.weights?.[row] ?? 1,
        design.censoring?.[row] ?? 0,
      ];
      const uniform = hasMass(family, point) ? 1 - random.uniform() : 0;
      residuals.push(normalQuantile(average(({ linear }) => randomizedCdf(family, aim(point, linear, row), uniform))));
      weights = weights.map(
        (weight, k) => weight && weight * Math.exp(logDensity(family, aim(point, nodes[k].linear, row))),
      );
    }
    means.push(average(({ effect }) => effect[0]));
  }
  return { residuals, means };
}

const intercept = (estimate, variance) => ({ "fixed (Intercept)": estimate, "random var((Intercept))": variance });
const slope = { "random var(t)": 0.2, "random cov((Intercept),t)": 0.1 };
const second = (predictor, estimate) => ({
  [`${predictor} (Intercept)`]: estimate,
  [`random var(${predictor}:(Intercept))`]: 0.6,
  [`random cov((Intercept),${predictor}:(Intercept))`]: 0.3,
});
const mixture = {
  "mixture weight(1)": 0.25,
  "mixture weight(2)": 0.75,
  "mixture mean(1,(Intercept))": -1.5,
  "mixture mean(2,(Intercept))": 0.5,
};
const [one, two, labelled] = ["y ~ 1 + (1 | id)", "y ~ 1 + (t | id)", "y ~ 1 + (1 |p| id)"];

test.each([
  [{ formula: one, family: "binomial" }, intercept(0.5, 2)],
  [{ formula: one, family: "binomial" }, intercept(0.5, 36)],
  [
    { formula: two, family: "binomial", link: "cloglog" },
    { ...intercept(-0.5, 3), ...slope },
  ],
  [{ formula: one, family: "binomial", weights: "n" }, intercept(0.5, 4)],
  [{ formula: one, family: "poisson" }, intercept(5, 1)],
  [
    { formula: two, family: "poisson" },
    { ...intercept(1.5, 0.5), ...slope },
  ],
  [
    { formula: one, family: "poisson", zero: "~ 1" },
    { ...intercept(2, 2), "zero (Intercept)": -0.5 },
  ],
  [
    { formula: one, family: "gamma" },
    { ...intercept(0, 0.5), "dispersion shape": 500 },
  ],
  [
    { formula: one, family: "beta" },
    { ...intercept(0, 1), "dispersion precision": 300 },
  ],
  [
    { formula: one, family: "student" },
    { ...intercept(0, 1), "dispersion sigma": 0.3, "dispersion df": 2 },
  ],
  [
    { formula: one, family: "ordinal" },
    { "random var((Intercept))": 4, "threshold 1|2": -1, "threshold 2|3": 1 },
  ],
  [{ formula: "censor(y, lower = 0.5) ~ 1 + (1 | id)" }, { ...intercept(0.5, 1), "dispersion sigma": 0.2 }],
  [
    { formula: labelled, variance: "~ (1 |p| id)" },
    { ...intercept(0, 1), ...second("variance", -0.7) },
  ],
  [
    { formula: labelled, family: "gamma", dispersion: "~ (1 |p| id)" },
    { ...intercept(0, 0.5), ...second("dispersion", 1) },
  ],
  [
    { formula: labelled, family: "poisson", zero: "~ (1 |p| id)" },
    { ...intercept(1, 0.5), ...second("zero", -0.5) },
  ],
  [
    { formula: one, effectsMixture: 2 },
    { ...intercept(0, 0.3), "dispersion sigma": 0.5, ...mixture },
  ],
  [
    { formula: one, family: "poisson", effectsMixture: 2 },
    { ...intercept(1, 0.3), ...mixture },
  ],
])("sequential residuals and posterior means match a dense grid: %j %j", async (options, given) => {
  const model = await simulated(options, given);
  const { residuals, means } = bruteForce(model);
  const { std_sequential } = await mixedObservations(model.fit);
  expect(Math.max(...residuals.map((residual, i) => Math.abs(residual - std_sequential[i])))).toBeLessThan(0.01);
  const [{ values, columns }] = (await mixedEffects(model.fit)).estimates;
  for (const [cluster, mean] of means.entries()) expect(values[cluster * columns]).toBeCloseTo(mean, 3);
});
