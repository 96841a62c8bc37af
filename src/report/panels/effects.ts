import { binMeans } from "../../numeric/bins.js";
import { columnOf } from "../../numeric/columns.js";
import { smootherOf } from "../../numeric/smoother.js";
import type { Numbers } from "../../numeric/thinning.js";
import type { Realization, ReplicatedResponse } from "../../residuals/replicates/response.js";
import type { Chart, Convention, Panel } from "../content.js";
import { panelId } from "../content.js";
import type { PlottedColumn } from "./covariates.js";
import { clusterPoints } from "./points.js";
import { normalScores } from "./quantiles.js";
import { trendLayers } from "./residuals.js";
import { conditionalScale, NO_DENOMINATOR } from "./scales.js";

const MOST_EFFECTS = 6;

const conventionOf = ({ effectsSource }: ReplicatedResponse): Convention => ({
  target: "the cluster’s effect, on the link scale",
  denominator: NO_DENOMINATOR,
  effects: effectsSource,
});

function pointsOf({ design, pointLimit }: ReplicatedResponse, group: number, x: Numbers, y: Numbers) {
  return clusterPoints(design.coding.groups[group].name, design.groups[group].levels, x, y, pointLimit);
}

function quantileChart(
  study: ReplicatedResponse,
  group: number,
  label: string,
  of: (realization: Realization) => Float64Array,
): Chart {
  const values = of(study.observed);
  const { scores, band } = normalScores(values, study.replicates.map(of));
  return {
    x: { label: "Standard normal quantile" },
    y: { label },
    layers: [band, { ...pointsOf(study, group, scores, values), tone: "smooth" }],
  };
}

/** A Q–Q plot of one random effect. */
export function effectPanel(study: ReplicatedResponse, group: number, effect: number): Panel {
  const { name, names } = study.design.coding.groups[group];
  return {
    id: panelId(study.id, "effects", group, effect),
    title: `Random ${names[effect] === "(Intercept)" ? "intercepts" : `effects of ${names[effect]}`}, by ${name}`,
    charts: [quantileChart(study, group, `b̂, ${names[effect]}`, ({ effects }) => columnOf(effects[group], effect))],
    caption: "Estimates are shrunk, and need not look normal when the true effects are. Judge them by the envelope.",
    convention: conventionOf(study),
  };
}

/** A Q–Q plot of each random effect that varies, and the first two against each other. */
export function effectPanels(study: ReplicatedResponse, group: number): Panel[] {
  const { name, names } = study.design.coding.groups[group];
  const estimates = (effect: number) => columnOf(study.observed.effects[group], effect);
  const varying = [...names.keys()].filter((effect) => estimates(effect).some(Boolean)).slice(0, MOST_EFFECTS);
  const panels = varying.map((effect) => effectPanel(study, group, effect));
  if (varying.length < 2) return panels;
  const [first, second] = varying;
  const points = pointsOf(study, group, estimates(first), estimates(second));
  panels.push({
    id: panelId(study.id, "effects", group, "pair"),
    title: `The effects of each ${name}`,
    charts: [
      {
        x: { label: `b̂, ${names[first]}` },
        y: { label: `b̂, ${names[second]}` },
        layers: [{ kind: "rule", x: 0 }, { kind: "rule", y: 0 }, points],
      },
    ],
    caption: "Shrinkage can make the estimates more or less correlated than the effects themselves.",
    convention: conventionOf(study),
  });
  return panels;
}

function clustersOf({ design }: ReplicatedResponse, group: number) {
  const { levels, index } = design.groups[group];
  return { count: levels.length, index };
}

/** Each cluster's trend in its residuals, Σ(x − x̄)r / √Σ(x − x̄)², which has about unit SD without a random slope. */
export function slopesPanel(study: ReplicatedResponse, group: number, { axis, values }: PlottedColumn): Panel {
  const clusters = clustersOf(study, group);
  const centres = binMeans(clusters, values);
  const centred = values.map((value, i) => value - centres[clusters.index[i]]);
  const totals = (other: Float64Array) => {
    const sums = new Float64Array(clusters.count);
    for (let i = 0; i < centred.length; i++) sums[clusters.index[i]] += centred[i] * other[i];
    return sums;
  };
  const squares = totals(centred);
  const trends = ({ columns }: Realization) =>
    totals(columns.std_conditional).map((sum, cluster) => sum && sum / Math.sqrt(squares[cluster]));
  return {
    id: panelId(study.id, "slopes", group, axis.label),
    title: `Each ${study.design.coding.groups[group].name}’s own trend in ${axis.label}`,
    charts: [quantileChart(study, group, "Standardized trend in the residuals", trends)],
    caption: "Points steeper than the envelope show clusters that differ in their slope.",
    convention: conditionalScale(study).convention,
  };
}

/** The first random effect against the cluster's mean of a predictor, to which the model assumes it is unrelated. */
export function confoundingPanel(study: ReplicatedResponse, group: number, { axis, values }: PlottedColumn): Panel {
  const { name, names } = study.design.coding.groups[group];
  const means = binMeans(clustersOf(study, group), axis.levels ? values.map((place) => +(place > 0)) : values);
  const x = axis.levels
    ? { label: `Share of rows with ${axis.label} other than ${axis.levels[0]}` }
    : { ...axis, label: `Mean ${axis.label} of the ${name}` };
  const smoother = smootherOf(means);
  const smooth = ({ effects }: Realization) => smoother.apply(columnOf(effects[group], 0));
  const trend = trendLayers(x, smoother.grid, smooth(study.observed), study.replicates.map(smooth));
  const points = pointsOf(study, group, means, columnOf(study.observed.effects[group], 0));
  return {
    id: panelId(study.id, "confounding", group, axis.label),
    title: `Random effects against mean ${axis.label}`,
    charts: [{ x, y: { label: `b̂, ${names[0]}` }, layers: [{ kind: "rule", y: 0 }, points, ...trend] }],
    caption: "A trend means that the predictor acts differently between clusters and within them.",
    convention: conventionOf(study),
  };
}
