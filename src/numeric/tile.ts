import { startKernel } from "./kernel.js";
import { logOfProduct } from "./log-product.js";
import { KERNEL } from "./tile.generated.js";

/** Sets of indexes, end to end: set i is `members`[`starts`[i] … `starts`[i + 1] − 1]. */
export interface Sets {
  starts: Int32Array;
  members: Int32Array;
}

/** Where a row is among the `members`, within the ascending set of one column; −1 if it is not there. */
export function placeInColumn({ starts, members }: Sets, row: number, column: number): number {
  let low = starts[column];
  if (members[low] === row) return low;
  for (let high = starts[column + 1] - 1; low < high; ) {
    const middle = (low + high) >> 1;
    if (members[middle] < row) low = middle + 1;
    else high = middle;
  }
  return members[low] === row ? low : -1;
}

interface Kernel {
  prepare(size: number, sparse: number, entries: number, from: number): void;
  factor(): void;
  invert(): void;
  solve(): void;
}

/** The kernel keeps its tile's 16 products before the dense block, and solves for this many vectors at a time. */
const HEADER = 16;
const BATCH = 4;

/** Where the arrays of kernel/sparse.ts lie, counted in numbers of 8 bytes. */
function memoryLayout(size: number, sparse: number, entries: number) {
  const padded = 4 * Math.ceil((size - sparse) / 4);
  const stride = padded + 4;
  const sparseAt = HEADER + (padded + BATCH) * stride;
  const workAt = sparseAt + entries;
  const indexesAt = workAt + BATCH * size + entries;
  return { padded, stride, sparseAt, workAt, indexesAt, bytes: 8 * indexesAt + 4 * (sparse + size + 2 + 3 * entries) };
}

/** Whether a matrix with so many columns, sparse columns and entries in them can be addressed by the kernel. */
export const fitsKernel = (size: number, sparse: number, entries: number): boolean =>
  memoryLayout(size, sparse, entries).bytes < 2 ** 32 - 2 ** 16;

/**
 * A positive definite matrix whose first columns are sparse and whose last share a dense block, in the memory of the
 * SIMD kernel. `pattern` lists, for each sparse column, its own index and then the later rows of its Cholesky factor.
 */
export class TiledMatrix {
  /** The entries: of the matrix until `factor`, and of its inverse after `invert`. */
  readonly values: Float64Array;
  private readonly work: Float64Array;
  private readonly sparse: number;
  private readonly layout: ReturnType<typeof memoryLayout>;
  private readonly kernel: Kernel;
  private logVolume = Number.NaN;

  constructor(
    readonly size: number,
    private readonly pattern: Sets,
  ) {
    const { starts, members } = pattern;
    this.sparse = starts.length - 1;
    this.layout = memoryLayout(size, this.sparse, members.length);
    const { sparseAt, workAt, indexesAt, bytes } = this.layout;
    const { kernel, buffer } = startKernel<Kernel>(KERNEL, bytes);
    this.kernel = kernel;
    this.values = new Float64Array(buffer, 0, workAt);
    this.work = new Float64Array(buffer, 8 * workAt, BATCH * size);
    const indexes = new Int32Array(buffer, 8 * indexesAt);
    indexes.set(starts);
    indexes.set(members, starts.length);
    this.kernel.prepare(size, this.sparse, members.length, 8 * sparseAt);
  }

  /** Where entry (i, j) is in `values`; −1 if it is not kept. */
  placeOf(i: number, j: number): number {
    const column = Math.min(i, j);
    const row = Math.max(i, j);
    const { sparse, layout } = this;
    if (column >= sparse) return HEADER + (column - sparse) * layout.stride + 4 + row - sparse;
    const place = placeInColumn(this.pattern, row, column);
    return place < 0 ? place : layout.sparseAt + place;
  }

  setIdentity(): void {
    const { values, sparse } = this;
    const { padded, stride, sparseAt } = this.layout;
    values.fill(0, sparseAt);
    for (let j = 0; j < sparse; j++) values[sparseAt + this.pattern.starts[j]] = 1;
    for (let i = 0, diagonal = HEADER + 4; i < padded; i++, diagonal += stride + 1) {
      values.fill(0, diagonal, diagonal + padded - i);
      values[diagonal] = 1;
    }
  }

  /** Cholesky's factorization. Returns the log determinant, which is not finite unless that succeeds. */
  factor(): number {
    this.kernel.factor();
    this.logVolume = 2 * logOfProduct(this.work, this.size);
    return this.logVolume;
  }

  factorForSolves(): boolean {
    return Number.isFinite(this.factor());
  }

  /** Of the matrix last factored. */
  logDeterminant(): number {
    return this.logVolume;
  }

  /** Finds the inverse's entries on the pattern of the factor, which survives it. */
  invert(): void {
    this.kernel.invert();
  }

  /** Overwrites X, which has `width` columns, with A⁻¹X. */
  solve(vectors: Float64Array, width = 1): Float64Array {
    const { work, size } = this;
    for (let first = 0; first < width; first += BATCH) {
      const count = Math.min(BATCH, width - first);
      work.fill(0);
      for (let c = 0; c < count; c++)
        for (let i = 0; i < size; i++) work[i * BATCH + c] = vectors[i * width + first + c];
      this.kernel.solve();
      for (let c = 0; c < count; c++)
        for (let i = 0; i < size; i++) vectors[i * width + first + c] = work[i * BATCH + c];
    }
    return vectors;
  }
}
