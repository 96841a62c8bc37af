import { solveUpper } from "../../numeric/cholesky.js";
import { chiSquareTail, normalCdf, normalDensity, normalQuantile } from "../../numeric/distributions.js";
import { gaussLegendre } from "../../numeric/quadrature.js";
import { logGamma } from "../../numeric/special.js";

/** A p value, and the χ² on one degree of freedom that has it, which still orders tests whose p underflows. */
export interface Evidence {
  p: number;
  strength: number;
}

/** The χ² whose p is 1e-300, near the smallest number that can be held. */
const UNDERFLOW = 1370;

/** `statistic` stands in for the strength where p is too small to tell it. */
export function evidenceOf(p: number, statistic: number): Evidence {
  const bounded = Math.min(1, p);
  return { p: bounded, strength: bounded > 1e-300 ? normalQuantile(bounded / 2) ** 2 : Math.max(statistic, UNDERFLOW) };
}

export const twoSided = (z: number): Evidence => ({ p: 2 * normalCdf(-Math.abs(z)), strength: z * z });

export const oneSided = (z: number): Evidence => evidenceOf(normalCdf(-z), z * z);

/** The best of `count` tests, allowing for their number by Bonferroni's rule. */
export const bonferroni = ({ p, strength }: Evidence, count: number): Evidence => evidenceOf(count * p, strength);

export const sumOfSquares = (values: number[]): number => values.reduce((total, value) => total + value * value, 0);

/** Independent standard normal components, taken together. */
export function chiSquare(components: number[]): Evidence {
  const statistic = sumOfSquares(components);
  return evidenceOf(chiSquareTail(statistic, components.length), statistic);
}

/** The χ² with the upper tail p, by Newton steps on log p from Wilson and Hilferty's approximation. */
export function chiSquareQuantile(p: number, df: number): number {
  let x = df * Math.max(0.05, 1 - 2 / (9 * df) - normalQuantile(p) * Math.sqrt(2 / (9 * df))) ** 3;
  for (let step = 0; step < 3; step++) {
    const tail = chiSquareTail(x, df);
    const density = Math.exp((df / 2 - 1) * Math.log(x / 2) - x / 2 - logGamma(df / 2)) / 2;
    x = Math.max(x / 4, x + (Math.log(tail / p) * tail) / density);
  }
  return x;
}

/** Below this p, Bonferroni's multiple of it is as good as a calculation that allows for correlation. */
export const TINY = 1e-12;
/** Gauss–Legendre nodes for the smooth integral in `favouring`. */
const NODES = 16;

/**
 * The better of two tests: the χ² of k components, and the z test of `lead`, their one combination in which a fault is
 * likeliest to show. If the smaller p is α, with critical values c for the χ² and t for |z|, the chance that either is
 * passed is α + 2∫₀ᵗ φ(z) P(χ²ₖ₋₁ > c − z²) dz.
 */
export function favouring(lead: number, components: number[]): Evidence {
  const whole = chiSquare(components);
  const df = components.length;
  const least = Math.min(whole.p, twoSided(lead).p);
  if (df === 1 || !(least < 1)) return whole;
  if (least < TINY) return evidenceOf(2 * least, sumOfSquares(components));
  const [critical, reach] = [chiSquareQuantile(least, df), -normalQuantile(least / 2)];
  const { nodes, weights } = gaussLegendre(NODES);
  let beyond = 0;
  for (let k = 0; k < NODES; k++) {
    const z = reach * nodes[k];
    beyond += 2 * reach * weights[k] * normalDensity(z) * chiSquareTail(Math.max(0, critical - z * z), df - 1);
  }
  return evidenceOf(least + beyond, 0);
}

/** A χ² with one more component, for a variance, that counts only if positive: an even mixture of two χ². */
export function boundaryChiSquare(components: number[], variance: number): Evidence {
  if (components.length === 0) return oneSided(variance);
  const statistic = sumOfSquares(components) + Math.max(variance, 0) ** 2;
  const tails = chiSquareTail(statistic, components.length) + chiSquareTail(statistic, components.length + 1);
  return evidenceOf(tails / 2, statistic);
}

/** The skewness of Σ λᵢχ²₁, which is √8 Σλ³/(Σλ²)^1.5. */
export function chiSquareSkewness(weights: Float64Array[]): number {
  let squares = 0;
  let cubes = 0;
  for (const part of weights) {
    for (let i = 0; i < part.length; i++) {
      squares += part[i] * part[i];
      cubes += part[i] * part[i] * part[i];
    }
  }
  return (Math.sqrt(8) * cubes) / squares ** 1.5;
}

/**
 * The normal deviate of a standardized statistic with this skewness, by the cube root of Wilson and Hilferty (1931).
 * A gamma's short tail ends abruptly where a statistic's need not, so little skewness is allowed for on that side.
 */
export function unskewed(z: number, skewness: number): number {
  const skew = z * skewness <= 0 ? Math.sign(skewness) * Math.min(Math.abs(skewness), 0.3) : skewness;
  if (!(Math.abs(skew) > 1e-6)) return z;
  const corrected = (6 / skew) * (Math.cbrt(1 + (skew * z) / 2) - 1) + skew / 6;
  // Far out, the cube root would hide how strong the evidence is, which the ranking needs.
  const far = Math.sign(z) * (Math.abs(z) - 4 - 8 * Math.abs(skew));
  return far * z > 0 && Math.abs(far) > Math.abs(corrected) ? far : corrected;
}

/**
 * A covariance's score is a sum of products of two normals, one product for each cluster. With few clusters its tails are
 * heavy, and this is the normal deviate with the same large-deviation rate.
 */
export function productDeviate(z: number, clusters: number): number {
  const root = Math.sqrt(1 + (4 * z * z) / clusters);
  return Math.sign(z) * Math.sqrt(clusters * (root - 1 - Math.log((1 + root) / 2)));
}

/** The tested parameters' scores, each freed of the nuisance parameters and of those before it. */
export interface EfficientScores {
  /** Standard normal under the model. A parameter that the others determine has none. */
  components: number[];
  /** For each component, the parameter's place among those tested, and the SD of its efficient score. */
  places: number[];
  sds: number[];
  /** One scoring step from zero, for each parameter tested. */
  estimates: Float64Array;
  /** Each component as a weighted sum of all the scores, those of the nuisance parameters first. */
  weights(): Float64Array[];
}

/** A test's components as weighted sums of some scores, from which their correlation with another test's follows. */
export interface ScoreCombination<Score = unknown> {
  /** What the scores were taken from. Those from different sources are taken as independent. */
  source: object;
  covariance(first: Score, second: Score): number;
  scores: Score[];
  /** So many of the first scores are those of nuisance parameters, with which no component correlates. */
  nuisanceCount: number;
  weights(): Float64Array[];
}

/** Past this many rows, keeping every test's columns for their correlations would cost more than the power is worth. */
export const MOST_CORRELATED_ROWS = 20_000;

/** Below this share of its information, a parameter counts as determined by the others. */
const DETERMINED = 1e-8;

/**
 * Neyman's C(α) test, by a Cholesky factorization of the information with the nuisance parameters first.
 * `scales` are the diagonal entries before any earlier projection.
 */
export function efficientScores(
  information: (i: number, j: number) => number,
  scores: ArrayLike<number>,
  nuisanceCount: number,
  scales?: number[],
): EfficientScores {
  const size = scores.length;
  const factor = new Float64Array(size * size);
  const whitened = new Float64Array(size);
  const weights = () =>
    result.places.map((place) => {
      const row = new Float64Array(size);
      row[nuisanceCount + place] = 1;
      solveUpper(factor, size, row);
      return row;
    });
  const result: EfficientScores = { components: [], places: [], sds: [], estimates: whitened, weights };
  const kept: number[] = [];
  for (let i = 0; i < size; i++) {
    const own = information(i, i);
    let [left, score] = [own, scores[i]];
    for (const j of kept) {
      let entry = information(i, j);
      for (let k = 0; k < j; k++) entry -= factor[i * size + k] * factor[j * size + k];
      entry /= factor[j * size + j];
      factor[i * size + j] = entry;
      left -= entry * entry;
      score -= entry * whitened[j];
    }
    if (!(left > DETERMINED * Math.abs(scales?.[i] ?? own))) {
      factor.fill(0, i * size, i * size + i)[i * size + i] = 1;
      continue;
    }
    kept.push(i);
    factor[i * size + i] = Math.sqrt(left);
    whitened[i] = score / Math.sqrt(left);
    if (i < nuisanceCount) continue;
    result.components.push(whitened[i]);
    result.places.push(i - nuisanceCount);
    result.sds.push(Math.sqrt(left));
  }
  solveUpper(factor, size, whitened);
  return { ...result, estimates: whitened.subarray(nuisanceCount) };
}
