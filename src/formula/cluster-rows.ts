import { requireColumn } from "../table/lookup.js";
import { type Frame, readLabels, rowCount } from "./frame.js";

/**
 * The places in the frame of each cluster's rows, by the cluster's id. For several columns, that is the JSON list of
 * their texts. A row with a missing id is in no cluster.
 */
export function clusterRows(columns: string[], frame: Frame): Map<string, number[]> {
  const parts = columns.map((name) => readLabels(frame, requireColumn(frame.table, name)));
  const clusters = new Map<string, number[]>();
  for (let row = 0, count = rowCount(frame); row < count; row++) {
    if (parts.some(({ codes }) => codes[row] < 0)) continue;
    const texts = parts.map(({ codes, levels }) => levels[codes[row]]);
    const id = texts.length === 1 ? texts[0] : JSON.stringify(texts);
    if (!clusters.get(id)?.push(row)) clusters.set(id, [row]);
  }
  return clusters;
}
