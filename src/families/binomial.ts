import { logNormalCdf } from "../numeric/distributions.js";
import { exp } from "../numeric/exp.js";
import { logOnePlus } from "../numeric/log.js";
import { incompleteBeta, LOG_TWO_PI, logFactorial, logistic, softplus } from "../numeric/special.js";
import type { Family } from "./family.js";
import { CAP_SHARPNESS, type Link } from "./links.js";
import type { NodeSums } from "./node-sums.js";
import { MEAN, type Point } from "./point.js";

/** Of the distribution whose distribution function is the inverse link. */
const LATENT_VARIANCES: Record<string, number> = {
  logit: Math.PI ** 2 / 3,
  probit: 1,
  cloglog: Math.PI ** 2 / 6,
  log: 1,
};

function evaluateLogit(point: Point): void {
  const { y, eta } = point;
  const odds = exp(-Math.abs(eta));
  const larger = 1 / (1 + odds);
  const smaller = odds * larger;
  if (point.needsKernel) point.logKernel = y * eta - Math.max(eta, 0) - Math.log1p(odds);
  point.score = eta > 0 ? y - 1 + smaller : y - smaller;
  point.curvature = smaller * larger;
}

function sweepLogit({ y, weight }: Point, nodes: NodeSums): number {
  const { count, level, factors, logs, divisors, at } = nodes;
  if (weight === 1) for (let k = 0; k < count; k++) divisors[k] *= 1 + level * factors[k];
  else for (let k = 0; k < count; k++) logs[k] -= weight * logOnePlus(level * factors[k]);
  if (!nodes.derivatives) return weight * y;
  const scores = nodes.scores[MEAN];
  const curvatures = nodes.curvatures[0];
  for (let k = 0; k < count; k++) {
    const odds = level * factors[k];
    const failure = 1 / (1 + odds);
    const success = odds * failure;
    scores[at + k] = weight * (y - success);
    curvatures[at + k] = weight * success * failure;
  }
  return weight * y;
}

/** With r = φ(x)/Φ(x), log Φ(x) has slope r and curvature r (x + r). Successes have x = η, failures x = −η. */
function evaluateProbit(point: Point): void {
  point.logKernel = point.score = point.curvature = 0;
  for (let sign = -1; sign <= 1; sign += 2) {
    const share = sign > 0 ? point.y : 1 - point.y;
    if (share === 0) continue;
    const x = sign * point.eta;
    const logProbability = logNormalCdf(x);
    const ratio = exp(-0.5 * (x * x + LOG_TWO_PI) - logProbability);
    point.logKernel += share * logProbability;
    point.score += share * sign * ratio;
    point.curvature += share * ratio * (x + ratio);
  }
}

/** With h = e^η, a failure has log probability −h, and a success log(1 − e^−h). */
function evaluateCloglog(point: Point): void {
  const { y, eta } = point;
  const hazard = exp(Math.min(eta, 300));
  point.logKernel = point.score = -(1 - y) * hazard;
  point.curvature = (1 - y) * hazard;
  if (y === 0) return;
  const success = -Math.expm1(-hazard);
  const ratio = eta < -30 ? 1 : hazard / success;
  const slope = ratio * (1 - success);
  point.logKernel += y * (eta < -30 ? eta : Math.log(success));
  point.score += y * slope;
  point.curvature += y * slope * (ratio - 1);
}

/** With log μ = −log(1 + e^−kη)/k for a large k: see `cappedLog`. Both outcomes' log probabilities are concave. */
function evaluateLog(point: Point): void {
  const { y, eta } = point;
  const sharp = CAP_SHARPNESS * eta;
  const logSuccess = -softplus(-sharp) / CAP_SHARPNESS;
  const slope = logistic(-sharp);
  const bend = CAP_SHARPNESS * slope * (1 - slope);
  point.logKernel = y * logSuccess;
  point.score = y * slope;
  point.curvature = y * bend;
  if (y === 1) return;
  // Far past the cap, 1 − μ is e^−kη/k, which would round to 0.
  const isFar = sharp > 30;
  const odds = isFar ? 0 : 1 / Math.expm1(-logSuccess);
  point.logKernel -= (1 - y) * (isFar ? sharp + Math.log(CAP_SHARPNESS) : Math.log1p(odds));
  point.score -= (1 - y) * (isFar ? CAP_SHARPNESS : odds * slope);
  point.curvature += (1 - y) * odds * ((1 + odds) * slope * slope - bend);
}

const KERNELS: Record<string, Family["evaluate"]> = {
  logit: evaluateLogit,
  probit: evaluateProbit,
  cloglog: evaluateCloglog,
  log: evaluateLog,
};

/** The share y of w trials that succeed: log p = log C(w, wy) + w (y log μ + (1 − y) log(1 − μ)). */
export const binomial = (link: Link): Family => ({
  name: "binomial",
  title: "binomial",
  link,
  discrete: true,
  support: { holds: (y) => y >= 0 && y <= 1, wanted: "0 or 1, or proportions with their trials as weights" },
  trials: true,
  logConcave: true,
  range: link.name === "log" ? [Number.NEGATIVE_INFINITY, 0] : undefined,
  addConstant(point) {
    const { y, weight: trials } = point;
    if (y === 0 || y === 1) return;
    const successes = Math.round(y * trials);
    point.logKernel += (logFactorial(trials) - logFactorial(successes) - logFactorial(trials - successes)) / trials;
  },
  evaluate: KERNELS[link.name],
  sweep: link.name === "logit" ? sweepLogit : undefined,
  variance: (mean) => mean * (1 - mean),
  linkVariance: () => LATENT_VARIANCES[link.name],
  cdf({ y, eta, weight }) {
    if (y >= 1) return 1;
    const successes = Math.round(y * weight);
    const failure = 1 - link.inverse(eta);
    if (successes === 0) return weight === 1 ? failure : failure ** weight;
    return incompleteBeta(failure, weight - successes, successes + 1);
  },
  draw({ eta, weight }, random) {
    const trials = Math.max(1, Math.round(weight));
    return random.binomial(trials, link.inverse(eta)) / trials;
  },
});
