import { exp } from "../numeric/exp.js";
import { binomial } from "./binomial.js";
import { type Family, logDensity } from "./family.js";
import type { Link } from "./links.js";
import { DISPERSION, MEAN, Point, pairOf } from "./point.js";
import { RisingFactorial } from "./rising.js";

/** Past this many times the number of trials, φ leaves the counts binomial for every purpose. */
const BINOMIAL_LIKE = 1e5;
/** Below this φ, the trials of a row all succeed or all fail. */
const ALL_OR_NONE = 1e-4;

const rising = new RisingFactorial();

/** Adds the part of log p(y) that depends on φ alone. */
function addNormalizer(point: Point): void {
  const { weight: trials } = point;
  rising.evaluate(point.dispersion, point.logDispersion, trials);
  point.logKernel -= rising.value / trials;
  point.scores[DISPERSION] -= rising.score / trials;
  point.curvatures[pairOf(DISPERSION, DISPERSION)] -= rising.curvature / trials;
}

/** Adds the part of the successes, or of the failures. `trial` holds the log probability of one, with its derivatives. */
function addOutcomes(point: Point, trial: Point, count: number): void {
  if (count === 0) return;
  const { scores, curvatures } = point;
  const perTrial = 1 / point.weight;
  const logShape = trial.logKernel + point.logDispersion;
  rising.evaluate(exp(logShape), logShape, count);
  const pull = (count + rising.score) * perTrial;
  const bend = rising.curvature * perTrial;
  point.logKernel += (count * trial.logKernel + rising.value) * perTrial;
  point.score += pull * trial.score;
  point.curvature += pull * trial.curvature + bend * trial.score * trial.score;
  scores[DISPERSION] += rising.score * perTrial;
  curvatures[pairOf(DISPERSION, MEAN)] += bend * trial.score;
  curvatures[pairOf(DISPERSION, DISPERSION)] += bend;
}

/**
 * The share of n trials that succeed, when their common probability has a beta distribution with shapes μφ and
 * (1 − μ)φ. With R(x, k) = x (x + 1) … (x + k − 1) / xᵏ, k successes have their binomial probability times
 * R(μφ, k) R((1 − μ)φ, n − k) / R(φ, n), which tends smoothly to 1 as φ grows.
 */
export function betabinomial(link: Link): Family {
  const simpler = binomial(link);
  const isLogit = link.name === "logit";
  const trial = new Point();
  const other = new Point();
  const family: Family = {
    name: "betabinomial",
    title: "beta-binomial",
    link,
    discrete: true,
    support: simpler.support,
    trials: true,
    simpler,
    contains: { name: "binomial", onBoundary: true },
    dispersion: {
      option: "dispersion",
      term: "precision",
      guess: (mean, variance) => Math.max(2, Math.min(50, (3 * mean * (1 - mean)) / variance)),
    },
    boundaryNote({ dispersion: precision }, response) {
      if (precision < ALL_OR_NONE)
        return `precision is on its boundary, 0: the trials of each row of ${response} all succeed or all fail, so count each row as one binomial trial.`;
      return precision > BINOMIAL_LIKE
        ? `precision has no finite estimate: ${response} varies no more than binomial counts, so use that family.`
        : undefined;
    },
    addConstant(point) {
      simpler.addConstant(point);
      if (point.y > 0) addNormalizer(point);
    },
    evaluate(point) {
      const { y, eta, weight: trials, scores, curvatures } = point;
      const successes = Math.round(y * trials);
      point.logKernel = point.score = point.curvature = scores[DISPERSION] = 0;
      curvatures[pairOf(DISPERSION, MEAN)] = curvatures[pairOf(DISPERSION, DISPERSION)] = 0;
      trial.eta = eta;
      trial.y = 1;
      simpler.evaluate(trial);
      addOutcomes(point, trial, successes);
      trial.y = 0;
      if (isLogit) {
        // log(1 − μ) = log μ − η.
        trial.logKernel -= eta;
        trial.score -= 1;
      } else simpler.evaluate(trial);
      addOutcomes(point, trial, trials - successes);
      // Zero inflation needs the whole probability of a zero in the kernel.
      if (y === 0) addNormalizer(point);
    },
    variance: simpler.variance,
    // A single trial succeeds with probability μ, whatever φ is.
    linkVariance: simpler.linkVariance,
    totalVariance({ eta, dispersion: precision, weight: trials }, spread) {
      const mean = spread ? link.marginalMean(eta, spread) : link.inverse(eta);
      const between = spread ? link.marginalVariance(eta, spread) : 0;
      return ((mean * (1 - mean) - between) * (precision + trials)) / (trials * (precision + 1)) + between;
    },
    cdf(point) {
      const { y, eta, dispersion: precision, weight: trials } = point;
      if (y >= 1) return 1;
      const mean = Math.max(1e-100, Math.min(link.inverse(eta), 1 - Number.EPSILON));
      // The sum runs down from p(y), by the ratios of successive probabilities.
      let logTerm = logDensity(family, other.copy(point));
      let total = Math.exp(logTerm);
      for (let k = Math.round(y * trials); k > 0; k--) {
        const failures = trials - k;
        logTerm += Math.log(
          (k * ((1 - mean) * precision + failures)) / ((failures + 1) * (mean * precision + (k - 1))),
        );
        total += exp(logTerm);
      }
      return Math.min(total, 1);
    },
    draw({ eta, dispersion: precision, weight }, random) {
      const trials = Math.max(1, Math.round(weight));
      const mean = link.inverse(eta);
      const chance = random.beta(mean * precision, (1 - mean) * precision);
      // With tiny shapes both of the beta's gamma variates round to 0, and it is then 0 or 1.
      return random.binomial(trials, Number.isNaN(chance) ? +(random.uniform() < mean) : chance) / trials;
    },
  };
  return family;
}
