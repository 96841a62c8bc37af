import { TiledMatrix } from "../../numeric/tile.js";
import type { Sets } from "./ordering.js";

const NO_BASE = -(2 ** 30);

/** The place of `value` in an ascending list that holds it between `from` and `to`, or else of the next one up. */
export function search(list: Int32Array, from: number, to: number, value: number): number {
  let [low, high] = [from, to];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (list[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * A positive definite matrix whose first columns are sparse and whose last share a dense block. `columns` lists, for
 * each sparse one, its own index and then the later rows of its Cholesky factor. A clique is an ascending run of
 * indexes, any two of which have an entry.
 */
export class SparseMatrix {
  /** The entries: of the matrix until `factor`, and of its inverse after `invert`. */
  readonly values: Float64Array;
  private readonly sparse: number;
  private readonly dense: TiledMatrix | undefined;
  private readonly sparseAt: number;
  private readonly factorValues: Float64Array;
  /** A column with no gaps has row i at its base + i; the others have NO_BASE. */
  private readonly bases: Int32Array;
  private readonly places: Int32Array;
  private readonly product: Float64Array;

  constructor(
    readonly size: number,
    private readonly columns: Sets,
  ) {
    const { starts, members } = columns;
    const sparse = starts.length - 1;
    const dense = size > sparse ? new TiledMatrix(size - sparse, members.length) : undefined;
    this.sparse = sparse;
    this.dense = dense;
    this.values = dense?.values ?? new Float64Array(members.length);
    this.sparseAt = dense?.spareAt ?? 0;
    this.factorValues = new Float64Array(members.length);
    this.bases = new Int32Array(size);
    for (let j = 0; j < size; j++) {
      if (dense && j >= sparse) this.bases[j] = dense.rowAt(j - sparse) - sparse;
      else this.bases[j] = starts[j + 1] - starts[j] === size - j ? this.sparseAt + starts[j] - j : NO_BASE;
    }
    this.places = new Int32Array(size);
    this.product = new Float64Array(size);
  }

  /** Where entry (i, j) is in `values`; −1 if it is not kept. */
  placeOf(i: number, j: number): number {
    const column = Math.min(i, j);
    const row = Math.max(i, j);
    if (this.bases[column] !== NO_BASE) return this.bases[column] + row;
    const { starts, members } = this.columns;
    const at = search(members, starts[column], starts[column + 1], row);
    return at < starts[column + 1] && members[at] === row ? this.sparseAt + at : -1;
  }

  setIdentity(): void {
    this.values.fill(0);
    for (let j = 0; j < this.size; j++) this.values[this.placeOf(j, j)] = 1;
  }

  /** Subtracts GGᵀ on a clique of `count` indexes. G has a row of `rank` numbers for each, from `at`. */
  subtractOuter(
    clique: Int32Array,
    from: number,
    count: number,
    vectors: Float64Array,
    at: number,
    rank: number,
  ): void {
    const { values, bases } = this;
    for (let a = 0; a < count; a++) {
      const gapped = bases[clique[from + a]] === NO_BASE;
      const rows = gapped ? this.locate(clique, from, a, count) : clique;
      const first = gapped ? 0 : from;
      const base = gapped ? 0 : bases[clique[from + a]];
      const left = at + a * rank;
      if (rank === 1) {
        const value = vectors[left];
        for (let b = a; b < count; b++) values[base + rows[first + b]] -= value * vectors[at + b];
        continue;
      }
      for (let b = a, right = left; b < count; b++, right += rank) {
        let total = 0;
        for (let k = 0; k < rank; k++) total += vectors[left + k] * vectors[right + k];
        values[base + rows[first + b]] -= total;
      }
    }
  }

  /** Writes the product of the clique's entries with G, laid out as in `subtractOuter`, to the start of `out`. */
  multiply(
    clique: Int32Array,
    from: number,
    count: number,
    vectors: Float64Array,
    at: number,
    rank: number,
    out: Float64Array,
  ): void {
    const { values, bases } = this;
    for (let k = 0; k < count * rank; k++) out[k] = 0;
    for (let a = 0; a < count; a++) {
      const gapped = bases[clique[from + a]] === NO_BASE;
      const rows = gapped ? this.locate(clique, from, a, count) : clique;
      const first = gapped ? 0 : from;
      const base = gapped ? 0 : bases[clique[from + a]];
      for (let k = 0; k < rank; k++) {
        const value = vectors[at + a * rank + k];
        let total = values[base + rows[first + a]] * value;
        for (let b = a + 1, to = b * rank + k; b < count; b++, to += rank) {
          const entry = values[base + rows[first + b]];
          total += entry * vectors[at + to];
          out[to] += entry * value;
        }
        out[a * rank + k] += total;
      }
    }
  }

  /** The places of the clique's entries in the column of its member `a`. */
  private locate(clique: Int32Array, from: number, a: number, count: number): Int32Array {
    const { places, sparseAt } = this;
    const { starts, members } = this.columns;
    for (let b = a, at = starts[clique[from + a]]; b < count; b++, at++) {
      while (members[at] < clique[from + b]) at++;
      places[b] = sparseAt + at;
    }
    return places;
  }

  /** Cholesky's factorization. Returns the log determinant, which is not finite unless that succeeds. */
  factor(): number {
    const { values, factorValues, sparseAt } = this;
    const { starts, members } = this.columns;
    let logarithm = 0;
    for (let j = 0; j < this.sparse; j++) {
      const pivot = values[sparseAt + starts[j]];
      const inverse = 1 / Math.sqrt(pivot);
      logarithm += Math.log(pivot);
      for (let at = starts[j]; at < starts[j + 1]; at++) factorValues[at] = values[sparseAt + at] * inverse;
      const below = starts[j] + 1;
      this.subtractOuter(members, below, starts[j + 1] - below, factorValues, below, 1);
    }
    return logarithm + (this.dense?.factor() ?? 0);
  }

  /** The inverse's entries on the pattern of the factor, last column first (Takahashi's recurrence). */
  invert(): void {
    const { values, factorValues, sparseAt, product } = this;
    const { starts, members } = this.columns;
    this.dense?.invert();
    for (let j = this.sparse - 1; j >= 0; j--) {
      const below = starts[j] + 1;
      const count = starts[j + 1] - below;
      const inverse = 1 / factorValues[starts[j]];
      this.multiply(members, below, count, factorValues, below, 1, product);
      let total = 1;
      for (let b = 0; b < count; b++) {
        total += product[b] * factorValues[below + b];
        values[sparseAt + below + b] = -inverse * product[b];
      }
      values[sparseAt + starts[j]] = total * inverse * inverse;
    }
  }

  /** Overwrites X, which has `width` columns, with A⁻¹X. */
  solve(vectors: Float64Array, width: number): void {
    const { factorValues, sparse } = this;
    const { starts, members } = this.columns;
    for (let j = 0; j < sparse; j++) {
      for (let c = 0; c < width; c++) {
        const value = vectors[j * width + c] / factorValues[starts[j]];
        vectors[j * width + c] = value;
        for (let at = starts[j] + 1; at < starts[j + 1]; at++)
          vectors[members[at] * width + c] -= factorValues[at] * value;
      }
    }
    this.dense?.solve(vectors, sparse * width, width);
    for (let j = sparse - 1; j >= 0; j--) {
      for (let c = 0; c < width; c++) {
        let rest = vectors[j * width + c];
        for (let at = starts[j] + 1; at < starts[j + 1]; at++)
          rest -= factorValues[at] * vectors[members[at] * width + c];
        vectors[j * width + c] = rest / factorValues[starts[j]];
      }
    }
  }
}
