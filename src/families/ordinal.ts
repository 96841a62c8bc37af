import { exp } from "../numeric/exp.js";
import { softplus } from "../numeric/special.js";
import { binomial } from "./binomial.js";
import type { Family } from "./family.js";
import type { Link } from "./links.js";
import type { NodeSums } from "./node-sums.js";
import { MEAN, Point, pairOf, SHAPE } from "./point.js";

/** The predictors that hold the thresholds above and below a row's level. */
const UPPER = SHAPE;
const LOWER = SHAPE + 1;

/** A divisor is moved into the logarithms when it passes this, long before it could overflow. */
const LARGE_DIVISOR = 1e40;

/** The place of that threshold for a level from 1 up, or −1 beyond the first and the last. */
const thresholdOf = (y: number, k: number, size: number): number => (y - 1 - k < size ? y - 1 - k : -1);

function clearOwn(point: Point): void {
  const { scores, curvatures } = point;
  point.logKernel = point.score = point.curvature = scores[UPPER] = scores[LOWER] = 0;
  curvatures[pairOf(UPPER, MEAN)] = curvatures[pairOf(UPPER, UPPER)] = curvatures[pairOf(LOWER, UPPER)] = 0;
  curvatures[pairOf(LOWER, MEAN)] = curvatures[pairOf(LOWER, LOWER)] = 0;
}

// Under the logit link, p(y) = e^η (e^−θₗ − e^−θᵤ) / ((1 + e^(η − θᵤ)) (1 + e^(η − θₗ))) for thresholds θₗ < θᵤ. A row
// is then two binary rows and a constant. In the first level, all that holds θₗ is absent, and e^η with it.

function evaluateLogit(point: Point): void {
  const { y, eta, shape, scores, curvatures } = point;
  clearOwn(point);
  if (y > 1) [point.logKernel, point.score] = [eta, 1];
  for (let k = UPPER; k <= LOWER; k++) {
    const entry = thresholdOf(y, k - SHAPE, shape.length);
    if (entry < 0) continue;
    const logOdds = eta - shape[entry];
    const below = 1 / (1 + exp(logOdds));
    const bend = below * (1 - below);
    if (point.needsKernel) point.logKernel -= softplus(logOdds);
    scores[k] = 1 - below;
    point.score -= 1 - below;
    point.curvature += bend;
    curvatures[pairOf(k, MEAN)] = -bend;
    curvatures[pairOf(k, k)] = bend;
  }
}

function addLogitConstant(point: Point): void {
  const { y, shape, scores, curvatures } = point;
  if (y === 1) return;
  point.logKernel -= shape[y - 2];
  scores[LOWER] -= 1;
  if (y > shape.length) return;
  const gap = shape[y - 1] - shape[y - 2];
  const slope = 1 / Math.expm1(gap);
  const bend = slope * (1 + slope);
  point.logKernel += gap > 0 ? -Math.log1p(slope) : Number.NaN;
  scores[UPPER] += slope;
  scores[LOWER] -= slope;
  curvatures[pairOf(UPPER, UPPER)] += bend;
  curvatures[pairOf(LOWER, LOWER)] += bend;
  curvatures[pairOf(LOWER, UPPER)] -= bend;
}

function sweepLogit({ y, weight, shape }: Point, nodes: NodeSums): number {
  const { count, factors, logs, divisors, at, scores, curvatures } = nodes;
  // A threshold that the level lacks has odds of zero.
  const upper = y > shape.length ? 0 : nodes.level * exp(-shape[y - 1]);
  const lower = y > 1 ? nodes.level * exp(-shape[y - 2]) : 0;
  const linear = y > 1 ? weight : 0;
  for (let k = 0; k < count; k++) {
    const first = 1 + upper * factors[k];
    const second = 1 + lower * factors[k];
    const product = divisors[k] * first * second;
    if (weight === 1 && product < LARGE_DIVISOR) divisors[k] = product;
    else {
      logs[k] -= weight * (Math.log(first) + Math.log(second)) + Math.log(divisors[k]);
      divisors[k] = 1;
    }
  }
  if (!nodes.derivatives) return linear;
  const [byEta, byUpper, byLower] = [scores[MEAN], scores[UPPER], scores[LOWER]];
  const [twiceByEta, byBoth] = [curvatures[0], curvatures[pairOf(LOWER, UPPER)]];
  const [twiceByUpper, byUpperAndEta] = [curvatures[pairOf(UPPER, UPPER)], curvatures[pairOf(UPPER, MEAN)]];
  const [twiceByLower, byLowerAndEta] = [curvatures[pairOf(LOWER, LOWER)], curvatures[pairOf(LOWER, MEAN)]];
  for (let k = 0, to = at; k < count; k++, to++) {
    const belowUpper = 1 / (1 + upper * factors[k]);
    const belowLower = 1 / (1 + lower * factors[k]);
    const upperScore = weight * (1 - belowUpper);
    const lowerScore = weight * (1 - belowLower);
    const upperBend = upperScore * belowUpper;
    const lowerBend = lowerScore * belowLower;
    byEta[to] = linear - upperScore - lowerScore;
    byUpper[to] = upperScore;
    byLower[to] = lowerScore;
    twiceByEta[to] = upperBend + lowerBend;
    twiceByUpper[to] = upperBend;
    twiceByLower[to] = lowerBend;
    byUpperAndEta[to] = -upperBend;
    byLowerAndEta[to] = -lowerBend;
    byBoth[to] = 0;
  }
  return linear;
}

/**
 * For any link, p(y) is the difference of two tail probabilities, which are those of a binary trial. They are taken
 * on the side where they are small, and on the log scale, so that the difference keeps its digits.
 */
function evaluateByTails({ evaluate }: Family): Family["evaluate"] {
  const [outer, inner] = [new Point(), new Point()];
  return (point) => {
    const { y, eta, shape, scores, curvatures } = point;
    const isEnd = y === 1 || y > shape.length;
    const isLow = isEnd ? y === 1 : shape[y - 1] + shape[y - 2] < 2 * eta;
    const [far, near] = isLow ? [UPPER, LOWER] : [LOWER, UPPER];
    outer.y = inner.y = +isLow;
    outer.eta = shape[y - 1 - far + SHAPE] - eta;
    evaluate(outer);
    if (isEnd) inner.clear();
    else {
      inner.eta = shape[y - 1 - near + SHAPE] - eta;
      evaluate(inner);
    }
    // The inner tail over the difference. It is negative, and the kernel NaN, if the thresholds are out of order.
    const odds = isEnd ? 0 : 1 / Math.expm1(outer.logKernel - inner.logKernel);
    const bend = odds * (1 + odds);
    const farBend = (1 + odds) * outer.curvature + bend * outer.score * outer.score;
    const nearBend = odds && bend * inner.score * inner.score - odds * inner.curvature;
    const both = odds && -bend * outer.score * inner.score;
    point.logKernel = odds >= 0 && odds < Infinity ? outer.logKernel - Math.log1p(odds) : Number.NaN;
    // Both tails round to one value only where the level is impossible for every purpose.
    if (odds === Infinity && outer.eta !== inner.eta) point.logKernel = Number.NEGATIVE_INFINITY;
    scores[far] = (1 + odds) * outer.score;
    scores[near] = odds && -odds * inner.score;
    point.score = -scores[far] - scores[near];
    point.curvature = farBend + nearBend + 2 * both;
    curvatures[pairOf(far, far)] = farBend;
    curvatures[pairOf(near, near)] = nearBend;
    curvatures[pairOf(LOWER, UPPER)] = both;
    curvatures[pairOf(far, MEAN)] = -farBend - both;
    curvatures[pairOf(near, MEAN)] = -nearBend - both;
  };
}

/** P(Y ≤ level) when η is normal with variance `spread`. */
export function cumulativeProbability(link: Link, { eta, shape }: Point, level: number, spread = 0): number {
  if (level < 1 || level > shape.length) return level < 1 ? 0 : 1;
  return spread ? link.marginalMean(shape[level - 1] - eta, spread) : link.inverse(shape[level - 1] - eta);
}

/** Levels 1 to K in order, with P(Y ≤ k) = F(θₖ − η). F is the inverse link, and the mean is the expected level. */
export function ordinal(link: Link): Family {
  const binary = binomial(link);
  const isLogit = link.name === "logit";
  return {
    name: "ordinal",
    title: "ordinal",
    link,
    discrete: true,
    categorical: true,
    logConcave: true,
    support: { holds: (y) => Number.isInteger(y) && y > 0, wanted: "levels in order" },
    shape: {
      component: "threshold",
      terms: (levels) => levels.slice(1).map((level, k) => `${levels[k]}|${level}`),
      entryOf: thresholdOf,
      start(y, size) {
        const atMost = new Float64Array(size + 1);
        for (let i = 0; i < y.length; i++) atMost[y[i] - 1]++;
        for (let k = 0; k <= size; k++) atMost[k] += 0.5 + (k ? atMost[k - 1] : 0);
        return atMost.slice(0, size).map((count) => link.apply(count / atMost[size]));
      },
    },
    evaluate: isLogit ? evaluateLogit : evaluateByTails(binary),
    addConstant: isLogit ? addLogitConstant : () => {},
    sweep: isLogit ? sweepLogit : undefined,
    // No function of the mean gives the variance of a level. This is its upper bound.
    variance: (mean, _, shape) => (mean - 1) * (shape.length + 1 - mean),
    linkVariance: binary.linkVariance,
    moments(point, spread) {
      let [excess, squares] = [0, 0];
      for (let level = 1; level <= point.shape.length; level++) {
        const above = 1 - cumulativeProbability(link, point, level, spread);
        excess += above;
        squares += (2 * level - 1) * above;
      }
      point.mean = 1 + excess;
      point.variance = Math.max(0, squares - excess * excess) / point.weight;
    },
    cdf: (point) => cumulativeProbability(link, point, point.y),
    draw({ eta, shape }, random) {
      const latent = eta + link.apply(random.uniform());
      let level = 1;
      while (level <= shape.length && latent > shape[level - 1]) level++;
      return level;
    },
  };
}
