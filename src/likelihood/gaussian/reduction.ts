import { largestCluster } from "../../model/clusters.js";
import { crossProduct, type Matrix, zeros } from "../../numeric/matrix.js";

/** Rows are summed into the within-cluster products in batches of about this many, while they are in the cache. */
const BATCH = 256;

/**
 * Each cluster reduced to q rows. With Z = QR, `random` holds R and `between` Qᵀ[X y]; what Q does not span is free of
 * the effects, and is pooled over clusters in the cross-products `within`. It is formed from explicit residuals,
 * so it keeps its digits when clusters differ far more than their rows do. A Z of lower rank leaves rows of zeros.
 */
export class Reduction {
  readonly random: Matrix;
  readonly between: Matrix;
  readonly within: Float64Array;
  readonly ranks: Uint8Array;
  private readonly basis: Float64Array;
  private readonly rest: Matrix;

  constructor(
    private readonly starts: Int32Array,
    private readonly effects: number,
    private readonly width: number,
  ) {
    const clusters = starts.length - 1;
    const largest = largestCluster(starts);
    this.random = zeros(clusters * effects, effects);
    this.between = zeros(clusters * effects, width);
    this.within = new Float64Array(width * width);
    this.ranks = new Uint8Array(clusters);
    this.basis = new Float64Array(largest * effects);
    this.rest = zeros(Math.min(starts[clusters], largest + BATCH), width);
  }

  reduce(random: Float64Array, fixed: Float64Array, y: Float64Array): void {
    const { starts, within, rest } = this;
    within.fill(0);
    for (let cluster = 0, waiting = 0; cluster < starts.length - 1; cluster++) {
      const from = starts[cluster];
      const count = starts[cluster + 1] - from;
      this.decompose(cluster, random, from, count);
      this.split(cluster, fixed, y, from, count, waiting);
      waiting += count;
      if (waiting < BATCH && cluster < starts.length - 2) continue;
      const products = crossProduct({ rows: waiting, columns: rest.columns, values: rest.values });
      for (let k = 0; k < within.length; k++) within[k] += products[k];
      waiting = 0;
    }
  }

  /** Modified Gram–Schmidt, with Q's columns contiguous in `basis`. */
  private decompose(cluster: number, random: Float64Array, from: number, count: number): void {
    const { effects, basis } = this;
    const triangle = this.random.values;
    const at = cluster * effects * effects;
    let rank = 0;
    for (let a = 0; a < effects; a++) {
      const column = a * count;
      let original = 0;
      for (let j = 0; j < count; j++) {
        const value = random[(from + j) * effects + a];
        basis[column + j] = value;
        original += value * value;
      }
      let squares = original;
      for (let b = 0; b < a; b++) {
        let overlap = 0;
        for (let j = 0; j < count; j++) overlap += basis[b * count + j] * basis[column + j];
        triangle[at + b * effects + a] = overlap;
        squares = 0;
        for (let j = 0; j < count; j++) {
          basis[column + j] -= overlap * basis[b * count + j];
          squares += basis[column + j] * basis[column + j];
        }
      }
      const length = squares > 1e-18 * original && rank < count ? Math.sqrt(squares) : 0;
      triangle[at + a * effects + a] = length;
      if (length) rank++;
      for (let j = 0, inverse = length ? 1 / length : 0; j < count; j++) basis[column + j] *= inverse;
    }
    this.ranks[cluster] = rank;
  }

  /** Writes Qᵀ[X y], and from `row` of `rest` what is left of [X y]. */
  private split(cluster: number, fixed: Float64Array, y: Float64Array, from: number, count: number, row: number): void {
    const { effects, width, basis } = this;
    const between = this.between.values;
    const rest = this.rest.values;
    for (let j = 0, at = from * (width - 1), to = row * width; j < count; j++) {
      for (const end = to + width - 1; to < end; to++) rest[to] = fixed[at++];
      rest[to++] = y[from + j];
    }
    // Two columns of Q against two of [X y] at a time. The second of a pair repeats the first if there is only one left.
    for (let a = 0; a < effects; a += 2) {
      const one = a * count;
      const two = a + 1 < effects ? one + count : one;
      const upper = (cluster * effects + a) * width;
      const lower = two > one ? upper + width : upper;
      for (let c = 0; c < width; c += 2) {
        const next = c + 1 < width ? 1 : 0;
        let along = 0;
        let alongNext = 0;
        let across = 0;
        let acrossNext = 0;
        for (let j = 0, at = row * width + c; j < count; j++, at += width) {
          const first = basis[one + j];
          const second = basis[two + j];
          along += first * rest[at];
          across += second * rest[at];
          alongNext += first * rest[at + next];
          acrossNext += second * rest[at + next];
        }
        between[upper + c] = along;
        between[upper + c + next] = alongNext;
        between[lower + c] = across;
        between[lower + c + next] = acrossNext;
        if (two === one) across = acrossNext = 0;
        for (let j = 0, at = row * width + c; j < count; j++, at += width) {
          const left = rest[at] - along * basis[one + j] - across * basis[two + j];
          rest[at + next] -= alongNext * basis[one + j] + acrossNext * basis[two + j];
          rest[at] = left;
        }
      }
    }
  }
}
