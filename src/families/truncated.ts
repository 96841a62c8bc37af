import type { Random } from "../numeric/random.js";
import { expectation } from "./expectation.js";
import { type Family, logDensity, predictorsOf } from "./family.js";
import { Point, pairOf } from "./point.js";
import { poisson } from "./poisson.js";

/** Below this η the distribution of a positive count no longer changes, and the formulas would lose their digits. */
const LOWEST_ETA = -30;
/** Where zeros are common, a draw walks up through the counts. Rounding could keep it from ever stopping. */
const MOST_STEPS = 1e5;
/** Where a positive count is rarer than this, 1 − P(Y ≤ y) has too few digits to be divided by that chance. */
const RARE = 1e-4;

/** A count family cut off at zero: p(y) = f(y) / (1 − f(0)) for y from 1 up. */
export function truncated(base: Family): Family {
  const own = predictorsOf(base);
  const zero = new Point();
  /** 1 − f(0) at some η. It leaves `zero` evaluated there. */
  const positive = (point: Point, eta: number): number => {
    zero.copy(point);
    zero.y = 0;
    zero.eta = Math.max(eta, LOWEST_ETA);
    zero.needsCurvatures = point.needsCurvatures;
    base.evaluate(zero);
    return -Math.expm1(zero.logKernel);
  };
  const draw = (point: Point, random: Random): number => {
    const chance = positive(point, point.eta);
    if (chance > 0.05) {
      let y = 0;
      while (y === 0) y = base.draw(point, random);
      return y;
    }
    for (let left = chance * random.uniform(); left >= 0 && zero.y < MOST_STEPS; left -= Math.exp(zero.logKernel)) {
      zero.y++;
      zero.weight = 1;
      logDensity(base, zero);
    }
    return zero.y;
  };
  return {
    ...base,
    truncated: true,
    support: { holds: (y) => Number.isInteger(y) && y > 0, wanted: "whole numbers from 1 up" },
    logConcave: base.logConcave && !base.dispersion,
    simpler: base === poisson ? undefined : truncated(poisson),
    sweep: undefined,
    evaluate(point) {
      const { eta, scores, curvatures } = point;
      const chance = positive(point, eta);
      const odds = (1 - chance) / chance;
      point.eta = zero.eta;
      base.evaluate(point);
      point.eta = eta;
      point.logKernel -= Math.log(chance);
      if (odds === 0) return;
      for (const k of own) {
        scores[k] += odds * zero.scores[k];
        for (const l of own) {
          const pair = pairOf(k, l);
          if (l <= k) curvatures[pair] += odds * (zero.curvatures[pair] - (zero.scores[k] * zero.scores[l]) / chance);
        }
      }
      if (eta >= LOWEST_ETA) return;
      // There p(y) is proportional to a whole power of μ.
      point.score = Math.round(point.score);
      point.curvature = 0;
      point.logKernel += point.score * (eta - LOWEST_ETA);
    },
    moments(point, spread) {
      const { dispersion, shape, weight } = point;
      const first = (eta: number) => Math.exp(Math.max(eta, LOWEST_ETA)) / positive(point, eta);
      const second = (eta: number) => {
        const count = Math.exp(Math.max(eta, LOWEST_ETA));
        const mean = first(eta);
        return mean * mean + (mean * (base.variance(count, dispersion, shape) / count + count - mean)) / weight;
      };
      const mean = expectation(first, point.eta, Math.sqrt(spread), 1);
      point.mean = mean;
      point.variance = Math.max(0, expectation(second, point.eta, Math.sqrt(spread), 2) - mean * mean);
    },
    cdf(point) {
      if (point.y < 1) return 0;
      const chance = positive(point, point.eta);
      if (chance > RARE) return 1 - Math.min(1, (1 - base.cdf(point)) / chance);
      let total = 0;
      for (zero.y = 1, zero.weight = 1; zero.y <= point.y; zero.y++) total += Math.exp(logDensity(base, zero));
      return Math.min(1, total / chance);
    },
    draw,
  };
}
