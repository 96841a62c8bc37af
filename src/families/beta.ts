import { digamma, incompleteBeta, logGamma, logistic, trigamma } from "../numeric/special.js";
import { binomial } from "./binomial.js";
import type { Family } from "./family.js";
import { rememberLast } from "./family.js";
import { links } from "./links.js";
import { DISPERSION, MEAN, pairOf } from "./point.js";

/** log Γ(φ), with its derivative in log φ and minus its second derivative. */
const normalizer = rememberLast((precision) => {
  const score = precision * digamma(precision);
  return { value: logGamma(precision), score, curvature: -score - precision * precision * trigamma(precision) };
});

/** y between 0 and 1 with mean μ and precision φ: a beta distribution with shapes μφ and (1 − μ)φ. */
export const beta: Family = {
  name: "beta",
  title: "beta",
  link: links.logit,
  discrete: false,
  support: { holds: (y) => y > 0 && y < 1, wanted: "numbers strictly between 0 and 1" },
  dispersion: {
    option: "dispersion",
    term: "precision",
    guess: (mean, variance) => Math.max(1, (2 * mean * (1 - mean)) / variance),
  },
  // The binomial likelihood has the same mean, and is concave.
  simpler: { ...binomial(links.logit), discrete: false },
  addConstant(point) {
    const { value, score, curvature } = normalizer(point.dispersion);
    point.logKernel += value - Math.log(point.y * (1 - point.y));
    point.scores[DISPERSION] += score;
    point.curvatures[pairOf(DISPERSION, DISPERSION)] += curvature;
  },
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
    const firstBend = trigamma(first);
    const secondBend = trigamma(second);
    const score = slope * (firstScore - secondScore);
    const dispersionScore = first * firstScore + second * secondScore;
    point.score = score;
    point.curvature = slope * slope * (firstBend + secondBend) - (score * (second - first)) / precision;
    point.scores[DISPERSION] = dispersionScore;
    point.curvatures[pairOf(DISPERSION, MEAN)] = slope * (first * firstBend - second * secondBend) - score;
    point.curvatures[pairOf(DISPERSION, DISPERSION)] =
      first * first * firstBend + second * second * secondBend - dispersionScore;
  },
  variance: (mean, precision) => (mean * (1 - mean)) / (1 + precision),
  linkVariance: (mean, precision) => trigamma(mean * precision) + trigamma((1 - mean) * precision),
  cdf: ({ y, eta, dispersion }) => incompleteBeta(y, dispersion * logistic(eta), dispersion * logistic(-eta)),
  draw({ eta, dispersion }, random) {
    const y = random.beta(dispersion * logistic(eta), dispersion * logistic(-eta));
    return Math.max(Number.MIN_VALUE, Math.min(y, 1 - Number.EPSILON));
  },
};
