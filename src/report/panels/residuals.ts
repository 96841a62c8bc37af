import { type Smoother, smootherOf } from "../../numeric/smoother.js";
import type { Numbers } from "../../numeric/thinning.js";
import type { Realization, ReplicatedResponse } from "../../residuals/replicates/response.js";
import type { Axis, Chart, Layer, Panel } from "../content.js";
import { panelId } from "../content.js";
import type { PlottedColumn } from "./covariates.js";
import { envelope } from "./envelope.js";
import { rowPoints } from "./points.js";
import { normalScores } from "./quantiles.js";
import { familyOf, type Scale } from "./scales.js";

/** What residuals are plotted against. Fitted values differ from one replicate to the next. */
export interface Abscissa {
  /** Ends the ids of its panels. */
  key: string[];
  name: string;
  axis: Axis;
  of(realization: Realization): Numbers;
  smoother: Smoother;
}

export function againstCovariate({ axis, values }: PlottedColumn): Abscissa {
  const smoother = smootherOf(values, axis.levels?.length);
  return { key: ["by", axis.label], name: axis.label, axis, of: () => values, smoother };
}

export function againstFitted({ observed }: ReplicatedResponse, target: "conditional" | "marginal"): Abscissa {
  const of = ({ columns }: Realization) =>
    target === "conditional" ? columns.fitted_conditional : observed.columns.fitted_marginal;
  const axis = { label: `Fitted value (${target})` };
  return { key: ["fitted"], name: "fitted values", axis, of, smoother: smootherOf(of(observed)) };
}

/** The smooth of the real values, over the band of the replicates' smooths. A factor has a mean for each level. */
export function trendLayers(axis: Axis, grid: Numbers, real: Numbers, simulated: Numbers[]): [Layer, Layer] {
  const band = envelope(grid, simulated);
  if (!axis.levels && grid.length > 1)
    return [band, { kind: "line", x: grid, y: real, tone: "smooth", label: "Smooth" }];
  return [
    { ...band, kind: "ranges" },
    { kind: "points", x: grid, y: real, tone: "smooth", label: "Mean" },
  ];
}

/** Spreads a factor's points sideways, the same way on every run. */
export const jittered = (x: Numbers): Float64Array =>
  Float64Array.from(x, (at, i) => at + 0.5 * (((i * 0.7548777) % 1) - 0.5));

/** Each result of `of` is used before the next is asked for, so it may reuse one array. */
function scatter(
  study: ReplicatedResponse,
  against: Abscissa,
  of: (realization: Realization) => Numbers,
  guides: Layer[],
): Omit<Chart, "y"> {
  const { axis, smoother } = against;
  const smooth = (realization: Realization) => smoother.apply(of(realization), against.of(realization));
  const trend = trendLayers(axis, smoother.grid, smooth(study.observed), study.replicates.map(smooth));
  const x = against.of(study.observed);
  const points = rowPoints(study, axis.levels ? jittered(x) : x, of(study.observed));
  return { x: axis, layers: [...guides, ...points, ...trend], detail: [...guides, ...trend] };
}

const residualsOf = ({ column }: Scale, { columns }: Realization) => columns[column] as Float64Array;

export function trendPanel(study: ReplicatedResponse, scale: Scale, against: Abscissa): Panel {
  const chart = scatter(study, against, (realization) => residualsOf(scale, realization), [{ kind: "rule", y: 0 }]);
  return {
    id: panelId(study.id, scale.key, "trend", ...against.key),
    title: `Residuals against ${against.name}`,
    charts: [{ ...chart, y: { label: scale.name } }],
    caption: "Where the smooth leaves the band, the fitted mean is too low or too high.",
    convention: scale.convention,
  };
}

function rootsOfSizes(values: Float64Array, out: Float64Array): Float64Array {
  for (let i = 0; i < values.length; i++) out[i] = Math.sqrt(Math.abs(values[i]));
  return out;
}

export function spreadPanel(study: ReplicatedResponse, scale: Scale, against: Abscissa): Panel {
  const roots = new Float64Array(study.observed.y.length);
  const size = (realization: Realization) => rootsOfSizes(residualsOf(scale, realization), roots);
  const y = { label: `√|${scale.label.toLowerCase()} residual|`, include: [0] };
  return {
    id: panelId(study.id, scale.key, "spread", ...against.key),
    title: `Spread against ${against.name}`,
    charts: [{ ...scatter(study, against, size, []), y }],
    caption: "Where the smooth leaves the band, the rows vary more or less than the model allows.",
    convention: scale.convention,
  };
}

export function quantilePanel(study: ReplicatedResponse, scale: Scale): Panel {
  const residuals = residualsOf(scale, study.observed);
  const simulated = study.replicates.map((replicate) => residualsOf(scale, replicate));
  const { scores, band } = normalScores(residuals, simulated);
  const isNormal = familyOf(study).normal || scale.key === "sequential";
  return {
    id: panelId(study.id, scale.key, "quantiles"),
    title: "Normal Q–Q plot",
    charts: [
      {
        x: { label: "Standard normal quantile" },
        y: { label: scale.name },
        layers: [band, { kind: "diagonal" }, ...rowPoints(study, scores, residuals, "smooth")],
      },
    ],
    caption: isNormal
      ? "Points that leave the envelope at the ends show heavy tails or skew."
      : "These residuals are not normal even if the model is right: judge them by the envelope, not by the line.",
    convention: scale.convention,
  };
}
