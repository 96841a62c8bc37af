export function sum(values: ArrayLike<number>): number {
  let total = 0;
  for (let i = 0; i < values.length; i++) total += values[i];
  return total;
}

export const mean = (values: ArrayLike<number>): number => sum(values) / values.length;

/** The least and the greatest value, of those that are not NaN. */
export function extent(values: ArrayLike<number>): [least: number, most: number] {
  let least = Infinity;
  let most = -Infinity;
  for (let i = 0; i < values.length; i++) {
    if (values[i] < least) least = values[i];
    if (values[i] > most) most = values[i];
  }
  return [least, most];
}

/** The sorted value at a 0-based rank, on a straight line between whole ranks. NaN if there are no values. */
export function valueAtRank(sorted: Float64Array, rank: number): number {
  const [below, above] = [sorted[Math.floor(rank)], sorted[Math.ceil(rank)]];
  return below === above ? (below ?? Number.NaN) : below + (rank - Math.floor(rank)) * (above - below);
}
