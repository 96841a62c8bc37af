import { isText, readLabels } from "../formula/frame.js";
import { sortByCluster } from "../model/clusters.js";
import type { Design } from "../model/design.js";
import { take } from "../numeric/matrix.js";
import { requireColumn } from "../table/lookup.js";
import type { ColumnSetting } from "./cells.js";
import { clustersOf } from "./population.js";
import { columnLike, MOST_VALUES } from "./variables.js";

/** The data behind one mean. */
export interface CellCount {
  /** The fitted rows that were observed in this cell. */
  rows: number;
  /** The clusters, usually subjects, that those rows belong to. Absent in a model without clusters. */
  clusters?: number;
}

/**
 * Each fitted row's place among a setting's values, or −1. Undefined for a measurement, such as age, or for a time
 * between the visits: a mean there draws on the rows at every value.
 */
function placesAmong({ variable, values }: ColumnSetting, { table, rows }: Design): Int32Array | undefined {
  const column = requireColumn(table, variable.name);
  if (isText(column)) {
    const { codes, levels } = readLabels({ table, rows }, column);
    const places = levels.map((level) => values.indexOf(level));
    return codes.map((code) => places[code] ?? -1);
  }
  const wanted = columnLike(column, values, values.length, 1);
  const [numbers, observed] = [isText(wanted) ? [] : [...wanted.values], take(column.values, rows)];
  const distinct = new Set(observed);
  if (!variable.levels && (distinct.size > MOST_VALUES || !numbers.every((value) => distinct.has(value))))
    return undefined;
  return Int32Array.from(observed, (value) => numbers.indexOf(value));
}

/** The rows and clusters that were observed in each cell, in the order of `crossSettings`, and the columns that those ignore. */
export function countCells(settings: ColumnSetting[], design: Design): { counts: CellCount[]; ignored: string[] } {
  const ignored: string[] = [];
  const cellOfRow = new Int32Array(design.rows.length);
  // For each cell, the first cell that differs from it only in settings that do not divide the rows.
  let countedAs = [0];
  for (const setting of settings) {
    const stride = countedAs.length;
    const places = placesAmong(setting, design);
    if (!places) ignored.push(setting.variable.name);
    countedAs = setting.values.flatMap((_, place) => countedAs.map((cell) => cell + (places ? place * stride : 0)));
    for (let i = 0; places && i < places.length; i++)
      cellOfRow[i] = places[i] < 0 || cellOfRow[i] < 0 ? -1 : cellOfRow[i] + places[i] * stride;
  }
  const [rows, clusters] = [new Int32Array(countedAs.length), new Int32Array(countedAs.length)];
  for (const cell of cellOfRow) if (cell >= 0) rows[cell]++;
  const grouping = clustersOf(design);
  if (!grouping) return { counts: countedAs.map((cell) => ({ rows: rows[cell] })), ignored };

  const lastCluster = new Int32Array(countedAs.length).fill(-1);
  for (const row of sortByCluster(grouping).order) {
    const cell = cellOfRow[row];
    if (cell < 0 || lastCluster[cell] === grouping.index[row]) continue;
    lastCluster[cell] = grouping.index[row];
    clusters[cell]++;
  }
  return { counts: countedAs.map((cell) => ({ rows: rows[cell], clusters: clusters[cell] })), ignored };
}
