import { logistic, softplus } from "../numeric/special.js";
import { counts, type Family, predictorsOf } from "./family.js";
import { moments } from "./moments.js";
import { type Point, pairOf, ZERO } from "./point.js";

/** Turns the mean and variance of the count part into those of y, which is 0 with probability π. */
function mixWithZero({ trials }: Family, point: Point): void {
  const { mean, variance } = point;
  const kept = logistic(-point.zeroLogit);
  point.mean = kept * mean;
  point.variance = kept * (variance + ((1 - kept) * mean * mean) / (trials ? 1 : point.weight));
}

/** A family that gives zeros, with extra ones: p(y) = π [y = 0] + (1 − π) f(y). */
export function inflated(base: Family): Family {
  const own = predictorsOf(base);
  return {
    ...base,
    zeroModel: "inflated",
    logConcave: false,
    simpler: base.simpler ?? base,
    sweep: undefined,
    evaluate(point) {
      const { needsKernel, zeroLogit, scores, curvatures } = point;
      point.needsKernel ||= point.y === 0;
      base.evaluate(point);
      point.needsKernel = needsKernel;
      // A structural zero is that of all a row's trials together, while the results are per trial.
      const size = base.trials ? point.weight : 1;
      const odds = size * point.logKernel - zeroLogit;
      const chance = logistic(zeroLogit);
      // The posterior probability that y came from the count part, and the variance of that indicator.
      const counted = point.y > 0 ? 1 : logistic(odds);
      const doubt = point.y > 0 ? 0 : counted * logistic(-odds);
      point.logKernel =
        (point.y > 0 ? point.logKernel : (zeroLogit + softplus(odds)) / size) - softplus(zeroLogit) / size;
      for (const k of own) {
        for (const l of own) {
          const pair = pairOf(k, l);
          if (l <= k) curvatures[pair] = counted && counted * curvatures[pair] - doubt * size * scores[k] * scores[l];
        }
        curvatures[pairOf(ZERO, k)] = counted && doubt * scores[k];
      }
      for (const k of own) scores[k] = counted && counted * scores[k];
      scores[ZERO] = (1 - chance - counted) / size;
      curvatures[pairOf(ZERO, ZERO)] = (chance * (1 - chance) - doubt) / size;
    },
    moments(point, spread) {
      moments(base, point, spread);
      mixWithZero(base, point);
    },
    cdf: (point) => 1 - logistic(-point.zeroLogit) * (1 - base.cdf(point)),
    draw: (point, random) => (random.uniform() < logistic(point.zeroLogit) ? 0 : base.draw(point, random)),
  };
}

/** Zeros apart from a family that has none of its own: p(0) = π, and p(y) = (1 − π) f(y). */
export function hurdle(positives: Family): Family {
  const own = predictorsOf(positives);
  const { holds, wanted } = positives.support;
  return {
    ...positives,
    zeroModel: "hurdle",
    support: positives.discrete ? counts : { holds: (y) => y === 0 || holds(y), wanted: `0, or ${wanted}` },
    simpler: positives.simpler ?? positives,
    sweep: undefined,
    evaluate(point) {
      const { y, zeroLogit, scores, curvatures } = point;
      if (y > 0) positives.evaluate(point);
      else point.clear();
      const chance = logistic(zeroLogit);
      point.logKernel -= softplus(y > 0 ? zeroLogit : -zeroLogit);
      scores[ZERO] = y > 0 ? -chance : logistic(-zeroLogit);
      for (const k of own) curvatures[pairOf(ZERO, k)] = 0;
      curvatures[pairOf(ZERO, ZERO)] = chance * (1 - chance);
    },
    addConstant(point) {
      if (point.y > 0) positives.addConstant(point);
    },
    moments(point, spread) {
      moments(positives, point, spread);
      mixWithZero(positives, point);
    },
    cdf: (point) => 1 - logistic(-point.zeroLogit) * (point.y > 0 ? 1 - positives.cdf(point) : 1),
    draw: (point, random) => (random.uniform() < logistic(point.zeroLogit) ? 0 : positives.draw(point, random)),
  };
}
