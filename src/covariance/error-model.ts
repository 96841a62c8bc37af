import { logOfProduct } from "../numeric/log-product.js";
import { VisitCorrelation } from "./by-visit.js";
import { type ErrorDesign, type ErrorParameters, errorVariances } from "./error-design.js";
import { MarkovCorrelation } from "./markov.js";
import { CovarianceLayout, logRatioOf } from "./structures.js";

/** The second moments of the errors given the data, and their variances before the data. */
export interface ErrorProducts {
  variances: Float64Array;
  /** E eⱼ². */
  squares: Float64Array;
  /** E eⱼeⱼ₋ₗ, laid out as `carries` are. */
  lags: Float64Array;
}

/** How the standardized errors of some rows correlate: by a Markov recursion, or by a matrix over the visits. */
export interface RowCorrelation {
  /** On how many of the rows just before it each error depends, and the most that any does. */
  readonly reach: Uint8Array;
  readonly band: number;
  /** Turns `scales`, which hold one over each SD, into the whitening. False if the correlations are impossible. */
  set(block: Float64Array, scales: Float64Array, carries: Float64Array): boolean;
  /** For whole subjects, writes the score of each row's log variance, and adds that of the block, which starts at `at`. */
  addScore(
    from: number,
    to: number,
    moments: ErrorProducts,
    byLogVariance: Float64Array,
    out: Float64Array,
    at: number,
  ): void;
}

function correlationOf({ serial }: ErrorDesign): RowCorrelation | undefined {
  if (!serial) return undefined;
  const layout = new CovarianceLayout(serial.shape);
  const { form } = layout;
  return form.markov ? new MarkovCorrelation(serial, layout, form) : new VisitCorrelation(serial, layout, form);
}

/**
 * Gaussian errors with a covariance matrix R, held as the lower triangular T for which Te is independent N(0, 1):
 * (Te)ⱼ = scaleⱼ eⱼ − Σₗ carryⱼₗ eⱼ₋ₗ, over the lags l from 1 to the row's `reach`.
 */
export class ErrorModel {
  readonly variances: Float64Array;
  readonly scales: Float64Array;
  /** `band` for each row, so empty without correlation. */
  readonly carries: Float64Array;
  readonly band: number;
  readonly reach: Uint8Array;
  /** log |R|. */
  logDeterminant = 0;
  private readonly correlation: RowCorrelation | undefined;
  private readonly byLogVariance: Float64Array;
  /** The block `correlation`, as last set. */
  private block: Float64Array = new Float64Array(0);

  constructor(readonly design: ErrorDesign) {
    const { count } = design;
    this.correlation = correlationOf(design);
    this.band = this.correlation?.band ?? 0;
    this.reach = this.correlation?.reach ?? new Uint8Array(count);
    this.variances = new Float64Array(count);
    this.scales = new Float64Array(count);
    this.carries = new Float64Array(count * this.band);
    this.byLogVariance = new Float64Array(this.correlation ? count : 0);
  }

  /** False if a variance is not positive, or R is singular. */
  set(parameters: ErrorParameters): boolean {
    const { design, variances, scales } = this;
    errorVariances(design, parameters, variances);
    for (let j = 0; j < scales.length; j++) scales[j] = 1 / Math.sqrt(variances[j]);
    this.block = parameters.correlation;
    if (this.correlation?.set(this.block, scales, this.carries) === false) return false;
    this.logDeterminant = -2 * logOfProduct(scales);
    return Number.isFinite(this.logDeterminant);
  }

  /** The entry of T in `row` and `column`, which is at most the row's reach before it. */
  entry(row: number, column: number): number {
    return row === column ? this.scales[row] : -this.carries[row * this.band + row - column - 1];
  }

  /** One past the last row of T that has an entry in `column`. */
  endOf(column: number): number {
    let row = column + 1;
    while (row < this.reach.length && this.reach[row] >= row - column) row++;
    return row;
  }

  /** Multiplies a matrix with `width` columns by T. `out` may be `values` itself. */
  whiten(values: Float64Array, width: number, out: Float64Array = values): Float64Array {
    const { scales, carries, reach, band } = this;
    for (let j = scales.length - 1; j >= 0; j--) {
      const end = (j + 1) * width;
      if (reach[j] === 0) for (let at = j * width; at < end; at++) out[at] = scales[j] * values[at];
      else {
        const carry = carries[j * band];
        for (let at = j * width; at < end; at++) out[at] = scales[j] * values[at] - carry * values[at - width];
      }
      for (let lag = 2; lag <= reach[j]; lag++) addRow(out, j, -carries[j * band + lag - 1], values, j - lag, width);
    }
    return out;
  }

  /**
   * Multiplies by T⁻¹ in place, which gives independent N(0, 1) values the covariance R. `values` may hold only the rows
   * `from` to `to`, if those start a subject.
   */
  colour(values: Float64Array, width: number, from = 0, to = this.scales.length): Float64Array {
    for (let j = from, row = 0; j < to; j++, row++) {
      for (let lag = 1; lag <= this.reach[j]; lag++)
        addRow(values, row, this.carries[j * this.band + lag - 1], values, row - lag, width);
      for (let at = row * width, inverse = 1 / this.scales[j]; at < (row + 1) * width; at++) values[at] *= inverse;
    }
    return values;
  }

  /** Multiplies by Tᵀ in place. After `whiten`, that makes R⁻¹. */
  whitenTransposed(values: Float64Array, width: number): Float64Array {
    for (let j = 0; j < this.scales.length; j++) {
      for (let k = j - this.reach[j]; k < j; k++) addRow(values, k, this.entry(j, k), values, j, width);
      for (let at = j * width; at < (j + 1) * width; at++) values[at] *= this.scales[j];
    }
    return values;
  }

  /** Multiplies by R = T⁻¹T⁻ᵀ in place. */
  timesCovariance(values: Float64Array, width: number): Float64Array {
    for (let j = this.scales.length - 1; j >= 0; j--) {
      for (let at = j * width; at < (j + 1) * width; at++) values[at] /= this.scales[j];
      for (let k = j - this.reach[j]; k < j; k++) addRow(values, k, -this.entry(j, k), values, j, width);
    }
    return this.colour(values, width);
  }

  /**
   * Adds the expected score of the whole subjects in rows `from` to `to`: the variance coefficients from `at`, then the
   * block `correlation`. `squares` and `lags` are moments given the data, which makes it the exact gradient.
   */
  addScore(from: number, to: number, squares: Float64Array, lags: Float64Array, out: Float64Array, at: number): void {
    const { variances, correlation, design } = this;
    const { variance, weights, cells } = design;
    const width = variance ? variance.columns : 1;
    correlation?.addScore(from, to, { variances, squares, lags }, this.byLogVariance, out, at + width);
    for (let j = from; j < to; j++) {
      let score = correlation ? this.byLogVariance[j] : 0.5 * (squares[j] / variances[j] - 1);
      const cell = cells ? cells[j] : 0;
      if (cell > 0) out[at + width + cell - 1] += 2 * score;
      if (!variance) out[at] += score;
      else {
        if (design.link === "identity")
          score *= Math.exp(2 * logRatioOf(this.block, cell)) / (variances[j] * (weights ? weights[j] : 1));
        for (let c = 0; c < width; c++) out[at + c] += score * variance.values[j * width + c];
      }
    }
  }
}

/** Adds a multiple of the row `from` of `source` to the row `to` of `target`. */
function addRow(target: Float64Array, to: number, multiple: number, source: Float64Array, from: number, width: number) {
  for (let c = 0; c < width; c++) target[to * width + c] += multiple * source[from * width + c];
}
