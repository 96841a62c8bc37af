import type { Random } from "../numeric/random.js";
import { expectation } from "./expectation.js";
import { type Family, predictorsOf } from "./family.js";
import { Point, pairOf } from "./point.js";

/** Below this η a count that is known to be positive is 1 for certain, and the formulas would lose their digits. */
const LOWEST_ETA = -30;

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
    if (chance > 0.1) {
      let y = 0;
      while (y === 0) y = base.draw(point, random);
      return y;
    }
    const target = 1 - chance * random.uniform();
    do zero.y++;
    while (base.cdf(zero) < target && zero.y < 1e4);
    return zero.y;
  };
  return {
    ...base,
    support: { holds: (y) => Number.isInteger(y) && y > 0, wanted: "whole numbers from 1 up" },
    logConcave: base.logConcave && !base.dispersion,
    simpler: base.simpler ?? base,
    sweep: undefined,
    evaluate(point) {
      const { eta, scores, curvatures } = point;
      const chance = positive(point, eta);
      const odds = (1 - chance) / chance;
      base.evaluate(point);
      point.logKernel -= Math.log(chance) + (eta - zero.eta);
      if (odds === 0) return;
      for (const k of own) {
        scores[k] += odds * zero.scores[k];
        for (const l of own) {
          const pair = pairOf(k, l);
          if (l <= k) curvatures[pair] += odds * (zero.curvatures[pair] - (zero.scores[k] * zero.scores[l]) / chance);
        }
      }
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
    cdf: (point) => (point.y > 0 ? 1 - Math.min(1, (1 - base.cdf(point)) / positive(point, point.eta)) : 0),
    draw,
  };
}
