// How many nodes there may be, and how to say how many there were.
import { InputError } from "../../errors.js";
import { limits } from "../../limits.js";
import { largestCluster } from "../../model/clusters.js";

/** The most nodes for one cluster that keep a pass to seconds, and its buffers to a gigabyte or so. `cost` is the family's. */
export function affordableNodes(starts: Int32Array, cost = 1): number {
  const rows = starts[starts.length - 1];
  return Math.min(
    limits.nodesPerCluster,
    Math.max(2500, 3e8 / (cost * rows)),
    Math.max(25, 1e8 / largestCluster(starts)),
  );
}

/** Refuses a fixed count that is too large. */
export function checkNodes(nodes: number, dimension: number): void {
  if (nodes <= limits.nodesPerDimension && nodes ** dimension <= limits.nodesPerCluster) return;
  throw new InputError(
    `${nodes} nodes${dimension > 1 ? ` for each of ${dimension} random effects` : ""} is too many. The limits are ${limits.nodesPerDimension} for each effect and ${limits.nodesPerCluster} in all.`,
  );
}

export function describeNodes([fewest, most]: [number, number], dimension: number): string {
  const range = fewest === most ? most : `${fewest} to ${most}`;
  return `${range} nodes${dimension > 1 ? ` in each of ${dimension} dimensions` : ""}`;
}
