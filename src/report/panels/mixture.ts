import { componentsOf, overallFactor } from "../../model/mixture.js";
import { columnOf } from "../../numeric/columns.js";
import { normalDensity } from "../../numeric/distributions.js";
import { rowsOf } from "../../numeric/matrix.js";
import { sum } from "../../numeric/summary.js";
import type { ReplicatedResponse } from "../../residuals/replicates/response.js";
import type { Layer, Panel } from "../content.js";
import { panelId } from "../content.js";
import { clusterPoints } from "./points.js";
import { NO_DENOMINATOR } from "./scales.js";

/** A normal density is drawn at these numbers of SDs from its mean. */
const STEPS = Array.from({ length: 71 }, (_, k) => (k - 35) / 10);

/** With an SD below this share of the overall one, a component is too narrow to draw as a curve. */
const POINT_MASS = 0.01;

/** The fitted distribution of each random effect, if it is a mixture, beside one normal of the same variance. */
export function mixturePanels(study: ReplicatedResponse): Panel[] {
  const { design, parameters, observed, effectsSource } = study;
  if (parameters.mixture.length === 0) return [];
  const { name, names } = design.coding.groups[0];
  const components = componentsOf(parameters);
  const [withinSds, overallSds] = [parameters.factors[0], overallFactor(parameters, 0)].map((factor) =>
    rowsOf(factor).map((row) => Math.hypot(...row)),
  );
  return names.map((effect, a) => {
    const normals = components.map(({ weight, mean }) => ({ weight, mean: mean[a], sd: withinSds[a] }));
    const isDiscrete = withinSds[a] <= POINT_MASS * overallSds[a];
    const estimates = columnOf(observed.effects[0], a);
    const marks = clusterPoints(name, design.groups[0].levels, estimates, estimates, study.pointLimit);
    const layers: Layer[] = [
      ...(isDiscrete ? [massLayer(normals)] : densityLayers(normals, overallSds[a])),
      { ...marks, y: Array.from(marks.x, () => 0), label: `b̂ of each ${name}` },
    ];
    return {
      id: panelId(study.id, "mixture", a),
      title: `The fitted distribution of the random ${effect === "(Intercept)" ? "intercepts" : `effects of ${effect}`}`,
      charts: [
        { x: { label: `b, ${effect}` }, y: { label: isDiscrete ? "Probability" : "Density", include: [0] }, layers },
      ],
      caption:
        "Marginal means average over this distribution. Its components describe a shape, and need not be real subgroups.",
      convention: {
        target: "the cluster’s effect, on the link scale",
        denominator: NO_DENOMINATOR,
        effects: effectsSource,
      },
    };
  });
}

interface WeightedNormal {
  weight: number;
  mean: number;
  sd: number;
}

const massLayer = (normals: WeightedNormal[]): Layer => ({
  kind: "ranges",
  x: normals.map(({ mean }) => mean),
  lower: normals.map(() => 0),
  upper: normals.map(({ weight }) => weight),
  tone: "marginal",
  label: "Fitted mixture",
});

function densityLayers(normals: WeightedNormal[], overallSd: number): Layer[] {
  const single = { weight: 1, mean: 0, sd: overallSd };
  const x = [single, ...normals].flatMap(({ mean, sd }) => STEPS.map((step) => mean + step * sd)).sort((a, b) => a - b);
  const densityOf = (parts: WeightedNormal[]) =>
    x.map((b) => sum(parts.map(({ weight, mean, sd }) => (weight * normalDensity((b - mean) / sd)) / sd)));
  return [
    ...normals.map((part, k): Layer => {
      return { kind: "line", x, y: densityOf([part]), tone: "faint", label: k === 0 ? "Its components" : undefined };
    }),
    { kind: "line", x, y: densityOf([single]), tone: "zero", label: "One normal of the same variance" },
    { kind: "line", x, y: densityOf(normals), tone: "marginal", label: "Fitted mixture" },
  ];
}
