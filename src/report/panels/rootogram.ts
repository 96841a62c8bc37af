import { binCounts, binsOf, sorted } from "../../numeric/bins.js";
import type { Realization, ReplicatedResponse } from "../../residuals/replicates/response.js";
import type { Panel } from "../content.js";
import { panelId } from "../content.js";
import { envelope } from "./envelope.js";
import { NO_DENOMINATOR, NOT_USED } from "./scales.js";

const CLASSES = 24;

/** The largest count of each class. Zero has a class of its own, and the last takes the tail. */
function classEnds(y: Float64Array): number[] {
  const ordered = sorted(y);
  const [least, high] = [ordered[0], ordered[Math.floor(0.99 * (y.length - 1))]];
  const width = Math.max(1, Math.ceil((high - least) / CLASSES));
  const ends = [least];
  while (ends[ends.length - 1] < high) ends.push(ends[ends.length - 1] + width);
  return [...ends, Number.POSITIVE_INFINITY];
}

/** How often each count occurs, on a square-root scale, beside how often the model gives it. */
export function rootogramPanel(study: ReplicatedResponse): Panel {
  const ends = classEnds(study.observed.y);
  const levels = ends.map((end, k) => {
    const start = k === 0 ? 0 : ends[k - 1] + 1;
    return start === end ? `${end}` : end === Infinity ? `${start}+` : `${start}–${end}`;
  });
  const frequencies = ({ y }: Realization) => binCounts(binsOf(Float64Array.from(ends), y));
  const simulated = study.replicates.map(frequencies);
  const x = [...ends.keys()];
  const expected = x.map((k) => simulated.reduce((total, counts) => total + counts[k], 0) / simulated.length);
  return {
    id: panelId(study.id, "rootogram"),
    title: "Rootogram",
    charts: [
      {
        x: { label: study.design.coding.response.label, levels },
        y: { label: "Rows (square-root scale)", scale: "sqrt", include: [0] },
        layers: [
          { kind: "bars", x, y: frequencies(study.observed), label: "Observed" },
          envelope(x, simulated),
          { kind: "line", x, y: expected, tone: "marginal", label: "Expected" },
        ],
      },
    ],
    caption: "A bar that ends outside the band is a count that occurs more or less often than the model allows.",
    convention: { target: "marginal", denominator: NO_DENOMINATOR, effects: NOT_USED },
  };
}
