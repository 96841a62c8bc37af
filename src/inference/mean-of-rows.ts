import type { Family } from "../families/family.js";
import type { Predictors } from "../model/design.js";
import type { ResponseModel } from "../model/parameters.js";
import { addTransposed, crossProduct, dot, type Matrix, multiply } from "../numeric/matrix.js";
import { logistic } from "../numeric/special.js";
import { extent } from "../numeric/summary.js";
import { meanPartials } from "../prediction/mean-slopes.js";
import { averaged, type LinearPredictors, meansOf, zeroEffect } from "../prediction/means.js";
import type { Linearized } from "./linearized.js";

/** Each row's mean, and its partial derivatives. Those that do not apply are empty. */
type Curves = Record<"means" | keyof ReturnType<typeof meanPartials>, Float64Array>;

/** The step h in η of the table of means. Interpolation through six nodes errs by h⁶/200 = 5e-12 of the sixth derivative. */
const STEP = 1 / 32;

function curvesAt(family: Family, linear: LinearPredictors): Curves {
  const means = meansOf(family, linear);
  return { means, ...meanPartials(family, linear, means) };
}

/** Reads a table, whose node k is at `first` + k h, at each η: Lagrange's polynomial through three nodes either side. */
function interpolate(table: Float64Array, first: number, eta: Float64Array): Float64Array {
  const values = new Float64Array(table.length && eta.length);
  const perStep = 1 / STEP;
  for (let i = 0; i < values.length; i++) {
    const place = (eta[i] - first) * perStep;
    const k = place | 0;
    const t = place - k;
    // The three nodes on each side share the factor that vanishes at the other three.
    const below = (t + 2) * (t + 1) * t;
    const above = (t - 1) * (t - 2) * (t - 3);
    const fromBelow = (t + 2) * (5 * t * table[k - 1] - 10 * (t + 1) * table[k]) - (t + 1) * t * table[k - 2];
    const fromAbove =
      (t - 3) * (10 * (t - 2) * table[k + 1] - 5 * (t - 1) * table[k + 2]) + (t - 1) * (t - 2) * table[k + 3];
    values[i] = (above * fromBelow + below * fromAbove) * (1 / 120);
  }
  return values;
}

/** Rows with the same random-effect variance lie on one smooth curve in η, which is tabulated if that takes fewer integrals. */
function curvesOf(family: Family, linear: LinearPredictors): Curves {
  const { eta, spread, zeroLogits, logDispersions, shape } = linear;
  if (!spread || logDispersions.length > 1) return curvesAt(family, linear);
  const [least, most] = extent(eta);
  const [narrowest, widest] = extent(spread);
  const first = least - 3 * STEP;
  const count = Math.ceil((most - first) / STEP) + 4;
  if (!(narrowest === widest && count < eta.length / 2)) return curvesAt(family, linear);
  const table = curvesAt(family, {
    eta: Float64Array.from({ length: count }, (_, k) => first + k * STEP),
    spread: spread.subarray(0, count),
    zeroLogits: zeroLogits?.subarray(0, count),
    logDispersions,
    shape,
  });
  const read = (name: keyof Curves) => interpolate(table[name], first, eta);
  return { means: read("means"), byEta: read("byEta"), bySpread: read("bySpread"), byDispersion: read("byDispersion") };
}

/** Multiplies each row's value by its weight, in place. */
function weigh(values: Float64Array, weights: Float64Array): Float64Array {
  for (let i = 0; i < values.length; i++) values[i] *= weights[i];
  return values;
}

/** Σᵢ cᵢ aᵢ over the rows aᵢ of a matrix. */
const sumRows = (matrix: Matrix, multipliers: Float64Array): Float64Array =>
  addTransposed(matrix, multipliers, new Float64Array(matrix.columns));

/**
 * Σᵢ wᵢ (1 − πᵢ) m(ηᵢ, vᵢ), where m is the mean over random effects that give row i the variance vᵢ = zᵢΛΛᵀzᵢᵀ, and πᵢ is
 * the probability of a structural zero. The gradient is summed over the rows once, and then taken along each direction.
 */
export function meanOfRows(model: ResponseModel, predictors: Predictors, weights: Float64Array): Linearized {
  const { family, parameters, directions } = model;
  const linear = (family.link.name === "identity" ? zeroEffect : averaged)(predictors, parameters);
  const zeroChances = linear.zeroLogits?.map(logistic);
  const kept = linear.zeroLogits?.map((logit, i) => weights[i] * logistic(-logit)) ?? weights;
  // With π in the weights, the curves are those of rows that have no structural zeros.
  linear.zeroLogits?.fill(-Infinity);
  const { means, byEta, bySpread, byDispersion } = curvesOf(family, linear);

  const byFixed = sumRows(predictors.fixed, weigh(byEta, kept));
  weigh(bySpread, kept);
  const halfByFactors = (linear.spread ? predictors.random : []).map((random, g) => {
    const values = crossProduct(random, bySpread);
    return multiply({ rows: random.columns, columns: random.columns, values }, parameters.factors[g]).values;
  });
  const lostByZero =
    predictors.zero && zeroChances && sumRows(predictors.zero.fixed, weigh(weigh(zeroChances, kept), means));
  const byLogDispersion = predictors.dispersion
    ? sumRows(predictors.dispersion.fixed, weigh(byDispersion, kept))
    : [dot(byDispersion, kept)];
  const slopes = Float64Array.from(directions, ({ fixed, factors, zero, dispersion }) => {
    const throughFactors = halfByFactors.reduce((total, half, g) => total + 2 * dot(half, factors[g].values), 0);
    const throughZeros = lostByZero ? dot(dispersion, byLogDispersion) - dot(lostByZero, zero) : 0;
    return dot(byFixed, fixed) + throughFactors + throughZeros;
  });
  return { value: dot(kept, means), slopes, byFixed };
}
