import type { Design } from "../../model/design.js";
import type { Random } from "../../numeric/random.js";

/** Pictures and their simulations take about this many rows at most, so their cost does not grow with the data. */
const PICTURED_ROWS = 10_000;
/** A sample keeps this many clusters, if need be by leaving out some rows of each. */
const FEWEST_CLUSTERS = 40;

/** Marks `wanted` of `count` places, each set of them being equally likely. */
export function choosePlaces(count: number, wanted: number, random: Random): Uint8Array {
  const chosen = new Uint8Array(count);
  for (let last = Math.max(0, count - wanted); last < count; last++) {
    const place = Math.floor(random.uniform() * (last + 1));
    chosen[chosen[place] ? last : place] = 1;
  }
  return chosen;
}

/**
 * The table rows of a random sample of clusters, or nothing when the data are small enough to picture whole.
 * It samples the coarsest factor that has enough levels, so that clusters nested in it stay whole too.
 */
export function sampleRows({ rows, groups }: Design, random: Random): Int32Array | undefined {
  if (rows.length <= PICTURED_ROWS) return undefined;
  const bySize = groups.toSorted((a, b) => a.levels.length - b.levels.length);
  const { levels, index } = bySize.find((group) => group.levels.length >= FEWEST_CLUSTERS) ?? bySize[groups.length - 1];
  const wanted = Math.max(FEWEST_CLUSTERS, Math.ceil((levels.length * PICTURED_ROWS) / rows.length));
  const chosen = choosePlaces(levels.length, wanted, random);
  const whole = rows.filter((_, i) => chosen[index[i]]);
  if (whole.length <= 2 * PICTURED_ROWS) return whole;
  const kept = choosePlaces(whole.length, PICTURED_ROWS, random);
  return whole.filter((_, i) => kept[i]);
}
