import type { ErrorModel } from "../../covariance/error-model.js";
import type { Shard } from "../../model/shard.js";
import { cholesky, solveLower } from "../../numeric/cholesky.js";
import { dotAt } from "../../numeric/matrix.js";
import type { LeastSquares } from "./likelihood.js";
import type { Reduction } from "./reduction.js";

/**
 * The second moments of the errors given the data, from which `ErrorModel` has its gradient. An error is
 * eⱼ = rⱼ + (vⱼ · independent standard normals), with one normal for each effect and, under REML, each coefficient.
 */
export class ErrorMoments {
  private readonly squares: Float64Array;
  private readonly lags: Float64Array;
  private readonly white: { random: Float64Array; fixed: Float64Array; y: Float64Array };
  /** For each effect, what it takes out of the columns [L⁻¹x, r], then the root of its posterior covariance. */
  private readonly absorbed: Float64Array;
  private readonly precision: Float64Array;
  private readonly reducedLoadings: Float64Array;
  /** The [L⁻¹x, r, v] of the last rows, as many as an error can depend on, in a ring. */
  private readonly recent: Float64Array;

  constructor(
    private readonly shard: Shard,
    private readonly errors: ErrorModel,
    private readonly restricted: boolean,
  ) {
    const { y, fixed, random } = shard;
    const [p, q] = [fixed.columns, random[0].columns];
    this.squares = new Float64Array(y.length);
    this.lags = new Float64Array(errors.carries.length);
    this.white = { random: random[0].values.slice(), fixed: fixed.values.slice(), y: y.slice() };
    this.absorbed = new Float64Array(q * (p + 1 + q));
    this.precision = new Float64Array(q * q);
    this.reducedLoadings = new Float64Array(q * q);
    this.recent = new Float64Array((errors.band + 1) * (p + 1 + q));
  }

  reduce(reduction: Reduction): void {
    const { white, errors } = this;
    const { random, fixed, y } = this.shard;
    reduction.reduce(
      errors.whiten(random[0].values, random[0].columns, white.random),
      errors.whiten(fixed.values, fixed.columns, white.fixed),
      errors.whiten(y, 1, white.y),
    );
  }

  /** `loadings` is the cluster's whitened RΛ, and `vectors` holds its whitened [L⁻¹x, r]: their product is the mean of u. */
  measure(
    cluster: number,
    factor: Float64Array,
    loadings: Float64Array,
    vectors: Float64Array,
    { estimates, root }: LeastSquares,
    reduction: Reduction,
  ): void {
    const { absorbed, recent, squares, lags } = this;
    const { band, reach } = this.errors;
    const { starts, y } = this.shard;
    const { values: fixed, columns: p } = this.shard.fixed;
    const { values: random, columns: q } = this.shard.random[0];
    const width = p + 1 + q;
    const firstUsed = this.restricted ? 0 : p;
    for (let c = firstUsed; c <= p; c++) {
      for (let a = 0; a < q; a++) absorbed[a * width + c] = 0;
      for (let b = 0; b < q; b++) {
        let mean = 0;
        for (let a = 0; a < q; a++) mean += loadings[a * q + b] * vectors[(cluster * q + a) * (p + 1) + c];
        for (let a = b; a < q; a++) absorbed[a * width + c] += factor[a * q + b] * mean;
      }
    }
    this.factorPrecision(factor, reduction.random.values, cluster * q * q);
    for (let a = 0; a < q; a++) {
      for (let b = 0; b < q; b++) absorbed[a * width + p + 1 + b] = factor[a * q + b];
      solveLower(this.precision, q, absorbed, a * width + p + 1);
    }

    for (let j = starts[cluster]; j < starts[cluster + 1]; j++) {
      let square = 0;
      const own = (j % (band + 1)) * width;
      for (let c = firstUsed; c < width; c++) {
        let value = 0;
        if (c < p) for (let d = 0; d <= c; d++) value += root[c * p + d] * fixed[j * p + d];
        else if (c === p) {
          value = y[j];
          for (let d = 0; d < p; d++) value -= fixed[j * p + d] * estimates[d];
        }
        for (let a = 0; a < q; a++) value -= random[j * q + a] * absorbed[a * width + c];
        square += value * value;
        recent[own + c] = value;
      }
      squares[j] = square;
      for (let lag = 1; lag <= reach[j]; lag++) {
        const earlier = ((j - lag) % (band + 1)) * width;
        lags[j * band + lag - 1] = dotAt(recent, own + firstUsed, recent, earlier + firstUsed, width - firstUsed);
      }
    }
  }

  addScore(cluster: number, score: Float64Array, at: number): void {
    const { starts } = this.shard;
    this.errors.addScore(starts[cluster], starts[cluster + 1], this.squares, this.lags, score, at);
  }

  /** The Cholesky factor of I + (RΛ)ᵀ(RΛ), the posterior precision of u. */
  private factorPrecision(factor: Float64Array, triangles: Float64Array, at: number): void {
    const { precision, reducedLoadings } = this;
    const q = this.shard.random[0].columns;
    for (let a = 0; a < q; a++) {
      for (let b = 0; b < q; b++) {
        let total = 0;
        for (let c = 0; c < q; c++) total += triangles[at + a * q + c] * factor[c * q + b];
        reducedLoadings[a * q + b] = total;
      }
    }
    for (let a = 0; a < q; a++) {
      for (let b = 0; b <= a; b++) {
        let total = a === b ? 1 : 0;
        for (let c = 0; c < q; c++) total += reducedLoadings[c * q + a] * reducedLoadings[c * q + b];
        precision[a * q + b] = total;
      }
    }
    cholesky(precision, q);
  }
}
