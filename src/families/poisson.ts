import { incompleteGamma, logFactorial } from "../numeric/special.js";
import { counts, type Family } from "./family.js";
import { links } from "./links.js";

/** Counts with mean μ = e^η: log p(y) = yη − μ − log y!. */
export const poisson: Family = {
  name: "poisson",
  title: "Poisson",
  link: links.log,
  discrete: true,
  support: counts,
  logConstant: (y, weight) => -weight * logFactorial(y),
  evaluate(point) {
    const mean = Math.exp(point.eta);
    point.logKernel = point.y * point.eta - mean;
    point.score = point.y - mean;
    point.curvature = mean;
  },
  sweep({ y, weight }, { count, exponentials, logs, derivatives, at, scores, curvatures }) {
    for (let k = 0; k < count; k++) logs[k] -= weight * exponentials[k];
    for (let k = 0; derivatives && k < count; k++) {
      scores[at + k] = weight * (y - exponentials[k]);
      curvatures[at + k] = weight * exponentials[k];
    }
  },
  variance: (mean) => mean,
  linkVariance: (mean) => Math.log1p(1 / mean),
  cdf({ y, eta }) {
    const mean = Math.exp(eta);
    if (y > 50 || mean > 500) return incompleteGamma(y + 1, mean, true);
    let total = 1;
    for (let k = y; k > 0; k--) total = 1 + (total * mean) / k;
    return total * Math.exp(-mean);
  },
  draw: ({ eta }, random) => random.poisson(Math.exp(eta)),
};
