import { take } from "../numeric/matrix.js";
import type { Design, Grouping } from "./design.js";

/** Rows sorted by cluster: cluster i is `order`[`starts`[i] … `starts`[i + 1] − 1]. */
export interface Clusters {
  order: Int32Array;
  starts: Int32Array;
}

/** A counting sort, then by `key` within each cluster. Ties keep the data's order. */
export function sortByCluster({ levels, index }: Grouping, key?: Float64Array): Clusters {
  const starts = new Int32Array(levels.length + 1);
  for (let i = 0; i < index.length; i++) starts[index[i] + 1]++;
  for (let level = 0; level < levels.length; level++) starts[level + 1] += starts[level];
  const next = starts.slice();
  const order = new Int32Array(index.length);
  for (let i = 0; i < index.length; i++) order[next[index[i]]++] = i;
  for (let level = 0; key && level < levels.length; level++) {
    let i = starts[level] + 1;
    while (i < starts[level + 1] && key[order[i - 1]] <= key[order[i]]) i++;
    if (i < starts[level + 1])
      order.subarray(starts[level], starts[level + 1]).sort((a, b) => key[a] - key[b] || a - b);
  }
  return { order, starts };
}

export function largestCluster(starts: Int32Array): number {
  let most = 0;
  for (let i = 1; i < starts.length; i++) most = Math.max(most, starts[i] - starts[i - 1]);
  return most;
}

/** The grouping factor that rows are sorted by: the one with serial correlation, else the one with the most levels. */
export function primaryGroup({ serial, groups }: Design): number {
  const counts = groups.map(({ levels }) => levels.length);
  return serial?.group ?? counts.indexOf(Math.max(...counts));
}

/** Each sorted row's distance from the one before it; infinite for the first of a cluster. */
export function gapsOf(positions: Float64Array, { order, starts }: Clusters): Float64Array {
  const gaps = take(positions, order);
  for (let i = gaps.length - 1; i > 0; i--) gaps[i] -= gaps[i - 1];
  for (const start of starts) gaps[start] = Number.POSITIVE_INFINITY;
  return gaps;
}
