import { exp } from "../numeric/exp.js";
import { digamma, incompleteGamma, logGamma } from "../numeric/special.js";
import type { Family } from "./family.js";
import { links } from "./links.js";

/** Positive y with mean μ = e^η and shape ν: log p(y) = ν (log(νy/μ) − y/μ) − log y − log Γ(ν). */
export const gamma: Family = {
  name: "gamma",
  title: "gamma",
  link: links.log,
  discrete: false,
  support: { holds: (y) => y > 0 && Number.isFinite(y), wanted: "numbers above 0" },
  dispersion: { term: "shape", guess: (mean, variance) => (2 * mean ** 2) / variance },
  logConstant: (y, weight, shape) => weight * (shape * (Math.log(shape * y) - 1) - Math.log(y) - logGamma(shape)),
  constantScore: (y, weight, shape) => weight * shape * (Math.log(shape * y) - digamma(shape)),
  evaluate(point) {
    const ratio = point.y * exp(-Math.max(point.eta, -300));
    point.curvature = point.dispersion * ratio;
    point.score = point.dispersion * (ratio - 1);
    point.logKernel = point.dispersionScore = -point.dispersion * point.eta - point.score;
  },
  variance: (mean, shape) => (mean * mean) / shape,
  linkVariance: (_, shape) => Math.log1p(1 / shape),
  cdf: ({ y, eta, dispersion: shape }) => incompleteGamma(shape, shape * y * Math.exp(-eta)),
  draw: ({ eta, dispersion: shape }, random) =>
    Math.max((Math.exp(eta) * random.gamma(shape)) / shape, Number.MIN_VALUE),
};
