import { bonferroni, type Evidence, twoSided } from "../score-tests/evidence.js";

/** Estimates of skewness and excess kurtosis, each as precise as in a normal sample of `count` values. */
export interface ResidualShape {
  skewness: number;
  kurtosis: number;
  count: number;
}

/** By how much correlation between the values multiplies the variances of their third and fourth powers' sums. */
export interface Inflation {
  third: number;
  fourth: number;
}

/**
 * From posterior means of the third and fourth Hermite polynomials. A value that keeps the share λ of its variance
 * has sums with variances 6λ³ and 24λ⁴.
 */
class ShapeSums {
  private third = 0;
  private fourth = 0;
  private readonly powers = new Float64Array(3);

  add(third: number, fourth: number, share: number): void {
    this.third += third;
    this.fourth += fourth;
    this.powers[0] += share * share;
    this.powers[1] += share * share * share;
    this.powers[2] += share * share * share * share;
  }

  shape(inflation: Inflation = { third: 1, fourth: 1 }): ResidualShape {
    const [squares, cubes, fourths] = this.powers;
    const count = squares ** 2 / (fourths * inflation.fourth);
    return {
      skewness: this.third / Math.sqrt(cubes * inflation.third * count),
      kurtosis: this.fourth / Math.sqrt(fourths * inflation.fourth * count),
      count,
    };
  }
}

/** The sums for normal posterior means with variances `shares`, after centring and scaling. A share of 0 is left out. */
function normalSums(means: Float64Array, shares: Float64Array): ShapeSums {
  let [total, weight, squares] = [0, 0, 0];
  for (let j = 0; j < shares.length; j++) {
    if (!(shares[j] > 0)) continue;
    total += means[j];
    weight += shares[j];
  }
  const centre = total / weight;
  for (let j = 0; j < shares.length; j++) if (shares[j] > 0) squares += (means[j] - centre * shares[j]) ** 2;
  const unit = Math.sqrt(weight / squares);
  const sums = new ShapeSums();
  for (let j = 0; j < shares.length; j++) {
    const share = shares[j];
    const x = (means[j] - centre * share) * unit;
    if (share > 0) sums.add(x * (x * x - 3 * share), x * x * (x * x - 6 * share) + 3 * share * share, share);
  }
  return sums;
}

/** PosteriorMoments that are not normal come with the means of their third and fourth Hermite polynomials. */
export interface PosteriorMoments {
  means: Float64Array;
  third?: Float64Array;
  fourth?: Float64Array;
}

/** The shape of some standardized values, from their posteriors. `shares` is 0 for those that are left out. */
export function shapeOf(
  { means, third, fourth }: PosteriorMoments,
  shares: Float64Array,
  inflation?: Inflation,
): ResidualShape {
  if (!third || !fourth) return normalSums(means, shares).shape(inflation);
  const sums = new ShapeSums();
  for (let j = 0; j < shares.length; j++) if (shares[j] > 0) sums.add(third[j], fourth[j], shares[j]);
  return sums.shape(inflation);
}

/** D'Agostino's (1970) normal deviate of a sample skewness. */
function skewnessDeviate({ skewness, count: n }: ResidualShape): number {
  const y = skewness * Math.sqrt(((n + 1) * (n + 3)) / (6 * (n - 2)));
  const beta = (3 * (n * n + 27 * n - 70) * (n + 1) * (n + 3)) / ((n - 2) * (n + 5) * (n + 7) * (n + 9));
  const square = Math.sqrt(2 * (beta - 1)) - 1;
  return Math.asinh(y * Math.sqrt((square - 1) / 2)) / Math.sqrt(Math.log(square) / 2);
}

/** Anscombe and Glynn's (1983) normal deviate of a sample kurtosis. */
function kurtosisDeviate({ kurtosis, count: n }: ResidualShape): number {
  const x = (kurtosis + 6 / (n + 1)) / Math.sqrt((24 * n * (n - 2) * (n - 3)) / ((n + 1) ** 2 * (n + 3) * (n + 5)));
  const skew =
    ((6 * (n * n - 5 * n + 2)) / ((n + 7) * (n + 9))) * Math.sqrt((6 * (n + 3) * (n + 5)) / (n * (n - 2) * (n - 3)));
  const a = 6 + (8 / skew) * (2 / skew + Math.sqrt(1 + 4 / skew ** 2));
  const inner = Math.max(1 + x * Math.sqrt(2 / (a - 4)), 0.01);
  return (1 - 2 / (9 * a) - Math.cbrt((1 - 2 / a) / inner)) / Math.sqrt(2 / (9 * a));
}

const FEWEST = 10;

export interface ShapeTest extends Evidence {
  /** How the shape departs most. */
  fault: "skewed to the right" | "skewed to the left" | "heavy-tailed" | "light-tailed or in two groups";
  /** The skewness or the excess kurtosis. */
  value: number;
  measure: string;
  negligible: boolean;
}

/** The more extreme of skewness and kurtosis, allowing for there being two. Their normal `deviates` may be given. */
export function shapeTest(shape: ResidualShape, deviates?: number[]): ShapeTest | undefined {
  const { skewness, kurtosis, count } = shape;
  if (!(count >= FEWEST && Number.isFinite(skewness + kurtosis))) return undefined;
  const [skew, tails] = deviates ?? [skewnessDeviate(shape), kurtosisDeviate(shape)];
  const strongest = twoSided(Math.max(Math.abs(skew), Math.abs(tails)));
  // A skewed distribution seldom has a normal kurtosis, so clear skewness is the better description.
  const isSkew = Math.abs(skew) > Math.abs(tails) || (Math.abs(skew) > 3 && tails < 0);
  const faults = isSkew
    ? (["skewed to the left", "skewed to the right"] as const)
    : (["light-tailed or in two groups", "heavy-tailed"] as const);
  return {
    ...bonferroni(strongest, 2),
    fault: faults[+((isSkew ? skew : tails) > 0)],
    value: isSkew ? skewness : kurtosis,
    measure: isSkew ? "skewness" : "excess kurtosis",
    negligible: Math.abs(skewness) < 0.2 && Math.abs(kurtosis) < 0.4,
  };
}
