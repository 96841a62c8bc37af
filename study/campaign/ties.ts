import type { Design } from "../../src/model/design.js";
import type { Parameters } from "../../src/model/parameters.js";
import { angleOf, equicorrelationFactor, tiedTermsOf } from "../../src/model/tied-terms.js";
import { dot, rowsOf } from "../../src/numeric/matrix.js";
import { mean, sum } from "../../src/numeric/summary.js";

/**
 * The nearest parameters in which each `cs()` or homogeneous term has its structure. A straight step in Λ leaves that
 * structure by the square of its length, and would gain there as much as a curvature costs.
 */
export function keepingTies(coding: Design["coding"], parameters: Parameters): Parameters {
  const factors = parameters.factors.map((factor, group) => {
    const values = factor.values.slice();
    for (const { at, size, hasOneSd, isCorrelated } of tiedTermsOf(coding.groups[group])) {
      const rows = rowsOf(factor).slice(at, at + size);
      const variances = rows.map((row) => dot(row, row));
      const sds = variances.map((variance) => Math.sqrt(hasOneSd ? mean(variances) : variance));
      const overPairs = (term: (a: number, b: number) => number) =>
        sum(sds.flatMap((_, a) => sds.slice(0, a).map((_, b) => term(a, b))));
      const correlation =
        (isCorrelated && overPairs((a, b) => dot(rows[a], rows[b])) / overPairs((a, b) => sds[a] * sds[b])) || 0;
      const root = equicorrelationFactor(size, angleOf(size, correlation));
      for (const [a, row] of rowsOf(root).entries())
        values.set(
          row.map((entry) => sds[a] * entry),
          (at + a) * factor.columns + at,
        );
    }
    return { ...factor, values };
  });
  return { ...parameters, factors };
}
