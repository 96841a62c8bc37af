import { exp } from "../numeric/exp.js";
import { digamma, incompleteGamma, logGamma, logIncompleteGamma, trigamma } from "../numeric/special.js";
import { type Family, rememberLast } from "./family.js";
import { links } from "./links.js";
import { DISPERSION, MEAN, Point, pairOf } from "./point.js";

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
  logTail: ({ y, eta, dispersion: shape, censoring }) =>
    logIncompleteGamma(shape, shape * y * Math.exp(Math.min(-eta, 300)), censoring > 0),
  draw: ({ eta, dispersion: shape }, random) =>
    Math.max((Math.exp(eta) * random.gamma(shape)) / shape, Number.MIN_VALUE),
};

/** Below this share of the response, a mean is as good as impossible. */
const LEAST_MEAN = 1e-3;

const onLogScale = new Point();

function atLogMean(point: Point, least: number): Point {
  onLogScale.copy(point).eta = Math.log(Math.max(point.eta, least));
  return onLogScale;
}

/**
 * The same with mean μ = η. A mean of 0 or less makes any response impossible. So that a search which starts there can
 * find its way back, the log density goes on as a steep parabola from a mean that is already far too small.
 */
export const gammaIdentity: Family = {
  ...gamma,
  link: links.identity,
  logConcave: false,
  units: { power: 0, shifts: false },
  range: [0, Number.POSITIVE_INFINITY],
  evaluate(point) {
    const { scores, curvatures } = point;
    const mean = Math.max(point.eta, LEAST_MEAN * point.y);
    const beyond = point.eta - mean;
    gamma.evaluate(atLogMean(point, mean));
    const slope = onLogScale.score / mean;
    const curvature = (onLogScale.curvature + onLogScale.score) / (mean * mean);
    // The kernel is proportional to the shape, so it is its own derivative in log ν.
    point.logKernel = scores[DISPERSION] = onLogScale.logKernel + beyond * (slope - 0.5 * curvature * beyond);
    point.score = slope - curvature * beyond;
    point.curvature = curvature;
    curvatures[pairOf(DISPERSION, MEAN)] = -point.score;
    curvatures[pairOf(DISPERSION, DISPERSION)] = -point.logKernel;
  },
  linkVariance: (mean, shape) => (mean * mean) / shape,
  cdf: (point) => gamma.cdf(atLogMean(point, 1e-100)),
  logTail: (point) => gamma.logTail?.(atLogMean(point, 1e-100)) as number,
  // An impossible mean gives a small response. A vanishing one would leave its cluster's effects with no findable mode.
  draw: (point, random) => gamma.draw(atLogMean(point, Math.max(-0.1 * point.eta, 1e-100)), random),
};
