import type { PosteriorGrid } from "../score-tests/posterior-grid.js";
import { RowScores } from "../score-tests/row-scores.js";
import type { TestResult } from "../test-result.js";
import { rounded } from "../wording.js";
import { trendResults } from "./auxiliary-trends.js";
import type { CheckedResponse } from "./checked-response.js";
import { discreteContrast, thresholdRecipe } from "./count-contrasts.js";
import { otherLinks } from "./link.js";

/**
 * For an ordinal response: does a predictor move all the thresholds alike? The alternatives are an effect that changes
 * along the thresholds in a straight line, and with three or more of them in a parabola.
 */
export function proportionalOdds(response: CheckedResponse): TestResult[] {
  const { family, parameters } = response;
  const working = response.workingModel();
  const grid = working.grid as PosteriorGrid;
  const powers = [1, 2].filter((power) => power < parameters.shape.length);
  const tests = powers.map((power) =>
    new RowScores(working, grid, discreteContrast(grid, thresholdRecipe(family, power))).trends(),
  );
  return trendResults(response, {
    check: "proportional-odds",
    test: (values) => tests.flatMap((test) => test(values)),
    claim: (subject) => `the effect of ${subject} differs between the thresholds`,
    explain({ levels }, subject, deviates) {
      const steps = deviates.filter((_, k) => k % powers.length === 0).map(({ estimate }) => Math.abs(estimate));
      const value = Math.max(...steps) * (parameters.shape.length - 1);
      const unit = `${response.scale}${levels ? "" : " per unit"}`;
      return {
        message: `The effect of ${subject} differs between the thresholds: from the first to the last it changes by about ${rounded(value)} ${unit}.`,
        effect: {
          value,
          measure: `change in the effect from the first threshold to the last, ${unit}`,
          negligible: false,
        },
        advice:
          "Its coefficient is an average over the thresholds. Fit a binomial model at each one that matters, as with I(y > 2).",
      };
    },
    otherRemedies: () => otherLinks(response),
  });
}
