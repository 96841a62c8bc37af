import type { Family } from "../families/family.js";
import { meanOf, moments } from "../families/moments.js";
import { Point } from "../families/point.js";
import type { Predictors } from "../model/design.js";
import type { Parameters } from "../model/parameters.js";
import { type Matrix, times } from "../numeric/matrix.js";

/** Which of a row's three fitted means. */
export type Target = "conditional" | "marginal" | "zero";

/** Some rows' linear predictors, each normal with mean `eta` and variance `spread`, and the rest of their distribution. */
export interface LinearPredictors {
  eta: Float64Array;
  spread?: Float64Array;
  zeroLogits?: Float64Array;
  /** One for each row, or one for all. */
  logDispersions: Float64Array;
  shape: Float64Array;
}

/** xβ with the offset: the rows with every random effect at zero. */
export function zeroEffect(predictors: Predictors, parameters: Parameters): LinearPredictors {
  const { fixed, offset, zero } = predictors;
  const name = parameters.variance.length ? "variance" : "dispersion";
  const own = predictors[name];
  return {
    eta: times(fixed, parameters.fixed, offset),
    zeroLogits: zero && times(zero.fixed, parameters.zero),
    logDispersions: own ? times(own.fixed, parameters[name]) : Float64Array.of(parameters[name][0] ?? 0),
    shape: parameters.shape,
  };
}

/** Adds each row's z b, for effects with a row for each level. */
export function addEffects(eta: Float64Array, { columns, values }: Matrix, index: Int32Array, effects: Matrix): void {
  for (let i = 0; i < eta.length; i++) {
    for (let a = 0; a < columns; a++) eta[i] += values[i * columns + a] * effects.values[index[i] * columns + a];
  }
}

/** Adds each row's (zA)·(zB). With Λ for both, that is z D zᵀ, the variance that the factor gives it. */
export function addSpread(spread: Float64Array, { columns: q, values }: Matrix, first: Matrix, second = first): void {
  const width = first.columns;
  for (let i = 0; i < spread.length; i++) {
    for (let c = 0; c < width; c++) {
      let left = 0;
      let right = 0;
      for (let a = 0; a < q; a++) {
        left += values[i * q + a] * first.values[a * width + c];
        right += values[i * q + a] * second.values[a * width + c];
      }
      spread[i] += left * right;
    }
  }
}

/** Adds each row's z D zᵀ for every grouping factor. */
export function addSpreads(spread: Float64Array, { random }: Predictors, { factors }: Parameters): Float64Array {
  for (const [group, matrix] of random.entries()) addSpread(spread, matrix, factors[group]);
  return spread;
}

/** The rows with every random effect drawn from its distribution. */
export function averaged(predictors: Predictors, parameters: Parameters): LinearPredictors {
  const spread = addSpreads(new Float64Array(predictors.fixed.rows), predictors, parameters);
  return { ...zeroEffect(predictors, parameters), spread };
}

/** The rows with the given effects plugged in. */
export function pluggedIn(
  design: Predictors & { groups: { index: Int32Array }[] },
  parameters: Parameters,
  effects: Matrix[],
): LinearPredictors {
  const linear = zeroEffect(design, parameters);
  for (const [group, random] of design.random.entries())
    addEffects(linear.eta, random, design.groups[group].index, effects[group]);
  return linear;
}

/** Points a family at one row. */
export function aim(point: Point, { eta, zeroLogits, logDispersions, shape }: LinearPredictors, row: number): Point {
  point.eta = eta[row];
  point.logDispersion = logDispersions[logDispersions.length > 1 ? row : 0];
  point.shape = shape;
  if (zeroLogits) point.zeroLogit = zeroLogits[row];
  return point;
}

/** Each row's E y. */
export function meansOf(family: Family, linear: LinearPredictors): Float64Array {
  const { eta, spread } = linear;
  if (family.link.name === "identity") return eta;
  const point = new Point();
  const means = new Float64Array(eta.length);
  for (let i = 0; i < eta.length; i++) means[i] = meanOf(family, aim(point, linear, i), spread ? spread[i] : 0);
  return means;
}

/** Each row's mean over all clusters. Under the identity link their spread does not move it. */
export function marginalMeans(family: Family, predictors: Predictors, parameters: Parameters): Float64Array {
  return meansOf(family, (family.link.name === "identity" ? zeroEffect : averaged)(predictors, parameters));
}

/** Each row's Var y, for any family but the Gaussian, whose error variances have a model of their own. */
export function variancesOf(family: Family, linear: LinearPredictors, weights?: Float64Array): Float64Array {
  const { eta, spread } = linear;
  const point = new Point();
  const variances = new Float64Array(eta.length);
  for (let i = 0; i < eta.length; i++) {
    if (weights) point.weight = weights[i];
    moments(family, aim(point, linear, i), spread ? spread[i] : 0);
    variances[i] = point.variance;
  }
  return variances;
}
