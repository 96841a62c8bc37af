import type { Effects } from "../mixed/effects.js";
import type { Matrix } from "../numeric/matrix.js";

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
  const used = groups.flatMap((group, g) => (group ? [{ g, index: group.index, ...random[g] }] : []));
  return (i, j) => {
    let total = 0;
    for (const left of used) {
      const own = effects.covariances[left.g].values;
      for (const right of used) {
        const [q, r] = [left.columns, right.columns];
        const [level, other] = [left.index[i], right.index[j]];
        for (let a = 0; a < q; a++) {
          for (let b = 0; b < r; b++) {
            const covariance =
              left === right && level === other
                ? own[(level * q + a) * q + b]
                : (effects.covariance?.(firsts[left.g] + level * q + a, firsts[right.g] + other * r + b) ?? 0);
            total += left.values[i * q + a] * covariance * right.values[j * r + b];
          }
        }
      }
    }
    return total;
  };
}
