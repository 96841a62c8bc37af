import { expandBasis } from "../../formula/basis.js";
import { addTerm, replaceInput } from "../../formula/edit.js";
import { quantile, sortedSample, standardized } from "../../numeric/columns.js";
import { sumOfSquares } from "../score-tests/evidence.js";
import { meanEvidence, meanTest, typicalGap } from "../score-tests/mean-test.js";
import type { TestResult } from "../test-result.js";
import { rounded } from "../wording.js";
import type { CheckedResponse } from "./checked-response.js";
import type { Covariate } from "./covariates.js";

/** A curve with more columns than this is as flexible as any that a fix would offer. */
const WIDEST = 14;
/** A parabola is offered if it leaves under this much of the spline's χ², which is about its 5% point. */
const LEFT_BY_PARABOLA = 4;

/** A natural spline of up to `df` columns, and the number of distinct values. Two values leave nothing to bend. */
export function splineColumns(values: Float64Array, df: number): { columns: Float64Array[]; distinct: number } {
  const sorted = sortedSample(values);
  const unique = sorted.filter((value, k) => k === 0 || value > sorted[k - 1]);
  const [lower, upper] = [unique[0], unique[unique.length - 1]];
  const count = Math.min(df, unique.length - 1) - 1;
  if (count < 1) return { columns: [], distinct: unique.length };
  const at = (among: Float64Array) => Array.from({ length: count }, (_, k) => quantile(among, (k + 1) / (count + 1)));
  const apart = (knots: number[]) => knots.every((knot, k) => knot > (knots[k - 1] ?? lower) && knot < upper);
  const knots = apart(at(sorted)) ? at(sorted) : at(unique);
  const basis = expandBasis({ kind: "ns", lower, upper, knots, degree: 3, intercept: false }, { values });
  return { columns: basis.map((column) => column.values), distinct: unique.length };
}

/** Ever more flexible terms for a variable, from a parabola to a level for each value. */
export function curvesFor({ spelling, width }: Pick<Covariate, "spelling" | "width">, distinct: number): string[] {
  const splines = [3, 5, 8, 12].filter((df) => df > width && df < distinct - 1).map((df) => `ns(${spelling}, ${df})`);
  const saturated = distinct <= 13 ? [`ns(${spelling}, ${distinct - 1})`, `factor(${spelling})`] : [];
  // A natural spline is straight at its ends, where a polynomial can go on bending.
  if (width < 5 && distinct > 13) splines.splice(-2, 0, `poly(${spelling}, 5)`);
  return [...(width < 2 ? [`poly(${spelling}, 2)`] : []), ...splines, ...saturated];
}

/**
 * For each numeric predictor: would a natural spline with two more degrees of freedom improve the mean? A straight line
 * most often misses a single bend, so there the test favours the spline that is nearest to a parabola.
 */
export function nonlinearity(response: CheckedResponse): TestResult[] {
  return response.variables.flatMap((variable): TestResult[] => {
    const { name, input, width, values, levels } = variable;
    if (levels) return [];
    if (width > WIDEST)
      return response.skip({ check: "nonlinearity", term: name }, `its curve has more than ${WIDEST} coefficients`);
    const basis = () => splineColumns(values, Math.max(width, 1) + 2);
    const { columns, distinct } = basis();
    const level = response.levelOf(values);
    const working = response.workingModel(level);
    const squares = () => standardized(values).scores.map((score) => score * score);
    const test = meanTest(working, columns, width === 1 ? squares() : undefined);
    if (test.components.length === 0) return [];
    const parabolaFits = () => {
      const parabola = meanTest(working, [standardized(values).scores, squares()]);
      return sumOfSquares(test.components) - sumOfSquares(parabola.components) < LEFT_BY_PARABOLA;
    };
    return [
      {
        check: "nonlinearity",
        term: name,
        target: level === undefined ? "conditional" : "marginal",
        ...meanEvidence(working, () => basis().columns, test),
        claim: `the mean bends in ${name}${width > 1 ? " more than the model allows" : ""}`,
        explain() {
          const gap = typicalGap(working, basis().columns, test);
          const shape = width > 1 ? "the fitted curve" : width ? "the fitted line" : "a model without it";
          const hidden =
            level === undefined ? "" : `, which the random effects of ${working.name} hide from the conditional means`;
          return {
            message: `The mean bends in ${name}: a spline departs from ${shape} by typically ${rounded(gap)} ${response.scale}${hidden}.`,
            effect: {
              value: gap,
              measure: `root mean square gap between a spline and the fit, ${response.scale}`,
              negligible: response.isNegligible(gap),
            },
            advice: `Plot the residuals against ${name}, and try another shape or an interaction.`,
          };
        },
        remedies: () =>
          curvesFor(variable, distinct)
            .filter((term) => term !== `poly(${variable.spelling}, 2)` || parabolaFits())
            .map((term) => ({
              change: {
                formula: input ? replaceInput(response.formula, input, term) : addTerm(response.formula, term),
              },
            })),
      },
    ];
  });
}
