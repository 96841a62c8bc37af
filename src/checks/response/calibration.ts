import { spreadOf } from "../../numeric/columns.js";
import { dot, type Matrix } from "../../numeric/matrix.js";
import { mean } from "../../numeric/summary.js";
import { marginalMeans, meansOf, pluggedIn } from "../../prediction/means.js";
import type { CheckedResponse } from "./checked-response.js";

/**
 * Says when the marginal means miss the data on average while the conditional ones do not. It is no flag, because a
 * correct model does the same when clusters drop out according to their responses.
 */
export function calibrationNotes({ design, parameters, family }: CheckedResponse, effects: Matrix[]): string[] {
  const { y, groups, coding } = design;
  // The fitted means of a censored response are those of the values that were not seen.
  if (family.censored) return [];
  const marginal = marginalMeans(family, design, parameters);
  const gap = mean(y) - mean(marginal);
  if (!(Math.abs(gap) > 0.05 * spreadOf(y).sd)) return [];
  let variance = 0;
  for (const { index, levels } of groups) {
    const totals = new Float64Array(levels.length);
    for (let j = 0; j < y.length; j++) totals[index[j]] += y[j] - marginal[j] - gap;
    variance = Math.max(variance, dot(totals, totals) / y.length ** 2);
  }
  const conditional = mean(meansOf(family, pluggedIn(design, parameters, effects)));
  if (gap * gap < 6 * variance || Math.abs(mean(y) - conditional) > Math.abs(gap) / 2) return [];
  const [observed, fitted, expected] = [mean(y), conditional, mean(marginal)].map((value) =>
    Number(value.toPrecision(3)),
  );
  return [
    `The random effects hide a miscalibration of the marginal mean: ${coding.response.label} averages ${observed} and its conditional mean ${fitted}, but its marginal mean ${expected}. Effects that are not normal can do this, and so can dropout.`,
  ];
}
