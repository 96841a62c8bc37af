import type { Sets } from "./ordering.js";

/** Ascending sets of the indexes of a matrix, any two of which have an entry, with the places where each index occurs. */
export interface Cliques extends Sets {
  /** For each index, its places in `members`; and for each of those, where that clique ends. */
  occurrences: Sets;
  ends: Int32Array;
}

/** The first `skipped` members of each set are left out of the occurrences. */
export function cliquesOf({ starts, members }: Sets, size: number, skipped = 0): Cliques {
  const firsts = new Int32Array(size + 1);
  for (let set = 0; set < starts.length - 1; set++)
    for (let at = starts[set] + skipped; at < starts[set + 1]; at++) firsts[members[at] + 1]++;
  for (let index = 0; index < size; index++) firsts[index + 1] += firsts[index];
  const next = firsts.slice();
  const places = new Int32Array(firsts[size]);
  const ends = new Int32Array(firsts[size]);
  for (let set = 0; set < starts.length - 1; set++) {
    for (let at = starts[set] + skipped; at < starts[set + 1]; at++) {
      ends[next[members[at]]] = starts[set + 1];
      places[next[members[at]]++] = at;
    }
  }
  return { starts, members, occurrences: { starts: firsts, members: places }, ends };
}

// Both passes take one column of the matrix, with row i at `base` + i of `values`, so that it stays in the cache while
// the cliques stream past. G has a row of `rank` numbers for each member of each clique.

/** Subtracts each clique's GGᵀ from the column. */
export function subtractProducts(
  { members, occurrences, ends }: Cliques,
  column: number,
  values: Float64Array,
  base: number,
  vectors: Float64Array,
  rank: number,
): void {
  for (let turn = occurrences.starts[column], last = occurrences.starts[column + 1]; turn < last; turn++) {
    const own = occurrences.members[turn];
    const end = ends[turn];
    for (let k = 0; k < rank; k++) {
      const value = vectors[own * rank + k];
      for (let at = own, from = own * rank + k; at < end; at++, from += rank)
        values[base + members[at]] -= value * vectors[from];
    }
  }
}

/** Adds to `out` the part of each clique's AG that comes from this column of the symmetric A, and from its mirror image. */
export function addProducts(
  { members, occurrences, ends }: Cliques,
  column: number,
  values: Float64Array,
  base: number,
  vectors: Float64Array,
  rank: number,
  out: Float64Array,
): void {
  for (let turn = occurrences.starts[column], last = occurrences.starts[column + 1]; turn < last; turn++) {
    const own = occurrences.members[turn];
    const end = ends[turn];
    for (let k = 0; k < rank; k++) {
      const value = vectors[own * rank + k];
      let total = values[base + column] * value;
      for (let at = own + 1, from = at * rank + k; at < end; at++, from += rank) {
        const entry = values[base + members[at]];
        total += entry * vectors[from];
        out[from] += entry * value;
      }
      out[own * rank + k] += total;
    }
  }
}
