import { take } from "../numeric/matrix.js";
import type { Design } from "./design.js";

/** Rows sorted by cluster: cluster i is `order`[`starts`[i] … `starts`[i + 1] − 1]. */
export interface Clusters {
  order: Int32Array;
  starts: Int32Array;
}

/** Each row's level, where only the number of levels matters. */
export interface Partition {
  levels: { length: number };
  index: Int32Array;
}

export interface GroupingFactor extends Partition {
  name: string;
}

/** A design's grouping factors, on its rows in the given order. */
export function factorsOf({ coding, groups }: Design, order: Int32Array): GroupingFactor[] {
  return groups.map(({ levels, index }, group) => {
    const sorted = new Int32Array(order.length);
    for (let j = 0; j < order.length; j++) sorted[j] = index[order[j]];
    return { name: coding.groups[group].name, levels: { length: levels.length }, index: sorted };
  });
}

/** A factor on some of its rows, with the levels that occur there numbered in order of appearance. */
export function renumbered({ name, levels, index }: GroupingFactor, rows: Int32Array): GroupingFactor {
  const places = new Int32Array(levels.length).fill(-1);
  const own = new Int32Array(rows.length);
  let length = 0;
  for (let j = 0; j < rows.length; j++) {
    const level = index[rows[j]];
    if (places[level] < 0) places[level] = length++;
    own[j] = places[level];
  }
  return { name, levels: { length }, index: own };
}

export function liesWithin(inner: Partition, outer: Partition): boolean {
  const parents = new Int32Array(inner.levels.length).fill(-1);
  for (let i = 0; i < inner.index.length; i++) {
    if (parents[inner.index[i]] < 0) parents[inner.index[i]] = outer.index[i];
    else if (parents[inner.index[i]] !== outer.index[i]) return false;
  }
  return true;
}

/** A counting sort, then by `key` within each cluster. Ties keep the data's order. */
export function sortByCluster({ levels, index }: Partition, key?: Float64Array): Clusters {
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
