import { type Matrix, take, takeRows } from "../numeric/matrix.js";
import type { Standard } from "./standard.js";

/** Some whole clusters of a one-factor design, on the same standardized scales. `design` is still that of them all. */
export function subsetClusters(standard: Standard, clusters: ArrayLike<number>): Standard {
  const starts = new Int32Array(clusters.length + 1);
  for (let k = 0; k < clusters.length; k++)
    starts[k + 1] = starts[k] + standard.starts[clusters[k] + 1] - standard.starts[clusters[k]];
  const rows = new Int32Array(starts[clusters.length]);
  for (let k = 0; k < clusters.length; k++) {
    for (let at = starts[k], row = standard.starts[clusters[k]]; at < starts[k + 1]; at++) rows[at] = row++;
  }
  const vector = (values?: Float64Array) => values && take(values, rows);
  const matrix = (values?: Matrix) => values && takeRows(values, rows);
  const { errors } = standard;
  return {
    ...standard,
    starts,
    order: rows.map((row) => standard.order[row]),
    y: take(standard.y, rows),
    weights: vector(standard.weights),
    offset: vector(standard.offset),
    fixed: takeRows(standard.fixed, rows),
    random: [takeRows(standard.random[0], rows)],
    zero: matrix(standard.zero),
    errors: {
      count: rows.length,
      link: errors.link,
      weights: vector(errors.weights),
      variance: matrix(errors.variance),
      serial: errors.serial && { kind: errors.serial.kind, gaps: take(errors.serial.gaps, rows) },
    },
  };
}
