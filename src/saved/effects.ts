import type { MixedCoding } from "../model/design.js";
import { type KnownClusters, pairKey } from "../prediction/known-clusters.js";
import {
  converted,
  demandDistinct,
  demandLength,
  demandShape,
  type Field,
  list,
  matrix,
  real,
  record,
  text,
  vector,
  whole,
} from "./field.js";

/** The clusters' ids and effects, which conditional predictions need. */
export function clusterEffects(): Field<KnownClusters> {
  const stored = record({
    groups: list(
      record({ ids: list(text(), 1), estimates: matrix(), covariances: matrix(), slopes: list(vector()) }),
      1,
    ),
    pairs: record({ first: list(whole()), second: list(whole()), covariance: list(real()) }),
  });
  return converted(
    stored,
    ({ groups, pairs: { first, second, covariance } }, path): KnownClusters => {
      for (const [g, { ids, estimates, covariances, slopes }] of groups.entries()) {
        const at = `${path}.groups[${g}]`;
        demandDistinct(ids, `${at}.ids`);
        demandShape(estimates, ids.length, estimates.columns, `${at}.estimates`);
        demandShape(covariances, ids.length, estimates.columns ** 2, `${at}.covariances`);
        demandLength(slopes, groups[0].slopes.length, `${at}.slopes`);
        for (const [k, slope] of slopes.entries()) demandLength(slope, estimates.values.length, `${at}.slopes[${k}]`);
      }
      demandLength(first, covariance.length, `${path}.pairs.first`);
      demandLength(second, covariance.length, `${path}.pairs.second`);
      return {
        levels: groups.map(({ ids }) => ids),
        estimates: groups.map(({ estimates }) => estimates),
        covariances: groups.map(({ covariances }) => covariances),
        slopes: groups[0].slopes.map((_, k) => groups.map(({ slopes }) => slopes[k])),
        pairs: new Map(covariance.map((value, i) => [pairKey(first[i], second[i]), value])),
      };
    },
    ({ levels, estimates, covariances, slopes, pairs }) => {
      const [keys, radix] = [[...pairs.keys()], pairKey(1, 0)];
      return {
        groups: levels.map((ids, g) => ({
          ids,
          estimates: estimates[g],
          covariances: covariances[g],
          slopes: slopes.map((along) => along[g]),
        })),
        pairs: {
          first: keys.map((key) => Math.floor(key / radix)),
          second: keys.map((key) => key % radix),
          covariance: [...pairs.values()],
        },
      };
    },
  );
}

export function checkEffects(
  { estimates, slopes }: KnownClusters,
  { groups }: MixedCoding,
  directions: number,
  path: string,
): void {
  demandLength(estimates, groups.length, `${path}.groups`);
  for (const [g, each] of estimates.entries())
    demandShape(each, each.rows, groups[g].names.length, `${path}.groups[${g}].estimates`);
  demandLength(slopes, directions, `${path}.groups[0].slopes`);
}
