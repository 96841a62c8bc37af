import { normalCdf } from "../numeric/distributions.js";
import { LOG_TWO_PI } from "../numeric/special.js";
import type { Family } from "./family.js";
import { links } from "./links.js";

/** y ~ N(η, σ²/w), with σ² as the dispersion. Its parameters are those of the error model. */
export const gaussian: Family = {
  name: "gaussian",
  title: "Gaussian",
  link: links.identity,
  discrete: false,
  support: { holds: Number.isFinite, wanted: "finite numbers" },
  logConstant: (_, weight, variance) => -0.5 * (LOG_TWO_PI + Math.log(variance / weight)),
  constantScore: () => -0.5,
  evaluate(point) {
    const residual = point.y - point.eta;
    point.curvature = 1 / point.dispersion;
    point.score = residual * point.curvature;
    point.logKernel = -0.5 * residual * point.score;
    point.dispersionScore = -point.logKernel;
  },
  variance: (_, variance) => variance,
  linkVariance: (_, variance) => variance,
  cdf: ({ y, eta, dispersion, weight }) => normalCdf((y - eta) * Math.sqrt(weight / dispersion)),
  draw: ({ eta, dispersion, weight }, random) => eta + random.normal() * Math.sqrt(dispersion / weight),
};
