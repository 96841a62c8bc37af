import type { Unbounded } from "../model/parameters.js";
import { columnOf } from "../numeric/columns.js";
import { extent } from "../numeric/summary.js";
import { type FiniteFitter, fitOrLimit, withoutColumns } from "./at-limit.js";
import type { MixedFit } from "./result.js";
import { separableOf } from "./separation.js";

const MOST_FITS = 25;
/** The search ends when the fall of the log-likelihood is within this share of the one that is sought. */
const TOLERANCE = 1e-3;
/** A smaller fall cannot be told from the error of the integrals. */
const LEAST_FALL = 1e-6;

/**
 * The finite end of the profile-likelihood interval of a parameter that grows without limit. There the log-likelihood
 * has fallen by z²/2, as at either end of any other profile interval. It is NaN if it cannot be found, and for a threshold.
 */
export async function oneSidedLimit(fit: MixedFit, open: Unbounded, z: number, fitFinite: FiniteFitter) {
  const { block, index, sign } = open;
  if (block !== "fixed" && block !== "zero") return Number.NaN;
  const column = columnOf(separableOf(fit.design, block).fixed, index);
  const [least, most] = extent(column);
  const unit = -sign / Math.max(-least, most);
  /** The fall grows about exponentially with the distance from the limit, so its logarithm is nearly a straight line. */
  const missAt = async (distance: number): Promise<number> => {
    const given = column.map((value) => value * unit * distance);
    const held = await fitOrLimit(withoutColumns(fit.design, block, [index], given), fitFinite);
    return Math.log((2 * Math.max(fit.logLik - held.fit.logLik, LEAST_FALL)) / (z * z));
  };
  // Secant steps, within a reach that grows, since for a normal response η has the units of y.
  let [inside, outside] = [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  let [distance, last, lastMiss] = [0, Number.NaN, Number.NaN];
  for (let fits = 0, reach = 4; fits < MOST_FITS; fits++, reach *= 2) {
    const miss = await missAt(distance);
    if (miss > 0) outside = distance;
    else inside = distance;
    const slope = fits === 0 ? 1 : (miss - lastMiss) / (distance - last);
    const step = -Math.sign(miss) * (slope > 0 ? Math.min(Math.abs(miss) / slope, reach) : reach);
    if (Math.abs(miss) < TOLERANCE) return unit * distance;
    [last, lastMiss] = [distance, miss];
    distance = distance + step > inside && distance + step < outside ? distance + step : (inside + outside) / 2;
  }
  return Number.NaN;
}

/** Both ends of that interval. A parameter that the data leave open altogether has no limit on either side. */
export async function unboundedLimits(fit: MixedFit, open: Unbounded, z: number, fitFinite: FiniteFitter) {
  if (open.sign === 0) return [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  const limit = await oneSidedLimit(fit, open, z, fitFinite);
  return open.sign < 0 ? [Number.NEGATIVE_INFINITY, limit] : [limit, Number.POSITIVE_INFINITY];
}
