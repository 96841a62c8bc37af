import { exp } from "../numeric/exp.js";
import { digamma, incompleteGamma, logGamma, trigamma } from "../numeric/special.js";
import type { Family } from "./family.js";
import { rememberLast } from "./family.js";
import { links } from "./links.js";
import { DISPERSION, MEAN, pairOf } from "./point.js";

/** ν log ν − ν − log Γ(ν), with its derivative in log ν and minus its second derivative. */
const normalizer = rememberLast((shape) => {
  const score = shape * (Math.log(shape) - digamma(shape));
  const value = shape * (Math.log(shape) - 1) - logGamma(shape);
  return { value, score, curvature: shape * (shape * trigamma(shape) - 1) - score };
});

const logOfResponse = rememberLast(Math.log);

/** Positive y with mean μ = e^η and shape ν: log p(y) = ν (log(νy/μ) − y/μ) − log y − log Γ(ν). */
export const gamma: Family = {
  name: "gamma",
  title: "gamma",
  link: links.log,
  discrete: false,
  logConcave: true,
  support: { holds: (y) => y > 0 && Number.isFinite(y), wanted: "numbers above 0" },
  dispersion: {
    option: "dispersion",
    term: "shape",
    guess: (mean, variance) => Math.max(1, (2 * mean ** 2) / variance),
  },
  addConstant(point) {
    const { value, score, curvature } = normalizer(point.dispersion);
    point.logKernel += value - logOfResponse(point.y);
    point.scores[DISPERSION] += score;
    point.curvatures[pairOf(DISPERSION, DISPERSION)] += curvature;
  },
  evaluate(point) {
    const { dispersion: shape, scores, curvatures } = point;
    const logRatio = logOfResponse(point.y) - point.eta;
    const ratio = exp(Math.min(logRatio, 300));
    const score = shape * (ratio - 1);
    const kernel = shape * logRatio - score;
    point.logKernel = scores[DISPERSION] = kernel;
    point.score = score;
    point.curvature = shape * ratio;
    curvatures[pairOf(DISPERSION, MEAN)] = -score;
    curvatures[pairOf(DISPERSION, DISPERSION)] = -kernel;
  },
  variance: (mean, shape) => (mean * mean) / shape,
  linkVariance: (_, shape) => Math.log1p(1 / shape),
  cdf: ({ y, eta, dispersion: shape }) => incompleteGamma(shape, shape * y * Math.exp(-eta)),
  draw: ({ eta, dispersion: shape }, random) =>
    Math.max((Math.exp(eta) * random.gamma(shape)) / shape, Number.MIN_VALUE),
};
