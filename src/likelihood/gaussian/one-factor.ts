import { ErrorModel } from "../../covariance/error-model.js";
import { unpack } from "../../model/parameters.js";
import type { Shard } from "../../model/shard.js";
import { ScoreSums } from "../../numeric/information.js";
import { crossProduct, identity, type Matrix, multiply, zeros } from "../../numeric/matrix.js";
import { shardTask } from "../shards.js";
import { Blocks, PairBlocks } from "./blocks.js";
import { ErrorMoments } from "./error-moments.js";
import { type GaussianPart, type Guess, type LeastSquares, rootAndResidual } from "./likelihood.js";
import { momentGuess } from "./moment-guess.js";
import { Reduction } from "./reduction.js";

/**
 * Some clusters of a Gaussian model with one grouping factor.
 * A cluster's q reduced rows have covariance M = σ²I + RΛΛᵀRᵀ, and all others σ²I. With `variance` or `correlation`
 * the rows are whitened and reduced again at each point, and σ² is 1.
 */
class OneFactorGaussian implements GaussianPart {
  private readonly effects: number;
  private readonly coefficients: number;
  private readonly reduction: Reduction;
  private readonly errors: ErrorModel;
  private readonly moments: ErrorMoments | undefined;
  private readonly blocks: Blocks;
  private readonly scores: ScoreSums;
  private readonly clusterScore: Float64Array;
  /** Each whitened row [x y] as [L⁻¹x r]. */
  private readonly vectors: Matrix;
  private readonly map: Matrix;
  private readonly products: Float64Array;
  private readonly weightsLogDeterminant: number;
  private readonly withinRows: number;
  /** Λ at the point last reduced. */
  private factor: Float64Array = new Float64Array(0);

  constructor(
    private readonly shard: Shard,
    private readonly restricted: boolean,
  ) {
    const { starts, fixed, random, errors, layout, y } = shard;
    const [p, q] = [fixed.columns, random[0].columns];
    this.effects = q;
    this.coefficients = p;
    this.reduction = new Reduction(starts, q, p + 1);
    this.errors = new ErrorModel(errors.weights || errors.variance || errors.serial ? errors : { ...errors, count: 0 });
    this.moments = errors.variance || errors.serial ? new ErrorMoments(shard, this.errors, restricted) : undefined;
    this.blocks = new (q === 2 ? PairBlocks : Blocks)(this.reduction);
    this.scores = new ScoreSums(layout.size);
    this.clusterScore = new Float64Array(layout.size);
    this.vectors = zeros(this.blocks.between.rows, p + 1);
    this.map = identity(p + 1);
    this.products = new Float64Array((p + 1) ** 2);

    const weighted = !this.moments && errors.weights;
    if (weighted) this.errors.set({ variance: new Float64Array(1), correlation: new Float64Array(1) });
    const whiten = (values: Float64Array, width: number) =>
      weighted ? this.errors.whiten(values.slice(), width) : values;
    this.reduction.reduce(whiten(random[0].values, q), whiten(fixed.values, p), whiten(y, 1));
    this.weightsLogDeterminant = this.errors.logDeterminant;
    this.withinRows = y.length - this.reduction.ranks.reduce((total, rank) => total + rank, 0);
  }

  guess(): Guess {
    const guess = momentGuess(this.reduction, this.shard.y.length);
    // Errors that correlate or differ in variance would pass for a part of D.
    return this.moments ? { errorShare: guess.errorShare } : guess;
  }

  reduce(point: Float64Array) {
    const { shard, errors, moments, reduction, blocks } = this;
    const parameters = unpack(shard.layout, point);
    if (moments && !errors.set(parameters)) return undefined;
    moments?.reduce(reduction);
    this.factor = parameters.factors[0].values;
    const variance = moments ? 1 : Math.exp(parameters.variance[0]);
    const logVolume =
      blocks.whiten(this.factor, variance) +
      (shard.y.length - blocks.between.rows) * Math.log(variance) +
      (moments ? errors.logDeterminant : this.weightsLogDeterminant);
    const products = crossProduct(blocks.between, undefined, this.products);
    for (let k = 0; k < products.length; k++) products[k] += reduction.within[k] / variance;
    return { logVolume, products };
  }

  approximateInformation(): Float64Array | undefined {
    const information = this.scores.information();
    if (information && !this.moments) information[information.length - 1] += this.withinRows / 2;
    return information;
  }

  /** The quadratic form's part of the score is that of rrᵀ, and REML adds that of X (XᵀV⁻¹X)⁻¹Xᵀ. */
  score(solution: LeastSquares) {
    const { effects: q, coefficients: p, factor, blocks, clusterScore: score, scores, moments, reduction } = this;
    const { size, rows, columns } = this.shard.layout.factors[0];
    const { slopes, loadings } = blocks;
    const vectors = multiply(blocks.between, rootAndResidual(solution, this.map), this.vectors).values;
    const width = p + 1;
    scores.clear();
    for (let cluster = 0, first = 0; cluster < reduction.ranks.length; cluster++, first += q) {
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
        moments.measure(cluster, factor, loadings, vectors, solution, reduction);
        moments.addScore(cluster, score, size);
      } else score[size] = -byScale / 2;
      scores.add(score);
    }
    return { gradient: scores.total };
  }
}

export const gaussianTask = shardTask(
  "gaussian",
  (shard, restricted: boolean): GaussianPart => new OneFactorGaussian(shard, restricted),
);
