import { startKernel } from "./kernel.js";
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
  gather(rows: number, columns: number, from: number, rowStep: number, columnStep: number, out: number): void;
}

/** From now on, larger products run on the kernel. It adds in the same order, so no result changes by a bit. */
export const enableSimd = (): void => useKernel(simdProduct);

let kernel: Kernel;
let memory = new Float64Array(0);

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
  const end = productAt + (rows + 3) * columns + 3;
  if (memory.length < end) {
    const started = startKernel<Kernel>(KERNEL, 16 * end);
    kernel = started.kernel;
    memory = new Float64Array(started.buffer);
  }
  memory.set(left.subarray(leftAt, leftAt + leftLength));
  memory.set(right.subarray(0, rightLength), rightAt);
  if (rightColumn !== 1) kernel.gather(inner, columns, 8 * rightAt, 8 * rightStep, 8 * rightColumn, 8 * gatheredAt);
  const from = rightColumn === 1 ? rightAt : gatheredAt;
  const step = rightColumn === 1 ? rightStep : columns;
  kernel.multiply(rows, columns, inner, 0, 8 * leftRow, 8 * leftStep, 8 * from, 8 * step, 8 * productAt);
  out.set(memory.subarray(productAt, productAt + rows * columns), outAt);
}
