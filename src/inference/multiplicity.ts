import { semidefiniteFactor } from "../numeric/cholesky.js";
import { criticalValue, twoSidedP } from "../numeric/distributions.js";
import { dot, rowsOf } from "../numeric/matrix.js";
import { correlatedTailRatio, largestCriticalValue, largestTail, rangeTailRatio } from "./largest-statistic.js";
import type { Adjustment } from "./options.js";

/** A contrast's t statistic, with its slopes along the directions of the estimates, which give its correlations. */
export interface TStatistic {
  t: number;
  df?: number;
  slopes: Float64Array;
}

/** A p-value, and the half-width of the interval in standard errors. */
export interface Adjusted {
  p: number;
  critical: number;
}

/** Holm's step-down p-values. They have no intervals of their own, so the intervals are Bonferroni's. */
function holm(statistics: TStatistic[], level: number): Adjusted[] {
  const count = statistics.length;
  const results = statistics.map(({ t, df }) => ({
    p: twoSidedP(t, df),
    critical: criticalValue(1 - (1 - level) / count, df),
  }));
  let largest = 0;
  for (const [rank, result] of results.toSorted((a, b) => a.p - b.p).entries()) {
    largest = Math.max(largest, Math.min(1, (count - rank) * result.p));
    result.p = largest;
  }
  return results;
}

function correlationRoot(statistics: TStatistic[]): Float64Array[] {
  const size = statistics.length;
  const units = statistics.map(({ slopes }) => {
    const length = Math.sqrt(dot(slopes, slopes));
    return slopes.map((slope) => slope / length);
  });
  const correlations = Float64Array.from(units.flatMap((left) => units.map((right) => dot(left, right))));
  const values = semidefiniteFactor(correlations, size, Number.POSITIVE_INFINITY) as Float64Array;
  return rowsOf({ rows: size, columns: size, values });
}

function adjustEstimable(statistics: TStatistic[], adjustment: Adjustment, level: number): Adjusted[] {
  if (adjustment === "none" || statistics.length < 2) {
    return statistics.map(({ t, df }) => ({ p: twoSidedP(t, df), critical: criticalValue(level, df) }));
  }
  if (adjustment === "holm") return holm(statistics, level);
  // All the pairs of k means are k (k − 1)/2 contrasts.
  const means = Math.ceil((1 + Math.sqrt(1 + 8 * statistics.length)) / 2);
  const tailRatio = adjustment === "tukey" ? rangeTailRatio(means) : correlatedTailRatio(correlationRoot(statistics));
  return statistics.map(({ t, df }) => ({
    p: largestTail(tailRatio, t, df),
    critical: largestCriticalValue(tailRatio, level, df),
  }));
}

/** The p-values and intervals of one family of contrasts. Those that the data do not determine do not count in it. */
export function adjustFamily(statistics: TStatistic[], adjustment: Adjustment, level: number): Adjusted[] {
  const isEstimable = ({ t }: TStatistic) => Number.isFinite(t);
  const results = adjustEstimable(statistics.filter(isEstimable), adjustment, level).values();
  // A contrast that is exactly zero, such as a difference of slopes that the model makes equal, has no test.
  return statistics.map((each) =>
    isEstimable(each) ? (results.next().value as Adjusted) : { p: Number.NaN, critical: 0 },
  );
}
