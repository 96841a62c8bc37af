/** The numbers from 0 to `count` − 1 in runs, so that what is made for each run's rows in time stays small. */
export function batches(count: number, size = 10_000): Int32Array[] {
  return Array.from({ length: Math.ceil(count / size) }, (_, k) =>
    new Int32Array(Math.min(size, count - k * size)).map((_, i) => k * size + i),
  );
}
