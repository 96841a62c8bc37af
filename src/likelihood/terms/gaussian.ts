import { ErrorModel } from "../../covariance/error-model.js";
import { MEAN } from "../../families/point.js";
import type { CoefficientTerm } from "../../model/coefficients.js";
import { Coefficients } from "../../model/coefficients.js";
import { indexesOf, unpackBlocks } from "../../model/parameters.js";
import type { Matrix } from "../../numeric/matrix.js";
import { copy, dotAt, withRoom, zeros } from "../../numeric/matrix.js";
import { smallProduct } from "../../numeric/product.js";
import { LOG_TWO_PI } from "../../numeric/special.js";
import { sum } from "../../numeric/summary.js";
import type { AdaptedGrid } from "../clustered/grid.js";
import type { ClusteredRows } from "../clustered/histories.js";
import type { ScoreNodes } from "../clustered/score-nodes.js";
import { LinearPredictor } from "./predictor.js";
import type { ResponsePlaces } from "./response-coefficients.js";
import { responseFeatures } from "./response-coefficients.js";
import type { RowRanges } from "./term.js";
import { addRow, type Expansion, Term } from "./term.js";

/** The features [offset − y, X, Z], with which the predictor is minus the error. */
function errorFeatures({ y, offset }: ClusteredRows, matrices: Matrix[]): Matrix {
  const features = zeros(y.length, 1 + sum(matrices.map(({ columns }) => columns)));
  for (let j = 0, to = 0; j < y.length; j++) {
    features.values[to++] = (offset ? offset[j] : 0) - y[j];
    for (const { columns, values } of matrices)
      for (let c = 0; c < columns; c++) features.values[to++] = values[j * columns + c];
  }
  return features;
}

/** A Gaussian response: −½ Σ ηⱼ², where ηⱼ is minus a whitened error. It is quadratic in u, so it needs no nodes. */
export class GaussianTerm extends Term {
  override readonly scale: number;
  override readonly uncovered: number[];
  readonly errors: ErrorModel;
  /** The features before whitening. */
  private readonly plain: Matrix;
  /** E eⱼ² and E eⱼeⱼ₋ₗ of the errors before whitening. */
  private readonly squares: Float64Array;
  private readonly lags: Float64Array;
  /** A subject's lines and their `expected` products, before whitening. */
  private plainLines: Float64Array = new Float64Array(0);
  private plainProducts: Float64Array = new Float64Array(0);

  constructor(
    rows: ClusteredRows,
    private readonly ranges: RowRanges,
    private readonly places: ResponsePlaces,
    grid: AdaptedGrid,
  ) {
    const { matrices, terms } = responseFeatures({ ...rows, place: MEAN, block: "fixed" }, places);
    const plain = errorFeatures(rows, matrices);
    const lineWidth = grid.dimension + 1;
    const shifted = terms.map(([feature, ...rest]): CoefficientTerm => [1 + feature, ...rest]);
    const coefficients = new Coefficients([[0, 0, places.size, places.size], ...shifted], plain.columns, lineWidth);
    super([new LinearPredictor([zeros(plain.rows, plain.columns)], undefined, coefficients, lineWidth)], grid);
    this.plain = plain;
    this.errors = new ErrorModel(rows.errors);
    this.scale = rows.errors.variance ? -1 : places.variance.at;
    this.uncovered = [places.variance, places.correlation].flatMap(indexesOf).filter((place) => place !== this.scale);
    this.squares = new Float64Array(rows.y.length);
    this.lags = new Float64Array(this.errors.carries.length);
  }

  override set(theta: Float64Array): number {
    const { errors, plain } = this;
    super.set(theta);
    if (!errors.set(unpackBlocks(this.places, theta))) return Number.NaN;
    errors.whiten(plain.values, plain.columns, this.predictors[0].features);
    return -0.5 * (errors.logDeterminant + plain.rows * LOG_TWO_PI);
  }

  load(history: number, exact: Expansion): void {
    const { from, to } = this.ranges;
    const predictor = this.predictors[0];
    predictor.select(from[history], to[history] - from[history]);
    const { lines, lineWidth, count } = predictor;
    for (let at = 0; at < count * lineWidth; at += lineWidth) addRow(exact, lines, at + 1, -lines[at], 1);
  }

  expand(): number {
    return 0;
  }

  override centre(): number {
    super.centre();
    const { lines, lineWidth, count } = this.predictors[0];
    let squares = 0;
    for (let at = 0; at < count * lineWidth; at += lineWidth) squares += lines[at] * lines[at];
    return -0.5 * squares;
  }

  sweep(): void {}

  curvaturesOf(): undefined {
    return undefined;
  }

  /** A row's score is −η, which is linear in u, so its moments follow from those of u. */
  addScore(theta: Float64Array, score: Float64Array): void {
    const { grid } = this;
    const { lines, expected, lineWidth, from, count } = this.predictors[0];
    smallProduct(count, lineWidth, lineWidth, lines, 0, lineWidth, 1, grid.moments, lineWidth, 1, expected, 0);
    for (let k = 0; k < count * lineWidth; k++) expected[k] = -expected[k];
    this.predictors[0].addScore(theta, grid.mode, score);
    this.plainLines = withRoom(this.plainLines, lines.length);
    this.plainProducts = withRoom(this.plainProducts, lines.length);
    const { errors, squares, lags, plainLines, plainProducts } = this;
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
    errors.addScore(from, from + count, squares, lags, score, this.places.variance.at);
  }

  featureScores(_: number, { count, points }: ScoreNodes, out: Float64Array, scratch: Float64Array): void {
    const predictor = this.predictors[0];
    const { lines, lineWidth } = predictor;
    const { width } = predictor.coefficients;
    predictor.sumFeatures(lines, lineWidth, scratch);
    for (let k = 0; k < width * lineWidth; k++) scratch[k] = -scratch[k];
    smallProduct(width, count, lineWidth, scratch, 0, lineWidth, 1, points, count, 1, out, 0);
  }
}
