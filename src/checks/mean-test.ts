import { dot, times } from "../numeric/matrix.js";
import { type EfficientScores, efficientScores } from "./evidence.js";
import type { Panel } from "./panel.js";

/** The score test of adding these columns, in the data's order, to the fixed effects. */
export function meanTest(panel: Panel, columns: Float64Array[]): EfficientScores {
  const reduced = columns.map((column) => panel.reduce(column));
  const along = reduced.map((column) => panel.alongFixed(column));
  const lengths = reduced.map((column) => dot(column, column));
  return efficientScores(
    (i, j) => (i === j ? lengths[i] : dot(reduced[i], reduced[j])) - dot(along[i], along[j]),
    reduced.map((column) => dot(column, panel.residuals)),
    0,
    lengths,
  );
}

/** The root mean square change in the linear predictor if the columns came in, with β free to move. */
export function typicalGap(panel: Panel, columns: Float64Array[], { estimates }: EfficientScores): number {
  const gap = new Float64Array(panel.order.length);
  columns.forEach((column, c) => {
    for (let j = 0; j < gap.length; j++) gap[j] += estimates[c] * column[j];
  });
  const absorbed = times(panel.fixedRoot, panel.alongFixed(panel.reduce(gap)));
  const back = absorbed.map((value) => -value);
  times(panel.design.fixed, back, gap, gap);
  return Math.sqrt(dot(gap, gap) / gap.length);
}
