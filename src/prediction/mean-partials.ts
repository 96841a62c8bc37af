import type { Family } from "../families/family.js";
import { DISPERSION, MEAN, Point, pairOf, ZERO } from "../families/point.js";
import { logistic } from "../numeric/special.js";
import { extent } from "../numeric/summary.js";
import { integrateRow } from "./integrate-row.js";
import { aim, hasLinearMean, type LinearPredictors } from "./means.js";

/** Each row's mean, and its partial derivatives. The lists have holes for those that are zero or not needed. */
export interface MeanPartials {
  means: Float64Array;
  /** In each predictor, by its place. */
  first: Float64Array[];
  /** In each pair of predictors that vary over the averaged effects, at `pairOf`. */
  second: Float64Array[];
  /** In each shape parameter. */
  byShape: Float64Array[];
}

/** The step of the central differences, in units of a predictor that does not vary. */
const DIFFERENCE_STEP = 1e-3;
/** The step h in η of the table of means. Interpolation through six nodes errs by h⁶/200 = 5e-12 of the sixth derivative. */
const TABLE_STEP = 1 / 32;

const mapPartials = (partials: MeanPartials, change: (values: Float64Array) => Float64Array): MeanPartials => ({
  means: change(partials.means),
  first: partials.first.map(change),
  second: partials.second.map(change),
  byShape: partials.byShape.map(change),
});

export function meanPartials(family: Family, linear: LinearPredictors): MeanPartials {
  const { eta, zeroLogits, covariances } = linear;
  if (hasLinearMean(family))
    return { means: eta, first: [new Float64Array(eta.length).fill(1)], second: [], byShape: [] };
  if (!zeroLogits || covariances?.[pairOf(ZERO, ZERO)])
    return tabulated(family, linear) ?? byDifferences(family, linear);

  // A probability π of a structural zero that has no random effects only multiplies the mean by 1 − π.
  const kept = zeroLogits.map((logit) => logistic(-logit));
  const withoutZeros = meanPartials(family, { ...linear, zeroLogits: undefined });
  const partials = mapPartials(withoutZeros, (values) => values.map((value, i) => value * kept[i]));
  partials.first[ZERO] = partials.means.map((mean, i) => -mean * logistic(zeroLogits[i]));
  return partials;
}

/** Rows without `zeroLogits` are taken to have no structural zeros. */
function byDifferences(family: Family, linear: LinearPredictors): MeanPartials {
  const { eta, zeroLogits, shape, covariances = linear.spread ? [linear.spread] : [] } = linear;
  const point = new Point();
  point.zeroLogit = Number.NEGATIVE_INFINITY;
  const stepOf = (k: number, row: number) => DIFFERENCE_STEP * Math.sqrt(1 + (covariances[pairOf(k, k)]?.[row] ?? 0));
  /** The means with some predictors moved by so many of their steps. */
  const meansAt = (moved: number[], steps: number, rows = linear): Float64Array => {
    const means = new Float64Array(eta.length);
    for (let i = 0; i < means.length; i++) {
      aim(point, rows, i);
      for (const k of moved) point.setPredictor(k, point.predictor(k) + steps * stepOf(k, i));
      means[i] = integrateRow(family, point, rows, i, false);
    }
    return means;
  };
  const means = meansAt([], 0);
  const partials: MeanPartials = { means, first: [], second: [], byShape: [] };
  const { first, second } = partials;

  const places = [MEAN, ...(family.moments && family.dispersion ? [DISPERSION] : []), ...(zeroLogits ? [ZERO] : [])];
  const bends: Float64Array[] = [];
  for (const k of places) {
    const [above, below] = [meansAt([k], 1), meansAt([k], -1)];
    first[k] = above.map((value, i) => (value - below[i]) / (2 * stepOf(k, i)));
    if (!covariances[pairOf(k, k)]) continue;
    bends[k] = above.map((value, i) => value - 2 * means[i] + below[i]);
    second[pairOf(k, k)] = bends[k].map((bend, i) => bend / stepOf(k, i) ** 2);
    for (const l of places.filter((other) => other < k && bends[other])) {
      const [bothAbove, bothBelow] = [meansAt([k, l], 1), meansAt([k, l], -1)];
      second[pairOf(k, l)] = bothAbove.map(
        (value, i) =>
          (value - 2 * means[i] + bothBelow[i] - bends[k][i] - bends[l][i]) / (2 * stepOf(k, i) * stepOf(l, i)),
      );
    }
  }
  for (let j = 0; family.moments && j < shape.length; j++) {
    const [above, below] = [DIFFERENCE_STEP, -DIFFERENCE_STEP].map((step) =>
      meansAt([], 0, { ...linear, shape: shape.map((value, at) => (at === j ? value + step : value)) }),
    );
    partials.byShape[j] = above.map((value, i) => (value - below[i]) / (2 * DIFFERENCE_STEP));
  }
  return partials;
}

/** Rows that differ only in the mean of η lie on one smooth curve, which is tabulated if that takes fewer integrals. */
function tabulated(family: Family, linear: LinearPredictors): MeanPartials | undefined {
  const { eta, spread, covariances, logDispersions } = linear;
  if (!spread || covariances || logDispersions.length > 1 || family.link.name === "identity") return undefined;
  const [least, most] = extent(eta);
  const [narrowest, widest] = extent(spread);
  const first = least - 3 * TABLE_STEP;
  const count = Math.ceil((most - first) / TABLE_STEP) + 4;
  if (!(narrowest === widest && count < eta.length / 2)) return undefined;
  const table = byDifferences(family, {
    ...linear,
    eta: Float64Array.from({ length: count }, (_, k) => first + k * TABLE_STEP),
  });
  return mapPartials(table, (values) => interpolate(values, first, eta));
}

/** Reads a table, whose node k is at `first` + k h, at each η: Lagrange's polynomial through three nodes either side. */
function interpolate(table: Float64Array, first: number, eta: Float64Array): Float64Array {
  const values = new Float64Array(eta.length);
  const perStep = 1 / TABLE_STEP;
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
