import { normalDensity, normalQuantile } from "./distributions.js";
import { PointRule } from "./point-rule.js";
import { streamSeed } from "./seed.js";

/** A coordinate has this many binary digits, so that its normal quantile can be looked up. */
const BITS = 14;
const CELLS = 2 ** BITS;

/** The most points that a rule can have. */
export const MOST_SAMPLED = CELLS;

/**
 * Primitive polynomials over GF(2), as their bits, each with odd starting numbers mₖ < 2ᵏ. Any such choice makes a Sobol
 * sequence. There is one for each dimension after the first, up to the most random effects that a factor may have.
 */
const POLYNOMIALS = [
  [3, 1],
  [7, 1, 3],
  [11, 1, 3, 1],
  [13, 1, 1, 1],
  [19, 1, 1, 3, 3],
  [25, 1, 3, 5, 13],
  [37, 1, 1, 5, 5, 17],
  [41, 1, 1, 5, 5, 5],
  [47, 1, 1, 7, 11, 19],
  [55, 1, 1, 5, 1, 1],
  [59, 1, 1, 1, 3, 11],
  [61, 1, 3, 5, 5, 31],
  [67, 1, 3, 3, 9, 7, 49],
  [91, 1, 1, 1, 15, 21, 21],
  [97, 1, 3, 1, 13, 27, 49],
  [103, 1, 1, 1, 15, 7, 5],
  [109, 1, 3, 1, 15, 13, 25],
  [115, 1, 1, 5, 5, 19, 61],
  [131, 1, 3, 7, 11, 23, 15, 103],
];

/** The direction numbers of one dimension: point i is the exclusive or of those that its Gray code selects. */
function directionNumbers(dimension: number): Int32Array {
  const [polynomial, ...numbers] = dimension ? POLYNOMIALS[dimension - 1] : [1, ...Array<number>(BITS).fill(1)];
  for (let k = numbers.length, degree = k; k < BITS; k++) {
    numbers[k] = numbers[k - degree];
    for (let back = 1; back <= degree; back++)
      if ((polynomial >> (degree - back)) & 1) numbers[k] ^= numbers[k - back] << back;
  }
  return Int32Array.from(numbers, (number, k) => number << (BITS - 1 - k));
}

/** The mean of a standard normal within each of `CELLS` equally likely cells. */
function cellMeans(): Float64Array {
  const densities = Float64Array.from({ length: CELLS + 1 }, (_, k) => normalDensity(normalQuantile(k / CELLS)));
  return new Float64Array(CELLS).map((_, k) => CELLS * (densities[k] - densities[k + 1]));
}

let tables: { quantiles: Float64Array; directions: Int32Array[] } | undefined;

/**
 * A quasi-Monte Carlo rule of `count` points, a power of 2: Sobol's points, each with its mirror image, as normal
 * quantiles times `scales`. Each `seed` shifts their digits in another way, which gives an independent and unbiased rule.
 */
export function sampledRule(scales: Float64Array, count: number, seed: number): PointRule {
  tables ??= {
    quantiles: cellMeans(),
    directions: Array.from({ length: POLYNOMIALS.length + 1 }, (_, a) => directionNumbers(a)),
  };
  const { quantiles, directions } = tables;
  const half = count / 2;
  const coordinates = new Float64Array(scales.length * count);
  const logWeights = new Float64Array(count).fill(-Math.log(count));
  for (let a = 0; a < scales.length; a++) {
    const [scale, logScale, own] = [scales[a], Math.log(Math.abs(scales[a])), directions[a]];
    for (let k = 0, cell = streamSeed(seed, a) & (CELLS - 1); k < half; k++) {
      const x = quantiles[cell];
      coordinates[a * count + k] = scale * x;
      coordinates[a * count + half + k] = -scale * x;
      // The ratio of the standard normal density to the wider one that the points follow.
      logWeights[k] = logWeights[half + k] += logScale - 0.5 * x * x * (scale * scale - 1);
      cell ^= own[31 - Math.clz32(~k & (k + 1))];
    }
  }
  return new PointRule(scales.length, coordinates, logWeights, true);
}
