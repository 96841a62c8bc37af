import { sortByCluster } from "../../mixed/clusters.js";
import type { Panel } from "../content.js";
import { binCounts, binMeans, binsOf, gapEdges } from "../study/bins.js";
import type { Covariate } from "../study/covariates.js";
import { envelope } from "../study/envelope.js";
import { type Realization, type Study, subjectGroup } from "../study/response.js";
import { panelId } from "./ids.js";
import { NO_DENOMINATOR, type Scale } from "./scales.js";

/** A row is paired with no more than this many later ones, so that long clusters stay cheap. */
const REACH = 12;
const LAGS = 8;

function pairsOf({ design }: Study, time?: Float64Array) {
  const { order, starts } = sortByCluster(design.groups[subjectGroup(design)], time);
  const pairs = { first: [] as number[], second: [] as number[], lags: [] as number[] };
  for (let cluster = 1; cluster < starts.length; cluster++) {
    for (let a = starts[cluster - 1]; a < starts[cluster]; a++) {
      for (let b = a + 1; b < Math.min(starts[cluster], a + 1 + REACH); b++) {
        pairs.first.push(order[a]);
        pairs.second.push(order[b]);
        pairs.lags.push(time ? time[order[b]] - time[order[a]] : b - a);
      }
    }
  }
  return {
    first: Int32Array.from(pairs.first),
    second: Int32Array.from(pairs.second),
    lags: Float64Array.from(pairs.lags),
  };
}

function halfSquares(residuals: Float64Array, first: Int32Array, second: Int32Array, out: Float64Array): Float64Array {
  for (let k = 0; k < out.length; k++) {
    const gap = residuals[first[k]] - residuals[second[k]];
    out[k] = 0.5 * gap * gap;
  }
  return out;
}

/** ½ (rⱼ − rₖ)² for two rows of one cluster, averaged by the time between them. Without a time, by rows apart. */
export function variogramPanel(study: Study, scale: Scale, time?: Covariate): Panel[] {
  const { first, second, lags } = pairsOf(study, time?.values);
  if (lags.length === 0) return [];
  const bins = binsOf(gapEdges(lags, LAGS), lags);
  if (bins.count < 2) return [];
  const counts = binCounts(bins);
  const scratch = new Float64Array(lags.length);
  // Pearson residuals of rare outcomes are so large that a few of them would decide every mean.
  const isRaw = scale.key === "conditional" && study.design.coding.options.family === "binomial";
  const semivariances = ({ columns }: Realization) => {
    const residuals = isRaw ? columns.resid_conditional : (columns[scale.column] as Float64Array);
    return binMeans(bins, halfSquares(residuals, first, second, scratch), counts);
  };
  const [x, y] = [binMeans(bins, lags, counts), semivariances(study.observed)];
  const { convention } = scale;
  const unit = time?.axis.scale === "date" ? ", in days" : "";
  return [
    {
      id: panelId(study.id, scale.key, "variogram"),
      title: "Variogram",
      charts: [
        {
          x: { label: time ? `Lag (${time.axis.label}${unit})` : "Rows apart within a cluster", include: [0] },
          y: { label: `Semivariance (${scale.label.toLowerCase()})`, include: [0] },
          layers: [
            envelope(x, study.replicates.map(semivariances)),
            { kind: "line", x, y, tone: "smooth" },
            { kind: "points", x, y, tone: "smooth", label: "Observed" },
          ],
        },
      ],
      caption: "Below the band at short distances, neighbouring rows are more alike than the model allows.",
      convention: isRaw ? { ...convention, denominator: NO_DENOMINATOR } : convention,
    },
  ];
}
