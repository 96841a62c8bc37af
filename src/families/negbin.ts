import { exp } from "../numeric/exp.js";
import { logOnePlus } from "../numeric/log.js";
import { incompleteBeta, logFactorial } from "../numeric/special.js";
import { counts, type Dispersion, type Family } from "./family.js";
import { links } from "./links.js";
import type { NodeSums } from "./node-sums.js";
import { DISPERSION, MEAN, type Point, pairOf } from "./point.js";
import { poissonCdf } from "./poisson.js";
import { RisingFactorial } from "./rising.js";

/** Past this θ the counts are Poisson for every purpose. */
const POISSON_LIKE = 6e4;
/** Below this μ/θ the Poisson's probabilities are closer than those from θ/(θ + μ), which has lost half its digits. */
const NO_EXCESS = 1e-8;

const dispersion: Dispersion = {
  option: "dispersion",
  term: "theta",
  guess: (mean, variance) => Math.max(1, Math.min(20, (2 * mean ** 2) / Math.max(variance - mean, 0))),
};

const rising = new RisingFactorial();

/** P(Y ≤ y) for a negative binomial count with this mean and size θ. */
export function negbinCdf(y: number, mean: number, theta: number): number {
  if (y > 200 || mean > 500)
    return mean < NO_EXCESS * theta ? poissonCdf(y, mean) : incompleteBeta(theta / (theta + mean), theta, y + 1);
  const share = mean / (theta + mean);
  let total = 1;
  for (let k = y; k > 0; k--) total = 1 + (total * share * (theta + (k - 1))) / k;
  return total * Math.exp(-theta * Math.log1p(mean / theta));
}

function sweep({ y, weight, dispersion: theta }: Point, nodes: NodeSums): number {
  const { count, factors, logs, derivatives, at } = nodes;
  const byEta = nodes.scores[MEAN];
  const byTheta = nodes.scores[DISPERSION];
  const twiceByEta = nodes.curvatures[0];
  const byBoth = nodes.curvatures[pairOf(DISPERSION, MEAN)];
  const twiceByTheta = nodes.curvatures[pairOf(DISPERSION, DISPERSION)];
  const size = weight * (y + theta);
  const scale = nodes.level / theta;
  for (let k = 0; k < count; k++) {
    const ratio = scale * factors[k];
    const logRatio = logOnePlus(ratio);
    logs[k] -= size * logRatio;
    if (!derivatives) continue;
    const rest = 1 / (1 + ratio);
    const share = ratio * rest;
    const expected = size * share;
    byEta[at + k] = weight * y - expected;
    byTheta[at + k] = expected - weight * theta * logRatio;
    twiceByEta[at + k] = expected * rest;
    byBoth[at + k] = share * (weight * theta * share - weight * y * rest);
    twiceByTheta[at + k] = expected * rest + weight * theta * (logRatio - 2 * share);
  }
  return weight * y;
}

/**
 * Counts with mean μ = e^η and variance μ + μ²/θ, written so that it tends smoothly to the Poisson:
 * log p(y) = yη − (y + θ) log(1 + μ/θ) + log(Γ(y + θ) / (Γ(θ) θʸ y!)).
 */
export const negbin: Family = {
  name: "negbin",
  title: "negative binomial",
  link: links.log,
  discrete: true,
  logConcave: true,
  support: counts,
  contains: { name: "poisson", onBoundary: true },
  dispersion,
  boundaryNote: ({ dispersion: theta }, response) =>
    theta > POISSON_LIKE
      ? `theta has no finite estimate: ${response} varies no more than Poisson counts, so use that family, or compois.`
      : undefined,
  addConstant(point) {
    const { y, dispersion: theta } = point;
    if (y === 0) return;
    rising.evaluate(theta, point.logDispersion, y);
    point.logKernel += rising.value - logFactorial(y);
    point.scores[DISPERSION] += rising.score;
    point.curvatures[pairOf(DISPERSION, DISPERSION)] += rising.curvature;
  },
  evaluate(point) {
    const { y, eta, dispersion: theta, curvatures } = point;
    const mean = exp(Math.min(eta, 300));
    const share = mean / (theta + mean);
    const rest = theta / (theta + mean);
    const logRatio = logOnePlus(mean / theta);
    const expected = (y + theta) * share;
    point.logKernel = y * Math.min(eta, 300) - (y + theta) * logRatio;
    point.score = y * rest - theta * share;
    point.curvature = expected * rest;
    point.scores[DISPERSION] = expected - theta * logRatio;
    curvatures[pairOf(DISPERSION, MEAN)] = -share * point.score;
    curvatures[pairOf(DISPERSION, DISPERSION)] = expected * rest + theta * (logRatio - 2 * share);
  },
  sweep,
  variance: (mean, theta) => mean + (mean * mean) / theta,
  linkVariance: (mean, theta) => Math.log1p(1 / mean + 1 / theta),
  cdf: ({ y, eta, dispersion: theta }) => negbinCdf(y, Math.exp(Math.min(eta, 300)), theta),
  draw: ({ eta, dispersion: theta }, random) => random.poisson((Math.exp(eta) * random.gamma(theta)) / theta),
};
