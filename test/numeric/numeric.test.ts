import { describe, expect, test } from "vitest";
import { cholesky, invert, semidefiniteFactor } from "../../src/numeric/cholesky.js";
import { chiSquareTail, criticalValue, logNormalCdf, normalCdf, twoSidedP } from "../../src/numeric/distributions.js";
import { symmetricEigen } from "../../src/numeric/eigen.js";
import { crossProduct, mirror, multiply, times, transpose, zeros } from "../../src/numeric/matrix.js";
import { maximize } from "../../src/numeric/optimizer.js";
import { smallProduct } from "../../src/numeric/product.js";
import { gaussHermite, gaussLegendre, normalRule } from "../../src/numeric/quadrature.js";
import { seededRandom } from "../../src/numeric/random.js";
import { enableSimd } from "../../src/numeric/simd-product.js";
import { incompleteGamma } from "../../src/numeric/special.js";
import { orthogonalize } from "../../src/numeric/standardize.js";

enableSimd();
const random = seededRandom(3);
const normalMatrix = (rows, columns) => ({ rows, columns, values: zeros(rows, columns).values.map(random.normal) });
const square = (values, size) => ({ rows: size, columns: size, values });
const sum = ({ nodes, weights }, f) => nodes.reduce((total, x, k) => total + weights[k] * f(x), 0);

function expectClose(actual, expected, digits = 10) {
  expect(actual.length).toBe(expected.length);
  for (const [i, value] of expected.entries()) expect(actual[i]).toBeCloseTo(value, digits);
}

describe("linear algebra", () => {
  const positive = mirror(crossProduct(normalMatrix(11, 5)), 5);

  test("the inverse undoes the matrix", () => {
    const factor = positive.slice();
    expect(cholesky(factor, 5)).toBe(true);
    const product = multiply(square(positive, 5), square(invert(factor, 5), 5)).values;
    expectClose(
      product,
      Array.from({ length: 25 }, (_, at) => +(at % 6 === 0)),
    );
  });

  test("a singular covariance has a factor, and an impossible one has none", () => {
    expectClose(semidefiniteFactor(Float64Array.of(4, 6, 6, 9), 2), [2, 0, 3, 0]);
    expect(semidefiniteFactor(Float64Array.of(4, 7, 7, 9), 2)).toBeUndefined();
    expect(semidefiniteFactor(Float64Array.of(0, 1, 1, 9), 2)).toBeUndefined();
  });

  test("eigenvectors satisfy their equation", () => {
    const { values, vectors } = symmetricEigen(positive, 5);
    values.forEach((value, k) => {
      const vector = vectors.slice(5 * k, 5 * k + 5);
      expectClose(
        times(square(positive, 5), vector),
        vector.map((entry) => entry * value),
      );
    });
  });

  test.each([
    [1, 1, 3],
    [3, 5, 4],
    [4, 7, 1],
    [6, 8, 9],
    [7, 5, 40],
    [33, 1, 50],
    [3, 30, 11],
  ])("the tiled product is the plain one at %i × %i × %i", (rows, columns, inner) => {
    const [left, right, out] = [normalMatrix(rows, inner), normalMatrix(inner, columns), zeros(rows, columns)];
    const entry = (at) => {
      const [i, j] = [Math.floor(at / columns), at % columns];
      return left.values
        .subarray(i * inner, (i + 1) * inner)
        .reduce((total, value, k) => total + value * right.values[k * columns + j], 0);
    };
    const expected = out.values.map((_, at) => entry(at));
    expect(multiply(left, right).values).toEqual(expected);
    smallProduct(
      rows,
      columns,
      inner,
      transpose(left).values,
      0,
      1,
      rows,
      transpose(right).values,
      1,
      inner,
      out.values,
      0,
    );
    expectClose(out.values, expected);
  });

  test("time stamps become orthonormal columns", () => {
    const values = Float64Array.from(Array.from({ length: 50 }, (_, i) => [1, 1.7e9 + i * i, random.normal()]).flat());
    const matrix = { rows: 50, columns: 3, values: values.slice() };
    const transform = orthogonalize(matrix);
    expectClose(crossProduct(matrix), [50, 0, 0, 0, 50, 0, 0, 0, 50], 8);
    expectClose(multiply({ ...matrix, values }, transform).values, matrix.values, 8);
  });
});

describe("quadrature", () => {
  test.each([3, 8, 35, 133, 301])("Gauss–Hermite with %i nodes has the normal's moments", (count) => {
    const rule = gaussHermite(count);
    expectClose(
      [0, 1, 2, 4].map((power) => sum(rule, (x) => x ** power)),
      [1, 0, 1, 3],
      11,
    );
  });

  test.each([451, 677, 1015])("the rule with %i nodes has the normal's moments, and resolves a cliff", (count) => {
    const rule = normalRule(count);
    expectClose(
      [0, 1, 2, 4].map((power) => sum(rule, (x) => x ** power)),
      [1, 0, 1, 3],
      11,
    );
    // E Φ(a (x − 1)) = Φ(−a/√(1 + a²)).
    expect(sum(rule, (x) => normalCdf(12 * (x - 1)))).toBeCloseTo(normalCdf(-12 / Math.hypot(1, 12)), 10);
  });

  test.each([1, 2, 7, 40])("Gauss–Legendre with %i nodes is exact to its degree", (count) => {
    expect(sum(gaussLegendre(count), (x) => x ** (2 * count - 1))).toBeCloseTo(1 / (2 * count), 13);
  });
});

test("distribution functions agree with R's", () => {
  const pairs = [
    [incompleteGamma(1051, 1010, true), 0.898171127655],
    [incompleteGamma(0.3, 0.01), 0.279240996359],
    [chiSquareTail(200, 3), 4.218541107192e-43],
    [twoSidedP(2.5, 7.3), 0.0396502346656],
    [criticalValue(0.95, 1.2), 8.648826510749],
    [criticalValue(0.99, 17), 2.898230519677],
    [logNormalCdf(-50), -1254.831361139],
  ];
  for (const [actual, expected] of pairs) expect(actual / expected).toBeCloseTo(1, 9);
});

describe("the optimizer", () => {
  test("follows a curved valley", async () => {
    const evaluate = ([x, y], gradient) => {
      gradient.set([2 * (1 - x) + 400 * x * (y - x * x), -200 * (y - x * x)]);
      return -((1 - x) ** 2) - 100 * (y - x * x) ** 2;
    };
    const { point, converged } = await maximize({ evaluate }, Float64Array.of(-1.2, 1));
    expect(converged).toBe(true);
    expectClose(point, [1, 1], 5);
  });

  test("leaves a saddle that it starts on", async () => {
    const evaluate = ([x, y], gradient) => {
      gradient.set([4 * x * (1 - x * x), -2 * y]);
      return -((x * x - 1) ** 2) - y * y;
    };
    const { point } = await maximize({ evaluate }, new Float64Array(2));
    expectClose(point.map(Math.abs), [1, 0], 5);
  });

  test("does not call an unbounded problem converged", async () => {
    const evaluate = ([x], gradient) => {
      gradient[0] = 1;
      return x;
    };
    expect((await maximize({ evaluate }, Float64Array.of(0))).converged).toBe(false);
  });
});
