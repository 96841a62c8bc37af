import { chooseErrors, type ErrorDesign } from "../covariance/error-design.js";
import { type GroupingFactor, renumbered } from "./clusters.js";
import type { MixedCoding } from "./design.js";
import type { Layout } from "./parameters.js";
import { type Choice, chooseRows, choosing, type ResponseRows } from "./rows.js";

/** What a likelihood reads: whole clusters of the `primary` factor, with their rows sorted by those. */
export interface Shard extends ResponseRows {
  options: MixedCoding["options"];
  /** Of the optimizer's point. */
  layout: Layout;
  primary: number;
  starts: Int32Array;
  /** Each sorted row's level of every factor. Empty if there is only one, for which `starts` says all. */
  groups: GroupingFactor[];
  errors: ErrorDesign;
}

/** Some of the clusters, which ascend. If they are a run and `copy` is false, it shares the whole's memory. */
export function shardOfClusters(whole: Shard, clusters: Int32Array, copy = false): Shard {
  const { options, layout, primary, errors } = whole;
  const starts = new Int32Array(clusters.length + 1);
  for (let k = 0; k < clusters.length; k++)
    starts[k + 1] = starts[k] + whole.starts[clusters[k] + 1] - whole.starts[clusters[k]];
  const count = starts[clusters.length];
  const first = whole.starts[clusters[0]];
  const isRun = clusters[clusters.length - 1] - clusters[0] === clusters.length - 1;
  const rows = new Int32Array(isRun && !whole.groups.length ? 0 : count);
  for (let k = 0; rows.length && k < clusters.length; k++) {
    for (let at = starts[k], row = whole.starts[clusters[k]]; at < starts[k + 1]; at++) rows[at] = row++;
  }
  const cut: Choice = ({ columns, values }) => ({
    rows: count,
    columns,
    values: values[copy ? "slice" : "subarray"](first * columns, (first + count) * columns),
  });
  const choose = isRun ? cut : choosing(rows);
  return {
    ...chooseRows(whole, choose),
    options,
    layout,
    primary,
    starts,
    groups: whole.groups.map((factor) => renumbered(factor, rows)),
    errors: chooseErrors(errors, count, choose),
  };
}
