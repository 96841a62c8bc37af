import type { Family } from "../families/family.js";
import { DISPERSION, MEAN, Point, pairOf, ZERO } from "../families/point.js";
import type { Predictor, PredictorName, Predictors } from "../model/design.js";
import { componentsOf, overallFactor } from "../model/mixture.js";
import type { Parameters } from "../model/parameters.js";
import { addUp, type Matrix, times } from "../numeric/matrix.js";
import { integrateRow } from "./integrate-row.js";

/** Which of a row's three fitted means. */
export type Target = "conditional" | "marginal" | "zero";

/** For each grouping factor: average over it, set it to zero, or plug in the effects of these levels. */
export type Treatment = "average" | "zero" | { index: Int32Array; effects: Matrix };

/** Some rows' linear predictors. They are jointly normal, with these means, over the effects that are averaged. */
export interface LinearPredictors {
  eta: Float64Array;
  zeroLogits?: Float64Array;
  /** One for each row, or one for all. */
  logDispersions: Float64Array;
  shape: Float64Array;
  /** Each row's variance of η. */
  spread?: Float64Array;
  /** If other predictors vary too: each row's covariance of predictors k and l, at `pairOf`(k, l). Zeros are left out. */
  covariances?: Float64Array[];
  /** Over a mixture they are normal within each of these components, and the fields above are their overall moments. */
  components?: { weight: number; linear: LinearPredictors }[];
}

/** A predictor that has a formula, with its block of coefficients and its place in a `Point`. */
export interface FormulaPredictor extends Predictor {
  block: PredictorName;
  place: number;
}

const PLACES = { fixed: MEAN, variance: DISPERSION, dispersion: DISPERSION, zero: ZERO } as const;

/** The predictors that have a formula, in the order of their places. */
export function placedPredictors(predictors: Predictors): FormulaPredictor[] {
  return (Object.keys(PLACES) as PredictorName[]).flatMap((block) => {
    const own = block === "fixed" ? predictors : predictors[block];
    return own ? { fixed: own.fixed, offset: own.offset, random: own.random, block, place: PLACES[block] } : [];
  });
}

/** Whether the mean of y is η itself, so that averaging over the effects does not move it. */
export const hasLinearMean = (family: Family): boolean => family.link.name === "identity" && !family.moments;

/** Adds each row's z b, for effects with a row for each level. */
export function addEffects(eta: Float64Array, { columns, values }: Matrix, index: Int32Array, effects: Matrix): void {
  for (let i = 0; i < eta.length; i++) {
    for (let a = 0; a < columns; a++) eta[i] += values[i * columns + a] * effects.values[index[i] * columns + a];
  }
}

/** Adds each row's z D zᵀ with D = ΛΛᵀ, or with `other` its covariance z D z′ᵀ with another predictor. */
export function addSpread(spread: Float64Array, { columns: q, values }: Matrix, factor: Matrix, other?: Matrix): void {
  const width = factor.columns;
  const others = other ? other.values : values;
  for (let i = 0; i < spread.length; i++) {
    for (let c = 0; c < width; c++) {
      let left = 0;
      let right = 0;
      for (let a = 0; a < q; a++) {
        left += values[i * q + a] * factor.values[a * width + c];
        right += others[i * q + a] * factor.values[a * width + c];
      }
      spread[i] += left * right;
    }
  }
}

/** The rows' predictors, with the effects of each grouping factor treated as asked. */
export function linearPredictors(
  predictors: Predictors,
  parameters: Parameters,
  treatments: Treatment[],
): LinearPredictors {
  if (parameters.mixture.length === 0 || treatments[0] !== "average")
    return normalPredictors(predictors, parameters, treatments);
  return {
    ...normalPredictors(predictors, { ...parameters, factors: [overallFactor(parameters, 0)] }, treatments),
    components: componentsOf(parameters).map(({ weight, mean }) => ({
      weight,
      linear: normalPredictors(predictors, parameters, treatments, mean),
    })),
  };
}

/** The same where the averaged effects are normal, around `effectMean` if there is one. */
function normalPredictors(
  predictors: Predictors,
  parameters: Parameters,
  treatments: Treatment[],
  effectMean?: Float64Array,
): LinearPredictors {
  const placed = placedPredictors(predictors);
  const centres: Float64Array[] = [];
  const covariances: Float64Array[] = [];
  for (const { fixed, offset, random, block, place } of placed) {
    centres[place] = times(fixed, parameters[block], offset);
    random.forEach((z, g) => {
      const treatment = treatments[g];
      if (typeof treatment === "object") addEffects(centres[place], z, treatment.index, treatment.effects);
      if (treatment !== "average") return;
      if (effectMean) times(z, effectMean, centres[place], centres[place]);
      for (const other of placed.filter((each) => each.place <= place && each.random.length > 0)) {
        const pair = pairOf(place, other.place);
        covariances[pair] ??= new Float64Array(fixed.rows);
        addSpread(covariances[pair], z, parameters.factors[g], other.random[g]);
      }
    });
  }
  return {
    eta: centres[MEAN],
    zeroLogits: centres[ZERO],
    logDispersions: centres[DISPERSION] ?? Float64Array.of(parameters.variance[0] ?? parameters.dispersion[0] ?? 0),
    shape: parameters.shape,
    spread: covariances[pairOf(MEAN, MEAN)],
    covariances: covariances.length > 1 ? covariances : undefined,
  };
}

/** The rows with every random effect at zero. */
export const zeroEffect = (predictors: Predictors, parameters: Parameters): LinearPredictors =>
  linearPredictors(predictors, parameters, []);

/** The rows with every random effect drawn from its distribution. */
export const averaged = (predictors: Predictors, parameters: Parameters): LinearPredictors =>
  linearPredictors(
    predictors,
    parameters,
    predictors.random.map(() => "average"),
  );

/** The rows with the given effects plugged in. */
export const pluggedIn = (
  design: Predictors & { groups: { index: Int32Array }[] },
  parameters: Parameters,
  effects: Matrix[],
): LinearPredictors =>
  linearPredictors(
    design,
    parameters,
    design.groups.map(({ index }, g) => ({ index, effects: effects[g] })),
  );

/** Sets a point's predictors to those of one row. */
export function aim(point: Point, { eta, zeroLogits, logDispersions, shape }: LinearPredictors, row: number): Point {
  point.eta = eta[row];
  point.logDispersion = logDispersions[logDispersions.length > 1 ? row : 0];
  point.shape = shape;
  if (zeroLogits) point.zeroLogit = zeroLogits[row];
  return point;
}

/** Each row's E y. */
export function meansOf(family: Family, linear: LinearPredictors): Float64Array {
  if (hasLinearMean(family)) return linear.eta;
  if (linear.components)
    return addUp(linear.components.map(({ weight, linear: own }) => meansOf(family, own).map((mean) => weight * mean)));
  const point = new Point();
  const means = new Float64Array(linear.eta.length);
  for (let i = 0; i < means.length; i++) means[i] = integrateRow(family, aim(point, linear, i), linear, i, false);
  return means;
}

/** Each row's mean over all clusters. */
export function marginalMeans(family: Family, predictors: Predictors, parameters: Parameters): Float64Array {
  return meansOf(family, (hasLinearMean(family) ? zeroEffect : averaged)(predictors, parameters));
}

/** Each row's Var y. Plainly normal errors have a model of their own, `errorVariances`, which this does not know. */
export function variancesOf(family: Family, linear: LinearPredictors, weights?: Float64Array): Float64Array {
  if (linear.components) {
    const overall = meansOf(family, linear);
    const parts = linear.components.map(({ weight, linear: own }) => {
      const means = meansOf(family, own);
      return variancesOf(family, own, weights).map((variance, i) => weight * (variance + (means[i] - overall[i]) ** 2));
    });
    return addUp(parts);
  }
  const point = new Point();
  const variances = new Float64Array(linear.eta.length);
  for (let i = 0; i < variances.length; i++) {
    if (weights) point.weight = weights[i];
    integrateRow(family, aim(point, linear, i), linear, i, true);
    variances[i] = point.variance;
  }
  return variances;
}
