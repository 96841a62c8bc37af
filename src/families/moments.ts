import type { Family } from "./family.js";
import type { Point } from "./point.js";

/**
 * Writes the mean and variance of y when its linear predictor is N(η, `spread`); 0 gives the conditional ones.
 * Var y = E V(μ)/w + Var μ, and as V is quadratic, E V(μ) is its average at one SD either side of E μ.
 */
export function moments(family: Family, point: Point, spread: number): void {
  if (family.moments) {
    family.moments(point, spread);
    return;
  }
  const { eta, dispersion, shape, weight } = point;
  const mean = meanOf(family, point, spread);
  point.mean = mean;
  if (family.totalVariance) {
    point.variance = family.totalVariance(point, spread);
    return;
  }
  // A single trial is 0 or 1, whatever its probability is mixed over.
  if (spread === 0 || (family.trials && weight === 1)) {
    point.variance = family.variance(mean, dispersion, shape) / weight;
    return;
  }
  const between = family.link.marginalVariance(eta, spread);
  const sd = Math.sqrt(between);
  point.variance =
    (family.variance(mean - sd, dispersion, shape) + family.variance(mean + sd, dispersion, shape)) / (2 * weight) +
    between;
}

/** The mean alone. */
export function meanOf(family: Family, point: Point, spread: number): number {
  if (!family.moments) return spread ? family.link.marginalMean(point.eta, spread) : family.link.inverse(point.eta);
  family.moments(point, spread);
  return point.mean;
}
