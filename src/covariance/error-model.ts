import type { Transform } from "../families/family.js";
import { type Clusters, gapsOf } from "../model/clusters.js";
import type { Design } from "../model/design.js";
import type { Parameters } from "../model/parameters.js";
import { logOfProduct } from "../numeric/log-product.js";
import { type Matrix, take, takeRows, times } from "../numeric/matrix.js";

/** What the Gaussian errors of some rows depend on. With `serial`, rows are sorted by cluster and position. */
export interface ErrorDesign {
  count: number;
  weights?: Float64Array;
  variance?: Matrix;
  link: "log" | "identity";
  serial?: { kind: "ar1" | "car1"; gaps: Float64Array };
}

/** The error design of the rows in the order of `clusters`; without that, in the data's order and uncorrelated. */
export function errorDesign({ coding, y, weights, variance, serial }: Design, clusters?: Clusters): ErrorDesign {
  const link = coding.options.varianceLink ?? "log";
  if (!clusters) return { count: y.length, weights, variance: variance?.fixed, link };
  return {
    count: y.length,
    weights: weights && take(weights, clusters.order),
    variance: variance && takeRows(variance.fixed, clusters.order),
    link,
    serial: serial && { kind: serial.kind, gaps: gapsOf(serial.positions, clusters) },
  };
}

/** φ, the correlation at distance 1. */
export const phiOf = (kind: "ar1" | "car1", serial: number): number =>
  kind === "ar1" ? Math.tanh(serial) : Math.exp(-Math.exp(serial));

export const phiTransform = (kind: "ar1" | "car1"): Transform => ({
  toReported: (raw) => phiOf(kind, raw),
  toRaw: (phi) => (kind === "ar1" ? Math.atanh(phi) : Math.log(-Math.log(phi))),
  range: [kind === "ar1" ? -1 : 0, 1],
});

/** Each row's error variance σ²ⱼ/wⱼ. On the identity scale it may come out negative. */
export function errorVariances(
  { count, weights, variance, link }: ErrorDesign,
  coefficients: Float64Array,
  out: Float64Array = new Float64Array(count),
): Float64Array {
  if (variance) times(variance, coefficients, undefined, out);
  else out.fill(Math.exp(coefficients[0]));
  if (variance && link === "log") for (let j = 0; j < count; j++) out[j] = Math.exp(out[j]);
  if (weights) for (let j = 0; j < count; j++) out[j] /= weights[j];
  return out;
}

/**
 * Errors eⱼ with variances s²ⱼ, whose standardized values correlate as ρⱼ = φ^gapⱼ with the one before.
 * They are Markov, so scaleⱼ eⱼ − carryⱼ eⱼ₋₁ are independent N(0, 1), with
 * scaleⱼ = 1/(sⱼ √(1 − ρⱼ²)) and carryⱼ = ρⱼ/(sⱼ₋₁ √(1 − ρⱼ²)).
 */
export class ErrorModel {
  readonly variances: Float64Array;
  readonly scales: Float64Array;
  /** Empty without serial correlation, as are `correlations`. */
  readonly carries: Float64Array;
  readonly correlations: Float64Array;
  /** Of the errors' covariance matrix. */
  logDeterminant = 0;
  /** ∂ρ/∂serial over ρ × gap. */
  private rate = 0;

  constructor(readonly design: ErrorDesign) {
    this.variances = new Float64Array(design.count);
    this.scales = new Float64Array(design.count);
    this.carries = new Float64Array(design.serial ? design.count : 0);
    this.correlations = new Float64Array(this.carries.length);
  }

  /** False if a variance is not positive, or a correlation is ±1. */
  set({ variance, correlation: [raw] }: Pick<Parameters, "variance" | "correlation">): boolean {
    const { design, variances, scales, carries, correlations } = this;
    const { count, serial } = design;
    errorVariances(design, variance, variances);
    for (let j = 0; j < count; j++) scales[j] = 1 / Math.sqrt(variances[j]);
    if (serial) {
      const phi = serial.kind === "ar1" ? Math.tanh(raw) || 1e-100 : 0;
      this.rate = phi ? 1 / phi - phi : -Math.exp(raw);
      for (let j = count - 1, gap = 0, correlation = 0; j > 0; j--) {
        if (serial.gaps[j] === Number.POSITIVE_INFINITY) continue;
        if (serial.gaps[j] !== gap) {
          gap = serial.gaps[j];
          correlation = phi ? phi ** gap : Math.exp(this.rate * gap);
        }
        const innovation = 1 / Math.sqrt(1 - correlation * correlation);
        correlations[j] = correlation;
        carries[j] = correlation * innovation * scales[j - 1];
        scales[j] *= innovation;
      }
    }
    this.logDeterminant = -2 * logOfProduct(scales);
    return Number.isFinite(this.logDeterminant);
  }

  /** Whitens the rows of a matrix with `width` columns. `out` may be `values` itself. */
  whiten(values: Float64Array, width: number, out: Float64Array = values): Float64Array {
    const { scales, carries } = this;
    for (let j = scales.length - 1; j >= 0; j--) {
      const carry = j < carries.length ? carries[j] : 0;
      const end = (j + 1) * width;
      if (carry === 0) for (let at = j * width; at < end; at++) out[at] = scales[j] * values[at];
      else for (let at = j * width; at < end; at++) out[at] = scales[j] * values[at] - carry * values[at - width];
    }
    return out;
  }

  /**
   * Adds the expected score of the whole clusters in rows `from` to `to`: the variance coefficients from `at`, then
   * the serial parameter. `squares` are E eⱼ² and `lags` E eⱼeⱼ₋₁ given the data, which makes it the exact gradient.
   */
  addScore(from: number, to: number, squares: Float64Array, lags: Float64Array, out: Float64Array, at: number): void {
    const { variances, correlations, design } = this;
    const { variance, serial, weights } = design;
    const width = variance ? variance.columns : 1;
    const identity = design.link === "identity";
    for (let j = to - 1, fromNext = 0; j >= from; j--) {
      const square = squares[j] / variances[j];
      const correlation = serial ? correlations[j] : 0;
      let byLogVariance = fromNext + 0.5 * (square - 1);
      fromNext = 0;
      if (serial && correlation !== 0) {
        const earlier = squares[j - 1] / variances[j - 1];
        const lag = lags[j] / Math.sqrt(variances[j] * variances[j - 1]);
        const precision = 1 / (1 - correlation * correlation);
        const innovation = precision * (square - 2 * correlation * lag + correlation * correlation * earlier);
        byLogVariance += 0.5 * precision * correlation * (correlation * square - lag);
        fromNext = 0.5 * precision * correlation * (correlation * earlier - lag);
        const byCorrelation = precision * (lag + correlation * (1 - earlier - innovation));
        out[at + width] += byCorrelation * correlation * serial.gaps[j] * this.rate;
      }
      if (!variance) out[at] += byLogVariance;
      else {
        const byPredictor = identity ? byLogVariance / (variances[j] * (weights ? weights[j] : 1)) : byLogVariance;
        for (let c = 0; c < width; c++) out[at + c] += byPredictor * variance.values[j * width + c];
      }
    }
  }
}
