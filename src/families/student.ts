import { twoSidedP } from "../numeric/distributions.js";
import { logOnePlus } from "../numeric/log.js";
import { digamma, LOG_TWO_PI, logGamma, trigamma } from "../numeric/special.js";
import type { Family } from "./family.js";
import { rememberLast } from "./family.js";
import { gaussian } from "./gaussian.js";
import { links } from "./links.js";
import type { SweptNodes } from "./node-sums.js";
import { evaluateBySweep } from "./node-sums.js";
import { DISPERSION, MEAN, type Point, pairOf, SHAPE } from "./point.js";

/** From this ν on, a series gives the normalizing constant, where a difference of log Γ would lose digits. */
const SERIES_FROM = 200;
/** Past this ν the errors are normal for every purpose, and below this ν − 1 they are Cauchy. */
const NORMAL_LIKE = 1e4;
const CAUCHY_LIKE = 1e-3;

/** ν from its raw value log(ν − 1); and the log density at z = 0, with its score and curvature in that raw value. */
const degrees = rememberLast((raw) => {
  const excess = Math.exp(raw);
  const df = 1 + excess;
  const [value, slope, bend] =
    df < SERIES_FROM
      ? [
          logGamma((df + 1) / 2) - logGamma(df / 2) - 0.5 * Math.log(df * Math.PI),
          (digamma((df + 1) / 2) - digamma(df / 2) - 1 / df) / 2,
          (trigamma((df + 1) / 2) - trigamma(df / 2) + 2 / df ** 2) / 4,
        ]
      : [
          -0.5 * LOG_TWO_PI - 1 / (4 * df) + 1 / (24 * df ** 3),
          1 / (4 * df ** 2) - 1 / (8 * df ** 4),
          -1 / (2 * df ** 3) + 1 / (2 * df ** 5),
        ];
  return { df, excess, value, score: excess * slope, curvature: -excess * (slope + excess * bend) };
});

/** The log kernel −½ (ν + 1) log(1 + z²/ν) at each node, with its derivatives in η, log σ and log(ν − 1). */
function sweep(point: Point, nodes: SweptNodes): number {
  const { count, factors: etas, logs, derivatives, at, scores, curvatures } = nodes;
  const { y, weight, dispersion: sigma } = point;
  const { df, excess } = degrees(point.shape[0]);
  const precision = weight / (sigma * sigma * df);
  const power = df + 1;
  const perDf = excess / df;
  const perPower = excess / power;
  const byEta = scores[MEAN];
  const bySigma = scores[DISPERSION];
  const byDf = scores[SHAPE];
  const twiceByEta = curvatures[0];
  const bySigmaAndEta = curvatures[pairOf(DISPERSION, MEAN)];
  const twiceBySigma = curvatures[pairOf(DISPERSION, DISPERSION)];
  const byDfAndEta = curvatures[pairOf(SHAPE, MEAN)];
  const byDfAndSigma = curvatures[pairOf(SHAPE, DISPERSION)];
  const twiceByDf = curvatures[pairOf(SHAPE, SHAPE)];
  for (let k = 0, to = at; k < count; k++, to++) {
    const residual = y - etas[k];
    const square = precision * residual * residual;
    const logTerm = logOnePlus(square);
    logs[k] -= 0.5 * power * logTerm;
    if (!derivatives) continue;
    // The weight that the row keeps in a regression, which falls from 1 as it becomes an outlier.
    const kept = 1 / (1 + square);
    const score = power * precision * residual * kept;
    const sigmaScore = power * square * kept;
    const dfScore = 0.5 * (perDf * sigmaScore - excess * logTerm);
    byEta[to] = score;
    bySigma[to] = sigmaScore;
    byDf[to] = dfScore;
    twiceByEta[to] = power * precision * kept * (2 * kept - 1);
    bySigmaAndEta[to] = 2 * kept * score;
    twiceBySigma[to] = 2 * kept * sigmaScore;
    byDfAndEta[to] = (perDf * kept - perPower) * score;
    byDfAndSigma[to] = (perDf * kept - perPower) * sigmaScore;
    twiceByDf[to] = perDf * sigmaScore * (0.5 * perDf * (1 + kept) - perPower) - dfScore;
  }
  return 0;
}

const standardScore = ({ y, eta, weight, dispersion: sigma }: Point): number => ((y - eta) * Math.sqrt(weight)) / sigma;

/** P(T < z). */
function lowerTail(z: number, df: number): number {
  const tail = twoSidedP(z, df) / 2;
  return z < 0 ? tail : 1 - tail;
}

/** With ν ≤ 2 the errors have no variance, and σ² stands in for it. The fit says so in a note. */
function variance(_: number, sigma: number, [raw]: Float64Array): number {
  const { df } = degrees(raw);
  return sigma * sigma * (df > 2 ? df / (df - 2) : 1);
}

/** y = η + σ T/√w, where T has Student's t distribution with ν > 1 degrees of freedom. */
export const student: Family = {
  name: "student",
  contains: { name: "gaussian", onBoundary: true },
  title: "Student-t",
  link: links.identity,
  discrete: false,
  units: { power: 1, shifts: true },
  support: gaussian.support,
  simpler: gaussian,
  dispersion: { option: "dispersion", term: "sigma", guess: (_, residual) => Math.sqrt(residual / 3) },
  shape: {
    component: "dispersion",
    terms: () => ["df"],
    transform: { toReported: (raw) => 1 + Math.exp(raw), toRaw: (df) => Math.log(df - 1), range: [1, Infinity] },
    start: () => Float64Array.of(Math.log(4)),
  },
  boundaryNote({ shape }, response) {
    const { df } = degrees(shape[0]);
    if (df > NORMAL_LIKE)
      return `df has no finite estimate: the errors of ${response} have no heavier tails than normal ones, so use the gaussian family.`;
    if (df > 2) return undefined;
    const where = df < 1 + CAUCHY_LIKE ? "on its boundary, 1" : "2 or less";
    return `df is ${where}, so the errors of ${response} have no finite variance. Standardized residuals and the ICC use sigma in place of their SD.`;
  },
  evaluate: evaluateBySweep(sweep),
  sweep,
  addConstant(point) {
    const { weight, scores, curvatures } = point;
    const { value, score, curvature } = degrees(point.shape[0]);
    point.logKernel += (value - point.logDispersion + (weight === 1 ? 0 : Math.log(weight) / 2)) / weight;
    scores[DISPERSION] -= 1 / weight;
    scores[SHAPE] += score / weight;
    curvatures[pairOf(SHAPE, SHAPE)] += curvature / weight;
  },
  variance,
  linkVariance: variance,
  cdf: (point) => lowerTail(standardScore(point), degrees(point.shape[0]).df),
  logTail(point) {
    const { df, value } = degrees(point.shape[0]);
    const z = -point.censoring * standardScore(point);
    const tail = lowerTail(z, df);
    // Where the tail underflows, it is the density over the slope of its logarithm.
    if (tail > 1e-290) return Math.log(tail);
    return value - 0.5 * (df + 1) * Math.log1p((z * z) / df) + Math.log((df + z * z) / ((df + 1) * -z));
  },
  draw({ eta, weight, dispersion: sigma, shape }, random) {
    const { df } = degrees(shape[0]);
    return eta + sigma * random.normal() * Math.sqrt(df / (2 * weight * random.gamma(df / 2)));
  },
};
