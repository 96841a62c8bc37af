// Every engine against dense algebra on the whole covariance matrix V, which is built from the reported parameters.
import { describe, expect, test } from "vitest";
import { gaussianLikelihood } from "../../src/fit/gaussian.js";
import { warmStart } from "../../src/fit/mixed.js";
import { parametersOf } from "../../src/fit/result.js";
import { fitMixed, fromParameters, loadModel } from "../../src/index.js";
import { parameterTable } from "../../src/model/parameter-table.js";
import { responseModel } from "../../src/model/parameters.js";
import { standardize } from "../../src/model/standardized.js";
import { symmetricEigen } from "../../src/numeric/eigen.js";
import { rowsOf, zeros } from "../../src/numeric/matrix.js";
import { combined, denseCovariance, inner, inverted, product, transposed, trial } from "./support.js";

const rows = trial({ subjects: 36 });
const X = rows.map(({ base, step, x }) => [1, base, step, x]);
const y = rows.map((row) => [row.y]);
const formula = "y ~ base + step + x";

const MODELS = [
  { formula },
  { formula, correlation: "us(visit | id)", weights: "w" },
  { formula, correlation: "toeph(visit | arm / id)" },
  { formula, correlation: "ad(visit | id)" },
  { formula, correlation: "ar1h(visit | arm / id)" },
  { formula, correlation: "car1(day | arm / id)" },
  { formula, correlation: "csh(visit | id)", variance: "~ base" },
  { formula: `${formula} + (1 | id)`, correlation: "ad(visit)", weights: "w" },
  { formula: `${formula} + (0 + x | id)`, correlation: "us(visit)" },
  { formula: `${formula} + (1 | site)`, correlation: "us(visit | id)" },
  { formula: `${formula} + (1 | site) + (1 | id)`, correlation: "ar1h(visit)" },
  { formula: `${formula} + (1 | site) + (1 | id)`, variance: "~ step" },
];

const expectClose = (actual, expected, tolerance) =>
  expect(Math.max(...expected.map((value, i) => Math.abs(actual[i] - value)))).toBeLessThan(tolerance);
const diagonal = (matrix) => matrix.map((row, i) => row[i]);
const fixedRows = (model) => model.parameters().filter(({ component }) => component === "fixed");

function generalizedLeastSquares(V) {
  const { inverse, logDeterminant } = inverted(V);
  const weighted = product(inverse, X);
  const normal = inverted(product(transposed(X), weighted));
  const beta = product(normal.inverse, transposed(weighted), y);
  const r = combined(y, product(X, beta), 1, -1).flat();
  const solved = inverse.map((row) => inner(row, r));
  const deviance = logDeterminant + normal.logDeterminant + inner(r, solved) + (r.length - 4) * Math.log(2 * Math.PI);
  return { inverse, weighted, covariance: normal.inverse, beta: beta.flat(), r, solved, logLik: -deviance / 2 };
}

async function expectKenwardRoger(options) {
  const model = await fitMixed(rows, { ...options, df: "kenward-roger" });
  const { estimates, design } = model.fit;
  const at = (direction, step) => {
    const values = estimates.values.map((value, i) => value + step * direction[i]);
    const moved = responseModel(design.coding, { estimates: { values, directions: zeros(0, values.length) } });
    return denseCovariance(rows, options, parameterTable(moved));
  };
  const { inverse, weighted, covariance } = generalizedLeastSquares(at(estimates.values, 0));
  let adjusted = covariance;
  const spreads = [0, 0, 0, 0];
  for (const direction of rowsOf(estimates.directions)) {
    const F = product(combined(at(direction, 1e-4), at(direction, -1e-4), 5e3, -5e3), weighted);
    const P = product(transposed(weighted), F);
    const term = combined(product(transposed(F), inverse, F), product(P, covariance, P), 1, -1);
    adjusted = combined(adjusted, product(covariance, term, covariance), 1, 2);
    for (const [c, slope] of diagonal(product(covariance, P, covariance)).entries()) spreads[c] += slope ** 2;
  }
  for (const [c, { se, df }] of fixedRows(model).entries()) {
    expect(se / Math.sqrt(adjusted[c][c])).toBeCloseTo(1, 3);
    expect((df * spreads[c]) / (2 * covariance[c][c] ** 2)).toBeCloseTo(1, 2);
  }
}

/** M to a power, by its eigenvalues. */
function power(matrix, exponent) {
  const size = matrix.length;
  const { values, vectors } = symmetricEigen(Float64Array.from(matrix.flat()), size);
  const axes = rowsOf({ rows: size, columns: size, values: vectors }).map((axis) => [...axis]);
  return product(
    transposed(axes),
    axes.map((axis, k) => axis.map((entry) => entry * values[k] ** exponent)),
  );
}

describe.each(MODELS)("%j", async (options) => {
  const model = await fitMixed(rows, options);
  const V = denseCovariance(rows, options, model.parameters());
  const dense = generalizedLeastSquares(V);

  test("the likelihood, β̂ and the residuals", async () => {
    expect(model.statistics().converged).toBe(true);
    expect(model.statistics().logLik).toBeCloseTo(dense.logLik, 5);
    expectClose(
      fixedRows(model).map(({ estimate }) => estimate),
      dense.beta,
      1e-5,
    );
    const { std_loo, std_marginal, std_sequential } = await model.observations();
    expectClose(
      std_loo,
      dense.solved.map((value, j) => value / Math.sqrt(dense.inverse[j][j])),
      1e-4,
    );
    expectClose(
      std_marginal,
      dense.r.map((value, j) => value / Math.sqrt(V[j][j])),
      1e-4,
    );
    if (options.formula.includes("site")) return;
    const sequential = rows.map((row, j) => {
      const known = [j, ...[...rows.keys()].filter((k) => k < j && rows[k].id === row.id)];
      const [first] = inverted(known.map((a) => known.map((b) => V[a][b]))).inverse;
      return (
        inner(
          first,
          known.map((k) => dense.r[k]),
        ) / Math.sqrt(first[0])
      );
    });
    expectClose(std_sequential, sequential, 1e-4);
  });

  test.each(["REML", "ML"])("the %s gradient and information match differences", async (method) => {
    const { design } = model.fit;
    const standard = standardize({ ...design, coding: { ...design.coding, options: { ...options, method } } });
    const likelihood = await gaussianLikelihood(standard);
    const point = warmStart(standard, parametersOf(model.fit)).map((value, i) => value + 0.1 * Math.sin(i + 1));
    const visit = async (at) => {
      const gradient = new Float64Array(at.length);
      return { point: at, value: await likelihood.evaluate(at, gradient), gradient };
    };
    const here = await visit(point);
    // The information of a saturated structure is exact only at the maximum, where the peers' df check it.
    const information = options.correlation?.startsWith("us") ? undefined : await likelihood.information(here);
    for (const [i, value] of point.entries()) {
      const [upper, lower] = [await visit(point.with(i, value + 1e-4)), await visit(point.with(i, value - 1e-4))];
      expect(here.gradient[i]).toBeCloseTo((upper.value - lower.value) / 2e-4, 4);
      const bends = [...lower.gradient].map((slope, k) => (slope - upper.gradient[k]) / 2e-4);
      if (information) expectClose(information.subarray(i * point.length), bends, 0.02);
    }
  });

  test("Kenward–Roger", () => expectKenwardRoger(options));

  test("CR2 and its degrees of freedom", async () => {
    const robust = await fitMixed(rows, { ...options, se: "robust" });
    const key = options.formula.includes("site") ? "site" : options.correlation ? "id" : "key";
    const clusters = [...new Set(rows.map((row) => row[key]))].map((level) => {
      const own = [...rows.keys()].filter((j) => rows[j][key] === level);
      const whiten = power(
        own.map((a) => own.map((b) => V[a][b])),
        -0.5,
      );
      const white = product(
        whiten,
        own.map((j) => X[j]),
      );
      const hat = product(white, dense.covariance, transposed(white));
      const rest = hat.map((row, a) => row.map((value, b) => Number(a === b) - value));
      const weights = product(dense.covariance, transposed(white), power(rest, -0.5));
      return {
        white,
        weights,
        residuals: product(
          whiten,
          own.map((j) => [dense.r[j]]),
        ).flat(),
      };
    });
    for (const [c, { se, df }] of fixedRows(robust).entries()) {
      expect(se / Math.hypot(...clusters.map(({ weights, residuals }) => inner(weights[c], residuals)))).toBeCloseTo(
        1,
        4,
      );
      const pulls = clusters.map(({ white, weights }) => product([weights[c]], white)[0]);
      const G = product(pulls, dense.covariance, transposed(pulls)).map((row, i) =>
        row.map((value, k) => (i === k ? inner(clusters[i].weights[c], clusters[i].weights[c]) : 0) - value),
      );
      const trace = diagonal(G).reduce((total, value) => total + value);
      expect((df * inner(G.flat(), G.flat())) / trace ** 2).toBeCloseTo(1, 4);
    }
    expect((await loadModel(await robust.save())).parameters()).toEqual(robust.parameters());
  });

  test("simulated responses have the covariance V", async () => {
    const draws = [];
    for (let seed = 1; seed <= 150; seed++) draws.push([...(await model.simulate({ seed })).response]);
    // Each quadratic form is χ² on as many degrees of freedom as there are rows.
    const forms = draws.map((draw) => {
      const r = draw.map((value, j) => value - inner(X[j], dense.beta));
      return (
        inner(
          r,
          dense.inverse.map((row) => inner(row, r)),
        ) / r.length
      );
    });
    const mean = forms.reduce((total, form) => total + form) / forms.length;
    expect(Math.abs(mean - 1)).toBeLessThan(4 * Math.sqrt(2 / (150 * rows.length)));
  });

  test("given and saved parameters are the same model", async () => {
    const given = await fromParameters(rows, { ...options, parameters: model.parameters() });
    expectClose((await given.observations()).std_loo, [...(await model.observations()).std_loo], 1e-8);
    const saved = await loadModel(await model.save());
    expect(saved.parameters()).toEqual(model.parameters());
    expect(await saved.predict(rows, { target: "marginal" })).toEqual(
      await model.predict(rows, { target: "marginal" }),
    );
  });
});

test("Kenward–Roger with crossed factors", () => expectKenwardRoger({ formula: `${formula} + (x | id) + (1 | step)` }));
