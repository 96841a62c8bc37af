import type { Control } from "../../control.js";
import { diagonalOf, type Layout } from "../../model/parameters.js";
import { type Objective, roughly } from "../../numeric/objective.js";
import { maximize, type Optimum } from "../../numeric/optimizer.js";

/** Laplace's method overshoots where clusters are all but perfectly predicted, and an SD past this is no start. */
const LARGEST_SD = 5;
/** It also reaches zero too readily, which is a stationary point. */
const SMALLEST_SD = 0.02;

/**
 * A start for quadrature from Laplace's approximation, whose passes cost a fraction as much. With `informed`, the
 * search is closer and ends with the observed information. `optimum` is absent if the start had to differ from it.
 */
export async function laplaceStart(
  laplace: Objective,
  layout: Layout,
  guess: Float64Array,
  { informed, ...control }: Control & { informed: boolean },
): Promise<{ point: Float64Array; optimum?: Optimum; information?: Float64Array }> {
  const optimum = await maximize(roughly(laplace, informed ? 1e-4 : 0.1, informed), guess, control);
  const { point, converged, information } = optimum;
  const diagonal = diagonalOf(layout.factors);
  if (!converged || diagonal.some((i) => Math.abs(point[i]) > LARGEST_SD)) return { point: guess };
  const vanished = diagonal.filter((i) => Math.abs(point[i]) < SMALLEST_SD);
  return vanished.length
    ? { point: point.map((value, i) => (vanished.includes(i) ? guess[i] / 4 : value)), information }
    : { point, optimum, information };
}
