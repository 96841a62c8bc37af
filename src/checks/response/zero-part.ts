import { ZERO } from "../../families/point.js";
import { logistic } from "../../numeric/special.js";
import type { PosteriorGrid } from "../score-tests/posterior-grid.js";
import { type RowContrast, RowScores } from "../score-tests/row-scores.js";
import type { TestResult } from "../test-result.js";
import { ratioText, rounded } from "../wording.js";
import { clusterResults, trendResults, trendSize } from "./auxiliary-trends.js";
import type { CheckedResponse } from "./checked-response.js";
import { discreteContrast, scoreRecipe } from "./count-contrasts.js";

/** Behind a hurdle the zeros are a logistic regression of their own, with the score [y = 0] − π. */
function hurdleContrast(grid: PosteriorGrid): RowContrast {
  return (row, { values, variances, thirds }) => {
    for (let k = 0; k < grid.count; k++) {
      const { y, zeroLogit } = grid.aim(row, k);
      const chance = logistic(zeroLogit);
      values[k] = (y === 0 ? 1 : 0) - chance;
      variances[k] = chance * (1 - chance);
      thirds[k] = variances[k] * (1 - 2 * chance);
    }
    return true;
  };
}

/** The zero part must hold this much information, about that of so many structural zeros, for a test of its terms. */
const LEAST_INFORMATION = 0.5;
/** A change in a log odds or a log dispersion that is too small to matter. */
export const SMALL_CHANGE = 0.1;

/** For a model with `zero`: does the chance of a structural zero depend on another predictor, or on the cluster? */
export function zeroPart(response: CheckedResponse): TestResult[] {
  const { family, design } = response;
  const known: RowScores[] = [];
  const scoresOf = (group: number): RowScores => {
    const working = response.workingModel(group);
    const grid = working.grid as PosteriorGrid;
    const contrast =
      family.zeroModel === "hurdle" ? hurdleContrast(grid) : discreteContrast(grid, scoreRecipe(family, ZERO));
    known[group] ??= new RowScores(working, grid, contrast);
    return known[group];
  };
  const check = "zero-part";
  if (!family.discrete && family.zeroModel !== "hurdle")
    return response.skip({ check }, "mixlens has no test of inflated zeros in a continuous response");
  const scores = scoresOf(response.primary);
  if (scores.variances.reduce((total, variance) => total + variance) < LEAST_INFORMATION)
    return response.skip({ check }, "the model finds almost no structural zeros");
  const what = family.zeroModel === "hurdle" ? "a zero" : "a structural zero";
  const advice = "The effects on the counts may be standing in for effects on the zeros.";
  const trends = trendResults(response, {
    check,
    option: "zero",
    test: scores.trends(design.zero?.fixed),
    claim: (subject) => `the chance of ${what} changes with ${subject}`,
    explain(covariate, subject, deviates) {
      const { size, between } = trendSize(covariate, deviates);
      const value = Math.exp(size);
      return {
        message: `The chance of ${what} changes with ${subject}: its odds are roughly ${ratioText(value)} times as high ${between}.`,
        effect: { value, measure: `odds ratio of ${what}, ${between}`, negligible: Math.abs(size) < SMALL_CHANGE },
        advice,
      };
    },
  });
  const clusters = clusterResults(response, {
    check,
    option: "zero",
    what: `the chance of ${what}`,
    test: (group) => scoresOf(group).clusterTest(),
    explain: (value) => ({
      size: `its log-odds have an SD of roughly ${rounded(value)}`,
      effect: { value, measure: `SD of the log-odds of ${what}`, negligible: value < SMALL_CHANGE },
      advice,
    }),
  });
  return [...trends, ...clusters];
}
