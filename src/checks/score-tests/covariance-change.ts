import { asColumn } from "../../numeric/columns.js";
import { dot, dotAt, type Matrix, withRoom } from "../../numeric/matrix.js";
import { sum } from "../../numeric/summary.js";
import type { WorkingModel } from "./working-model.js";

/** A whitened column, and its reduction. Only a non-Gaussian working model needs the first. */
export interface ReducedColumn {
  white?: Float64Array;
  reduced: Float64Array;
}

/**
 * A change τA in each cluster's whitened covariance: A = Σ (abᵀ + baᵀ)/2 over `pairs`, plus a tridiagonal part.
 * `lag`[j] joins row j to the one before, and is 0 for the first of a cluster.
 */
export interface CovarianceChange {
  pairs: [ReducedColumn, ReducedColumn][];
  diagonal?: Float64Array;
  lag?: Float64Array;
}

export function reducedColumn(working: WorkingModel, values: Float64Array): ReducedColumn {
  return { white: working.grid && working.whiten(asColumn(values)).values, reduced: working.reduce(values) };
}

/**
 * The change without its diagonal, for a non-Gaussian working model. What is left multiplies the scores of different rows,
 * so its variance does not depend on their kurtosis, and overdispersion does not trip it.
 */
export function offDiagonal(pairs: CovarianceChange["pairs"]): CovarianceChange {
  let diagonal: Float64Array | undefined;
  for (const [{ white: first }, { white: second }] of pairs) {
    if (!first || !second) continue;
    diagonal ??= new Float64Array(first.length);
    for (let j = 0; j < first.length; j++) diagonal[j] -= first[j] * second[j];
  }
  return { pairs, diagonal };
}

/** xᵀBy for the tridiagonal part B. */
function bandProduct({ diagonal, lag }: CovarianceChange, x: Float64Array, y: Float64Array): number {
  let total = 0;
  if (diagonal) for (let j = 0; j < diagonal.length; j++) total += diagonal[j] * x[j] * y[j];
  if (lag) for (let j = 1; j < lag.length; j++) total += lag[j] * (x[j] * y[j - 1] + x[j - 1] * y[j]);
  return total;
}

/** Σⱼ wⱼ aⱼ·aⱼ₋ₖ over the rows aⱼ of a matrix, with k = `back`. */
function weightedRowProducts(weights: Float64Array, { columns, values }: Matrix, back: number): number {
  const offset = back * columns;
  let total = 0;
  for (let j = back, at = offset; j < weights.length; j++) {
    let product = 0;
    for (const end = at + columns; at < end; at++) product += values[at] * values[at - offset];
    total += weights[j] * product;
  }
  return total;
}

/** tr(XᵀBX). */
const bandTrace = ({ diagonal, lag }: CovarianceChange, matrix: Matrix): number =>
  (diagonal ? weightedRowProducts(diagonal, matrix, 0) : 0) + (lag ? 2 * weightedRowProducts(lag, matrix, 1) : 0);

/** One entry of BG. */
function bandTimes(
  { diagonal, lag }: CovarianceChange,
  basis: Float64Array,
  width: number,
  j: number,
  a: number,
): number {
  const at = j * width + a;
  let total = diagonal ? diagonal[j] * basis[at] : 0;
  if (lag && lag[j] !== 0) total += lag[j] * basis[at - width];
  if (lag && j + 1 < lag.length && lag[j + 1] !== 0) total += lag[j + 1] * basis[at + width];
  return total;
}

/** tr(BMCM) = tr(BC) − 2 tr(GᵀBCG) + tr(GᵀBG GᵀCG), for two tridiagonal parts. */
function bandInformation(
  { basis, starts, dimension }: WorkingModel,
  first: CovarianceChange,
  second: CovarianceChange,
): number {
  if (!(first.diagonal ?? first.lag) || !(second.diagonal ?? second.lag)) return 0;
  const { values } = basis;
  let total = first.diagonal && second.diagonal ? dot(first.diagonal, second.diagonal) : 0;
  if (first.lag && second.lag) total += 2 * dot(first.lag, second.lag);
  for (let a = 0; a < dimension; a++) {
    for (let b = 0; b <= a; b++) {
      for (let i = 0; i < starts.length - 1; i++) {
        let left = 0;
        let right = 0;
        for (let j = starts[i], to = starts[i + 1]; j < to; j++) {
          const one = bandTimes(first, values, dimension, j, a);
          const other = bandTimes(second, values, dimension, j, a);
          left += one * values[j * dimension + b];
          right += other * values[j * dimension + b];
          if (a === b) total -= 2 * one * other;
        }
        total += (a === b ? 1 : 2) * left * right;
      }
    }
  }
  return total;
}

const knownProducts = new WeakMap<ReducedColumn, WeakMap<ReducedColumn, Float64Array>>();

/** Each cluster's aᵀMb, taken once for as long as both columns are in use. */
export function productsOf(working: WorkingModel, a: ReducedColumn, b: ReducedColumn): Float64Array {
  const known = knownProducts.get(a) ?? new WeakMap<ReducedColumn, Float64Array>();
  const products = known.get(b) ?? knownProducts.get(b)?.get(a) ?? working.clusterProducts(a.reduced, b.reduced);
  knownProducts.set(a, known.set(b, products));
  return products;
}

/** The information ½ tr(AMBM) between two changes. */
export function changeInformation(working: WorkingModel, first: CovarianceChange, second: CovarianceChange): number {
  const products = (a: ReducedColumn, b: ReducedColumn) => productsOf(working, a, b);
  let total = bandInformation(working, first, second);
  for (const [c, d] of second.pairs) total += bandProduct(first, c.reduced, d.reduced);
  for (const [a, b] of first.pairs) {
    total += bandProduct(second, a.reduced, b.reduced);
    for (const [c, d] of second.pairs)
      total += (dot(products(a, c), products(b, d)) + dot(products(a, d), products(b, c))) / 2;
  }
  return total / 2;
}

/** The scores in τ: ½(eᵀAe − tr AM), plus ½ tr HᵀAH for what estimating β takes from the residuals. */
export function changeScores(working: WorkingModel, changes: CovarianceChange[]): number[] {
  const { grid, fixedBasis } = working;
  const scores = grid ? posteriorScores(working, changes) : changes.map((change) => gaussianScore(working, change));
  const products = working.productsAlongFixed(
    changes.flatMap(({ pairs }) => pairs.map(([a, b]) => [a.reduced, b.reduced])),
  );
  const leverages = changes.some(({ diagonal }) => diagonal) && working.leverages();
  let next = 0;
  return changes.map(({ pairs, diagonal, lag }, k) => {
    let trace = bandTrace({ pairs, lag }, fixedBasis) + (diagonal && leverages ? dot(diagonal, leverages) : 0);
    for (const end = next + pairs.length; next < end; next++) trace += products[next];
    return scores[k] + trace / 2;
  });
}

/** ½(eᵀAe − tr AM), where M = I − GGᵀ. */
function gaussianScore(working: WorkingModel, change: CovarianceChange): number {
  const { residuals, basis } = working;
  const { diagonal, pairs } = change;
  let total = bandProduct(change, residuals, residuals) + bandTrace(change, basis);
  if (diagonal) total -= sum(diagonal);
  for (const pair of pairs) total += sum(gaussianPairScores(working, pair));
  return total / 2;
}

/** ½ E(sᵀAs − Σ Aⱼⱼcⱼ | y), with s and c the rows' scores and curvatures given the effects (Lin 1997). */
function posteriorScores(working: WorkingModel, changes: CovarianceChange[]): number[] {
  const totals = changes.map(() => 0);
  eachClusterScore(working, changes, (scores) => {
    for (let f = 0; f < totals.length; f++) totals[f] += scores[f];
  });
  return totals;
}

/**
 * A cluster whose counts hold more information than this has a normal posterior for every purpose. Its score is a small
 * difference of sums of that size, which the rounding of the nodes' weights would swamp, so it takes the Gaussian form.
 */
const HUGE_INFORMATION = 1e6;

/** Each cluster's (aᵀe)(bᵀe) − aᵀMb. */
function gaussianPairScores(working: WorkingModel, [a, b]: [ReducedColumn, ReducedColumn]): Float64Array {
  const first = working.clusterProducts(a.reduced, working.residuals);
  const second = a === b ? first : working.clusterProducts(b.reduced, working.residuals);
  return productsOf(working, a, b).map((expected, i) => first[i] * second[i] - expected);
}

/** Hands `visit` each cluster's part of the posterior scores, in an array that is reused. A Gaussian response has none. */
export function eachClusterScore(
  working: WorkingModel,
  changes: CovarianceChange[],
  visit: (scores: Float64Array) => void,
): void {
  const { grid, scales, family } = working;
  if (!grid || !scales) return;
  let known: Float64Array[][] | undefined;
  const gaussian = () => (known ??= changes.map(({ pairs }) => pairs.map((pair) => gaussianPairScores(working, pair))));
  const own = new Float64Array(changes.length);
  let left: Float64Array = new Float64Array(0);
  let right = left;
  grid.sweep((cluster, from, to, count) => {
    const { posterior, scores, curvatures } = grid;
    const isHuge = family.discrete && dotAt(scales, from, scales, from, to - from) > HUGE_INFORMATION;
    left = withRoom(left, count);
    right = withRoom(right, count);
    for (let f = 0; f < changes.length; f++) {
      const { pairs, diagonal, lag } = changes[f];
      let total = isHuge ? sum(gaussian()[f].map((byCluster) => byCluster[cluster])) : 0;
      for (const [{ white: a }, { white: b }] of pairs) {
        if (isHuge || !a || !b) continue;
        for (let k = 0; k < count; k++) left[k] = right[k] = 0;
        for (let j = from, at = 0; j < to; j++) {
          const first = a[j] / scales[j];
          const second = b[j] / scales[j];
          for (let k = 0; k < count; k++, at++) {
            left[k] += first * scores[at];
            right[k] += second * scores[at];
          }
          total -= first * second * dotAt(posterior, 0, curvatures, at - count, count);
        }
        for (let k = 0; k < count; k++) total += posterior[k] * left[k] * right[k];
      }
      for (let j = from, at = 0; diagonal && j < to; j++) {
        let excess = 0;
        for (let k = 0; k < count; k++, at++) excess += posterior[k] * (scores[at] * scores[at] - curvatures[at]);
        total += (diagonal[j] * excess) / (scales[j] * scales[j]);
      }
      for (let j = from + 1, at = count; lag && j < to; j++) {
        let product = 0;
        for (let k = 0; k < count; k++, at++) product += posterior[k] * scores[at] * scores[at - count];
        total += (2 * lag[j] * product) / (scales[j] * scales[j - 1]);
      }
      own[f] = total / 2;
    }
    visit(own);
  }, true);
}
