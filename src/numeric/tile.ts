import { TILE } from "./tile.generated.js";

type Routine = (size: number) => void;

/** The kernel keeps its tile's 16 products before the matrix, and solves for this many vectors at a time. */
const HEADER = 16;
const BATCH = 4;

let compiled: WebAssembly.Module | undefined;

/** A dense positive definite matrix in the memory of the SIMD kernel, kernel/tile.ts. */
export class TiledMatrix {
  /** The kernel's memory. The numbers from `spareAt` on are the caller's. */
  readonly values: Float64Array;
  readonly spareAt: number;
  private readonly padded: number;
  private readonly stride: number;
  private readonly kernel: Record<"factor" | "invert" | "solve", Routine>;

  constructor(
    private readonly size: number,
    spare = 0,
  ) {
    this.padded = 4 * Math.ceil(size / 4);
    this.stride = this.padded + 4;
    this.spareAt = HEADER + (this.padded + BATCH) * this.stride;
    const memory = new WebAssembly.Memory({ initial: Math.ceil((this.spareAt + spare) / 8192) });
    compiled ??= new WebAssembly.Module(Uint8Array.from(atob(TILE), (byte) => byte.charCodeAt(0)));
    this.kernel = new WebAssembly.Instance(compiled, { env: { memory } }).exports as typeof this.kernel;
    this.values = new Float64Array(memory.buffer, 0, this.spareAt + spare);
  }

  /** Entry (i, j) with i ≤ j, of the matrix before `factor` and of its inverse after `invert`, is at rowAt(i) + j. */
  rowAt(row: number): number {
    return HEADER + row * this.stride + 4;
  }

  clear(): void {
    for (let i = 0; i < this.padded; i++) this.values.fill(0, this.rowAt(i) + i, this.rowAt(i) + this.padded);
  }

  /** Returns the log determinant, which is not finite unless the matrix is positive definite. */
  factor(): number {
    const { values, size, padded, stride } = this;
    for (let i = size; i < padded; i++) values[this.rowAt(i) + i] = 1;
    this.kernel.factor(padded);
    let logarithm = 0;
    for (let i = 0; i < size; i++) logarithm += Math.log(values[HEADER + i * stride + i]);
    return 2 * logarithm;
  }

  /** The factor survives it. */
  invert(): void {
    this.kernel.invert(this.padded);
  }

  /** Overwrites X, which has `width` columns and starts at `at`, with A⁻¹X. */
  solve(vectors: Float64Array, at: number, width: number): void {
    const { values, size, padded, stride } = this;
    const batchAt = HEADER + padded * stride;
    for (let first = 0; first < width; first += BATCH) {
      const count = Math.min(BATCH, width - first);
      values.fill(0, batchAt, this.spareAt);
      for (let c = 0; c < count; c++)
        for (let i = 0; i < size; i++) values[batchAt + c * stride + i] = vectors[at + i * width + first + c];
      this.kernel.solve(padded);
      for (let c = 0; c < count; c++)
        for (let i = 0; i < size; i++) vectors[at + i * width + first + c] = values[batchAt + c * stride + i];
    }
  }
}
