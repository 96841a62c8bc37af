import type { Family } from "../families/family.js";
import { levelIndicator } from "../families/levels.js";
import type { Design } from "../model/design.js";
import { type LinearPredictors, meansOf, type Target } from "../prediction/means.js";

/** The column that holds the probability of one level of an ordinal response, such as `probability_marginal_mild`. */
export type ProbabilityColumn = `probability_${Target}_${string}`;

export const probabilityColumn = (target: Target, level: string): ProbabilityColumn => `probability_${target}_${level}`;

/** What computes each of those columns. A response that is not categorical has none. */
export function probabilityMakers(
  { coding }: Design,
  family: Family,
  predictors: Record<Target, () => LinearPredictors>,
): Record<ProbabilityColumn, () => Float64Array> {
  const levels = family.categorical ? (coding.response.levels ?? []) : [];
  const targets = Object.keys(predictors) as Target[];
  return Object.fromEntries(
    targets.flatMap((target) =>
      levels.map((level, place) => [
        probabilityColumn(target, level),
        () => meansOf(levelIndicator(family, place + 1), predictors[target]()),
      ]),
    ),
  );
}
