import type { Numbers } from "./thinning.js";

export const sorted = (values: Numbers): Float64Array => new Float64Array(values).sort();

/**
 * The upper edges of at most `most` bins with about equal counts. Tied values share a bin, and when there are few
 * distinct values each has its own. Values that differ by rounding alone count as tied.
 */
export function binEdges(values: Numbers, most: number): Float64Array {
  const ordered = sorted(values);
  const count = ordered.length;
  const slack = 1e-9 * (ordered[count - 1] - ordered[0]);
  const ends: number[] = [];
  for (let i = 1; i < count; i++) if (ordered[i] - ordered[i - 1] > slack) ends.push(i);
  const edges: number[] = [];
  let taken = 0;
  for (const end of ends) {
    const share = (count - taken) / (most - edges.length);
    if (ends.length >= most && end - taken < share) continue;
    edges.push((ordered[end - 1] + ordered[end]) / 2);
    taken = end;
  }
  return Float64Array.from([...edges, Number.POSITIVE_INFINITY]);
}

/**
 * The same, with each edge at the widest gap within half a bin of its place. Visits that are planned for one time
 * and happen around it then share a bin. Up to twice `most` distinct values have a bin each.
 */
export function gapEdges(values: Numbers, most: number): Float64Array {
  const ordered = sorted(values);
  let distinct = 1;
  for (let i = 1; i < ordered.length && distinct <= 2 * most; i++) if (ordered[i] !== ordered[i - 1]) distinct++;
  if (distinct <= 2 * most) return binEdges(ordered, 2 * most);
  const size = ordered.length / most;
  const edges: number[] = [];
  for (let k = 1, last = 0; k < most; k++) {
    let [best, widest] = [0, 0];
    for (let i = Math.ceil(Math.max((k - 0.5) * size, last + size / 3)); i < (k + 0.5) * size; i++) {
      if (ordered[i] - ordered[i - 1] > widest) [best, widest] = [i, ordered[i] - ordered[i - 1]];
    }
    if (widest === 0) continue;
    edges.push(ordered[best] - widest / 2);
    last = best;
  }
  return Float64Array.from([...edges, Number.POSITIVE_INFINITY]);
}

/** Each value's bin, or −1 to leave it out. */
export interface Bins {
  count: number;
  index: Int32Array;
}

export function binsOf(edges: Float64Array, values: Numbers): Bins {
  const index = new Int32Array(values.length);
  for (let i = 0; i < values.length; i++) {
    let low = 0;
    for (let high = edges.length - 1; low < high; ) {
      const middle = (low + high) >> 1;
      if (values[i] > edges[middle]) low = middle + 1;
      else high = middle;
    }
    index[i] = low;
  }
  return { count: edges.length, index };
}

export function binCounts({ count, index }: Bins): Float64Array {
  const counts = new Float64Array(count);
  for (let i = 0; i < index.length; i++) if (index[i] >= 0) counts[index[i]]++;
  return counts;
}

/** NaN for an empty bin. */
export function binMeans(bins: Bins, values: Numbers, counts = binCounts(bins)): Float64Array {
  const { count, index } = bins;
  const sums = new Float64Array(count);
  for (let i = 0; i < index.length; i++) if (index[i] >= 0) sums[index[i]] += values[i];
  for (let bin = 0; bin < count; bin++) sums[bin] /= counts[bin];
  return sums;
}
