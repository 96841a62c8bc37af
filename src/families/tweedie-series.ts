import { exp } from "../numeric/exp.js";
import { digamma, logFactorial, logGamma, logistic, trigamma } from "../numeric/special.js";
import { rememberLast } from "./family.js";
import { DISPERSION, type Point, pairOf, SHAPE } from "./point.js";

/** The power stays this far from 1 and 2, where the kernel and the series grow without limit and cancel each other. */
export const POWER_MARGIN = 1e-6;
/** A term this far below the largest, on the log scale, ends a sum. */
const NEGLIGIBLE = -36;
/** So many values of the gamma functions are kept for one power. */
const KEPT = 2048;

/** The power p, with its first two derivatives in the raw parameter, and the shape α of each gamma summand. */
export const powerOf = rememberLast((raw) => {
  const share = logistic(raw);
  const width = 1 - 2 * POWER_MARGIN;
  const below = POWER_MARGIN + width * share;
  const above = POWER_MARGIN + width * logistic(-raw);
  const slope = width * share * logistic(-raw);
  return { power: 1 + below, below, above, alpha: above / below, slope, bend: slope * (1 - 2 * share) };
});

/** For the number j of summands: log j! + log Γ(jα), j ψ(jα) and j² ψ′(jα). All rows share them. */
const gammas = new Float64Array(3 * (KEPT + 1));
const alphas = new Float64Array(KEPT + 1);

/** Returns the place of those three in `gammas`. A j too large to keep takes the place of 0. */
function gammasAt(count: number, alpha: number): number {
  const place = count > KEPT ? 0 : count;
  if (place && alphas[place] === alpha) return 3 * place;
  alphas[place] = alpha;
  gammas[3 * place] = logFactorial(count) + logGamma(count * alpha);
  gammas[3 * place + 1] = count * digamma(count * alpha);
  gammas[3 * place + 2] = count * count * trigamma(count * alpha);
  return 3 * place;
}

/**
 * A smooth bell of terms with this SD, far from the end of its range, can be summed with a longer step. As in the
 * trapezoid rule, the relative error is exp(−2π² (SD/step)²).
 */
export const strideFor = (centre: number, sd: number): number =>
  centre > 10 * sd ? Math.max(1, Math.floor(sd / 1.5)) : 1;

/**
 * Adds log(W/y) with its derivatives in log φ and the raw power, for y > 0 (Dunn and Smyth 2005). Here
 * W = Σⱼ exp(jz) / (j! Γ(jα)) over j ≥ 1, and z = α log(y/(p − 1)) − (1 + α) log φ − log(2 − p).
 * The derivatives of log W are the means and covariances of those of its log terms, weighted by the terms.
 */
export function addTweedieSeries(point: Point): void {
  const { y, logDispersion, scores, curvatures } = point;
  const { below, above, alpha, slope, bend } = powerOf(point.shape[0]);
  const logY = Math.log(y);
  const logScaled = logY - Math.log(below) - logDispersion;
  const z = alpha * logScaled - logDispersion - Math.log(above);
  // The first two derivatives of α and z in p.
  const alphaSlope = -1 / (below * below);
  const alphaBend = (-2 * alphaSlope) / below;
  const zSlope = alphaSlope * logScaled - alpha / below + 1 / above;
  const zBend = alphaBend * logScaled - (2 * alphaSlope) / below - alpha * alphaSlope + 1 / (above * above);

  let centre = Math.max(1, Math.round(exp(above * logY - logDispersion) / above));
  if (!(centre < 1e14)) {
    point.logKernel = Number.NaN;
    return;
  }
  // With a power near 1 the terms fall so fast that the neighbour may be far larger.
  const logTermAt = (count: number) => count * z - gammas[gammasAt(count, alpha)];
  if (alpha > 10)
    for (const step of [-1, 1]) if (centre + step > 0 && logTermAt(centre + step) > logTermAt(centre)) centre += step;
  const stride = strideFor(centre, Math.sqrt(centre * below));
  const peak = logTermAt(centre);
  const peakSlope = centre * zSlope - alphaSlope * gammas[gammasAt(centre, alpha) + 1];
  let [total, byCount, byPower, countSquares, products, powerSquares] = [0, 0, 0, 0, 0, 0];
  for (let step = -stride; step <= stride; step += 2 * stride) {
    for (let count = step < 0 ? centre : centre + step; count >= 1; count += step) {
      const at = gammasAt(count, alpha);
      const logTerm = count * z - gammas[at] - peak;
      if (!(logTerm > NEGLIGIBLE)) break;
      const term = exp(logTerm);
      const apart = count - centre;
      const powerSlope = count * zSlope - alphaSlope * gammas[at + 1] - peakSlope;
      const powerBend = count * zBend - alphaBend * gammas[at + 1] - alphaSlope * alphaSlope * gammas[at + 2];
      total += term;
      byCount += term * apart;
      byPower += term * powerSlope;
      countSquares += term * apart * apart;
      products += term * apart * powerSlope;
      powerSquares += term * (powerSlope * powerSlope + powerBend);
    }
  }
  byCount /= total;
  byPower /= total;
  const powerScore = peakSlope + byPower;
  point.logKernel += peak + Math.log(total * stride) - logY;
  scores[DISPERSION] -= (centre + byCount) / below;
  scores[SHAPE] += slope * powerScore;
  curvatures[pairOf(DISPERSION, DISPERSION)] += alphaSlope * (countSquares / total - byCount * byCount);
  curvatures[pairOf(SHAPE, DISPERSION)] +=
    slope * (alphaSlope * (centre + byCount) + (products / total - byCount * byPower) / below);
  curvatures[pairOf(SHAPE, SHAPE)] -= slope * slope * (powerSquares / total - byPower * byPower) + bend * powerScore;
}
