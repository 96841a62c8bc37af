import { derivativesOf } from "../../covariance/differences.js";
import type { VisitForm } from "../../covariance/forms.js";
import { inverseRoot, precisionOf } from "../../covariance/patterns.js";
import type { CovarianceLayout } from "../../covariance/structures.js";
import { covarianceMatrices, entryIndex, lowerTriangles } from "../../covariance/visit-covariance.js";
import type { Shard } from "../../model/shard.js";
import { logDeterminant } from "../../numeric/cholesky.js";
import { logOfProduct } from "../../numeric/log-product.js";
import { crossProduct, type Matrix, multiply, times, transpose, zeros } from "../../numeric/matrix.js";
import { smallProduct } from "../../numeric/product.js";
import { type GaussianPart, type Guess, type LeastSquares, rootAndResidual } from "./likelihood.js";
import { type CondensedPattern, condenseByPattern } from "./pattern-rows.js";

/** A pattern of visits at the point last evaluated. Its subjects' covariance matrix is Σ = LLᵀ. */
export interface PatternState extends CondensedPattern {
  /** The place of each pair of its visits among the entries of all the arms' matrices. */
  entries: Int32Array;
  /** L⁻¹, and Ω = Σ⁻¹. */
  root: Matrix;
  precision: Float64Array;
  /** The score of Σ: ½(U − nΩ) for n subjects, where U sums Ω rrᵀΩ and, under REML, Ω XΦXᵀΩ. */
  score: Float64Array;
}

/**
 * A Gaussian model for repeated measures: no random effects, and a covariance matrix over the visits. Subjects enter only
 * through the cross-products of their pattern of visits, so an evaluation costs the same however many there are.
 */
export class PatternGaussian implements GaussianPart {
  readonly patterns: PatternState[];
  /** The condensed rows [X y], and the same whitened. */
  readonly data: Matrix;
  private readonly white: Matrix;
  /** Each whitened row as [Rx r], where RᵀR = Φ is the covariance of β̂. */
  readonly vectors: Matrix;
  /** How many different entries the arms' matrices have in all. */
  readonly entryCount: number;
  /** Of the point last scored: the score of each entry, and a row of the entries' derivatives for each parameter. */
  entryScores!: Float64Array;
  jacobian!: Matrix;
  private point!: Float64Array;
  private readonly weightsLogDeterminant: number;

  constructor(
    shard: Shard,
    readonly layout: CovarianceLayout,
    readonly form: VisitForm,
    readonly restricted: boolean,
  ) {
    const { patterns, data } = condenseByPattern(shard);
    const inArm = entryIndex(layout.visitCount, 0);
    this.entryCount = layout.armCount * inArm;
    this.patterns = patterns.map((pattern) => {
      const { arm, visits } = pattern;
      const entries = Int32Array.from(visits.flatMap((a) => visits.map((b) => arm * inArm + entryIndex(a, b))));
      const root = zeros(visits.length, visits.length);
      return { ...pattern, entries, root, precision: root.values, score: root.values.slice() };
    });
    this.data = data;
    this.white = zeros(data.rows, data.columns);
    this.vectors = zeros(data.rows, data.columns);
    this.weightsLogDeterminant = shard.errors.weights ? -logOfProduct(shard.errors.weights) : 0;
  }

  entriesAt(point: Float64Array): Float64Array {
    return lowerTriangles(covarianceMatrices(this.layout, this.form, point), this.layout.visitCount);
  }

  guess(): Guess {
    return { errorShare: 1 };
  }

  /** Writes M times each subject's rows of `source`, for a square M over the pattern's visits. */
  multiplyBlock({ first, depth }: PatternState, { rows: size, values }: Matrix, source: Matrix, out: Matrix): void {
    const length = depth * source.columns;
    const at = first * source.columns;
    smallProduct(size, length, size, values, 0, size, 1, source.values.subarray(at), length, 1, out.values, at);
  }

  reduce(point: Float64Array) {
    const matrices = covarianceMatrices(this.layout, this.form, point);
    let logVolume = this.weightsLogDeterminant;
    for (const pattern of this.patterns) {
      const root = inverseRoot(matrices[pattern.arm], this.layout.visitCount, pattern.visits);
      if (!root) return undefined;
      pattern.root = root;
      logVolume -= pattern.firstRows.length * logDeterminant(root.values, root.rows);
      this.multiplyBlock(pattern, root, this.data, this.white);
    }
    this.point = point;
    return { logVolume, products: crossProduct(this.white) };
  }

  score(solution: LeastSquares) {
    const { columns: width, values } = multiply(this.white, rootAndResidual(solution), this.vectors);
    // Without REML only the residual, the last of each row, counts.
    const [skip, step] = this.restricted ? [0, 1] : [width - 1, width];
    this.entryScores = new Float64Array(this.entryCount);
    for (const pattern of this.patterns) {
      const { first, depth, root, entries, firstRows } = pattern;
      const size = root.rows;
      const length = depth * width;
      const own = values.subarray(first * width + skip);
      const excess = zeros(size, size);
      smallProduct(size, size, length / step, own, 0, length, step, own, step, length, excess.values, 0);
      for (let a = 0; a < size; a++) excess.values[a * size + a] -= firstRows.length;
      const score = multiply(multiply(transpose(root), excess), root).values;
      for (let k = 0; k < score.length; k++) {
        pattern.score[k] = score[k] / 2;
        this.entryScores[entries[k]] += score[k] / 2;
      }
      pattern.precision = precisionOf(root).values;
    }
    this.jacobian = derivativesOf((point) => this.entriesAt(point), this.point);
    return { gradient: times(this.jacobian, this.entryScores) };
  }

  /** Fisher's expected information, ½ Σ tr(ΩΣₖΩΣₗ) over the subjects. */
  approximateInformation(): Float64Array {
    return this.traces(({ precision, firstRows }) => precision.map((value) => (value * firstRows.length) / 2));
  }

  /** Σ tr(ΣₖΩΣₗB) over the patterns, each with its own symmetric B, where Σₖ is the derivative in parameter k. */
  traces(matrixOfPattern: (pattern: PatternState) => Float64Array): Float64Array {
    const { entryCount: count, jacobian } = this;
    const byEntries = zeros(count, count);
    const { values } = byEntries;
    for (const pattern of this.patterns) {
      const { precision, entries, visits } = pattern;
      const other = matrixOfPattern(pattern);
      const size = visits.length;
      for (let a = 0; a < size; a++) {
        for (let b = 0; b <= a; b++) {
          const row = entries[a * size + b] * count;
          // An entry off the diagonal stands in its matrix twice.
          const share = a === b ? 0.5 : 1;
          for (let c = 0; c < size; c++) {
            const ac = a * size + c;
            const bc = b * size + c;
            for (let d = 0; d <= c; d++) {
              const ad = a * size + d;
              const bd = b * size + d;
              const total =
                precision[bc] * other[ad] +
                precision[bd] * other[ac] +
                precision[ac] * other[bd] +
                precision[ad] * other[bc];
              values[row + entries[c * size + d]] += (c === d ? 0.5 : 1) * share * total;
            }
          }
        }
      }
    }
    return multiply(multiply(jacobian, byEntries), transpose(jacobian)).values;
  }
}
