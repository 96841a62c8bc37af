import { dot, times } from "../../numeric/matrix.js";
import { type EfficientScores, efficientScores } from "./evidence.js";
import type { WorkingModel } from "./working-model.js";

/** The score test of adding these columns, in the data's order, to the fixed effects. It overwrites them. */
export function meanTest(working: WorkingModel, columns: Float64Array[]): EfficientScores {
  const reduced = new Float64Array(working.residuals.length);
  const parts = columns.map((rows) => {
    // Each column takes its own reduction back, so that a wide test needs no second set of them.
    rows.set(working.reduce(rows, reduced).subarray(0, rows.length));
    const tail = reduced.slice(rows.length);
    return { rows, tail, along: working.alongFixed(reduced), score: dot(reduced, working.residuals) };
  });
  const product = (i: number, j: number) => dot(parts[i].rows, parts[j].rows) + dot(parts[i].tail, parts[j].tail);
  const lengths = parts.map((_, i) => product(i, i));
  return efficientScores(
    (i, j) => (i === j ? lengths[i] : product(i, j)) - dot(parts[i].along, parts[j].along),
    parts.map(({ score }) => score),
    0,
    lengths,
  );
}

/** The root mean square change in the linear predictor if the columns came in, with β free to move. */
export function typicalGap(working: WorkingModel, columns: Float64Array[], { estimates }: EfficientScores): number {
  const gap = new Float64Array(working.order.length);
  columns.forEach((column, c) => {
    for (let j = 0; j < gap.length; j++) gap[j] += estimates[c] * column[j];
  });
  const absorbed = times(working.fixedRoot, working.alongFixed(working.reduce(gap)));
  const back = absorbed.map((value) => -value);
  times(working.design.fixed, back, gap, gap);
  return Math.sqrt(dot(gap, gap) / gap.length);
}
