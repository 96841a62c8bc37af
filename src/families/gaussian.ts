import { logNormalCdf, normalCdf } from "../numeric/distributions.js";
import { exp } from "../numeric/exp.js";
import { SAFE_EXPONENT } from "../numeric/grid.js";
import { LOG_TWO_PI } from "../numeric/special.js";
import type { Family } from "./family.js";
import { links } from "./links.js";
import { DISPERSION, MEAN, pairOf } from "./point.js";

/** y ~ N(η, σ²/w), with σ² as the dispersion. */
export const gaussian: Family = {
  name: "gaussian",
  title: "Gaussian",
  link: links.identity,
  discrete: false,
  normal: true,
  logConcave: true,
  units: { power: 2, shifts: true },
  support: { holds: Number.isFinite, wanted: "finite numbers" },
  dispersion: { option: "variance", term: "sigma", exponent: 2, guess: (_, variance) => variance / 2 },
  addConstant(point) {
    const { weight } = point;
    point.logKernel -= (0.5 * (LOG_TWO_PI + point.logDispersion - (weight === 1 ? 0 : Math.log(weight)))) / weight;
    point.scores[DISPERSION] -= 0.5 / weight;
  },
  evaluate(point) {
    const { scores, curvatures } = point;
    const residual = point.y - point.eta;
    const precision = 1 / point.dispersion;
    const halfSquare = 0.5 * residual * residual * precision;
    point.logKernel = -halfSquare;
    point.curvature = precision;
    point.score = curvatures[pairOf(DISPERSION, MEAN)] = residual * precision;
    scores[DISPERSION] = curvatures[pairOf(DISPERSION, DISPERSION)] = halfSquare;
  },
  sweepWithDispersion(
    { y, weight },
    { count, factors: etas, variedValues, logs, derivatives, at, scores, curvatures },
  ) {
    const logVariances = variedValues[DISPERSION];
    const constant = LOG_TWO_PI - Math.log(weight);
    const byEta = scores[MEAN];
    const byVariance = scores[DISPERSION];
    const twiceByEta = curvatures[0];
    const byBoth = curvatures[pairOf(DISPERSION, MEAN)];
    const twiceByVariance = curvatures[pairOf(DISPERSION, DISPERSION)];
    for (let k = 0, to = at; k < count; k++, to++) {
      const precision = weight * exp(Math.min(-logVariances[k], SAFE_EXPONENT / 2));
      const score = precision * (y - etas[k]);
      const halfSquare = 0.5 * score * (y - etas[k]);
      logs[k] -= halfSquare + 0.5 * (constant + logVariances[k]);
      if (!derivatives) continue;
      byEta[to] = byBoth[to] = score;
      byVariance[to] = halfSquare - 0.5;
      twiceByEta[to] = precision;
      twiceByVariance[to] = halfSquare;
    }
    return 0;
  },
  variance: (_, variance) => variance,
  linkVariance: (_, variance) => variance,
  cdf: ({ y, eta, dispersion, weight }) => normalCdf((y - eta) * Math.sqrt(weight / dispersion)),
  logTail: ({ y, eta, dispersion, weight, censoring }) =>
    logNormalCdf(censoring * (eta - y) * Math.sqrt(weight / dispersion)),
  draw: ({ eta, dispersion, weight }, random) => eta + random.normal() * Math.sqrt(dispersion / weight),
};
