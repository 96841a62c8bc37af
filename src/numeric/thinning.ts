import { spreadPlace } from "./columns.js";

export type Numbers = number[] | Float64Array | Int32Array;

/** How many of the largest values, and of the smallest, are always drawn. */
const EXTREMES = 25;

/** The places of the `count` largest scores, the largest first, in one pass. */
export function largest(length: number, count: number, score: (place: number) => number): number[] {
  const best: { place: number; value: number }[] = [];
  let bar = Number.NEGATIVE_INFINITY;
  for (let place = 0; place < length; place++) {
    const value = score(place);
    if (!(value > bar)) continue;
    best.splice(best.findLastIndex((other) => other.value >= value) + 1, 0, { place, value });
    if (best.length > count) best.pop();
    if (best.length === count) bar = best[count - 1].value;
  }
  return best.map(({ place }) => place);
}

/** The places of about `limit` values to draw: an even spread, and the extremes. */
export function thin(values: Numbers, limit: number): number[] {
  const { length } = values;
  if (length <= limit) return Array.from({ length }, (_, place) => place);
  const kept = new Set([
    ...largest(length, EXTREMES, (place) => values[place]),
    ...largest(length, EXTREMES, (place) => -values[place]),
  ]);
  for (let k = 0; k < limit - 2 * EXTREMES; k++) kept.add(spreadPlace(k, length));
  return [...kept];
}

export function pick(values: Numbers, places: ArrayLike<number>): Float64Array {
  const picked = new Float64Array(places.length);
  for (let k = 0; k < places.length; k++) picked[k] = values[places[k]];
  return picked;
}
