import { TiledMatrix } from "../../numeric/tile.js";
import { addProducts, type Cliques, cliquesOf, subtractProducts } from "./cliques.js";
import type { Sets } from "./ordering.js";

/** The place of `value` in an ascending list between `from` and `to`; −1 if it is not there. */
export function search(list: Int32Array, from: number, to: number, value: number): number {
  let low = from;
  for (let high = to; low < high; ) {
    const middle = (low + high) >> 1;
    if (list[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low < to && list[low] === value ? low : -1;
}

/**
 * A positive definite matrix whose first columns are sparse and whose last share a dense block. `pattern` lists, for
 * each sparse one, its own index and then the later rows of its Cholesky factor.
 */
export class SparseMatrix {
  /** The entries: of the matrix until `factor`, and of its inverse after `invert`. */
  readonly values: Float64Array;
  private readonly sparse: number;
  private readonly columns: Cliques;
  private readonly dense: TiledMatrix | undefined;
  private readonly sparseAt: number;
  /** Where in `values` a sparse column is spread out to be worked on. */
  private readonly workAt: number;
  private readonly factorValues: Float64Array;
  private readonly products: Float64Array;

  constructor(
    readonly size: number,
    pattern: Sets,
  ) {
    const entries = pattern.members.length;
    this.sparse = pattern.starts.length - 1;
    this.columns = cliquesOf(pattern, size, 1);
    this.dense = size > this.sparse ? new TiledMatrix(size - this.sparse, entries + size) : undefined;
    this.values = this.dense?.values ?? new Float64Array(entries + size);
    this.sparseAt = this.dense?.spareAt ?? 0;
    this.workAt = this.sparseAt + entries;
    this.factorValues = new Float64Array(entries);
    this.products = new Float64Array(entries);
  }

  /** Where entry (i, j) is in `values`; −1 if it is not kept. */
  placeOf(i: number, j: number): number {
    const column = Math.min(i, j);
    const row = Math.max(i, j);
    const { dense, sparse, sparseAt } = this;
    if (dense && column >= sparse) return dense.rowAt(column - sparse) + row - sparse;
    const { starts, members } = this.columns;
    if (starts[column + 1] - starts[column] === this.size - column) return sparseAt + starts[column] + row - column;
    const at = search(members, starts[column], starts[column + 1], row);
    return at < 0 ? -1 : sparseAt + at;
  }

  setIdentity(): void {
    this.dense?.clear();
    this.values.fill(0, this.sparseAt);
    for (let j = 0; j < this.size; j++) this.values[this.placeOf(j, j)] = 1;
  }

  /** Puts row i of a column at i + the place returned. */
  private open(column: number): number {
    if (column >= this.sparse) return this.placeOf(column, column) - column;
    const { values, sparseAt, workAt } = this;
    const { starts, members } = this.columns;
    for (let at = starts[column]; at < starts[column + 1]; at++) values[workAt + members[at]] = values[sparseAt + at];
    return workAt;
  }

  /**
   * Cholesky's factorization, column by column, after taking each of the cliques' GGᵀ from the matrix.
   * Returns the log determinant, which is not finite unless that succeeds.
   */
  factor(less?: Update): number {
    const { values, factorValues, columns } = this;
    const { starts, members } = columns;
    let logarithm = 0;
    for (let j = 0; j < this.size; j++) {
      const base = this.open(j);
      if (less) subtractProducts(less.cliques, j, values, base, less.vectors, less.rank);
      subtractProducts(columns, j, values, base, factorValues, 1);
      if (j >= this.sparse) continue;
      const inverse = 1 / Math.sqrt(values[base + j]);
      logarithm += Math.log(values[base + j]);
      for (let at = starts[j]; at < starts[j + 1]; at++) factorValues[at] = values[base + members[at]] * inverse;
    }
    return logarithm + (this.dense?.factor() ?? 0);
  }

  /**
   * The inverse's entries on the pattern of the factor, last column first (Takahashi's recurrence).
   * Adds each of the cliques' G, multiplied by its block of the inverse, to `out`.
   */
  invert(times?: Update & { out: Float64Array }): void {
    const { values, factorValues, sparseAt, products, columns } = this;
    const { starts } = columns;
    this.dense?.invert();
    products.fill(0);
    for (let j = this.size - 1; j >= 0; j--) {
      if (j < this.sparse) {
        const inverse = 1 / factorValues[starts[j]];
        let total = 1;
        for (let at = starts[j] + 1; at < starts[j + 1]; at++) {
          total += products[at] * factorValues[at];
          values[sparseAt + at] = -inverse * products[at];
        }
        values[sparseAt + starts[j]] = total * inverse * inverse;
      }
      const base = this.open(j);
      addProducts(columns, j, values, base, factorValues, 1, products);
      if (times) addProducts(times.cliques, j, values, base, times.vectors, times.rank, times.out);
    }
  }

  /** Overwrites X, which has `width` columns, with A⁻¹X. */
  solve(vectors: Float64Array, width: number): void {
    const { factorValues, sparse } = this;
    const { starts, members } = this.columns;
    for (let j = 0; j < sparse; j++) {
      for (let c = 0, end = starts[j + 1]; c < width; c++) {
        const value = vectors[j * width + c] / factorValues[starts[j]];
        vectors[j * width + c] = value;
        for (let at = starts[j] + 1; at < end; at++) vectors[members[at] * width + c] -= factorValues[at] * value;
      }
    }
    this.dense?.solve(vectors, sparse * width, width);
    for (let j = sparse - 1; j >= 0; j--) {
      for (let c = 0, end = starts[j + 1]; c < width; c++) {
        let rest = vectors[j * width + c];
        for (let at = starts[j] + 1; at < end; at++) rest -= factorValues[at] * vectors[members[at] * width + c];
        vectors[j * width + c] = rest / factorValues[starts[j]];
      }
    }
  }

  /** Subtracts numbers from the entries between member `a` of a clique and the members up to it. */
  subtractRow(clique: Int32Array, from: number, a: number, row: Float64Array, at: number): void {
    const { values } = this;
    for (let b = 0; b <= a; b++) values[this.placeOf(clique[from + b], clique[from + a])] -= row[at + b];
  }

  /** Copies the entries of a clique to a square block. */
  readBlock(clique: Int32Array, from: number, count: number, block: Float64Array): void {
    const { values } = this;
    for (let a = 0; a < count; a++) {
      for (let b = 0; b <= a; b++)
        block[a * count + b] = block[b * count + a] = values[this.placeOf(clique[from + b], clique[from + a])];
    }
  }
}

/** A matrix G for each clique, with a row of `rank` numbers for each member. */
export interface Update {
  cliques: Cliques;
  vectors: Float64Array;
  rank: number;
}
