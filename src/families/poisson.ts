import { exp } from "../numeric/exp.js";
import { incompleteGamma, logFactorial } from "../numeric/special.js";
import { counts, type Family } from "./family.js";
import { links } from "./links.js";
import { MEAN } from "./point.js";

/** P(Y ≤ y) for a Poisson count with this mean. */
export function poissonCdf(y: number, mean: number): number {
  if (y > 50 || mean > 500) return incompleteGamma(y + 1, mean, true);
  let total = 1;
  for (let k = y; k > 0; k--) total = 1 + (total * mean) / k;
  return total * Math.exp(-mean);
}

/** Counts with mean μ = e^η: log p(y) = yη − μ − log y!. */
export const poisson: Family = {
  name: "poisson",
  title: "Poisson",
  link: links.log,
  discrete: true,
  support: counts,
  logConcave: true,
  addConstant(point) {
    point.logKernel -= logFactorial(point.y);
  },
  evaluate(point) {
    const mean = exp(point.eta);
    point.logKernel = point.y * point.eta - mean;
    point.score = point.y - mean;
    point.curvature = mean;
  },
  sweep({ y, weight }, { count, level, factors, logs, derivatives, at, scores, curvatures }) {
    const scale = weight * level;
    const byEta = scores[MEAN];
    const twiceByEta = curvatures[0];
    for (let k = 0; k < count; k++) logs[k] -= scale * factors[k];
    for (let k = 0; derivatives && k < count; k++) {
      const expected = scale * factors[k];
      byEta[at + k] = weight * y - expected;
      twiceByEta[at + k] = expected;
    }
    return weight * y;
  },
  variance: (mean) => mean,
  linkVariance: (mean) => Math.log1p(1 / mean),
  cdf: ({ y, eta }) => poissonCdf(y, Math.exp(eta)),
  draw: ({ eta }, random) => random.poisson(Math.exp(eta)),
};
