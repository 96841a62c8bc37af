import { digamma, incompleteBeta, logGamma, logistic, trigamma } from "../numeric/special.js";
import type { Family } from "./family.js";
import { links } from "./links.js";

/** y between 0 and 1 with mean μ and precision φ: a beta distribution with shapes μφ and (1 − μ)φ. */
export const beta: Family = {
  name: "beta",
  title: "beta",
  link: links.logit,
  discrete: false,
  support: { holds: (y) => y > 0 && y < 1, wanted: "numbers strictly between 0 and 1" },
  dispersion: { term: "precision", guess: (mean, variance) => (2 * mean * (1 - mean)) / variance },
  logConstant: (y, weight, precision) => weight * (logGamma(precision) - Math.log(y * (1 - y))),
  constantScore: (_, weight, precision) => weight * precision * digamma(precision),
  evaluate(point) {
    const { y, dispersion: precision } = point;
    const eta = Math.max(-200, Math.min(point.eta, 200));
    const first = precision * logistic(eta);
    const second = precision * logistic(-eta);
    const slope = (first * second) / precision;
    const firstScore = Math.log(y) - digamma(first);
    const secondScore = Math.log1p(-y) - digamma(second);
    if (point.needsKernel) {
      point.logKernel = first * Math.log(y) + second * Math.log1p(-y) - logGamma(first) - logGamma(second);
    }
    point.score = slope * (firstScore - secondScore);
    point.curvature =
      slope * slope * (trigamma(first) + trigamma(second)) - (point.score * (second - first)) / precision;
    point.dispersionScore = first * firstScore + second * secondScore;
  },
  variance: (mean, precision) => (mean * (1 - mean)) / (1 + precision),
  linkVariance: (mean, precision) => trigamma(mean * precision) + trigamma((1 - mean) * precision),
  cdf: ({ y, eta, dispersion }) => incompleteBeta(y, dispersion * logistic(eta), dispersion * logistic(-eta)),
  draw({ eta, dispersion }, random) {
    const y = random.beta(dispersion * logistic(eta), dispersion * logistic(-eta));
    return Math.max(Number.MIN_VALUE, Math.min(y, 1 - Number.EPSILON));
  },
};
