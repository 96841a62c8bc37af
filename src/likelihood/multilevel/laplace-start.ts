import type { Control } from "../../control.js";
import { diagonalOf, type Layout } from "../../model/parameters.js";
import { type Objective, roughly } from "../../numeric/objective.js";
import { maximize, type Optimum } from "../../numeric/optimizer.js";
import { sum } from "../../numeric/summary.js";

/** Laplace's method overshoots where clusters are all but perfectly predicted, and an SD past this is no start. */
export const LARGEST_SD = 5;
/** It also reaches zero too readily, which is a stationary point. */
const SMALLEST_SD = 0.02;
/**
 * So is infinity, for theta or a zero logit. A parameter with less information than this has run there, and quadrature
 * starts it no further than this from the guess, where the likelihood still has a slope.
 */
const VAGUE = 0.01;
const FURTHEST_VAGUE = 4;

/**
 * With more entries of Λ than this, D is as a rule singular, and the last thousandth of a unit of log-likelihood lies
 * along a ridge that takes many informations to follow. So such a search ends at a larger Newton decrement.
 */
const MANY_COVARIANCES = 10;

export const hasManyCovariances = ({ factors }: Layout): boolean =>
  sum(factors.map(({ size }) => size)) > MANY_COVARIANCES;

/** How close the search comes, as a Newton decrement, and whether it ends with the observed information. */
export interface Closeness {
  decrement: number;
  informed: boolean;
}

/**
 * A start for quadrature from Laplace's approximation, whose passes cost a fraction as much. `optimum` is absent if
 * the start had to differ from it. With `keepsRank`, a singular D of three or more effects stays exactly so.
 */
export async function laplaceStart(
  laplace: Objective,
  layout: Layout,
  guess: Float64Array,
  { decrement, informed, keepsRank, ...control }: Control & Closeness & { keepsRank?: boolean },
): Promise<{ point: Float64Array; optimum?: Optimum; information?: Float64Array }> {
  const diagonal = diagonalOf(layout.factors);
  const isTooLarge = (point: Float64Array) => diagonal.some((i) => Math.abs(point[i]) > LARGEST_SD);
  const rough = roughly(laplace, decrement, informed);
  let last = guess;
  const stopping: Objective = {
    ...rough,
    evaluate(point, gradient) {
      last = point;
      return rough.evaluate(point, gradient);
    },
    arrived: (left, step, point) => isTooLarge(last) || rough.arrived?.(left, step, point),
  };
  const optimum = await maximize(stopping, guess, control);
  const { converged, information } = optimum;
  if (!converged || isTooLarge(optimum.evaluated) || isTooLarge(optimum.point)) return { point: guess };
  const hasRunOff = (i: number) =>
    Math.abs(optimum.point[i] - guess[i]) > FURTHEST_VAGUE && Math.abs(information[i * (layout.size + 1)]) < VAGUE;
  if (guess.some((_, i) => hasRunOff(i))) {
    const pulledBack = (i: number) => guess[i] + FURTHEST_VAGUE * Math.sign(optimum.point[i] - guess[i]);
    const isLost = (i: number) => diagonal.includes(i) && Math.abs(optimum.point[i]) < SMALLEST_SD;
    return {
      point: optimum.point.map((value, i) => (hasRunOff(i) ? pulledBack(i) : isLost(i) ? guess[i] / 4 : value)),
    };
  }
  const large = layout.factors.filter(({ effects }) => keepsRank && effects > 2);
  const dropped = entriesOfShortColumns({ factors: large }, optimum.point, SMALLEST_SD);
  const point = optimum.point.map((value, i) => (dropped.includes(i) ? 0 : value));
  const kept = diagonalOf(large);
  const vanished = diagonal.filter((i) => Math.abs(point[i]) < SMALLEST_SD && !kept.includes(i));
  return vanished.length
    ? { point: point.map((value, i) => (vanished.includes(i) ? guess[i] / 4 : value)), information }
    : { point, optimum, information };
}

/** The places of the entries of those columns of each Λ that have no entry above `limit`. */
export function entriesOfShortColumns({ factors }: Pick<Layout, "factors">, point: Float64Array, limit: number) {
  return factors.flatMap(({ at, columns }) => {
    const isShort = (column: number) => columns.every((own, e) => own !== column || Math.abs(point[at + e]) <= limit);
    return columns.flatMap((column, e) => (isShort(column) ? at + e : []));
  });
}
