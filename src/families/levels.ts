import type { Family } from "./family.js";
import { type Link, links } from "./links.js";
import { cumulativeProbability } from "./ordinal.js";

/**
 * A categorical family as seen through the indicator of one level, from 1 up. Its mean is that level's probability,
 * so whatever computes fitted means computes probabilities too. Its link serves only for intervals.
 */
export const levelIndicator = (family: Family, level: number): Family => ({
  ...family,
  categorical: false,
  link: links.logit,
  moments(point, spread) {
    const atMost = (bound: number) => cumulativeProbability(family.link, point, bound, spread);
    point.mean = Math.max(0, atMost(level) - atMost(level - 1));
    point.variance = (point.mean * (1 - point.mean)) / point.weight;
  },
});

/** The scale on which a fitted mean can take any value, for intervals that stay within its range. */
export function meanScale(family: Family, shape: Float64Array): Link {
  if (!family.categorical) return family.link;
  const { apply, inverse } = links.logit;
  // The expected level runs from 1 to one more than the number of thresholds.
  return {
    ...links.logit,
    apply: (mean) => apply((mean - 1) / shape.length),
    inverse: (eta) => 1 + shape.length * inverse(eta),
  };
}
