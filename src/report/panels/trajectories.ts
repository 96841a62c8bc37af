import { sortByCluster } from "../../model/clusters.js";
import { hasRandomEffects } from "../../model/effects.js";
import { extent } from "../../numeric/summary.js";
import type { Numbers } from "../../numeric/thinning.js";
import { pick, thin } from "../../numeric/thinning.js";
import { type FittedResponse, type ReplicatedResponse, subjectGroup } from "../../residuals/replicates/response.js";
import type { Chart, Layer, Panel, Points } from "../content.js";
import { panelId } from "../content.js";
import type { PlottedColumn } from "./covariates.js";
import { fittedMeans, meansConvention } from "./means.js";
import { markCensored, ownersOf } from "./points.js";

const SHOWN = 8;
const MOST_VISITS = 200;
export const ABOUT_THE_GAP =
  "The gap between the conditional and the marginal fit is the cluster’s own effect, not a fault.";

/** One cluster's rows, given in order of time, with its fitted means. Without a time they stand in the data's order. */
export function trajectoryChart(
  response: FittedResponse,
  visits: Numbers,
  time?: PlottedColumn,
  group?: number,
): Chart {
  const { design, observed } = response;
  const kept = thin(pick(observed.y, visits), MOST_VISITS).sort((a, b) => a - b);
  const places = kept.map((visit) => visits[visit]);
  const x = time ? pick(time.values, places) : kept.map((visit) => visit + 1);
  const fits = fittedMeans(response).map(
    ({ tone, label, values }): Layer => ({
      kind: x.length > 1 ? "line" : "points",
      x,
      y: pick(values, places),
      tone,
      label,
    }),
  );
  const owners = ownersOf(design, places, group);
  const points: Points = {
    kind: "points",
    x,
    y: pick(observed.y, places),
    tone: "observed",
    label: "Observed",
    owners,
  };
  return {
    x: time?.axis ?? { label: "Order in the data" },
    y: { label: design.coding.response.label },
    layers: [...fits, ...markCensored(points, places, design, group)],
  };
}

/** A few clusters with at least the median number of rows, evenly spaced from the lowest b̂ to the highest. */
export function typicalClusters({ design, observed }: FittedResponse, count: number): number[] {
  const group = subjectGroup(design);
  const { starts } = sortByCluster(design.groups[group]);
  const sizes = starts.slice(1).map((end, cluster) => end - starts[cluster]);
  const median = sizes.toSorted()[sizes.length >> 1];
  const { columns, values } = observed.effects[group];
  const ranked = [...sizes.keys()]
    .filter((cluster) => sizes[cluster] >= median)
    .sort((a, b) => values[a * columns] - values[b * columns]);
  if (ranked.length <= count || columns === 0) return ranked.slice(0, count);
  const trimmed = Math.floor(0.02 * ranked.length);
  const [low, high] = [ranked[trimmed], ranked[ranked.length - 1 - trimmed]].map(
    (cluster) => values[cluster * columns],
  );
  let place = trimmed - 1;
  return Array.from({ length: count }, (_, k) => {
    const target = low + (k * (high - low)) / (count - 1);
    do place++;
    while (place < ranked.length - count + k && values[ranked[place] * columns] < target);
    return ranked[place];
  });
}

const extentAlong = (layers: Layer[], along: "x" | "y"): number[] =>
  extent(layers.flatMap((layer) => (layer.kind === "points" || layer.kind === "line" ? [...layer[along]] : [])));

export function trajectoriesPanel(study: ReplicatedResponse, time: PlottedColumn): Panel {
  const { design } = study;
  const group = subjectGroup(design);
  const { name } = design.coding.groups[group];
  const { order, starts } = sortByCluster(design.groups[group], time.values);
  const charts = typicalClusters(study, SHOWN).map((cluster) => ({
    ...trajectoryChart(study, order.subarray(starts[cluster], starts[cluster + 1]), time),
    title: `${name} ${design.groups[group].levels[cluster]}`,
  }));
  const layers = charts.flatMap((chart) => chart.layers);
  const [across, up] = [extentAlong(layers, "x"), extentAlong(layers, "y")];
  return {
    id: panelId(study.id, "trajectories"),
    title: "Individual trajectories",
    charts: charts.map((chart) => ({ ...chart, x: { ...chart.x, include: across }, y: { ...chart.y, include: up } })),
    caption: hasRandomEffects(design.coding)
      ? `Clusters with at least the median number of rows, from a low b̂ to a high one. ${ABOUT_THE_GAP}`
      : "Some clusters with at least the median number of rows.",
    convention: meansConvention(study),
  };
}
