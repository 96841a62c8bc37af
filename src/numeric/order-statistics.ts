import { extent } from "./summary.js";
import type { Numbers } from "./thinning.js";
import { pick } from "./thinning.js";

/**
 * A function that gives the values of some ascending `ranks`, from 0, among `count` values. It deals the values into
 * buckets of equal width, and sorts only those buckets that hold a rank.
 */
export function orderStatistics(count: number, ranks: number[]): (values: Numbers) => Float64Array {
  const bucketCount = Math.ceil(count / 4);
  const buckets = new Int32Array(count);
  const sizes = new Int32Array(bucketCount);
  const isWanted = new Uint8Array(bucketCount);
  const kept = new Float64Array(count);

  function deal(values: Numbers): void {
    const [least, most] = extent(values);
    sizes.fill(0);
    for (let i = 0, scale = bucketCount / (most - least); i < count; i++) {
      const place = (values[i] - least) * scale;
      // NaN goes last, as it does in a sort. So does every value, if their range is 0 or infinite.
      buckets[i] = scale > 0 && place < bucketCount ? place | 0 : bucketCount - 1;
      sizes[buckets[i]]++;
    }
  }

  /** Marks the buckets that hold a rank, and returns each rank's place among the values of those buckets. */
  function choose(): number[] {
    const places: number[] = [];
    for (let bucket = 0, end = 0, skipped = 0; bucket < bucketCount; bucket++) {
      end += sizes[bucket];
      const before = places.length;
      while (places.length < ranks.length && ranks[places.length] < end) places.push(ranks[places.length] - skipped);
      isWanted[bucket] = places.length > before ? 1 : 0;
      if (!isWanted[bucket]) skipped += sizes[bucket];
    }
    return places;
  }

  return (values) => {
    deal(values);
    const places = choose();
    let end = 0;
    for (let i = 0; i < count; i++) if (isWanted[buckets[i]]) kept[end++] = values[i];
    return pick(kept.subarray(0, end).sort(), places);
  };
}
