// Sparse matrices and batches of vectors in the memory of kernel/batch.ts.
import { startKernel } from "./kernel.js";
import { KERNEL } from "./tile.generated.js";
import type { Sets } from "./tile.js";

/** The number of vectors in a batch. */
export const LANES = 8;
const ROW_BYTES = 8 * LANES;

/** The indexes from `first` up to, but without, `end`. */
export type IndexRange = readonly [first: number, end: number];

/** Eight vectors. Row i is at `address` + 64i, and `values` holds the rows of `range`. */
export interface Batch {
  address: number;
  range: IndexRange;
  values: Float64Array;
}

/** A sparse matrix by columns. Column j has the `values` from `starts`[j], in the rows that `members` gives. */
export interface SparseColumns extends Sets {
  values: Float64Array;
}

type Operation = "gatherColumns" | "scatterColumns" | "addOuterProducts" | "innerProducts" | "addScaled" | "setNarrow";

/** One instance of the kernel. All that it works on is allocated from it. */
export class BatchMemory {
  private readonly kernel: Record<Operation, (...numbers: number[]) => void>;
  private readonly buffer: ArrayBuffer;
  private readonly lanes: Float64Array;
  private used = 0;

  constructor(bytes: number) {
    ({ kernel: this.kernel, buffer: this.buffer } = startKernel<BatchMemory["kernel"]>(KERNEL, bytes));
    this.lanes = this.numbers(LANES);
  }

  /** Every array starts on a cache line. */
  private reserve(bytes: number): number {
    const at = this.used;
    this.used += ROW_BYTES * Math.ceil(bytes / ROW_BYTES);
    return at;
  }

  numbers(length: number): Float64Array {
    return new Float64Array(this.buffer, this.reserve(8 * length), length);
  }

  /** A matrix of zeros with a copy of this pattern. */
  sparse({ starts, members }: Sets): SparseColumns {
    const copyOf = (indexes: Int32Array) => {
      const copied = new Int32Array(this.buffer, this.reserve(4 * indexes.length), indexes.length);
      copied.set(indexes);
      return copied;
    };
    return { starts: copyOf(starts), members: copyOf(members), values: this.numbers(members.length) };
  }

  batch(range: IndexRange): Batch {
    const values = this.numbers(LANES * (range[1] - range[0]));
    return { address: values.byteOffset - ROW_BYTES * range[0], range, values };
  }

  /** Does some work in which only the first `count` vectors of each batch are not zero. Two or fewer are faster. */
  withVectors<Result>(count: number, work: () => Result): Result {
    this.kernel.setNarrow(+(count <= 2));
    const result = work();
    this.kernel.setNarrow(0);
    return result;
  }

  /** Sets the rows `columns` of `out` to those of AᵀX. */
  gather(matrix: SparseColumns, columns: IndexRange, x: Batch, out: Batch): void {
    this.onColumns("gatherColumns", matrix, columns, x, out, 0);
  }

  /** Adds `scale` × AX to `out`, with only these `columns` of A. */
  scatter(matrix: SparseColumns, columns: IndexRange, x: Batch, out: Batch, scale = 1): void {
    this.onColumns("scatterColumns", matrix, columns, x, out, scale);
  }

  /** Adds `scale` × (XYᵀ + YXᵀ)/2 to the entries that A keeps in these `columns`. */
  addOuterProducts(matrix: SparseColumns, columns: IndexRange, x: Batch, y: Batch, scale: number): void {
    this.onColumns("addOuterProducts", matrix, columns, x, y, scale / 2);
  }

  /** The inner product of each vector of X with its own in Y, over the rows of X. */
  innerProducts(x: Batch, y: Batch): Float64Array {
    this.kernel.innerProducts(...x.range, x.address, y.address, this.lanes.byteOffset);
    return this.lanes.slice();
  }

  /** Sets `out` to X + Y × `scales`, which has a number for each vector or one for all. */
  addScaled(x: Batch, y: Batch, scales: Float64Array | number, out: Batch): void {
    if (typeof scales === "number") this.lanes.fill(scales);
    else this.lanes.set(scales);
    this.kernel.addScaled(...out.range, x.address, y.address, this.lanes.byteOffset, out.address);
  }

  private onColumns(name: Operation, matrix: SparseColumns, columns: IndexRange, x: Batch, y: Batch, scale: number) {
    const { starts, members, values } = matrix;
    this.kernel[name](
      ...columns,
      starts.byteOffset,
      members.byteOffset,
      values.byteOffset,
      x.address,
      y.address,
      scale,
    );
  }
}

/** Copies eight columns of a row-major matrix, from column `first`, into a batch. Columns past the last are zero. */
export function loadColumns(matrix: Float64Array, width: number, first: number, { values }: Batch): void {
  const count = Math.min(LANES, width - first);
  if (count < LANES) values.fill(0);
  for (let to = 0, from = first; to < values.length; to += LANES, from += width)
    for (let c = 0; c < count; c++) values[to + c] = matrix[from + c];
}

/** The reverse of `loadColumns`. */
export function storeColumns({ values }: Batch, matrix: Float64Array, width: number, first: number): void {
  const count = Math.min(LANES, width - first);
  for (let from = 0, to = first; from < values.length; from += LANES, to += width)
    for (let c = 0; c < count; c++) matrix[to + c] = values[from + c];
}
