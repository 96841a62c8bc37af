import { startKernel } from "./kernel.js";
import { copy } from "./matrix.js";
import { KERNEL } from "./product.generated.js";
import { useKernel } from "./product.js";

interface Kernel {
  multiply(
    rows: number,
    columns: number,
    inner: number,
    left: number,
    leftRow: number,
    leftStep: number,
    right: number,
    rightStep: number,
    out: number,
  ): void;
  multiplyWeighted(
    rows: number,
    columns: number,
    inner: number,
    left: number,
    right: number,
    weights: number,
    work: number,
    lowerOnly: boolean,
    out: number,
  ): void;
  gather(rows: number, columns: number, from: number, rowStep: number, columnStep: number, out: number): void;
}

/** From now on, larger products run on the kernel. It adds in the same order, so no result changes by a bit. */
export const enableSimd = (): void => useKernel(simdProduct);

let kernel: Kernel;
let memory = new Float64Array(0);

function reserve(length: number): void {
  if (memory.length >= length) return;
  const started = startKernel<Kernel>(KERNEL, 16 * length);
  kernel = started.kernel;
  memory = new Float64Array(started.buffer);
}

/** `smallProduct` on kernel/product.ts. The matrices are copied in and out, which costs little beside the product. */
function simdProduct(
  rows: number,
  columns: number,
  inner: number,
  left: Float64Array,
  leftAt: number,
  leftRow: number,
  leftStep: number,
  right: Float64Array,
  rightStep: number,
  rightColumn: number,
  out: Float64Array,
  outAt: number,
): void {
  const leftLength = (rows - 1) * leftRow + (inner - 1) * leftStep + 1;
  const rightLength = (inner - 1) * rightStep + (columns - 1) * rightColumn + 1;
  const rightAt = leftLength + 3 * leftRow;
  const gatheredAt = rightAt + rightLength;
  const productAt = gatheredAt + (rightColumn === 1 ? 0 : inner * columns) + 3;
  reserve(productAt + (rows + 3) * columns + 3);
  copy(left, leftAt, leftLength, memory, 0);
  copy(right, 0, rightLength, memory, rightAt);
  if (rightColumn !== 1) kernel.gather(inner, columns, 8 * rightAt, 8 * rightStep, 8 * rightColumn, 8 * gatheredAt);
  const from = rightColumn === 1 ? rightAt : gatheredAt;
  const step = rightColumn === 1 ? rightStep : columns;
  kernel.multiply(rows, columns, inner, 0, 8 * leftRow, 8 * leftStep, 8 * from, 8 * step, 8 * productAt);
  copy(memory, productAt, rows * columns, out, outAt);
}

/**
 * C(i, j) = Σₖ wₖ A(i, k) B(j, k), for row-major matrices with a column for each of `count` nodes. If A and B are the
 * same array, only the lower triangle of C is right. C starts the array returned, and lasts until the next product.
 */
export function weightedProducts(
  left: Float64Array,
  rows: number,
  right: Float64Array,
  columns: number,
  weights: Float64Array,
  count: number,
): Float64Array {
  const isSymmetric = left === right;
  const weightsAt = (rows + 3) * columns + 1;
  const leftAt = weightsAt + count + 1;
  const rightAt = isSymmetric ? leftAt : leftAt + rows * count;
  const workAt = rightAt + (columns + 1) * count + 1;
  reserve(workAt + (rows + 3) * (count + 1));
  copy(weights, 0, count, memory, weightsAt);
  copy(right, 0, columns * count, memory, rightAt);
  if (!isSymmetric) copy(left, 0, rows * count, memory, leftAt);
  memory[rightAt + columns * count] = 0;
  kernel.multiplyWeighted(rows, columns, count, 8 * leftAt, 8 * rightAt, 8 * weightsAt, 8 * workAt, isSymmetric, 0);
  return memory;
}
