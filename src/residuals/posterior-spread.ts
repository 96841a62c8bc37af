import type { Matrix } from "../numeric/matrix.js";
import type { Effects } from "../posterior/effects.js";

/** Rows by their Z and their level of each grouping factor. A factor with no index is left out. */
export interface Placed {
  random: Matrix[];
  groups: ({ index: Int32Array } | undefined)[];
}

/** The number of each factor's first effect, as `Effects.covariance` counts. */
export function firstEffects(estimates: Matrix[]): number[] {
  return estimates.map((_, group) => estimates.slice(0, group).reduce((total, { values }) => total + values.length, 0));
}

/** The posterior covariance zᵢ V̂ zⱼᵀ of two rows' random parts: the same row, or neighbours in one cluster. */
export function posteriorSpread({ random, groups }: Placed, effects: Effects): (i: number, j: number) => number {
  const firsts = firstEffects(effects.estimates);
  const factors = groups.flatMap((group, g): Factor[] => {
    const { columns: size, values: z } = random[g];
    return group ? [{ size, z, index: group.index, first: firsts[g], covariances: effects.covariances[g].values }] : [];
  });
  const between = (left: Factor, i: number, right: Factor, j: number): number => {
    if (left === right && left.index[i] === left.index[j]) return withinLevel(left, i, j);
    const [from, to] = [left.first + left.index[i] * left.size, right.first + right.index[j] * right.size];
    let total = 0;
    for (let a = 0; a < left.size; a++) {
      for (let b = 0; b < right.size; b++)
        total +=
          left.z[i * left.size + a] * (effects.covariance?.(from + a, to + b) ?? 0) * right.z[j * right.size + b];
    }
    return total;
  };
  if (factors.length === 1) return (i, j) => between(factors[0], i, factors[0], j);
  return (i, j) => {
    let total = 0;
    for (const left of factors) for (const right of factors) total += between(left, i, right, j);
    return total;
  };
}

/** One grouping factor's Z and V̂, with the number of its first effect. */
interface Factor {
  size: number;
  z: Float64Array;
  index: Int32Array;
  first: number;
  covariances: Float64Array;
}

function withinLevel({ size, z, index, covariances }: Factor, i: number, j: number): number {
  let total = 0;
  for (let a = 0, at = index[i] * size * size; a < size; a++)
    for (let b = 0; b < size; b++) total += z[i * size + a] * covariances[at++] * z[j * size + b];
  return total;
}
