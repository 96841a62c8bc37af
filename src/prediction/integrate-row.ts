import type { Family } from "../families/family.js";
import { links } from "../families/links.js";
import { meanOf, moments } from "../families/moments.js";
import { DISPERSION, MEAN, type Point, pairOf, ZERO } from "../families/point.js";
import type { LinearPredictors } from "./means.js";

/**
 * The trapezoid rule's step in a predictor. Means are analytic within π/2 of the real line, which makes the error
 * exp(−π²/step) = 2e-8.
 */
const STEP = 0.55;
/** Its longest step in SDs, at which the normal density itself is integrated to 1e-10. */
const LONGEST_STEP = 0.9;
/** How many SDs it runs on either side, if the integrand does not grow. */
const REACH = 6.5;
/** A bound on the work for absurd variances, whose means overflow in any case. */
const MOST_STEPS = 2000;

/**
 * Visits the nodes of the trapezoid rule for a standard normal x. The integrand depends on predictors that move by at
 * most `steepness` for each unit of x, and it grows no faster than the square of their exponentials.
 */
function overNormal(steepness: number, visit: (x: number, weight: number) => void): void {
  const step = Math.min(LONGEST_STEP, STEP / steepness);
  const steps = Math.min(MOST_STEPS, Math.ceil((REACH + 2 * steepness) / step));
  for (let k = -steps; k <= steps; k++) {
    const weight = (step * Math.exp(-0.5 * (k * step) ** 2)) / Math.sqrt(2 * Math.PI);
    if (weight > 0) visit(k * step, weight);
  }
}

const once: typeof overNormal = (_, visit) => visit(0, 1);

/**
 * E y over a row's jointly normal predictors, whose means the point holds. With `needsVariance`, it also writes Var y
 * to the point.
 */
export function integrateRow(
  family: Family,
  point: Point,
  { spread, covariances }: Pick<LinearPredictors, "spread" | "covariances">,
  row: number,
  needsVariance: boolean,
): number {
  // Without moments of its own, a family's mean is the inverse link, on which the other predictors have no bearing.
  if (covariances && (needsVariance || family.moments))
    return integrateJointly(family, point, (k, l) => covariances[pairOf(k, l)]?.[row] ?? 0);
  if (!needsVariance) return meanOf(family, point, spread ? spread[row] : 0);
  moments(family, point, spread ? spread[row] : 0);
  return point.mean;
}

/**
 * Takes the predictors in turn, each given those before it: the log dispersion, η, and the logit ζ of a structural zero.
 * The moments of y are linear in the probability of such a zero, so ζ needs only that probability's mean. If ζ is
 * independent of η, the family integrates over η by itself.
 */
function integrateJointly(family: Family, point: Point, covariance: (k: number, l: number) => number): number {
  const { eta, logDispersion, zeroLogit } = point;
  // The Cholesky factor of the covariance: how each predictor loads on two standard normals, and what ζ has left.
  const dispersionSd = Math.sqrt(covariance(DISPERSION, DISPERSION));
  const etaOnFirst = dispersionSd && covariance(MEAN, DISPERSION) / dispersionSd;
  const zeroOnFirst = dispersionSd && covariance(ZERO, DISPERSION) / dispersionSd;
  const etaSd = Math.sqrt(Math.max(0, covariance(MEAN, MEAN) - etaOnFirst ** 2));
  const zeroOnSecond = etaSd && (covariance(ZERO, MEAN) - zeroOnFirst * etaOnFirst) / etaSd;
  const zeroSpread = Math.max(0, covariance(ZERO, ZERO) - zeroOnFirst ** 2 - zeroOnSecond ** 2);

  // Under the identity link the moments are polynomials in η, which the rule integrates at any step.
  const curved = family.link.name === "identity" ? 0 : 1;
  const firstSteepness = Math.max(dispersionSd, curved * Math.abs(etaOnFirst), Math.abs(zeroOnFirst));
  const secondSteepness = Math.max(curved * etaSd, Math.abs(zeroOnSecond));
  let [total, mean, sumOfSquares] = [0, 0, 0];
  (dispersionSd ? overNormal : once)(firstSteepness, (first, firstWeight) => {
    point.logDispersion = logDispersion + dispersionSd * first;
    (zeroOnSecond ? overNormal : once)(secondSteepness, (second, secondWeight) => {
      point.eta = eta + etaOnFirst * first + etaSd * second;
      point.zeroLogit = averagedLogit(zeroLogit + zeroOnFirst * first + zeroOnSecond * second, zeroSpread);
      moments(family, point, zeroOnSecond ? 0 : etaSd * etaSd);
      // Welford's update keeps its digits where the mean is far larger than the SD.
      const weight = firstWeight * secondWeight;
      const gap = point.mean - mean;
      total += weight;
      mean += total && (weight / total) * gap;
      sumOfSquares += weight * (point.variance + gap * (point.mean - mean));
    });
  });
  [point.eta, point.logDispersion, point.zeroLogit] = [eta, logDispersion, zeroLogit];
  point.variance = sumOfSquares / total;
  return mean;
}

/** The logit of the mean of a probability whose own logit is normal. The smaller tail is averaged, to keep its digits. */
function averagedLogit(centre: number, spread: number): number {
  if (spread === 0) return centre;
  const { apply, marginalMean } = links.logit;
  return centre > 0 ? -apply(marginalMean(-centre, spread)) : apply(marginalMean(centre, spread));
}
