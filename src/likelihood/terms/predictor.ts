import type { Coefficients } from "../../model/coefficients.js";
import type { Matrix } from "../../numeric/matrix.js";
import { withRoom } from "../../numeric/matrix.js";
import { smallProduct } from "../../numeric/product.js";

/**
 * A linear predictor on the rows of one cluster at a time. It is a line in the standardized effects u for each row,
 * ηⱼ(u) = offsetⱼ + Fⱼ C (1, u), where the `coefficients` make C from the parameters.
 */
export class LinearPredictor {
  /** The rows selected. */
  from = 0;
  count = 0;
  /** Their features F, row by row from `first`. */
  features: Float64Array;
  first = 0;
  /** For each row, η at u = 0 and then its gradient in u. After `centre`, the first entry is η at the mode. */
  lines: Float64Array = new Float64Array(0);
  /** E sⱼ (1, u − û) for each row, where sⱼ is the derivative of its log density in η. Its term writes them. */
  expected: Float64Array = this.lines;
  readonly isRandom: boolean;
  private readonly totals: Float64Array;

  /** The features are the columns of the `matrices`, side by side. */
  constructor(
    readonly matrices: Matrix[],
    private readonly offset: Float64Array | undefined,
    public coefficients: Coefficients,
    readonly lineWidth: number,
  ) {
    this.features = matrices.length > 1 ? new Float64Array(0) : matrices[0].values;
    this.isRandom = coefficients.randomFeatures.length > 0;
    this.totals = new Float64Array(coefficients.matrix.length);
  }

  select(from: number, count: number): void {
    const { lineWidth, offset, matrices } = this;
    const { width, matrix, randomFeatures } = this.coefficients;
    this.from = from;
    this.count = count;
    if (this.lines.length < count * lineWidth) {
      this.lines = withRoom(this.lines, count * lineWidth);
      this.expected = this.lines.slice();
    }
    // Joining one cluster's features at a time spares a second copy of the whole of X.
    const isJoined = matrices.length > 1;
    if (isJoined) this.features = withRoom(this.features, count * width);
    else this.first = from * width;
    const { features, lines, first } = this;
    for (let j = 0; j < count; j++) lines[j * lineWidth] = offset ? offset[from + j] : 0;
    for (let m = 0, feature = 0; m < matrices.length; m++) {
      const { columns, values } = matrices[m];
      for (let c = 0; c < columns; c++, feature++) {
        const coefficient = matrix[feature * lineWidth];
        for (let j = 0, at = from * columns + c; j < count; j++, at += columns) {
          if (isJoined) features[j * width + feature] = values[at];
          lines[j * lineWidth] += coefficient * values[at];
        }
      }
    }
    for (let a = 1; a < lineWidth; a++) {
      for (let j = 0; j < count; j++) lines[j * lineWidth + a] = 0;
      for (let r = 0; r < randomFeatures.length; r++) {
        const coefficient = matrix[randomFeatures[r] * lineWidth + a];
        for (let j = 0, at = first + randomFeatures[r]; coefficient !== 0 && j < count; j++, at += width)
          lines[j * lineWidth + a] += coefficient * features[at];
      }
    }
  }

  /** A copy of any row's line. It changes the rows that are selected. */
  lineOf(row: number): Float64Array {
    this.select(row, 1);
    return this.lines.slice(0, this.lineWidth);
  }

  /** Moves the lines' origin to the mode. */
  centre(mode: Float64Array): void {
    const { lines, lineWidth, count } = this;
    for (let at = 0; this.isRandom && at < count * lineWidth; at += lineWidth) lines[at] = lineAt(lines, at, mode);
  }

  /** Writes Σⱼ Fⱼ vⱼᵀ over the selected rows, with a row for each feature. `vectors` has `size` numbers for each row. */
  sumFeatures(vectors: Float64Array, size: number, out: Float64Array): void {
    const { width } = this.coefficients;
    smallProduct(width, size, this.count, this.features, this.first, 1, width, vectors, size, 1, out, 0);
  }

  /** Adds the posterior mean of the score in the parameters, from `expected`, by the chain rule. */
  addScore(theta: Float64Array, mode: Float64Array, score: Float64Array): void {
    const { lineWidth, totals } = this;
    const { features, latents, firsts, seconds } = this.coefficients;
    this.sumFeatures(this.expected, lineWidth, totals);
    for (let t = 0; t < features.length; t++) {
      const at = features[t] * lineWidth;
      const latent = latents[t];
      const total = latent > 0 ? totals[at + latent] + mode[latent - 1] * totals[at] : totals[at];
      score[firsts[t]] += total * theta[seconds[t]];
      score[seconds[t]] += total * theta[firsts[t]];
    }
  }
}

/** The value at u of the line that starts at `at`. */
export function lineAt(lines: Float64Array, at: number, u: Float64Array): number {
  let eta = lines[at];
  for (let a = 0; a < u.length; a++) eta += lines[at + 1 + a] * u[a];
  return eta;
}
