import type { Design } from "../model/design.js";
import type { Estimates } from "../model/parameters.js";
import { stepAlong } from "../numeric/boundary.js";
import { type Matrix, rowsOf } from "../numeric/matrix.js";
import type { Effects } from "../posterior/effects.js";
import { firstEffects } from "../residuals/posterior-spread.js";

/** What a conditional prediction needs to know about the fitted clusters. Plain data. */
export interface KnownClusters extends Omit<Effects, "covariance"> {
  /** The ids of each grouping factor. */
  levels: string[][];
  /** For each direction of the estimates, and each factor, how b̂ moves along it. */
  slopes: Float64Array[][];
  /** Posterior covariances of effects of different factors that share a row, keyed by `pairKey`. */
  pairs: Map<number, number>;
}

export const pairKey = (first: number, second: number): number =>
  Math.max(first, second) * 2 ** 26 + Math.min(first, second);

/** In standard errors: long enough to keep its digits beside a large estimate. */
const STEP = 0.01;

/** `estimate` gives b̂ at other values of the parameters. */
export async function knownClusters(
  { groups }: Pick<Design, "groups">,
  effects: Effects,
  { values, directions }: Estimates,
  estimate: (values: Float64Array) => Promise<Matrix[]> | Matrix[],
): Promise<KnownClusters> {
  const { estimates, covariances, covariance } = effects;
  const slopes: Float64Array[][] = [];
  for (const direction of rowsOf(directions)) {
    const step = stepAlong(values, direction, STEP);
    const moved = await estimate(values.map((value, i) => value + step * direction[i]));
    slopes.push(
      moved.map((matrix, group) => matrix.values.map((value, i) => (value - estimates[group].values[i]) / step)),
    );
  }

  const pairs = new Map<number, number>();
  const firsts = firstEffects(estimates);
  for (let row = 0; covariance && row < groups[0].index.length; row++) {
    const earlier: number[] = [];
    groups.forEach(({ index }, group) => {
      const { columns } = estimates[group];
      const own = Array.from({ length: columns }, (_, a) => firsts[group] + index[row] * columns + a);
      for (const first of own) {
        for (const second of earlier)
          if (!pairs.has(pairKey(first, second))) pairs.set(pairKey(first, second), covariance(first, second));
      }
      earlier.push(...own);
    });
  }
  return { levels: groups.map(({ levels }) => levels), estimates, covariances, slopes, pairs };
}
