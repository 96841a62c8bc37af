import { expect, test } from "vitest";
import { gridOf } from "../../src/numeric/grid.js";
import { gaussHermite } from "../../src/numeric/quadrature.js";
import { weightedProducts } from "../../src/numeric/simd-product.js";

test("what is spread over a grid is what each node gives", () => {
  const counts = [5, 4, 3];
  const grid = gridOf(Uint16Array.from(counts), 0, 3);
  const slopes = Float64Array.of(0.3, -0.7, 1.1);
  const [linear, exponential] = [new Float64Array(grid.count).fill(2), new Float64Array(grid.count).fill(2)];
  grid.spreadLinear(slopes, linear, 0);
  grid.spreadExponential(slopes, exponential, 0);
  for (let k = 0; k < 60; k++) {
    const places = [k % 5, Math.floor(k / 5) % 4, Math.floor(k / 20)];
    const x = places.map((place, a) => gaussHermite(counts[a]).nodes[place]);
    const weight = places.reduce((product, place, a) => product * gaussHermite(counts[a]).weights[place], 1);
    const along = x.reduce((total, value, a) => total + slopes[a] * value, 0);
    expect(linear[k]).toBeCloseTo(2 + along, 12);
    expect(exponential[k]).toBeCloseTo(2 * Math.exp(along), 10);
    expect(grid.logWeights[k]).toBeCloseTo(Math.log(weight) + Math.hypot(...x) ** 2 / 2, 12);
    for (const [a, value] of x.entries()) expect(grid.coordinates[a * 60 + k]).toBeCloseTo(value, 14);
  }
});

test("weighted products of every small shape are the plain sums, whatever an earlier call left", () => {
  const filled = (length, phase) => Float64Array.from({ length }, (_, i) => Math.sin(phase + 3 * i));
  const spoilt = new Float64Array(400).fill(Number.NaN);
  for (const [rows, columns, count] of [1, 2, 3, 5, 8].flatMap((r) =>
    [0, 1, 4, 7].flatMap((c) => [1, 6, 9].map((n) => [r, c, n])),
  )) {
    weightedProducts(spoilt, 20, spoilt, 20, spoilt, 20);
    const [left, weights] = [filled(rows * count, 1), filled(count, 2)];
    // No columns stands for the symmetric product.
    const [right, width] = columns ? [filled(columns * count, 3), columns] : [left, rows];
    const out = weightedProducts(left, rows, right, width, weights, count);
    for (let i = 0; i < rows; i++) {
      for (let j = 0; j < (columns || i + 1); j++) {
        const plain = weights.reduce((total, w, k) => total + w * left[i * count + k] * right[j * count + k], 0);
        expect(out[i * width + j]).toBeCloseTo(plain, 12);
      }
    }
  }
});
