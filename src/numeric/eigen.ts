import { identity } from "./matrix.js";

/** Eigenvalues of a symmetric matrix, with the eigenvectors as the rows of `vectors`, by cyclic Jacobi rotations. */
export function symmetricEigen(matrix: Float64Array, size: number): { values: Float64Array; vectors: Float64Array } {
  const work = matrix.slice();
  const vectors = identity(size).values;
  diagonalize(work, vectors, size);
  return { values: Float64Array.from({ length: size }, (_, i) => work[i * size + i]), vectors };
}

/** Rotates the symmetric `work` until it is diagonal, and the rows of `vectors` with it. */
export function diagonalize(work: Float64Array, vectors: Float64Array, size: number): void {
  for (let sweep = 0, rotated = true; rotated && sweep < 50; sweep++) {
    rotated = false;
    for (let i = 1; i < size; i++) {
      for (let j = 0; j < i; j++) {
        const corner = work[i * size + j];
        const first = work[j * size + j];
        const second = work[i * size + i];
        if (!(Math.abs(corner) > 1e-15 * (Math.abs(first) + Math.abs(second)))) continue;
        const ratio = (second - first) / (2 * corner);
        const tangent = (ratio < 0 ? -1 : 1) / (Math.abs(ratio) + Math.sqrt(1 + ratio * ratio));
        rotate(work, j * size, i * size, 1, size, tangent);
        rotate(work, j, i, size, size, tangent);
        rotate(vectors, j * size, i * size, 1, size, tangent);
        rotated = true;
      }
    }
  }
}

function rotate(values: Float64Array, first: number, second: number, stride: number, count: number, tangent: number) {
  const cosine = 1 / Math.sqrt(1 + tangent * tangent);
  const sine = tangent * cosine;
  for (let k = 0; k < count * stride; k += stride) {
    const a = values[first + k];
    const b = values[second + k];
    values[first + k] = cosine * a - sine * b;
    values[second + k] = sine * a + cosine * b;
  }
}
