import type { Random } from "../numeric/random.js";
import type { Family } from "./family.js";
import { moments } from "./moments.js";
import { Point } from "./point.js";

const other = new Point();

/** Whether the point's response has a probability and not a density: a count, a level, an exact zero or a censored value. */
export const hasMass = (family: Family, { y, censoring }: Point): boolean =>
  family.discrete || censoring !== 0 || (y === 0 && (family.zeroModel !== undefined || family.massAtZero === true));

/**
 * The probability integral transform of what was seen, which is uniform under the model. For a density it is
 * P(Y ≤ y). A response that has a probability covers an interval of those, and `uniform` says how far along it to go
 * (Dunn and Smyth 1996).
 */
export function randomizedCdf(family: Family, point: Point, uniform: number): number {
  const atMost = family.cdf(point);
  if (!hasMass(family, point)) return atMost;
  if (point.censoring > 0) return atMost + uniform * (1 - atMost);
  if (point.censoring < 0 || point.y === 0) return uniform * atMost;
  other.copy(point).y = family.trials ? (Math.round(point.y * point.weight) - 1) / point.weight : point.y - 1;
  return uniform * atMost + (1 - uniform) * family.cdf(other);
}

/** A draw of a censored response from the part of its distribution that lies beyond the limit. */
export function drawBeyondLimit(family: Family, point: Point, random: Random): number {
  const { logTail } = family;
  const { y: limit, censoring: side } = point;
  if (!logTail || !side) return limit;
  const target = logTail(point) + Math.log(1 - random.uniform());
  const isBeyond = (distance: number): boolean => {
    other.copy(point).y = limit + side * distance;
    return !family.support.holds(other.y) || !(logTail(other) > target);
  };
  moments(family, other.copy(point), 0);
  let [near, far] = [0, Number.isFinite(other.variance) ? Math.sqrt(other.variance) : point.dispersion];
  while (far > 0 && !isBeyond(far)) [near, far] = [far, 2 * far];
  for (let halvings = 0; halvings < 40; halvings++) {
    const middle = (near + far) / 2;
    if (isBeyond(middle)) far = middle;
    else near = middle;
  }
  return limit + side * near;
}
