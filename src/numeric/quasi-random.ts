import { normalQuantile } from "./distributions.js";
import { type Matrix, zeros } from "./matrix.js";

/** The square roots of primes are independent over the rationals, so their multiples fill a cube evenly (Richtmyer 1951). */
function primeRoots(count: number): number[] {
  const primes: number[] = [];
  for (let n = 2; primes.length < count; n++) if (primes.every((prime) => n % prime !== 0)) primes.push(n);
  return primes.map(Math.sqrt);
}

/**
 * Points that stand for draws from a standard normal, as rows, and cover it far more evenly than random ones. Each is
 * followed by its mirror image. Any run of successive pairs is evenly spread too. `first` is the place of the first pair.
 */
export function quasiNormals(pairs: number, dimension: number, first = 0): Matrix {
  const points = zeros(2 * pairs, dimension);
  primeRoots(dimension).forEach((step, a) => {
    for (let k = 0; k < pairs; k++) {
      const z = normalQuantile(((first + k + 1) * step) % 1);
      points.values[2 * k * dimension + a] = z;
      points.values[(2 * k + 1) * dimension + a] = -z;
    }
  });
  return points;
}
