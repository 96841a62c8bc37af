import { exp } from "../numeric/exp.js";
import { incompleteGamma, logFactorial } from "../numeric/special.js";
import type { Family } from "./family.js";
import { links } from "./links.js";
import { DISPERSION, MEAN, type Point, pairOf, SHAPE } from "./point.js";
import { poisson } from "./poisson.js";
import { addTweedieSeries, POWER_MARGIN, powerOf, strideFor } from "./tweedie-series.js";

/** A power this close to 1 or 2 is on its boundary. */
const AT_BOUNDARY = 1e-3;

/** y is the sum of a Poisson number of gamma variates, which have this scale and the shape α. */
function summandsOf({ eta, dispersion: phi, shape }: Point) {
  const { below, above, alpha } = powerOf(shape[0]);
  return { expected: Math.exp(above * eta) / (phi * above), alpha, scale: phi * below * Math.exp(below * eta), below };
}

function cdf(point: Point): number {
  const { expected, alpha, scale, below } = summandsOf(point);
  if (point.y === 0 || expected === 0) return Math.exp(-expected);
  if (!(expected < 1e14)) return +(point.y > Math.exp(point.eta));
  // Each term is a Poisson probability times a gamma distribution function, and the step must resolve both.
  const centre = Math.floor(expected);
  const stride = centre > 100 ? strideFor(centre, Math.sqrt(centre * below)) : 1;
  const logExpected = Math.log(expected);
  let [total, mass] = [0, 0];
  for (const step of [-stride, stride]) {
    for (let count = step < 0 ? centre : centre + step; count >= 0; count += step) {
      const chance = exp(count * logExpected - expected - logFactorial(count));
      if (chance < 1e-16 * mass) break;
      mass += chance;
      total += chance * (count ? incompleteGamma(count * alpha, point.y / scale) : 1);
    }
  }
  return total / mass;
}

/**
 * Amounts from 0 up, with mean μ = e^η, variance φμᵖ for 1 < p < 2, and a positive probability of exactly 0:
 * log p(y) = −(y μ¹⁻ᵖ/(p − 1) + μ²⁻ᵖ/(2 − p))/φ, plus a series that is free of μ and absent at y = 0.
 */
export const tweedie: Family = {
  name: "tweedie",
  title: "Tweedie",
  link: links.log,
  discrete: false,
  massAtZero: true,
  logConcave: true,
  support: { holds: (y) => y >= 0 && Number.isFinite(y), wanted: "numbers from 0 up" },
  // The Poisson likelihood has the same mean, and needs no power.
  simpler: poisson,
  dispersion: { option: "dispersion", term: "phi", guess: (mean, variance) => variance / (2 * mean ** 1.5) },
  shape: {
    component: "dispersion",
    terms: () => ["power"],
    transform: {
      toReported: (raw) => powerOf(raw).power,
      toRaw: (power) => Math.log(Math.max(power - 1 - POWER_MARGIN, 1e-12) / Math.max(2 - power - POWER_MARGIN, 1e-12)),
      range: [1, 2],
    },
    start: () => Float64Array.of(0),
  },
  boundaryNote({ shape }, response) {
    const { below, above } = powerOf(shape[0]);
    if (above < AT_BOUNDARY)
      return `power is on its boundary, 2: ${response} is like gamma amounts, so use that family.`;
    return below < AT_BOUNDARY
      ? `power is on its boundary, 1: ${response} takes only multiples of one amount, so use a family of counts.`
      : undefined;
  },
  addConstant(point) {
    if (point.y > 0) addTweedieSeries(point);
  },
  evaluate(point) {
    const { y, scores, curvatures } = point;
    const { below, above, slope, bend } = powerOf(point.shape[0]);
    const eta = Math.max(-300, Math.min(point.eta, 300));
    const falling = y * exp(-below * eta - point.logDispersion);
    const rising = exp(above * eta - point.logDispersion);
    const first = falling / below;
    const second = rising / above;
    // The logarithms of those two terms fall with p at these rates.
    const firstRate = eta + 1 / below;
    const secondRate = eta - 1 / above;
    const byPower = first * firstRate + second * secondRate;
    point.logKernel = -first - second;
    point.score = falling - rising;
    point.curvature = below * falling + above * rising;
    scores[DISPERSION] = first + second;
    scores[SHAPE] = slope * byPower;
    curvatures[pairOf(DISPERSION, MEAN)] = falling - rising;
    curvatures[pairOf(DISPERSION, DISPERSION)] = first + second;
    curvatures[pairOf(SHAPE, MEAN)] = slope * eta * (falling - rising);
    curvatures[pairOf(SHAPE, DISPERSION)] = slope * byPower;
    const twiceByPower =
      first * (firstRate * firstRate + 1 / (below * below)) + second * (secondRate * secondRate + 1 / (above * above));
    curvatures[pairOf(SHAPE, SHAPE)] = slope * slope * twiceByPower - bend * byPower;
  },
  variance: (mean, phi, shape) => phi * mean ** powerOf(shape[0]).power,
  linkVariance: (mean, phi, shape) => Math.log1p(phi * mean ** -powerOf(shape[0]).above),
  totalVariance({ eta, dispersion: phi, shape, weight }, spread) {
    const { power } = powerOf(shape[0]);
    return (
      (phi * links.log.marginalMean(power * eta, power * power * spread)) / weight +
      links.log.marginalVariance(eta, spread)
    );
  },
  cdf,
  draw(point, random) {
    const { expected, alpha, scale } = summandsOf(point);
    const count = random.poisson(expected);
    return count && Math.max(scale * random.gamma(count * alpha), Number.MIN_VALUE);
  },
};
