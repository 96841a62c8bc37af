import type { Numbers } from "../../numeric/thinning.js";
import type { Layer } from "../content.js";

/** The pointwise range of the curves that the replicates gave: a 95% band. A curve's NaNs are passed over. */
export function envelope(x: Numbers, curves: Numbers[]): Extract<Layer, { lower: Numbers; kind: "band" | "ranges" }> {
  const lower = new Float64Array(x.length).fill(Number.NaN);
  const upper = lower.slice();
  for (const curve of curves) {
    for (let k = 0; k < x.length; k++) {
      if (Number.isNaN(curve[k])) continue;
      if (!(lower[k] <= curve[k])) lower[k] = curve[k];
      if (!(upper[k] >= curve[k])) upper[k] = curve[k];
    }
  }
  return { kind: "band", x, lower, upper, label: "If the model is right" };
}
