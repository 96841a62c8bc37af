import { type Family, predictorsOf } from "./family.js";
import { MEAN, MOST_PREDICTORS, Point, pairOf, SHAPE } from "./point.js";

/** Central differences of this size leave an error of about 1e-9, from truncation and rounding alike. */
const STEP = 1e-4;

/**
 * Makes a function that gives minus the derivatives of the scores that `write` leaves, by central differences. They
 * are in every pair of the family's predictors but (η, η), and are added to the point's `curvatures`.
 */
function curvatureDifferences(
  traits: Pick<Family, "dispersion" | "shape">,
  write: (point: Point) => void,
): (point: Point) => void {
  const predictors = predictorsOf(traits);
  const nearby = new Point();
  const lower = new Float64Array(MOST_PREDICTORS);
  const visit = (point: Point, k: number, entry: number, step: number): void => {
    const { shape } = point;
    const centre = k < SHAPE ? point.predictor(k) : shape[entry];
    nearby.copy(point).clear();
    if (k < SHAPE) nearby.setPredictor(k, centre + step);
    else shape[entry] = centre + step;
    write(nearby);
    if (k >= SHAPE) shape[entry] = centre;
  };
  return (point) => {
    for (const k of predictors) {
      const entry = k < SHAPE ? 0 : (traits.shape?.entryOf?.(point.y, k - SHAPE, point.shape.length) ?? 0);
      if (k === MEAN || entry < 0) continue;
      visit(point, k, entry, -STEP);
      lower.set(nearby.scores);
      visit(point, k, entry, STEP);
      for (const l of predictors)
        if (l <= k) point.curvatures[pairOf(k, l)] += (lower[l] - nearby.scores[l]) / (2 * STEP);
    }
  };
}

/** Completes a family whose `evaluate` writes all its scores, but of the curvatures only the one in η. */
export function withDifferences(family: Family): Family {
  const addCurvatures = curvatureDifferences(family, family.evaluate);
  return {
    ...family,
    evaluate(point) {
      family.evaluate(point);
      if (!point.needsCurvatures) return;
      point.curvatures.fill(0, 1);
      addCurvatures(point);
    },
  };
}
