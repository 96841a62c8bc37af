import type { SerialRows } from "./error-design.js";
import type { ErrorProducts, RowCorrelation } from "./error-model.js";
import type { MarkovForm } from "./forms.js";
import type { CovarianceLayout } from "./structures.js";

/**
 * Standardized errors zⱼ that correlate as ρⱼ = φ^gapⱼ with the one before. They are Markov, so
 * (zⱼ − ρⱼzⱼ₋₁)/√(1 − ρⱼ²) are independent N(0, 1).
 */
export class MarkovCorrelation implements RowCorrelation {
  readonly reach: Uint8Array;
  readonly band = 1;
  private readonly correlations: Float64Array;
  /** For each arm, the derivative of log |φ|. */
  private readonly logSlopes: Float64Array;

  constructor(
    private readonly rows: SerialRows,
    private readonly layout: CovarianceLayout,
    private readonly form: MarkovForm,
  ) {
    const { gaps } = rows;
    this.reach = new Uint8Array(gaps.length);
    for (let j = 0; j < gaps.length; j++) this.reach[j] = gaps[j] < Number.POSITIVE_INFINITY ? 1 : 0;
    this.correlations = new Float64Array(gaps.length);
    this.logSlopes = new Float64Array(layout.armCount);
  }

  set(block: Float64Array, scales: Float64Array, carries: Float64Array): boolean {
    const { layout, form, reach, correlations } = this;
    const { gaps, arms } = this.rows;
    for (let arm = 0; arm < layout.armCount; arm++) this.logSlopes[arm] = form.logSlope(block[layout.firstOf(arm)]);
    for (let j = gaps.length - 1, gap = 0, arm = 0, correlation = 0; j > 0; j--) {
      if (!reach[j]) continue;
      if (gaps[j] !== gap || (arms && arms[j] !== arm)) {
        gap = gaps[j];
        arm = arms ? arms[j] : 0;
        correlation = form.at(block[layout.ratioCount + arm], gap);
      }
      const innovation = 1 / Math.sqrt(1 - correlation * correlation);
      correlations[j] = correlation;
      carries[j] = correlation * innovation * scales[j - 1];
      scales[j] *= innovation;
    }
    return true;
  }

  addScore(
    from: number,
    to: number,
    moments: ErrorProducts,
    byLogVariance: Float64Array,
    out: Float64Array,
    at: number,
  ): void {
    const { squares, lags, variances } = moments;
    const { gaps, arms } = this.rows;
    for (let j = from; j < to; j++) {
      const square = squares[j] / variances[j];
      const correlation = this.correlations[j];
      byLogVariance[j] = 0.5 * (square - 1);
      if (correlation === 0) continue;
      const earlier = squares[j - 1] / variances[j - 1];
      const lag = lags[j] / Math.sqrt(variances[j] * variances[j - 1]);
      const precision = 1 / (1 - correlation * correlation);
      const innovation = precision * (square - 2 * correlation * lag + correlation * correlation * earlier);
      byLogVariance[j] += 0.5 * precision * correlation * (correlation * square - lag);
      byLogVariance[j - 1] += 0.5 * precision * correlation * (correlation * earlier - lag);
      const byCorrelation = precision * (lag + correlation * (1 - earlier - innovation));
      const arm = arms ? arms[j] : 0;
      out[at + this.layout.ratioCount + arm] += byCorrelation * correlation * gaps[j] * this.logSlopes[arm];
    }
  }
}
