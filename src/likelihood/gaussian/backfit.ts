import type { Shard } from "../../model/shard.js";
import type { Structure } from "../sparse/structure.js";

const SWEEPS = 3;
/** Variances start at no less than this share of the error's, since zero is a stationary point. */
const FLOOR = 2e-3;

/**
 * Rough variances of the errors and of each column of Z, with no factorization. Each column in turn, coarsest factor
 * first, is fitted to what the others leave as if it were the only one.
 */
export function backfit(
  { y, errors }: Shard,
  { factors, effects, width, matrix: { size } }: Structure,
  random: Float64Array,
) {
  const { weights } = errors;
  const residuals = y.slice();
  const estimates = new Float64Array(size);
  const sums = new Float64Array(size);
  const squares = new Float64Array(size);
  const variances = new Float64Array(width).fill(1 / width);
  const freedoms = new Float64Array(width);
  const coarsestFirst = factors.toSorted((left, right) => left.firsts.length - right.firsts.length);
  let errorVariance = 1;
  const weighted = weights ? random.map((value, at) => value * weights[Math.floor(at / width)]) : random;
  for (let at = 0; at < random.length; at++) squares[effects[at]] += weighted[at] * random[at];

  const fitColumn = (column: number, levels: Int32Array): void => {
    for (const effect of levels) sums[effect] = squares[effect] * estimates[effect];
    for (let j = 0, at = column; j < y.length; j++, at += width) sums[effects[at]] += weighted[at] * residuals[j];
    for (let round = 0; round < 5; round++) {
      let total = 0;
      freedoms[column] = 0;
      for (const effect of levels) {
        const shrink = 1 / (squares[effect] + errorVariance / variances[column]);
        total += (sums[effect] * shrink) ** 2;
        freedoms[column] += squares[effect] * shrink;
      }
      variances[column] = Math.max(total / freedoms[column] || 0, FLOOR * errorVariance);
    }
    for (const effect of levels) {
      const estimate = sums[effect] / (squares[effect] + errorVariance / variances[column]);
      sums[effect] = estimate - estimates[effect];
      estimates[effect] = estimate;
    }
    for (let j = 0, at = column; j < y.length; j++, at += width) residuals[j] -= random[at] * sums[effects[at]];
  };

  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const { column, dimension, firsts } of coarsestFirst)
      for (let a = 0; a < dimension; a++)
        fitColumn(
          column + a,
          firsts.map((first) => first + a),
        );
    let total = 0;
    for (let j = 0; j < y.length; j++) total += (weights ? weights[j] : 1) * residuals[j] ** 2;
    errorVariance = total / Math.max(y.length - freedoms.reduce((sum, freedom) => sum + freedom), y.length / 10);
  }
  return { errorVariance, variances };
}
