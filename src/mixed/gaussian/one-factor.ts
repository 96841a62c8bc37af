import { cholesky, invert, invertLower, logDeterminant, solveLower, solveUpper } from "../../numeric/cholesky.js";
import { ScoreSums } from "../../numeric/information.js";
import { crossProduct, identity, type Matrix, multiply, zeros } from "../../numeric/matrix.js";
import { LOG_TWO_PI } from "../../numeric/special.js";
import { ErrorModel } from "../error-model.js";
import type { FixedSolution, GaussianLikelihood } from "../likelihood.js";
import { unpack } from "../parameters.js";
import type { Standard } from "../standard.js";
import { Blocks, PairBlocks } from "./blocks.js";
import { ErrorMoments } from "./error-moments.js";
import { Reduction } from "./reduction.js";

/**
 * The Gaussian likelihood with one grouping factor:
 * −2ℓ = log|V| + rᵀV⁻¹r + n log 2π, and for REML + log|XᵀV⁻¹X| − p log 2π.
 * A cluster's q reduced rows have covariance M = σ²I + RΛΛᵀRᵀ, and all others σ²I. With `variance` or `correlation`
 * the rows are whitened and reduced again at each point, and σ² is 1.
 */
export class OneFactorGaussian implements GaussianLikelihood {
  readonly scaleFreedom: number | undefined;
  private readonly effects: number;
  private readonly coefficients: number;
  private readonly reduction: Reduction;
  private readonly errors: ErrorModel;
  private readonly moments: ErrorMoments | undefined;
  private readonly blocks: Blocks;
  private readonly scores: ScoreSums;
  private readonly score: Float64Array;
  /** Each whitened row [x y] as [L⁻¹x r]. */
  private readonly vectors: Matrix;
  /** The Cholesky factor of XᵀV⁻¹X, and its inverse. */
  private readonly normal: Float64Array;
  private readonly normalInverse: Float64Array;
  private readonly estimates: Float64Array;
  private readonly weightsLogDeterminant: number;
  private readonly withinRows: number;

  constructor(
    private readonly standard: Standard,
    private readonly restricted: boolean,
  ) {
    const { starts, fixed, random, errors, layout, y } = standard;
    const [p, q] = [fixed.columns, random[0].columns];
    this.effects = q;
    this.coefficients = p;
    this.reduction = new Reduction(starts, q, p + 1);
    this.errors = new ErrorModel(errors.weights || errors.variance || errors.serial ? errors : { ...errors, count: 0 });
    this.moments = errors.variance || errors.serial ? new ErrorMoments(standard, restricted) : undefined;
    this.scaleFreedom = this.moments ? undefined : y.length - (restricted ? p : 0);
    this.blocks = new (q === 2 ? PairBlocks : Blocks)(this.reduction);
    this.scores = new ScoreSums(layout.size);
    this.score = new Float64Array(layout.size);
    this.vectors = zeros(this.blocks.between.rows, p + 1);
    this.normal = new Float64Array(p * p);
    this.normalInverse = new Float64Array(p * p);
    this.estimates = new Float64Array(p);

    const weighted = !this.moments && errors.weights;
    if (weighted) this.errors.set({ variance: new Float64Array(1), serial: 0 });
    const whiten = (values: Float64Array, width: number) =>
      weighted ? this.errors.whiten(values.slice(), width) : values;
    this.reduction.reduce(whiten(random[0].values, q), whiten(fixed.values, p), whiten(y, 1));
    this.weightsLogDeterminant = this.errors.logDeterminant;
    this.withinRows = y.length - this.reduction.ranks.reduce((total, rank) => total + rank, 0);
  }

  /** The residual variance of least squares within clusters. */
  errorShare(): number {
    const width = this.coefficients + 1;
    const factor = this.reduction.within.slice();
    for (let c = 0; c < width; c++) factor[c * width + c] += (c < width - 1 ? 1e-12 : 1e-26) * this.standard.y.length;
    if (this.withinRows <= width || !cholesky(factor, width)) return 0.5;
    return factor[width * width - 1] ** 2 / this.withinRows;
  }

  evaluate(point: Float64Array, gradient: Float64Array): number {
    const { standard, errors, moments, reduction, restricted, coefficients: p } = this;
    const parameters = unpack(standard.layout, point);
    const factor = parameters.factors[0].values;
    if (moments && !errors.set(parameters)) return Number.NaN;
    moments?.reduce(errors, reduction);
    const variance = moments ? 1 : Math.exp(parameters.variance[0]);
    const rows = standard.y.length;
    const logVolume =
      this.blocks.whiten(factor, variance) +
      (rows - this.blocks.between.rows) * Math.log(variance) +
      (moments ? errors.logDeterminant : this.weightsLogDeterminant);
    const squares = this.solveFixed(variance);
    if (!(squares > 0)) return Number.NaN;

    this.sumScores(factor);
    gradient.set(this.scores.total);
    const freedom = restricted ? rows - p : rows;
    if (!moments) {
      // Scaling σ and Λ together scales V, whose derivative is known: that gives the one in log σ².
      const last = point.length - 1;
      gradient[last] = (squares - freedom) / 2;
      for (let k = 0; k < last; k++) gradient[last] -= (point[k] * gradient[k]) / 2;
    }
    return -0.5 * (logVolume + squares + freedom * LOG_TWO_PI + (restricted ? logDeterminant(this.normal, p) : 0));
  }

  approximateInformation(): Float64Array | undefined {
    const information = this.scores.information();
    if (information && !this.moments) information[information.length - 1] += this.withinRows / 2;
    return information;
  }

  solution(): FixedSolution {
    return { estimates: this.estimates.slice(), covariance: invert(this.normal, this.coefficients) };
  }

  /** Generalized least squares. Returns rᵀV⁻¹r. */
  private solveFixed(variance: number): number {
    const { coefficients: p, normal, estimates } = this;
    const { within } = this.reduction;
    const products = crossProduct(this.blocks.between);
    for (let k = 0; k < products.length; k++) products[k] += within[k] / variance;
    for (let i = 0; i < p; i++) {
      for (let j = 0; j <= i; j++) normal[i * p + j] = products[i * (p + 1) + j];
      estimates[i] = products[p * (p + 1) + i];
    }
    if (!cholesky(normal, p)) return Number.NaN;
    invertLower(normal, p, this.normalInverse);
    solveLower(normal, p, estimates);
    let squares = products[products.length - 1];
    for (let i = 0; i < p; i++) squares -= estimates[i] ** 2;
    solveUpper(normal, p, estimates);
    return squares;
  }

  /** The matrix that takes a row [x y] to [L⁻¹x r], where LLᵀ = XᵀV⁻¹X. */
  private rootAndResidual(): Matrix {
    const { coefficients: p, normalInverse, estimates } = this;
    const map = identity(p + 1);
    for (let c = 0; c < p; c++) {
      for (let d = 0; d <= c; d++) map.values[d * (p + 1) + c] = normalInverse[c * p + d];
      map.values[c * (p + 1) + p] = -estimates[c];
    }
    return map;
  }

  /** The quadratic form's part of the score is that of rrᵀ, and REML adds that of X (XᵀV⁻¹X)⁻¹Xᵀ. */
  private sumScores(factor: Float64Array): void {
    const { effects: q, coefficients: p, blocks, score, scores, moments, reduction } = this;
    const { size, rows, columns } = this.standard.layout.factors[0];
    const { slopes, loadings } = blocks;
    const vectors = multiply(blocks.between, this.rootAndResidual(), this.vectors).values;
    const width = p + 1;
    scores.clear();
    for (let cluster = 0, first = 0; first < blocks.between.rows; cluster++, first += q) {
      blocks.differentiate(first, factor, vectors, this.restricted ? 0 : p);
      let byScale = reduction.ranks[cluster];
      for (let k = 0; k < size; k++) {
        const entry = rows[k] * q + columns[k];
        score[k] = slopes[entry];
        byScale += slopes[entry] * factor[entry];
      }
      for (let a = 0, at = first * width + p; a < q; a++, at += width) byScale -= vectors[at] * vectors[at];
      if (moments) {
        for (let k = size; k < score.length; k++) score[k] = 0;
        moments.measure(
          cluster,
          factor,
          loadings,
          vectors.subarray(first * width),
          this.estimates,
          this.normalInverse,
          reduction,
        );
        moments.addScore(cluster, this.errors, score, size);
      } else score[size] = -byScale / 2;
      scores.add(score);
    }
  }
}
