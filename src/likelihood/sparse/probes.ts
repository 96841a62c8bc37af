import { type Batch, LANES } from "../../numeric/batch.js";
import type { Sets } from "../../numeric/tile.js";

/** After this many rounds, an effect's hash depends on all the effects within four steps of it. */
const ROUNDS = 4;

/** A 32-bit mixing function, in which every bit of the input affects every bit of the output. */
function mix(bits: number): number {
  const once = Math.imul(bits ^ (bits >>> 16), 0x21f0aaad);
  const twice = Math.imul(once ^ (once >>> 15), 0x735a2d97);
  return twice ^ (twice >>> 15);
}

/**
 * A seed for each outer effect's random signs. It comes from the effect's `kinds` entry and its place in the graph of
 * the matrix (Weisfeiler–Leman hashing), so that neither the order of the rows nor the ids change a result.
 * Only effects that the graph does not tell apart are numbered as they come.
 */
export function probeSeeds({ starts, members }: Sets, kinds: Int32Array, innerCount: number): Int32Array {
  let hashes = kinds.map((kind) => mix(kind + 1));
  for (let round = 0; round < ROUNDS; round++) {
    const sums = hashes.map((hash) => mix(hash + 1));
    for (let j = 0; j < kinds.length; j++) {
      for (let at = starts[j] + 1; at < starts[j + 1]; at++) {
        sums[j] += hashes[members[at]];
        sums[members[at]] += hashes[j];
      }
    }
    hashes = sums.map(mix);
  }
  const seen = new Map<number, number>();
  return hashes.slice(innerCount).map((hash) => {
    const earlier = seen.get(hash) ?? 0;
    seen.set(hash, earlier + 1);
    return mix(hash + earlier);
  });
}

/** Fills a batch with its fixed random signs, and with zeros in the rows that are `skipped`. */
export function fillProbes(seeds: Int32Array, skipped: Uint8Array, batch: number, { values }: Batch): void {
  const salt = mix(batch + 1);
  for (let i = 0, at = 0; i < seeds.length; i++) {
    const bits = mix(seeds[i] ^ salt);
    for (let c = 0, size = 1 - skipped[i]; c < LANES; c++) values[at++] = size * (((bits >> c) & 1) * 2 - 1);
  }
}
