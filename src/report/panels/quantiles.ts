import { sorted } from "../../numeric/bins.js";
import { countUpTo } from "../../numeric/columns.js";
import { normalQuantile } from "../../numeric/distributions.js";
import { orderStatistics } from "../../numeric/order-statistics.js";
import type { Numbers } from "../../numeric/thinning.js";
import { pick } from "../../numeric/thinning.js";
import type { Layer } from "../content.js";
import { envelope } from "./envelope.js";

const BAND_POINTS = 60;

/** Each value's normal quantile by its rank, and the envelope of the replicates' ordered values. */
export function normalScores(values: Numbers, replicates: Numbers[]): { scores: Float64Array; band: Layer } {
  const { length } = values;
  const byRank = new Float64Array(length);
  for (let rank = 0; 2 * rank < length; rank++) {
    byRank[rank] = normalQuantile((rank + 0.5) / length);
    byRank[length - 1 - rank] = -byRank[rank];
  }
  const scores = new Float64Array(length);
  const ordered = sorted(values);
  // Tied values take their ranks in the data's order, from the last one down.
  const taken = new Int32Array(length + 1);
  for (let i = length - 1; i >= 0; i--) {
    const end = countUpTo(ordered, values[i]);
    scores[i] = byRank[end - ++taken[end]];
  }
  const step = (byRank[length - 1] - byRank[0]) / BAND_POINTS;
  const ranks = [0];
  for (let rank = 1; rank < length; rank++) {
    if (rank === length - 1 || byRank[rank] - byRank[ranks[ranks.length - 1]] >= step) ranks.push(rank);
  }
  const curves = replicates.map(orderStatistics(length, ranks));
  return { scores, band: envelope(pick(byRank, ranks), curves) };
}
