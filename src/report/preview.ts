import { counted } from "../checks/wording.js";
import { completeRows, isText, readLabels, readNumbers } from "../formula/frame.js";
import { sortByCluster } from "../model/clusters.js";
import { seededRandom } from "../numeric/random.js";
import { smootherOf } from "../numeric/smoother.js";
import { pick, thin } from "../numeric/thinning.js";
import { choosePlaces } from "../residuals/replicates/sample.js";
import { columnTitle, requireColumn } from "../table/lookup.js";
import { inVisitOrder } from "../table/order.js";
import type { Column, Table } from "../table/table.js";
import type { Axis, Layer, Panel } from "./content.js";

export interface PreviewChoice {
  response: string;
  time: string;
  cluster: string;
}

const CLUSTERS = 50;
const ROWS_EACH = 100;
const ROWS_SMOOTHED = 20_000;

/** A column as numbers. Text counts by its place among the sorted levels. */
function measure(table: Table, rows: Int32Array, column: Column): { axis: Axis; values: Float64Array } {
  const label = columnTitle(table, column.name);
  if (!isText(column)) {
    return {
      axis: { label, scale: column.kind === "date" ? "date" : undefined },
      values: readNumbers({ table, rows }, column),
    };
  }
  const levels = inVisitOrder(column, column.levels);
  const places = column.levels.map((level) => levels.indexOf(level));
  return { axis: { label, levels }, values: Float64Array.from(rows, (row) => places[column.codes[row]]) };
}

/** Some clusters' responses over time, before any model. Nothing if no row has all three columns. */
export function previewPanel(table: Table, choice: PreviewChoice): Panel | undefined {
  const columns = [choice.response, choice.time, choice.cluster].map((name) => requireColumn(table, name));
  const rows = completeRows(table, columns);
  if (rows.length === 0) return undefined;
  const [y, x] = columns.slice(0, 2).map((column) => measure(table, rows, column));
  const { codes, levels } = readLabels({ table, rows }, columns[2]);
  const { order, starts } = sortByCluster({ levels, index: codes }, x.values);
  const present = [...levels.keys()].filter((cluster) => starts[cluster + 1] > starts[cluster]);
  const chosen = choosePlaces(present.length, CLUSTERS, seededRandom());
  const paths = present
    .filter((_, k) => chosen[k])
    .map((cluster) => {
      const own = order.subarray(starts[cluster], starts[cluster + 1]);
      return thin(own, ROWS_EACH)
        .sort((a, b) => a - b)
        .map((k) => own[k]);
    });
  const broken = (values: Float64Array) => paths.flatMap((path) => [...pick(values, path), Number.NaN]);
  const shown = paths.flat();
  const owners = {
    group: choice.cluster,
    clusters: shown.map((i) => levels[codes[i]]),
    rows: shown.map((i) => rows[i] + 1),
  };
  const smoothed = thin(rows, ROWS_SMOOTHED);
  const smoother = smootherOf(pick(x.values, smoothed), x.axis.levels?.length);
  const layers: Layer[] = [
    { kind: "line", x: broken(x.values), y: broken(y.values), tone: "faint" },
    { kind: "points", x: pick(x.values, shown), y: pick(y.values, shown), owners },
    {
      kind: "line",
      x: smoother.grid,
      y: smoother.apply(pick(y.values, smoothed)),
      tone: "smooth",
      label: "Smooth of the observed rows",
    },
  ];
  const which = present.length > CLUSTERS ? `a random ${CLUSTERS} of the` : "each of the";
  return {
    id: "preview",
    title: `${choice.response} over ${choice.time}`,
    charts: [{ x: x.axis, y: y.axis, layers }],
    caption: `A line for ${which} ${counted(present.length, "level")} of ${choice.cluster}. No model has been fitted.`,
  };
}
