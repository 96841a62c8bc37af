import type { Random } from "../numeric/random.js";
import type { FamilyName } from "../options/model.js";
import type { Link } from "./links.js";
import type { NodeSums } from "./node-sums.js";
import { DISPERSION, MEAN, type Point, SHAPE, ZERO } from "./point.js";

/** How a parameter that may take any value is shown to the user, within the open interval `range`. */
export interface Transform {
  toReported(raw: number): number;
  toRaw(reported: number): number;
  range: [lower: number, upper: number];
}

/** A positive parameter whose power `exponent` has the raw value as its logarithm. */
export const positive = (exponent = 1): Transform => ({
  toReported: (raw) => Math.exp(raw / exponent),
  toRaw: (reported) => exponent * Math.log(reported),
  range: [0, Number.POSITIVE_INFINITY],
});

/** The parameter of a family that sets the spread of y around its mean. */
export interface Dispersion {
  /** The option whose formula describes its logarithm, which is also the name of its block of parameters. */
  option: "variance" | "dispersion";
  /** Its name when it has no formula. */
  term: string;
  /** The dispersion is the reported parameter to this power: 2 for σ². By default 1. */
  exponent?: number;
  /** A value to start from, given the mean of y and the mean squared residual of a regression. */
  guess(mean: number, variance: number): number;
}

/** A family's further parameters, which are the same in every row. */
export interface Shape {
  component: "dispersion" | "threshold";
  /** Their names, given the levels of a categorical response. */
  terms(levels: string[]): string[];
  transform?: Transform;
  /** Raw values to start from. */
  start(y: Float64Array, size: number): Float64Array;
  /**
   * Where there can be more than two, a row's density depends on two at most. This says which of them its predictor
   * `SHAPE` + k is, for k = 0 and 1, or −1 for none. Without it the family has a single shape parameter.
   */
  entryOf?(y: number, k: number, size: number): number;
}

/** A response distribution with its link. Code outside this folder asks for its traits, and never for its name. */
export interface Family {
  name: FamilyName;
  /** As it is written in a sentence. */
  title: string;
  link: Link;
  discrete: boolean;
  support: { holds(y: number): boolean; wanted: string };
  /** The response is the share of successes among a number of trials, which is its weight. */
  trials?: boolean;
  /** The response is a level, counted from 1. Thresholds stand in for the intercept, and the mean is the expected level. */
  categorical?: boolean;
  /** The counts that η describes are cut off at zero, as they also are behind a hurdle. */
  truncated?: boolean;
  /** Although the response is continuous, it is exactly 0 with some probability. */
  massAtZero?: boolean;
  /** Some responses may be known only to lie beyond a limit. The moments and draws are those of the uncensored one. */
  censored?: boolean;
  /** The errors are exactly normal, so the integral over effects on the mean has a closed form. */
  normal?: boolean;
  /** The log density is concave in η, so a cluster's posterior has a single peak. */
  logConcave?: boolean;
  /**
   * η is in the units of y. Dividing y by c then divides the dispersion by c to this `power`.
   * If the family `shifts`, adding a number to y adds it to η and changes nothing else.
   */
  units?: { power: number; shifts: boolean };
  /** About how many times as long as a closed form the density takes, if it is a series. Budgets of nodes allow for it. */
  cost?: number;
  /** The values of η that give a possible mean, if the link does not keep it possible. */
  range?: [lower: number, upper: number];
  /** The probability of a zero has a predictor of its own. */
  zeroModel?: "inflated" | "hurdle";
  dispersion?: Dispersion;
  shape?: Shape;
  /** A log-concave family with the same link, whose regression gives this one's coefficients a start. */
  simpler?: Family;
  /** The family that this one becomes at some value of its dispersion, and whether that value ends its range. */
  contains?: { name: FamilyName; onBoundary: boolean };
  /** A sentence for the user if the point's dispersion or shape has run to the end of its range. Its η is a typical one. */
  boundaryNote?(point: Point, response: string): string | undefined;
  /** True if that end leaves the likelihood with corners in the mean, so that a fit there has no standard errors. */
  hasCorners?(point: Point): boolean;

  /**
   * Writes the log kernel, its score in each of the family's predictors, and its curvature in η. If the point
   * `needsCurvatures`, it writes those in all pairs of predictors too; `withDifferences` can supply them.
   */
  evaluate(point: Point): void;
  /**
   * Adds the rest of log p(y), which is free of η, with its scores and curvatures, all per unit of weight. It is kept
   * apart because it is computed once for a row and not at every node. In a family of counts it is 0 when y is.
   */
  addConstant(point: Point): void;
  /**
   * A faster `evaluate` over the nodes of a grid, given e^η at each, or η under the identity link. It may leave out a term that is linear in η, and
   * returns that term's coefficient.
   */
  sweep?(point: Point, nodes: NodeSums): number;
  /** The same when the log dispersion differs from node to node too. The constant then does, and is included. */
  sweepWithDispersion?(point: Point, nodes: NodeSums): number;

  /** Var(y) at unit weight. */
  variance(mean: number, dispersion: number, shape: Float64Array): number;
  /** The variance of y on the scale of the link, near a typical mean: what an ICC sets the effects against. */
  linkVariance(mean: number, dispersion: number, shape: Float64Array): number;
  /** Var(y) at the point's weight when η has variance `spread`, unless `variance`/w is quadratic in the mean and gives it. */
  totalVariance?(point: Point, spread: number): number;
  /** Replaces the usual moments, when the mean of y is not the inverse link. See `moments`. */
  moments?(point: Point, spread: number): void;
  /** P(Y ≤ y). */
  cdf(point: Point): number;
  /** log P(Y ≤ y) if the point's `censoring` is −1, or else log P(Y ≥ y), exact far into the tail. `censor()` needs it. */
  logTail?(point: Point): number;
  draw(point: Point, random: Random): number;
}

export const counts: Family["support"] = {
  holds: (y) => Number.isInteger(y) && y >= 0,
  wanted: "whole numbers from 0 up",
};

/** The places of the predictors that a family's density depends on, ascending. */
export function predictorsOf({ dispersion, zeroModel, shape }: Partial<Family>): number[] {
  const shapes = shape?.entryOf ? [SHAPE, SHAPE + 1] : shape ? [SHAPE] : [];
  return [MEAN, ...(dispersion ? [DISPERSION] : []), ...(zeroModel ? [ZERO] : []), ...shapes];
}

/** log p(y), with the point's weight. The point is left with the derivatives of that, per unit of weight. */
export function logDensity(family: Family, point: Point): number {
  family.evaluate(point);
  family.addConstant(point);
  return point.weight * point.logKernel;
}

/** Remembers the result for the last argument. Successive rows mostly share a dispersion, and functions of it are dear. */
export function rememberLast<Result>(compute: (argument: number) => Result): (argument: number) => Result {
  let [last, result] = [Number.NaN, undefined as Result];
  return (argument) => {
    if (argument !== last) [last, result] = [argument, compute(argument)];
    return result;
  };
}
