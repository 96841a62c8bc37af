import { cholesky, invert, invertLower, logDeterminant, solveLower, solveUpper } from "../../numeric/cholesky.js";
import { ScoreSums } from "../../numeric/information.js";
import { crossProduct, identity, type Matrix, multiply, zeros } from "../../numeric/matrix.js";
import { LOG_TWO_PI } from "../../numeric/special.js";
import { ErrorModel } from "../error-model.js";
import type { FixedSolution, GaussianLikelihood } from "../likelihood.js";
import { unpack } from "../parameters.js";
import type { Standard } from "../standard.js";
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
  /** The reduced R and [X y], multiplied by the inverse Cholesky factor of M. */
  private readonly random: Float64Array;
  private readonly between: Matrix;
  private readonly scores: ScoreSums;
  private readonly score: Float64Array;
  private readonly square: Float64Array;
  private readonly loadings: Float64Array;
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
    this.random = new Float64Array(this.reduction.random.values.length);
    this.between = zeros(this.reduction.between.rows, p + 1);
    this.scores = new ScoreSums(layout.size);
    this.score = new Float64Array(layout.size);
    this.square = new Float64Array(q * q);
    this.loadings = new Float64Array(q * q);
    this.vectors = zeros(this.between.rows, p + 1);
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
      this.whitenClusters(factor, variance) +
      (rows - this.between.rows) * Math.log(variance) +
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

  /** Returns Σ log|M|. */
  private whitenClusters(factor: Float64Array, variance: number): number {
    const { effects: q, square, loadings, random, reduction } = this;
    const width = this.between.columns;
    const between = this.between.values;
    const triangles = reduction.random.values;
    const reduced = reduction.between.values;
    let logarithm = 0;
    let product = 1;
    for (let first = 0; first < this.between.rows; first += q) {
      for (let a = 0; a < q; a++) {
        const row = (first + a) * q;
        for (let b = 0; b < q; b++) {
          let total = 0;
          for (let c = Math.max(a, b); c < q; c++) total += triangles[row + c] * factor[c * q + b];
          loadings[a * q + b] = total;
        }
        // Row a of the Cholesky factor, with the reciprocal on the diagonal.
        for (let b = 0; b <= a; b++) {
          let total = a === b ? variance : 0;
          for (let c = 0; c < q; c++) total += loadings[a * q + c] * loadings[b * q + c];
          for (let c = 0; c < b; c++) total -= square[a * q + c] * square[b * q + c];
          square[a * q + b] = b < a ? total * square[b * q + b] : 1 / Math.sqrt(total);
        }
        const inverse = square[a * q + a];
        product *= inverse;
        const at = (first + a) * width;
        for (let c = 0; c < q; c++) random[row + c] = inverse * triangles[row + c];
        for (let c = 0; c < width; c++) between[at + c] = inverse * reduced[at + c];
        for (let b = 0; b < a; b++) {
          const multiple = inverse * square[a * q + b];
          for (let c = 0, above = (first + b) * q; c < q; c++) random[row + c] -= multiple * random[above + c];
          for (let c = 0, above = (first + b) * width; c < width; c++) between[at + c] -= multiple * between[above + c];
        }
      }
      if (product > 1e-50 && product < 1e50) continue;
      logarithm += Math.log(product);
      product = 1;
    }
    return -2 * (logarithm + Math.log(product));
  }

  /** Generalized least squares. Returns rᵀV⁻¹r. */
  private solveFixed(variance: number): number {
    const { coefficients: p, normal, estimates } = this;
    const { within } = this.reduction;
    const products = crossProduct(this.between);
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

  /**
   * In whitened terms a cluster's ∂ℓ/∂Λ is Rᵀ S RΛ, with S = rrᵀ − I, and for REML + X (XᵀV⁻¹X)⁻¹Xᵀ.
   * The rows of `vectors` are a root of that.
   */
  private sumScores(factor: Float64Array): void {
    const { effects: q, coefficients: p, square, loadings, random, score, scores } = this;
    const { estimates, normalInverse, moments, restricted } = this;
    const { size, rows, columns } = this.standard.layout.factors[0];
    const vectors = multiply(this.between, this.rootAndResidual(), this.vectors).values;
    const width = p + 1;
    const firstUsed = restricted ? 0 : p;
    scores.clear();
    for (let cluster = 0, first = 0; first < this.between.rows; cluster++, first += q) {
      let residualSquares = 0;
      for (let a = 0; a < q; a++) {
        const at = (first + a) * width;
        residualSquares += vectors[at + p] * vectors[at + p];
        for (let b = 0; b <= a; b++) {
          let total = a === b ? -1 : 0;
          for (let c = firstUsed, other = (first + b) * width; c < width; c++)
            total += vectors[at + c] * vectors[other + c];
          square[a * q + b] = total;
          square[b * q + a] = total;
        }
        for (let b = 0; b < q; b++) {
          let total = 0;
          for (let c = b; c < q; c++) total += random[(first + a) * q + c] * factor[c * q + b];
          loadings[a * q + b] = total;
        }
      }
      let byScale = 0;
      for (let k = 0; k < size; k++) {
        const row = rows[k];
        const column = columns[k];
        let total = 0;
        for (let a = 0; a < q; a++) {
          let inner = 0;
          for (let b = 0; b < q; b++) inner += square[a * q + b] * loadings[b * q + column];
          total += random[(first + a) * q + row] * inner;
        }
        score[k] = total;
        byScale += total * factor[row * q + column];
      }
      if (moments) {
        score.fill(0, size);
        moments.measure(
          cluster,
          factor,
          loadings,
          vectors.subarray(first * width),
          estimates,
          normalInverse,
          this.reduction,
        );
        moments.addScore(cluster, this.errors, score, size);
      } else score[size] = (residualSquares - byScale - this.reduction.ranks[cluster]) / 2;
      scores.add(score);
    }
  }
}
