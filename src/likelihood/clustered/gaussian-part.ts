import { ErrorModel } from "../../covariance/error-model.js";
import type { MarkerLayout } from "../../model/joint/parameters.js";
import { copy, dotAt, withRoom } from "../../numeric/matrix.js";
import { smallProduct } from "../../numeric/product.js";
import { LOG_TWO_PI } from "../../numeric/special.js";
import type { Coefficients } from "./coefficients.js";
import type { AdaptedGrid } from "./grid.js";
import type { Histories, MarkerRows } from "./histories.js";
import { addRow, type Expansion, Part, type ScoreNodes } from "./part.js";

/** A Gaussian marker: −½ Σ ηⱼ², where ηⱼ is minus a whitened error. It is quadratic in u, so it needs no nodes. */
export class GaussianPart extends Part {
  readonly errors: ErrorModel;
  /** The place of log σ² among the parameters, or −1 if the variance has a formula. */
  readonly scale: number;
  /** E eⱼ² and E eⱼeⱼ₋ₗ of the errors before whitening. */
  private readonly squares: Float64Array;
  private readonly lags: Float64Array;
  /** A subject's lines and their `expected` products, before whitening. */
  private plainLines: Float64Array = new Float64Array(0);
  private plainProducts: Float64Array = new Float64Array(0);

  constructor(
    private readonly rows: MarkerRows,
    private readonly visits: Histories["visits"][number],
    private readonly layout: MarkerLayout,
    coefficients: Coefficients,
    grid: AdaptedGrid,
  ) {
    super(new Float64Array(rows.features.values.length), coefficients, grid);
    this.errors = new ErrorModel(rows.errors);
    this.scale = rows.errors.variance ? -1 : layout.variance.at;
    this.squares = new Float64Array(rows.y.length);
    this.lags = new Float64Array(this.errors.carries.length);
  }

  /** Returns the constant of the log-likelihood of all the marker's rows, or NaN if the errors are impossible. */
  set(theta: Float64Array): number {
    const { errors, layout } = this;
    const { rows, columns, values } = this.rows.features;
    const variance = theta.subarray(layout.variance.at, layout.variance.at + layout.variance.size);
    if (
      !errors.set({
        variance,
        correlation: theta.subarray(layout.correlation.at, layout.correlation.at + layout.correlation.size),
      })
    )
      return Number.NaN;
    errors.whiten(values, columns, this.features);
    return -0.5 * (errors.logDeterminant + rows * LOG_TWO_PI);
  }

  load(history: number, exact: Expansion): void {
    const { from, to } = this.visits;
    this.select(from[history], to[history] - from[history]);
    const { lines, lineWidth, count } = this;
    for (let at = 0; at < count * lineWidth; at += lineWidth) addRow(exact, lines, at + 1, -lines[at], 1);
  }

  expand(): void {}

  override centre(): number {
    super.centre();
    const { lines, lineWidth, count } = this;
    let squares = 0;
    for (let at = 0; at < count * lineWidth; at += lineWidth) squares += lines[at] * lines[at];
    return -0.5 * squares;
  }

  sweep(): void {}

  protected override expect(): void {
    const { lines, lineWidth, count, expected } = this;
    smallProduct(count, lineWidth, lineWidth, lines, 0, lineWidth, 1, this.grid.moments, lineWidth, 1, expected, 0);
    for (let k = 0; k < count * lineWidth; k++) expected[k] = -expected[k];
  }

  override addScore(theta: Float64Array, score: Float64Array): void {
    super.addScore(theta, score);
    this.plainLines = withRoom(this.plainLines, this.lines.length);
    this.plainProducts = withRoom(this.plainProducts, this.lines.length);
    const { lines, expected, lineWidth, from, count, errors, squares, lags, plainLines, plainProducts } = this;
    const { band, reach } = errors;
    copy(lines, 0, count * lineWidth, plainLines, 0);
    copy(expected, 0, count * lineWidth, plainProducts, 0);
    errors.colour(plainLines, lineWidth, from, from + count);
    errors.colour(plainProducts, lineWidth, from, from + count);
    for (let j = from, at = 0; j < from + count; j++, at += lineWidth) {
      squares[j] = -dotAt(plainLines, at, plainProducts, at, lineWidth);
      for (let lag = 1; lag <= reach[j]; lag++)
        lags[j * band + lag - 1] = -dotAt(plainLines, at, plainProducts, at - lag * lineWidth, lineWidth);
    }
    errors.addScore(from, from + count, squares, lags, score, this.layout.variance.at);
  }

  override featureScores({ count, points }: ScoreNodes, out: Float64Array, scratch: Float64Array): void {
    const { features, from, lines, lineWidth } = this;
    const { width } = this.coefficients;
    smallProduct(width, lineWidth, this.count, features, from * width, 1, width, lines, lineWidth, 1, scratch, 0);
    for (let k = 0; k < width * lineWidth; k++) scratch[k] = -scratch[k];
    smallProduct(width, count, lineWidth, scratch, 0, lineWidth, 1, points, count, 1, out, 0);
  }

  curvatureMoments(monomials: Float64Array, size: number, out: Float64Array): void {
    const { count: nodes } = this.grid;
    for (let m = 0; m < size; m++) {
      let total = 0;
      for (let k = 0; k < nodes; k++) total += monomials[m * nodes + k];
      for (let j = 0; j < this.count; j++) out[j * size + m] = total;
    }
  }
}
