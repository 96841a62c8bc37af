import { exp } from "../numeric/exp.js";
import { digamma, incompleteBeta, logFactorial, logGamma } from "../numeric/special.js";
import { counts, type Family } from "./family.js";
import { links } from "./links.js";

/** Past this θ, differences of log Γ lose digits and Stirling's series has them all. */
const LARGE = 1e3;

/**
 * Counts with mean μ = e^η and variance μ + μ²/θ, written so that it tends smoothly to the Poisson:
 * log p(y) = yη − (y + θ) log(1 + μ/θ) + log(Γ(y + θ) / (Γ(θ) θʸ y!)).
 */
export const negbin: Family = {
  name: "negbin",
  title: "negative binomial",
  link: links.log,
  discrete: true,
  support: counts,
  dispersion: {
    term: "theta",
    guess: (mean, variance) => Math.min(20, (2 * mean ** 2) / Math.max(variance - mean, 0)),
  },
  logConstant(y, weight, theta) {
    const rising =
      theta < LARGE
        ? logGamma(y + theta) - logGamma(theta) - y * Math.log(theta)
        : (theta + y - 0.5) * Math.log1p(y / theta) - y - y / (12 * theta * (theta + y));
    return weight * (rising - logFactorial(y));
  },
  constantScore(y, weight, theta) {
    const difference =
      theta < LARGE
        ? digamma(y + theta) - digamma(theta)
        : Math.log1p(y / theta) + y / (2 * theta * (theta + y)) + (theta ** -2 - (theta + y) ** -2) / 12;
    return weight * (theta * difference - y);
  },
  evaluate(point) {
    const { y, eta, dispersion: theta } = point;
    const mean = exp(Math.min(eta, 300));
    const share = mean / (theta + mean);
    const logRatio = Math.log1p(mean / theta);
    point.logKernel = y * Math.min(eta, 300) - (y + theta) * logRatio;
    point.score = y - (y + theta) * share;
    point.curvature = ((y + theta) * share * theta) / (theta + mean);
    point.dispersionScore = (y + theta) * share - theta * logRatio;
  },
  sweep(
    { y, weight, dispersion: theta },
    { count, level, factors, logs, derivatives, at, scores, curvatures, dispersionScores },
  ) {
    const size = weight * (y + theta);
    const scale = level / theta;
    for (let k = 0; k < count; k++) {
      const ratio = scale * factors[k];
      // The plain logarithm is faster, and as good until θ multiplies its rounding error.
      const logRatio = theta < LARGE ? Math.log(1 + ratio) : Math.log1p(ratio);
      logs[k] -= size * logRatio;
      if (!derivatives) continue;
      const rest = 1 / (1 + ratio);
      const expected = size * ratio * rest;
      scores[at + k] = weight * y - expected;
      curvatures[at + k] = expected * rest;
      dispersionScores[k] += expected - weight * theta * logRatio;
    }
  },
  variance: (mean, theta) => mean + (mean * mean) / theta,
  linkVariance: (mean, theta) => Math.log1p(1 / mean + 1 / theta),
  cdf({ y, eta, dispersion: theta }) {
    const mean = Math.exp(Math.min(eta, 300));
    if (y > 200 || mean > 500) return incompleteBeta(theta / (theta + mean), theta, y + 1);
    const share = mean / (theta + mean);
    let total = 1;
    for (let k = y; k > 0; k--) total = 1 + (total * share * (theta + k - 1)) / k;
    return total * Math.exp(-theta * Math.log1p(mean / theta));
  },
  draw: ({ eta, dispersion: theta }, random) => random.poisson((Math.exp(eta) * random.gamma(theta)) / theta),
};
