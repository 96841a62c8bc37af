import type { Shard } from "../../model/shard.js";
import type { Structure } from "../sparse/structure.js";

const SWEEPS = 3;
/** How often a column's variance is updated for each pass over its rows. */
const ROUNDS = 5;
/** Variances start at no less than this share of the error's, since zero is a stationary point. */
const FLOOR = 2e-3;

/**
 * Rough variances of the errors and of each column of Z, with no factorization. Each column in turn, coarsest factor
 * first, is fitted to what the others leave as if it were the only one.
 */
export function backfit({ y, errors }: Shard, structure: Structure, random: Float64Array) {
  const fit = new Backfitting(structure, random, y.slice(), errors.weights);
  const coarsestFirst = structure.factors.toSorted((left, right) => left.firsts.length - right.firsts.length);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    let freedom = 0;
    for (const { column, dimension, firsts } of coarsestFirst) {
      for (let a = 0; a < dimension; a++) {
        fit.sumResiduals(column + a);
        freedom += fit.shrink(column + a, firsts, a);
        fit.updateResiduals(column + a);
      }
    }
    fit.errorVariance = fit.sumOfSquares() / Math.max(y.length - freedom, y.length / 10);
  }
  return { errorVariance: fit.errorVariance, variances: fit.variances };
}

class Backfitting {
  errorVariance = Number.NaN;
  readonly variances: Float64Array;
  private readonly effects: Int32Array;
  private readonly width: number;
  /** Z with each row times its weight. */
  private readonly weighted: Float64Array;
  /** For each effect: its estimate, its Σwz², and its Σwzr, which `shrink` replaces by the change in its estimate. */
  private readonly estimates: Float64Array;
  private readonly squares: Float64Array;
  private readonly sums: Float64Array;

  constructor(
    { effects, width, matrix: { size } }: Structure,
    private readonly random: Float64Array,
    private readonly residuals: Float64Array,
    private readonly weights: Float64Array | undefined,
  ) {
    [this.effects, this.width, this.errorVariance] = [effects, width, 1];
    this.variances = new Float64Array(width).fill(1 / width);
    this.weighted = weights ? random.map((value, at) => value * weights[Math.floor(at / width)]) : random;
    [this.estimates, this.squares, this.sums] = [0, 1, 2].map(() => new Float64Array(size));
    this.sumSquares();
  }

  private sumSquares(): void {
    const { squares, effects, weighted, random } = this;
    for (let at = 0; at < random.length; at++) squares[effects[at]] += weighted[at] * random[at];
  }

  sumResiduals(column: number): void {
    const { sums, effects, weighted, residuals, width } = this;
    sums.fill(0);
    for (let j = 0, at = column; j < residuals.length; j++, at += width)
      sums[effects[at]] += weighted[at] * residuals[j];
  }

  /** Estimates the variance and the effects of a factor's term. Returns the degrees of freedom that those take. */
  shrink(column: number, firsts: Int32Array, term: number): number {
    const { sums, squares, estimates, variances, errorVariance } = this;
    for (let k = 0; k < firsts.length; k++)
      sums[firsts[k] + term] += squares[firsts[k] + term] * estimates[firsts[k] + term];
    let freedom = 0;
    for (let round = 0; round < ROUNDS; round++) {
      let total = 0;
      freedom = 0;
      for (let k = 0, ridge = errorVariance / variances[column]; k < firsts.length; k++) {
        const share = 1 / (squares[firsts[k] + term] + ridge);
        total += (sums[firsts[k] + term] * share) ** 2;
        freedom += squares[firsts[k] + term] * share;
      }
      variances[column] = Math.max(total / freedom || 0, FLOOR * errorVariance);
    }
    for (let k = 0, ridge = errorVariance / variances[column]; k < firsts.length; k++) {
      const effect = firsts[k] + term;
      const estimate = sums[effect] / (squares[effect] + ridge);
      sums[effect] = estimate - estimates[effect];
      estimates[effect] = estimate;
    }
    return freedom;
  }

  updateResiduals(column: number): void {
    const { sums, effects, random, residuals, width } = this;
    for (let j = 0, at = column; j < residuals.length; j++, at += width) residuals[j] -= random[at] * sums[effects[at]];
  }

  sumOfSquares(): number {
    const { residuals, weights } = this;
    let total = 0;
    for (let j = 0; j < residuals.length; j++) total += (weights ? weights[j] : 1) * residuals[j] ** 2;
    return total;
  }
}
