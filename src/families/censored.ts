import { InputError } from "../errors.js";
import { type Family, logDensity, predictorsOf } from "./family.js";
import { DISPERSION, MEAN, Point, pairOf, SHAPE } from "./point.js";

/** The step of the five-point differences in a dispersion or a shape. It leaves errors of about 1e-10 in both derivatives. */
const STEP = 5e-3;
/** Below this log probability, f/T has lost its digits, and the tail falls as the density does. */
const REMOTE = -1e6;

/**
 * A continuous family in which some responses are known only to lie beyond a limit. Such a row has the probability T
 * of that tail in place of a density f. Its score in η is ±v f/T, where v is how fast a quantile moves with η, and
 * the derivatives of that follow from those of f.
 */
export function censored(base: Family): Family {
  const { logTail, units, dispersion } = base;
  if (!logTail || !dispersion) {
    throw new InputError(`censor() needs the gaussian, student or gamma family, not ${base.name}.`);
  }
  const others = predictorsOf(base).filter((k) => k !== MEAN);
  // Where the dispersion is a power of the scale of y − η, its derivatives follow from those in η.
  const scalePower = units?.shifts ? units.power : 0;
  const differenced = others.filter((k) => k !== DISPERSION || !scalePower);
  const density = new Point();
  const nearby = new Point();
  const shape = new Float64Array(base.shape ? 1 : 0);

  const tailAt = (point: Point, k: number, step: number): number => {
    nearby.copy(point);
    if (k === DISPERSION) nearby.logDispersion += step;
    else {
      shape[0] = point.shape[0] + step;
      nearby.shape = shape;
    }
    return logTail(nearby);
  };

  function evaluateTail(point: Point): void {
    const { y, eta, weight, scores, curvatures } = point;
    const tail = tailAt(point, DISPERSION, 0);
    // A family that does not shift is a scale family, whose quantiles are proportional to its mean.
    const isLog = base.link.name === "log";
    const speed = units?.shifts ? 1 : isLog ? y : y / eta;
    const speedSlope = units?.shifts || isLog ? 0 : -1 / eta;
    density.copy(point);
    // A weight that is no precision repeats the row, and leaves its distribution alone.
    const size = units?.shifts ? weight : 1;
    density.weight = size;
    const logRatio = logDensity(base, density) - tail;
    const isRemote = tail < REMOTE;
    const score = isRemote ? size * density.score : point.censoring * speed * Math.exp(logRatio) || 0;
    const curvature = isRemote
      ? size * density.curvature
      : score && score * (score - size * density.score - speedSlope);
    point.logKernel = tail / size;
    point.score = score / size;
    point.curvature = (base.logConcave ? Math.max(curvature, 0) : curvature) / size;
    for (const k of differenced) {
      const [above, below] = [tailAt(point, k, STEP), tailAt(point, k, -STEP)];
      const [farAbove, farBelow] = [tailAt(point, k, 2 * STEP), tailAt(point, k, -2 * STEP)];
      const slope = (8 * (above - below) - (farAbove - farBelow)) / (12 * STEP);
      scores[k] = slope / size;
      curvatures[pairOf(k, k)] = (30 * tail - 16 * (above + below) + farAbove + farBelow) / (12 * STEP * STEP * size);
      curvatures[pairOf(k, MEAN)] = score && point.score * (slope - size * density.scores[k]);
    }
    if (!scalePower) return;
    const lever = (y - eta) / scalePower;
    scores[DISPERSION] = lever * point.score;
    curvatures[pairOf(DISPERSION, MEAN)] = lever * point.curvature + point.score / scalePower;
    curvatures[pairOf(DISPERSION, DISPERSION)] = lever * curvatures[pairOf(DISPERSION, MEAN)];
    if (base.shape) curvatures[pairOf(SHAPE, DISPERSION)] = lever * curvatures[pairOf(SHAPE, MEAN)];
  }

  return {
    ...base,
    title: `censored ${base.title}`,
    censored: true,
    normal: false,
    simpler: base.simpler && censored(base.simpler),
    sweep: undefined,
    sweepWithDispersion: undefined,
    evaluate: (point) => (point.censoring ? evaluateTail(point) : base.evaluate(point)),
    addConstant(point) {
      if (!point.censoring) base.addConstant(point);
    },
  };
}
