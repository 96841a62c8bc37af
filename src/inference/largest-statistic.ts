// The distribution of the largest of several correlated t statistics, which Tukey's and Dunnett's tests refer to.
import {
  criticalValue,
  logNormalCdf,
  normalCdf,
  normalDensity,
  normalQuantile,
  twoSidedP,
} from "../numeric/distributions.js";
import { dot } from "../numeric/matrix.js";
import { seededRandom } from "../numeric/random.js";

/**
 * P(max |Zᵢ| > x) / P(|Z| > x) for standard normal statistics: how many independent tests they are worth at x.
 * It rises smoothly from 1 to at most their number, so it can be tabulated and keeps its digits for tiny p-values.
 */
export type TailRatio = (x: number) => number;

/** Evaluates f at multiples of `step` as they are needed, and reads between them by a cubic through four nodes. */
function tabulated(f: TailRatio, step: number): TailRatio {
  /** A normal tail is below 1e-88 here, and further out the last value serves. */
  const farthest = 20;
  const table: number[] = [1];
  const node = (k: number) => (table[k] ??= f(k * step));
  return (x) => {
    const place = Math.min(x, farthest) / step;
    const k = Math.max(1, Math.floor(place));
    const t = place - k;
    const outer = (t * (t - 1) * ((t + 1) * node(k + 2) - (t - 2) * node(k - 1))) / 6;
    return outer + ((t + 1) * (t - 2) * ((t - 1) * node(k) - t * node(k + 1))) / 2;
  };
}

/**
 * For all pairs of k independent means. Their range exceeds q = x√2 with probability
 * k ∫ φ(z) [Φ(z)^(k−1) − (Φ(z) − Φ(z − q))^(k−1)] dz, where z is the largest of them.
 */
export function rangeTailRatio(means: number): TailRatio {
  const step = 0.2;
  return tabulated((x) => {
    const range = x * Math.SQRT2;
    let total = 0;
    for (let z = -8; z < range / 2 + 8; z += step) {
      const below = normalCdf(z);
      const someFarBelow = -Math.expm1((means - 1) * Math.log1p(-normalCdf(z - range) / below));
      total += normalDensity(z) * below ** (means - 1) * someFarBelow;
    }
    return (means * total * step) / twoSidedP(x);
  }, 1 / 32);
}

/** So many draws leave an error of about a thousandth of a p-value. Each is used with its mirror image. */
const DRAWS = 16_384;
/** The tail beyond x is cut into so many slices of equal probability. */
const SLICES = 256;

/**
 * For any correlations, given as a root of the statistics' correlation matrix with a row for each statistic.
 * With N the number of the k statistics beyond x, the tail ratio is k E(1/N), where one of them, chosen evenly, is drawn
 * from beyond x. The same seeded draws serve every x, so the result is smooth and repeats exactly.
 */
export function correlatedTailRatio(root: Float64Array[]): TailRatio {
  const count = root.length;
  const rounds = Math.ceil(DRAWS / (count * SLICES)) * SLICES;
  const correlations = root.map((left) => root.map((right) => dot(left, right)));
  const random = seededRandom();
  // What each draw leaves of the statistics once their regression on the chosen one is taken off.
  const residuals = correlations.map((withChosen, chosen) => {
    const values = new Float64Array(rounds * count);
    for (let round = 0; round < rounds; round++) {
      const normals = root[0].map(() => random.normal());
      const own = dot(root[chosen], normals);
      for (let j = 0; j < count; j++) values[round * count + j] = dot(root[j], normals) - withChosen[j] * own;
    }
    return values;
  });
  return tabulated((x) => {
    const tail = Array.from(
      { length: SLICES },
      (_, slice) => -normalQuantile((normalCdf(-x) * (slice + 0.5)) / SLICES),
    );
    let total = 0;
    for (const [chosen, values] of residuals.entries()) {
      for (let round = 0; round < rounds; round++) {
        let [beyond, mirrored] = [0, 0];
        for (let j = 0; j < count; j++) {
          const centre = correlations[chosen][j] * tail[round % SLICES];
          if (j === chosen || Math.abs(centre + values[round * count + j]) > x) beyond++;
          if (j === chosen || Math.abs(centre - values[round * count + j]) > x) mirrored++;
        }
        total += 1 / beyond + 1 / mirrored;
      }
    }
    return total / (2 * rounds);
  }, 1 / 4);
}

/** Past this, the estimated SD is as good as known. */
const MANY_DF = 1e6;

/**
 * The tail ratio for t statistics Zᵢ/s, where df × s² is χ². It is the average of the normal tail ratio at t s, over the
 * distribution of s given that one statistic is beyond t. That has a single peak in log s, near s² = df/(df + t²).
 */
function studentized(tailRatio: TailRatio, t: number, df: number): number {
  if (df > MANY_DF) return tailRatio(t);
  const logWeight = (logS: number) => df * (logS - Math.exp(2 * logS) / 2) + logNormalCdf(-t * Math.exp(logS));
  const peak = -0.5 * Math.log1p((t * t) / df);
  const step = Math.min(0.1, 0.3 / Math.sqrt(df));
  const top = logWeight(peak);
  let [total, weights] = [0, 0];
  for (const side of [-1, 1]) {
    for (let logS = peak + (side * step) / 2, weight = 1; weight > 1e-9; logS += side * step) {
      weight = Math.exp(logWeight(logS) - top);
      total += weight * tailRatio(t * Math.exp(logS));
      weights += weight;
    }
  }
  return total / weights;
}

/** P(max |Tᵢ| > |t|). */
export function largestTail(tailRatio: TailRatio, t: number, df = Number.POSITIVE_INFINITY): number {
  const single = twoSidedP(t, df);
  return single > 0 ? Math.min(1, single * studentized(tailRatio, Math.abs(t), df)) : single;
}

/** The t with P(max |Tᵢ| < t) = `level`. The tail ratio changes slowly with t, so repeated substitution finds it. */
export function largestCriticalValue(tailRatio: TailRatio, level: number, df = Number.POSITIVE_INFINITY): number {
  let t = criticalValue(level, df);
  for (let tries = 0, before = 0; Math.abs(t - before) > 1e-7 * t && tries < 200; tries++) {
    before = t;
    t = criticalValue(1 - (1 - level) / studentized(tailRatio, t, df), df);
  }
  return t;
}
