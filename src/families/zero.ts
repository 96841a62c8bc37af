import type { Random } from "../numeric/random.js";
import { logistic, softplus } from "../numeric/special.js";
import { expectation } from "./expectation.js";
import { type Family, Point } from "./family.js";
import { moments } from "./moments.js";

/** Turns the mean and variance of the count part into those of y, which is 0 with probability π. */
function mixWithZero(point: Point, mean: number, variance: number): void {
  const kept = logistic(-point.zeroLogit);
  point.mean = kept * mean;
  point.variance = kept * (variance + ((1 - kept) * mean * mean) / point.weight);
}

/** A count family with extra zeros: p(y) = π [y = 0] + (1 − π) f(y). */
export function inflated(base: Family): Family {
  return {
    ...base,
    sweep: undefined,
    evaluate(point) {
      base.evaluate(point);
      const { zeroLogit, logKernel, score } = point;
      // The posterior probability that y came from the count part.
      const counted = point.y > 0 ? 1 : logistic(logKernel - zeroLogit);
      const logMixture = point.y > 0 ? logKernel : zeroLogit + softplus(logKernel - zeroLogit);
      point.logKernel = logMixture - softplus(zeroLogit);
      point.score = counted && counted * score;
      point.curvature = counted && counted * (point.curvature - (1 - counted) * score * score);
      point.dispersionScore *= counted;
      point.zeroScore = logistic(-zeroLogit) - counted;
    },
    moments(point, spread) {
      moments(base, point, spread);
      mixWithZero(point, point.mean, point.variance);
    },
    cdf: (point) => 1 - logistic(-point.zeroLogit) * (1 - base.cdf(point)),
    draw: (point, random) => (random.uniform() < logistic(point.zeroLogit) ? 0 : base.draw(point, random)),
  };
}

/** Zeros apart, and the count family cut off at zero: p(0) = π, and p(y) = (1 − π) f(y) / (1 − f(0)). */
export function hurdle(base: Family): Family {
  const zero = new Point();
  zero.y = 0;
  /** 1 − f(0), leaving `zero` evaluated. Below η = −30 the cut-off distribution is its limit, all ones. */
  const positive = (eta: number, dispersion: number): number => {
    zero.eta = Math.max(eta, -30);
    zero.dispersion = dispersion;
    base.evaluate(zero);
    return -Math.expm1(zero.logKernel);
  };
  const drawPositive = (point: Point, random: Random): number => {
    const chance = positive(point.eta, point.dispersion);
    if (chance > 0.1) {
      let y = 0;
      while (y === 0) y = base.draw(point, random);
      return y;
    }
    const target = 1 - chance * random.uniform();
    do zero.y++;
    while (base.cdf(zero) < target && zero.y < 1e4);
    const { y } = zero;
    zero.y = 0;
    return y;
  };
  return {
    ...base,
    sweep: undefined,
    evaluate(point) {
      const { eta, zeroLogit } = point;
      point.zeroScore = point.y > 0 ? -logistic(zeroLogit) : logistic(-zeroLogit);
      if (point.y === 0) {
        point.logKernel = -softplus(-zeroLogit);
        point.score = point.curvature = point.dispersionScore = 0;
        return;
      }
      const chance = positive(eta, point.dispersion);
      const odds = (1 - chance) / chance;
      base.evaluate(point);
      point.logKernel -= Math.log(chance) + (eta - zero.eta) + softplus(zeroLogit);
      if (odds === 0) return;
      point.score += odds * zero.score;
      point.curvature += odds * (zero.curvature - zero.score ** 2 / chance);
      point.dispersionScore += odds * zero.dispersionScore;
    },
    moments(point, spread) {
      const { dispersion, weight } = point;
      const first = (eta: number) => Math.exp(Math.max(eta, -30)) / positive(eta, dispersion);
      const second = (eta: number) => {
        const count = Math.exp(Math.max(eta, -30));
        const mean = first(eta);
        return mean * mean + (mean * (base.variance(count, dispersion) / count + count - mean)) / weight;
      };
      const mean = expectation(first, point.eta, Math.sqrt(spread), 1);
      mixWithZero(point, mean, Math.max(0, expectation(second, point.eta, Math.sqrt(spread), 2) - mean * mean));
    },
    cdf(point) {
      const above = point.y > 0 ? Math.min(1, (1 - base.cdf(point)) / positive(point.eta, point.dispersion)) : 1;
      return 1 - logistic(-point.zeroLogit) * above;
    },
    draw: (point, random) => (random.uniform() < logistic(point.zeroLogit) ? 0 : drawPositive(point, random)),
  };
}
