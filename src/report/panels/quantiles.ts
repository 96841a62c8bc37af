import { normalQuantile } from "../../numeric/distributions.js";
import type { Layer, Numbers } from "../content.js";
import { sorted } from "../study/bins.js";
import { envelope } from "../study/envelope.js";
import { pick } from "../study/thin.js";

const BAND_POINTS = 60;

/** Each value's normal quantile by its rank, and the envelope of the replicates' ordered values. */
export function normalScores(values: Numbers, replicates: Numbers[]): { scores: Float64Array; band: Layer } {
  const { length } = values;
  const byRank = Float64Array.from({ length }, (_, rank) => normalQuantile((rank + 0.5) / length));
  const scores = new Float64Array(length);
  const order = Int32Array.from({ length }, (_, place) => place).sort((a, b) => values[a] - values[b]);
  for (let rank = 0; rank < length; rank++) scores[order[rank]] = byRank[rank];
  const step = (byRank[length - 1] - byRank[0]) / BAND_POINTS;
  const ranks = [0];
  for (let rank = 1; rank < length; rank++) {
    if (rank === length - 1 || byRank[rank] - byRank[ranks[ranks.length - 1]] >= step) ranks.push(rank);
  }
  const curves = replicates.map((replicate) => pick(sorted(replicate), ranks));
  return { scores, band: envelope(pick(byRank, ranks), curves) };
}
