import { binCounts, binMeans, binsOf, gapEdges } from "../../numeric/bins.js";
import type { Numbers } from "../../numeric/thinning.js";
import type { Target } from "../../prediction/means.js";
import { probabilityColumn } from "../../residuals/probabilities.js";
import type { Realization, ReplicatedResponse } from "../../residuals/replicates/response.js";
import type { Chart, Layer, Panel } from "../content.js";
import { panelId } from "../content.js";
import type { PlottedColumn } from "./covariates.js";
import { envelope } from "./envelope.js";
import { fittedMeans, groupCount, meansConvention } from "./means.js";
import { AVERAGED } from "./scales.js";

/** With more thresholds than this, an evenly spread choice of them is pictured. */
const MOST_CHARTS = 8;

const levelsOf = ({ design }: ReplicatedResponse): string[] => design.coding.response.levels ?? [];

const probabilitiesOf = (study: ReplicatedResponse, target: Target): Float64Array[] =>
  levelsOf(study).map((level) => study.observed.columns[probabilityColumn(target, level)]);

const total = (values: Float64Array): number => values.reduce((sum, value) => sum + value, 0);

/** How often each level occurs, beside how often the model gives it. */
export function levelSharesPanel(study: ReplicatedResponse): Panel {
  const levels = levelsOf(study);
  const x = [...levels.keys()];
  const rows = study.observed.y.length;
  const shares = ({ y }: Realization) => {
    const found = new Float64Array(levels.length);
    for (const level of y) found[level - 1] += 1 / rows;
    return found;
  };
  const expected = probabilitiesOf(study, "marginal").map((column) => total(column) / rows);
  return {
    id: panelId(study.id, "levels"),
    title: "Share of each level",
    charts: [
      {
        x: { label: study.design.coding.response.label, levels },
        y: { label: "Share of the rows", include: [0] },
        layers: [
          { kind: "bars", x, y: shares(study.observed), label: "Observed" },
          { ...envelope(x, study.replicates.map(shares)), kind: "ranges" },
          { kind: "points", x, y: expected, tone: "marginal", label: "Marginal" },
        ],
      },
    ],
    caption: "The thresholds are fitted to these shares, so only a badly wrong model misses them.",
    convention: AVERAGED,
  };
}

/**
 * For each threshold, the share of rows above it along a covariate, with the fitted probabilities. The model gives a
 * covariate one effect at every threshold, and this is where the data can be seen to differ.
 */
export function thresholdsPanel(study: ReplicatedResponse, { axis, values }: PlottedColumn): Panel {
  const levels = levelsOf(study);
  const bins = binsOf(gapEdges(values, axis.levels?.length ?? Math.min(6, groupCount(values.length))), values);
  const counts = binCounts(bins);
  const filled = [...counts.keys()].filter((bin) => counts[bin] > 0);
  const average = (column: Numbers) => {
    const means = binMeans(bins, column, counts);
    return Float64Array.from(filled, (bin) => means[bin]);
  };
  const x = average(values);
  const isApart = axis.levels !== undefined || x.length < 2;
  const fitted = fittedMeans(study).map((mean) => ({
    ...mean,
    shares: probabilitiesOf(study, mean.tone).map(average),
  }));
  const chartAbove = (level: number): Chart => {
    const above = ({ y }: Realization) => average(y.map((own) => +(own > level)));
    const band = envelope(x, study.replicates.map(above));
    const curves = fitted.map(({ tone, label, shares }, place): Layer => {
      const y = x.map((_, bin) => shares.slice(level).reduce((sum, share) => sum + share[bin], 0));
      const beside = axis.levels ? x.map((at) => at + 0.12 * (place + 1)) : x;
      return { kind: isApart ? "points" : "line", x: beside, y, tone, label };
    });
    return {
      title: `Above ${levels[level - 1]}`,
      x: axis,
      y: { label: "Share of the rows", include: [0, 1] },
      layers: [
        isApart ? { ...band, kind: "ranges" } : band,
        ...curves,
        { kind: "points", x, y: above(study.observed), tone: "observed", label: "Observed" },
      ],
    };
  };
  const thresholds = levels.length - 1;
  const shown = Math.min(thresholds, MOST_CHARTS);
  return {
    id: panelId(study.id, "thresholds", axis.label),
    title: `Share above each level, by ${axis.label}`,
    charts: Array.from({ length: shown }, (_, k) => chartAbove(1 + Math.floor(((k + 0.5) * thresholds) / shown))),
    caption: `The model gives ${axis.label} one effect at every threshold. Points that leave the band in opposite ways at the low and the high levels speak against that.`,
    convention: meansConvention(study),
  };
}
