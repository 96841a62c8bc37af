import { sortByCluster } from "../../model/clusters.js";
import { type Bins, binCounts, binMeans, binsOf, gapEdges } from "../../numeric/bins.js";
import { type Realization, type ReplicatedResponse, subjectGroup } from "../../residuals/replicates/response.js";
import type { Panel } from "../content.js";
import { panelId } from "../content.js";
import type { PlottedColumn } from "./covariates.js";
import { envelope } from "./envelope.js";
import { familyOf, NO_DENOMINATOR, type Scale } from "./scales.js";

/** A row is paired with no more than this many later ones, so that long clusters stay cheap. */
const REACH = 12;
const LAGS = 8;

/** The pairs of rows within clusters, in bins of the time between them. */
interface Pairs {
  time?: PlottedColumn;
  first: Int32Array;
  second: Int32Array;
  bins: Bins;
  counts: Float64Array;
  /** Each bin's mean lag. */
  lags: Float64Array;
}

/** Without a time, a lag is a number of rows. Nothing if there are too few different lags to draw. */
export function pairsOf({ design }: ReplicatedResponse, time?: PlottedColumn): Pairs | undefined {
  const { order, starts } = sortByCluster(design.groups[subjectGroup(design)], time?.values);
  const most = REACH * order.length;
  const [first, second, lags] = [new Int32Array(most), new Int32Array(most), new Float64Array(most)];
  let count = 0;
  for (let cluster = 1; cluster < starts.length; cluster++) {
    for (let a = starts[cluster - 1]; a < starts[cluster]; a++) {
      for (let b = a + 1; b < Math.min(starts[cluster], a + 1 + REACH); b++) {
        first[count] = order[a];
        second[count] = order[b];
        lags[count++] = time ? time.values[order[b]] - time.values[order[a]] : b - a;
      }
    }
  }
  const used = lags.subarray(0, count);
  const bins = binsOf(gapEdges(used, LAGS), used);
  if (bins.count < 2) return undefined;
  const counts = binCounts(bins);
  return { time, first, second, bins, counts, lags: binMeans(bins, used, counts) };
}

/** The mean of ½ (rⱼ − rₖ)² in each bin. */
function semivariancesOf({ first, second, bins: { index }, counts }: Pairs, residuals: Float64Array): Float64Array {
  const squares = new Float64Array(counts.length);
  for (let k = 0; k < index.length; k++) {
    const gap = residuals[first[k]] - residuals[second[k]];
    squares[index[k]] += gap * gap;
  }
  return squares.map((total, bin) => total / (2 * counts[bin]));
}

/** How far apart the residuals of two rows of one cluster lie, by the lag between them. */
export function variogramPanel(study: ReplicatedResponse, scale: Scale, pairs: Pairs): Panel {
  // Pearson residuals of rare outcomes are so large that a few of them would decide every mean.
  const isRaw = scale.key === "conditional" && familyOf(study).trials === true;
  const semivariances = ({ columns }: Realization) =>
    semivariancesOf(pairs, isRaw ? columns.resid_conditional : (columns[scale.column] as Float64Array));
  const { time, lags: x } = pairs;
  const y = semivariances(study.observed);
  const { convention } = scale;
  const unit = time?.axis.scale === "date" ? ", in days" : "";
  return {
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
  };
}
