import { hasRandomEffects } from "../../model/effects.js";
import { type Bins, binCounts, binEdges, binMeans, binsOf, gapEdges } from "../../numeric/bins.js";
import type { Numbers } from "../../numeric/thinning.js";
import type { Target } from "../../prediction/means.js";
import type { Observations } from "../../residuals/observations.js";
import type { FittedResponse, Realization, ReplicatedResponse } from "../../residuals/replicates/response.js";
import type { Convention, Layer, Panel } from "../content.js";
import { panelId } from "../content.js";
import type { PlottedColumn } from "./covariates.js";
import { envelope } from "./envelope.js";
import { familyOf, isGaussian, NO_DENOMINATOR, NOT_USED } from "./scales.js";

const TARGET_NAMES: Record<Target, string> = {
  conditional: "Conditional",
  marginal: "Marginal",
  zero: "Zero-effect",
};

/** Groups of about this many rows, up to a number that can still be told apart. */
export const groupCount = (rows: number): number => Math.min(10, Math.max(4, Math.round(rows / 12)));

/** The fitted means that differ. With the identity link, the marginal and the zero-effect mean are one, and without random effects all three are. */
export function fittedMeans(response: FittedResponse): { tone: Target; label: string; values: Float64Array }[] {
  const { columns } = response.observed;
  if (!hasRandomEffects(response.design.coding))
    return [{ tone: "marginal", label: "Fitted mean", values: columns.fitted_marginal }];
  const targets: Target[] = isGaussian(response) ? ["conditional", "marginal"] : ["conditional", "marginal", "zero"];
  return targets.map((tone) => ({
    tone,
    label: tone === "marginal" && isGaussian(response) ? "Marginal = zero-effect" : TARGET_NAMES[tone],
    values: columns[`fitted_${tone}`],
  }));
}

export function meansConvention({ design, effectsSource }: FittedResponse): Convention {
  const hasEffects = hasRandomEffects(design.coding);
  return {
    target: hasEffects ? "each curve as named" : "marginal, which here is the conditional mean too",
    denominator: NO_DENOMINATOR,
    effects: hasEffects ? `${effectsSource} (conditional curve only)` : effectsSource,
  };
}

/** The responses as the fitted means describe them, which is uncensored. */
const uncensored = ({ y, columns }: Realization): Float64Array => columns.imputed ?? y;

/** What a mean of the response is called. */
function meanLabel(response: FittedResponse): string {
  const { label, levels, inputs } = response.design.coding.response;
  const { trials, categorical } = familyOf(response);
  if (!trials) return categorical ? `Mean level of ${label}, from 1 to ${levels?.length}` : `Mean ${label}`;
  return levels ? `Proportion with ${label} = ${levels[1]}` : `Proportion, ${inputs[0].label}`;
}

function meanLayers(study: ReplicatedResponse, bins: Bins, { axis, values }: PlottedColumn): Layer[] {
  const counts = binCounts(bins);
  const filled = [...counts.keys()].filter((bin) => counts[bin] > 0);
  const average = (column: Numbers) => {
    const means = binMeans(bins, column, counts);
    return Float64Array.from(filled, (bin) => means[bin]);
  };
  const x = average(values);
  const band = envelope(
    x,
    study.replicates.map((replicate) => average(uncensored(replicate))),
  );
  const isApart = axis.levels !== undefined || x.length < 2;
  const fitted = fittedMeans(study).map(({ tone, label, values: column }, place): Layer => {
    const beside = axis.levels ? x.map((at) => at + 0.12 * (place + 1)) : x;
    return { kind: isApart ? "points" : "line", x: beside, y: average(column), tone, label };
  });
  const observed: Layer = {
    kind: "points",
    x,
    y: average(uncensored(study.observed)),
    tone: "observed",
    label: "Observed",
  };
  return [isApart ? { ...band, kind: "ranges" } : band, ...fitted, observed];
}

/** Observed means along a covariate with the three fitted ones, in all rows and then within each level of `split`. */
export function meansPanels(study: ReplicatedResponse, along: PlottedColumn, split?: PlottedColumn): Panel[] {
  const { axis, values } = along;
  const bins = binsOf(gapEdges(values, axis.levels?.length ?? Math.min(7, groupCount(values.length))), values);
  const parts = [
    { key: "all", name: "", layers: meanLayers(study, bins, along) },
    ...(split?.axis.levels ?? []).map((level, place) => {
      const index = bins.index.map((bin, i) => (split?.values[i] === place ? bin : -1));
      return {
        key: place,
        name: `${split?.axis.label} = ${level}`,
        layers: meanLayers(study, { ...bins, index }, along),
      };
    }),
  ];
  const include = parts.flatMap(({ layers }) =>
    layers.flatMap((layer) => ("lower" in layer ? [...Array.from(layer.lower), ...Array.from(layer.upper)] : [])),
  );
  return parts.map(({ key, name, layers }) => ({
    id: panelId(study.id, "means", axis.label, key),
    title: name ? `Means where ${name}` : `Observed and fitted means by ${axis.label}`,
    charts: [{ x: axis, y: { label: meanLabel(study), include }, layers }],
    caption: `Each point and curve averages the same rows. The band is where the observed mean should lie.${study.design.censoring ? " A censored row counts with a value drawn from beyond its limit." : ""}`,
    convention: meansConvention(study),
  }));
}

const CALIBRATION_CAPTIONS: Record<Target, string> = {
  conditional: "b̂ has seen these rows, so even a correct model bends away from the diagonal, as the band does.",
  marginal: "The mean for a new cluster. This is the one that should follow the diagonal.",
  zero: "The mean of a cluster with b = 0 is not the average over clusters, so a gap from the diagonal is no fault.",
};

/** The observed mean against a fitted one, in groups of rows with like fitted values. */
export function calibrationPanel(study: ReplicatedResponse, target: Target): Panel {
  const column: keyof Observations = `fitted_${target}`;
  const own = study.observed.columns[column];
  const edges = binEdges(own, groupCount(own.length));
  const ownBins = binsOf(edges, own);
  const x = binMeans(ownBins, own);
  const { link, categorical } = familyOf(study);
  const top = categorical || link.inverse(Infinity) > 1 ? Infinity : 1;
  const observedMeans = (realization: Realization) => {
    const [y, { columns }] = [uncensored(realization), realization];
    if (target !== "conditional") return binMeans(ownBins, y);
    const bins = binsOf(edges, columns[column]);
    const fitted = binMeans(bins, columns[column]);
    return binMeans(bins, y).map((mean, bin) => Math.min(top, Math.max(0, x[bin] + mean - fitted[bin])));
  };
  const band = envelope(x, study.replicates.map(observedMeans));
  const y = observedMeans(study.observed);
  const include = [categorical ? 1 : 0, ...x];
  return {
    id: panelId(study.id, "calibration", target),
    title: `Calibration of the ${TARGET_NAMES[target].toLowerCase()} mean`,
    charts: [
      {
        x: { label: `Fitted mean (${TARGET_NAMES[target].toLowerCase()})`, include },
        y: { label: meanLabel(study), include },
        layers: [
          x.length > 1 ? band : { ...band, kind: "ranges" },
          { kind: "diagonal" },
          { kind: "points", x, y, tone: target, label: "Observed" },
        ],
      },
    ],
    caption: CALIBRATION_CAPTIONS[target],
    convention: {
      target: TARGET_NAMES[target].toLowerCase(),
      denominator: NO_DENOMINATOR,
      effects: target === "conditional" ? study.effectsSource : NOT_USED,
    },
  };
}
