import { DISPERSION } from "../../families/point.js";
import { times } from "../../numeric/matrix.js";
import { asFallback } from "../fixes/scales.js";
import type { PosteriorGrid } from "../score-tests/posterior-grid.js";
import { RowScores } from "../score-tests/row-scores.js";
import type { TestResult } from "../test-result.js";
import { ratioText, rounded } from "../wording.js";
import {
  clusterResults,
  isTestable,
  openCovariates,
  type TrendCheck,
  trendResult,
  trendResults,
  trendSize,
  withAuxiliaryTerms,
} from "./auxiliary-trends.js";
import type { CheckedResponse } from "./checked-response.js";
import { discreteContrast, scoreRecipe } from "./count-contrasts.js";
import { otherCountFamilies } from "./counts.js";
import { SMALL_CHANGE } from "./zero-part.js";

/** With less information than this on its logarithm, a dispersion is on its boundary and its scores are rounding errors. */
const LEAST_INFORMATION = 1e-6;

/** The scores in the log dispersion of a discrete family, for the clusters of one grouping factor. */
function dispersionScores(response: CheckedResponse, group: number): RowScores {
  const working = response.workingModel(group);
  const grid = working.grid as PosteriorGrid;
  return new RowScores(working, grid, discreteContrast(grid, scoreRecipe(response.family, DISPERSION)));
}

/** For counts with a dispersion parameter: does it change with a predictor, with the mean, or between clusters? */
export function unequalDispersion(response: CheckedResponse): TestResult[] {
  const { family, design, parameters, primary } = response;
  const check = "dispersion";
  const option = response.spreadOption;
  const term = family.dispersion?.term;
  const scores = dispersionScores(response, primary);
  if (scores.variances.reduce((total, variance) => total + variance) < LEAST_INFORMATION)
    return response.skip({ check, term: "fitted" }, `${term} is on its boundary`);
  const test = scores.trends(design.dispersion?.fixed);
  const advice = "Standard errors assume one dispersion, and are too small where the counts vary most.";
  const trend: TrendCheck = {
    check,
    option,
    test,
    claim: (subject) => `the dispersion changes with ${subject}`,
    explain(covariate, subject, deviates) {
      const { size, between } = trendSize(covariate, deviates);
      const value = Math.exp(size);
      return {
        message: `The dispersion changes with ${subject}: ${term} is roughly ${ratioText(value)} times as large ${between}.`,
        effect: { value, measure: `ratio of ${term}, ${between}`, negligible: Math.abs(size) < SMALL_CHANGE },
        advice,
      };
    },
  };
  const fitted = {
    name: "fitted",
    spelling: "",
    width: 0,
    values: times(design.fixed, parameters.fixed, design.offset),
  };
  const allTerms = openCovariates(response, option)
    .filter(isTestable)
    .map(({ spelling }) => spelling);
  return [
    ...trendResults(response, trend),
    ...trendResult(trend, fitted, "the mean", test(), () => [
      ...otherCountFamilies(response),
      ...asFallback(withAuxiliaryTerms(response, option, allTerms)),
    ]),
    ...clusterResults(response, {
      check,
      option,
      what: "the dispersion",
      test: (group) => (group === primary ? scores : dispersionScores(response, group)).clusterTest(),
      explain: (value) => ({
        size: `the log of ${term} has an SD of roughly ${rounded(value)}`,
        effect: { value, measure: `SD of the log of ${term}`, negligible: value < SMALL_CHANGE },
        advice,
      }),
    }),
  ];
}
