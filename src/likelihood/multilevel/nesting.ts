import { type Partition, sortByCluster } from "../../model/clusters.js";

/** One factor of a hierarchy, with its clusters numbered so that those of one parent are successive. */
export interface Tier {
  group: number;
  /** Each cluster's level of the factor, and its cluster in the tier above. */
  levels: Int32Array;
  parents: Int32Array;
  /** Cluster i holds the clusters `starts`[i] … `starts`[i + 1] − 1 of the tier below; in the last tier, those rows. */
  starts: Int32Array;
}

/** Factors of which each lies within the one before, and the order of the rows that keeps every cluster together. */
export interface Nesting {
  tiers: Tier[];
  order: Int32Array;
}

const coarsestFirst = (groups: Partition[]): number[] =>
  groups.map((_, group) => group).sort((a, b) => groups[a].levels.length - groups[b].levels.length);

/** Undefined if any two factors cross. */
export function nestingOf(groups: Partition[], ranked = coarsestFirst(groups)): Nesting | undefined {
  let order: Int32Array = groups[0].index.map((_, row) => row);
  for (const group of ranked.toReversed()) {
    const { levels, index } = groups[group];
    const before = order;
    order = sortByCluster({ levels, index: before.map((row) => index[row]) }).order.map((at) => before[at]);
  }
  const tiers: Tier[] = [];
  let rowStarts = [0, order.length];
  for (const group of ranked) {
    const { index, levels } = groups[group];
    const [starts, parents, firstRows]: number[][] = [[], [], []];
    for (let parent = 0; parent < rowStarts.length - 1; parent++) {
      starts.push(parents.length);
      for (let j = rowStarts[parent]; j < rowStarts[parent + 1]; j++) {
        if (j > rowStarts[parent] && index[order[j]] === index[order[j - 1]]) continue;
        parents.push(parent);
        firstRows.push(j);
      }
    }
    if (parents.length > levels.length) return undefined;
    if (tiers.length) tiers[tiers.length - 1].starts = Int32Array.from([...starts, parents.length]);
    rowStarts = [...firstRows, order.length];
    tiers.push({
      group,
      levels: Int32Array.from(firstRows, (j) => index[order[j]]),
      parents: Int32Array.from(parents),
      starts: Int32Array.from(rowStarts),
    });
  }
  return { tiers, order };
}
