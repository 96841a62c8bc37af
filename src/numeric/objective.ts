import { differenceInformation } from "./information.js";

export type Awaitable<Value> = Value | Promise<Value>;

/** A point with its log-likelihood and gradient, and the information as last known. */
export interface Position {
  point: Float64Array;
  value: number;
  gradient: Float64Array;
  guess?: Float64Array;
}

/** A log-likelihood over standardized parameters, in which a change of 1 is a large one. */
export interface Objective {
  /** The value, with the gradient written out. A value that is not finite rejects the point. */
  evaluate(point: Float64Array, gradient: Float64Array): Awaitable<number>;
  /** A cheap positive definite stand-in for the information at the point last evaluated. */
  approximateInformation?(): Awaitable<Float64Array | undefined>;
  /** The observed information at the point last evaluated. By default, differences of the gradient. */
  information?(position: Position): Awaitable<Float64Array>;
  /** True if `information` is cheap enough for every step. */
  readonly newton?: boolean;
  /** Makes the numerical integrals accurate at the point last evaluated. True if that changed the objective. */
  refine?(position: Position): Awaitable<boolean>;
  /** The Newton decrement at which to refine, and the distance after which to do so again. By default 1. */
  readonly refineWithin?: number;
  /** Replaces the test of whether the Newton step that remains is short enough to stop, unless undefined. */
  arrived?(decrement: number, step: Float64Array, point: Float64Array): boolean | undefined;
  /** True once its integrals are too coarse for the search to be worth going on. */
  isUnresolved?(): boolean;
  /** A point that promises more than the Newton step does, to be tried before it. */
  propose?(position: Position, information: Float64Array, step: Float64Array): Awaitable<Float64Array | undefined>;
  /** The place from which on no parameter has a limit at infinity, so that a vast standard error there is a true one. */
  readonly finiteFrom?: number;
  /** How far the value may fall in a step that the gradient calls uphill. */
  readonly noise?: number;
}

/** A search that has asked for the information this often is near a singular D, where the approximate one fails. */
const MOST_STAND_INS = 3;

/**
 * For a start: an objective as it is before any refining, which ends within this `decrement`. Its approximate
 * information, where there is one, stands in for the observed; if `informed`, only until the end.
 */
export function roughly(objective: Objective, decrement: number, informed = false): Objective {
  const evaluate = objective.evaluate.bind(objective);
  const approximateInformation = objective.approximateInformation?.bind(objective);
  let isEnding = false;
  let asked = 0;
  return {
    evaluate,
    approximateInformation,
    information: async (position) =>
      ((informed && isEnding) || ++asked > MOST_STAND_INS || objective.newton
        ? undefined
        : await approximateInformation?.()) ??
      objective.information?.(position) ??
      differenceInformation(evaluate, position),
    newton: objective.newton,
    noise: objective.noise,
    arrived(left) {
      isEnding ||= left < 30 * decrement;
      return left < decrement;
    },
  };
}
