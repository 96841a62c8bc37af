import { expect, test } from "vitest";
import { cholesky, invert, logDeterminant } from "../../src/numeric/cholesky.js";
import { multiply } from "../../src/numeric/matrix.js";
import { seededRandom } from "../../src/numeric/random.js";
import { TiledMatrix } from "../../src/numeric/tile.js";

const SIZES = [1, 2, 3, 4, 5, 31, 33, 70, 131];

/** Sparse column j is joined to the next one and to every third row of the dense block. */
function banded(size, sparse) {
  const joined = (i, j) => j >= sparse || i === j || (i === j + 1 && i < sparse) || (i >= sparse && i % 3 === 0);
  const columns = Array.from({ length: sparse }, (_, j) =>
    [...Array(size).keys()].filter((i) => i >= j && joined(i, j)),
  );
  const starts = Int32Array.from({ length: sparse + 1 }, (_, j) => columns.slice(0, j).flat().length);
  return { joined, matrix: new TiledMatrix(size, { starts, members: Int32Array.from(columns.flat()) }) };
}

test.each(SIZES.flatMap((size) => [0, size >> 1, size].map((sparse) => [size, sparse])))(
  "%d columns, %d of them sparse, give what plain loops give",
  (size, sparse) => {
    const random = seededRandom(size);
    const { joined, matrix } = banded(size, sparse);
    const pairs = [...Array(size * size).keys()]
      .map((at) => [Math.floor(at / size), at % size])
      .filter(([i, j]) => i >= j);
    const kept = pairs.filter(([i, j]) => joined(i, j));
    expect(pairs.filter(([i, j]) => matrix.placeOf(j, i) >= 0)).toEqual(kept);
    // The second round starts from what the first has left in memory.
    for (let round = 0; round < 2; round++) {
      const plain = new Float64Array(size * size);
      matrix.setIdentity();
      for (const [i, j] of kept) {
        matrix.values[matrix.placeOf(i, j)] += i === j ? size : random.uniform() - 0.5;
        plain[i * size + j] = matrix.values[matrix.placeOf(i, j)];
      }
      cholesky(plain, size);
      expect(matrix.factor()).toBeCloseTo(logDeterminant(plain, size), 10);
      matrix.invert();
      const inverse = { rows: size, columns: size, values: invert(plain, size) };
      const gaps = kept.map(([i, j]) => Math.abs(matrix.values[matrix.placeOf(i, j)] - inverse.values[i * size + j]));
      expect(Math.max(...gaps)).toBeLessThan(1e-14);
      const vectors = { rows: size, columns: 5, values: new Float64Array(5 * size).map(random.normal) };
      const { values } = multiply(inverse, vectors);
      expect(Math.max(...matrix.solve(vectors.values, 5).map((value, i) => Math.abs(value - values[i])))).toBeLessThan(
        1e-13,
      );
    }
  },
);

test.each([0, 6])("a negative pivot in column %d shows in the determinant, and leaves no trace", (column) => {
  const { matrix } = banded(9, 3);
  matrix.setIdentity();
  matrix.values[matrix.placeOf(column, column)] = -1;
  expect(matrix.factor()).toBeNaN();
  matrix.invert();
  matrix.setIdentity();
  expect(matrix.factor()).toBe(0);
  matrix.invert();
  expect(matrix.values[matrix.placeOf(0, 0)]).toBe(1);
});
