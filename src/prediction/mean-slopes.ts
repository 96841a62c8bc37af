import { DISPERSION, pairOf } from "../families/point.js";
import type { Predictors } from "../model/design.js";
import { componentSlopes } from "../model/mixture.js";
import type { Parameters, ResponseModel } from "../model/parameters.js";
import { asColumn } from "../numeric/columns.js";
import { addUp, type Matrix, multiply, times, transpose, zeros } from "../numeric/matrix.js";
import { posteriorSpread } from "../residuals/posterior-spread.js";
import { type KnownClusters, pairKey } from "./known-clusters.js";
import { type MeanPartials, meanPartials } from "./mean-partials.js";
import type { LinearPredictors } from "./means.js";
import {
  addEffects,
  type FormulaPredictor,
  hasLinearMean,
  linearPredictors,
  placedPredictors,
  type Treatment,
} from "./means.js";

/** One way in which the parameters move the means: along a direction, row i moves by `rates`ᵢ × `matrix`ᵢ · `change`. */
export interface SlopeTerm {
  matrix: Matrix;
  /** By default all 1. */
  rates?: Float64Array;
  change(direction: Parameters): ArrayLike<number>;
}

/** The fitted means of some rows, and how they move with the parameters and with the effects that were plugged in. */
export interface MeanSlopes {
  means: Float64Array;
  /** The first is that of β, in a model without a mixture. */
  terms: SlopeTerm[];
  /** Each row's ∂mean/∂b, for the effects of a grouping factor that were plugged in. */
  byEffects(group: number): Matrix;
}

export function meanSlopes(
  { family, parameters }: Pick<ResponseModel, "family" | "parameters">,
  predictors: Predictors,
  asked: Treatment[],
): MeanSlopes {
  const treatments = asked.map((treatment) => (treatment === "average" && hasLinearMean(family) ? "zero" : treatment));
  const linear = linearPredictors(predictors, parameters, treatments);
  return overMixture(parameters, linear, (own) => normalSlopes({ family, parameters }, predictors, treatments, own));
}

/**
 * Means and their slopes, given how to find them for normal predictors. Over a mixture the mean is Σ wₖmₖ, which also
 * moves with each component's weight and with the mean of its effects.
 */
export function overMixture(
  parameters: Parameters,
  linear: LinearPredictors,
  slopesAt: (normal: LinearPredictors) => MeanSlopes,
): MeanSlopes {
  if (!linear.components) return slopesAt(linear);
  const parts = linear.components.map(({ weight, linear: own }, k) => {
    const { means, terms, byEffects } = slopesAt(own);
    const slopesOf = ({ mixture }: Parameters) => componentSlopes(parameters, mixture)[k];
    const weighted = [...terms, { matrix: byEffects(0), change: (direction: Parameters) => slopesOf(direction).mean }];
    return {
      means: means.map((mean) => weight * mean),
      terms: [
        ...weighted.map((term: SlopeTerm) => ({
          ...term,
          rates: means.map((_, i) => weight * (term.rates?.[i] ?? 1)),
        })),
        { matrix: asColumn(means), change: (direction: Parameters) => [slopesOf(direction).weight] },
      ],
    };
  });
  return {
    means: addUp(parts.map(({ means }) => means)),
    terms: parts.flatMap(({ terms }) => terms),
    byEffects: () => zeros(0, 0),
  };
}

/** `meanSlopes` for predictors that are jointly normal. */
function normalSlopes(
  { family, parameters }: Pick<ResponseModel, "family" | "parameters">,
  predictors: Predictors,
  treatments: Treatment[],
  linear: LinearPredictors,
): MeanSlopes {
  const partials = meanPartials(family, linear);
  const { means, first, byShape } = partials;
  const placed = placedPredictors(predictors).filter(({ place }) => first[place]);
  const terms = placed.map(
    ({ fixed, block, place }): SlopeTerm => ({ matrix: fixed, rates: first[place], change: (slopes) => slopes[block] }),
  );
  if (first[DISPERSION] && family.dispersion && !predictors[family.dispersion.option]) {
    const { option } = family.dispersion;
    terms.push({ matrix: asColumn(first[DISPERSION]), change: (slopes) => slopes[option].subarray(0, 1) });
  }
  terms.push(
    ...byShape.map((rates, j): SlopeTerm => ({ matrix: asColumn(rates), change: (slopes) => [slopes.shape[j]] })),
  );
  const varying = placed.filter(({ random }) => random.length > 0);
  treatments.forEach((treatment, g) => {
    if (treatment === "average") terms.push(covarianceSlopeTerm(varying, partials, parameters.factors[g], g));
  });

  const byEffects = (group: number): Matrix => {
    const { rows, columns } = predictors.random[group];
    const slopes = zeros(rows, columns);
    for (const { random, place } of varying) {
      const [z, rates] = [random[group].values, first[place]];
      for (let i = 0, at = 0; i < rows; i++)
        for (let a = 0; a < columns; a++, at++) slopes.values[at] += rates[i] * z[at];
    }
    return slopes;
  };
  return { means, terms, byEffects };
}

/**
 * How the means move with the Λ of a factor that is averaged over. A normal average obeys the heat equation, so the
 * change is ½ Σₖₗ mₖₗ zₖ dD zₗᵀ = Σₖₗ mₖₗ zₖ dΛ Λᵀ zₗᵀ, where mₖₗ is the mean's second derivative in predictors k and l.
 */
export function covarianceSlopeTerm(
  varying: FormulaPredictor[],
  partials: MeanPartials,
  factor: Matrix,
  group: number,
): SlopeTerm {
  const q = factor.rows;
  const matrix = zeros(partials.means.length, q * q);
  for (const left of varying) {
    for (const right of varying) {
      const rates = partials.second[pairOf(left.place, right.place)];
      const [leftZ, rightZ] = [left.random[group].values, right.random[group].values];
      for (let i = 0, at = 0; i < matrix.rows; i++) {
        for (let a = i * q; a < (i + 1) * q; a++)
          for (let b = i * q; b < (i + 1) * q; b++) matrix.values[at++] += rates[i] * leftZ[a] * rightZ[b];
      }
    }
  }
  const turned = transpose(factor);
  return { matrix, change: ({ factors }) => multiply(factors[group], turned).values };
}

/**
 * Each row's delta-method variance: the sum of its squared slopes along the directions of the estimates. Effects that
 * were plugged in move along those directions too, and add their own posterior variance.
 */
export function meanVariances(
  { means, terms, byEffects }: MeanSlopes,
  directions: Parameters[],
  treatments: Treatment[],
  known?: KnownClusters,
): Float64Array {
  const variances = new Float64Array(means.length).fill(directions.length ? 0 : Number.NaN);
  const groups = treatments.map((treatment) => (typeof treatment === "string" ? undefined : treatment));
  const random = groups.map((group, g) => (group ? byEffects(g) : zeros(0, 0)));
  const [slopes, part] = [means.slice(), means.slice()];
  directions.forEach((direction, k) => {
    slopes.fill(0);
    for (const { matrix, rates, change } of terms) {
      times(matrix, change(direction), undefined, part);
      for (let i = 0; i < slopes.length; i++) slopes[i] += rates ? rates[i] * part[i] : part[i];
    }
    groups.forEach((group, g) => {
      if (group && known) addEffects(slopes, random[g], group.index, { ...group.effects, values: known.slopes[k][g] });
    });
    for (let i = 0; i < slopes.length; i++) variances[i] += slopes[i] * slopes[i];
  });
  if (!known) return variances;
  const covariance = (first: number, second: number) => known.pairs.get(pairKey(first, second)) ?? 0;
  const posterior = posteriorSpread({ random, groups }, { ...known, covariance });
  return variances.map((variance, i) => variance + Math.max(0, posterior(i, i)));
}
