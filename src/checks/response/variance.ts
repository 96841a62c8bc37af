import { errorDesign, errorVariances } from "../../covariance/error-design.js";
import { quantile, sortedSample, spreadOf, standardized } from "../../numeric/columns.js";
import { dot, take, times } from "../../numeric/matrix.js";
import { sum } from "../../numeric/summary.js";
import { otherScales } from "../fixes/scales.js";
import { chiSquareSkewness, unskewed } from "../score-tests/evidence.js";
import { type Explanation, OVERLAPPING, type TestResult } from "../test-result.js";
import { ratioText } from "../wording.js";
import {
  isTestable,
  openCovariates,
  type TrendCheck,
  trendResult,
  trendResults,
  withAuxiliaryTerms,
} from "./auxiliary-trends.js";
import type { CheckedResponse } from "./checked-response.js";
import type { Covariate } from "./covariates.js";

/** For a continuous response: does the errors' spread change with a predictor, or with the fitted value? */
export function unequalVariance(response: CheckedResponse): TestResult[] {
  const option = response.spreadOption;
  const gridTest = response.rowMoments().spread?.trends(response.design[option]?.fixed);
  const trend: TrendCheck = {
    check: "variance",
    option,
    test: gridTest ?? gaussianTrendTest(response),
    claim: (subject) => `the error variance changes with ${subject}`,
    explain: (covariate, subject) => explain(response, covariate, subject),
  };
  const fitted = { name: "fitted", spelling: "", width: 0, values: fittedWithout(response) };
  const allTerms = openCovariates(response, option)
    .filter(isTestable)
    .map(({ spelling }) => spelling);
  return [
    ...trendResults(response, trend),
    ...trendResult(trend, fitted, "the fitted value", gridTest?.() ?? trend.test(fitted.values), () => [
      ...otherScales(response),
      ...withAuxiliaryTerms(response, option, allTerms),
    ]).map((result) => ({ ...result, share: OVERLAPPING })),
  ];
}

/** Each row's conditional mean from the other rows, which its own error cannot move; failing that, xβ̂. */
function fittedWithout(response: CheckedResponse): Float64Array {
  const { design, parameters } = response;
  const { grid, residuals, order, basis } = response.workingModel();
  const isLeftOut = !grid && !design.serial && parameters.factors.some(({ values }) => values.some(Boolean));
  if (!isLeftOut) return times(design.fixed, parameters.fixed, design.offset);
  // Each row's error variance is overwritten by its mean.
  const fitted = errorVariances(errorDesign(design), parameters);
  const [first] = fitted;
  for (let j = 0, at = 0; j < order.length; j++) {
    let share = 1;
    for (let a = 0; a < basis.columns; a++, at++) share -= basis.values[at] * basis.values[at];
    const row = order[j];
    fitted[row] = design.y[row] - (Math.sqrt(fitted[row]) * residuals[j]) / Math.max(share, 1e-12);
  }
  return spreadOf(fitted).sd ** 2 > 1e-10 * first ? fitted : fitted.fill(0);
}

/** A trend with a smaller z than this is far from any flag, and is not worth a second pass over the rows. */
const NOTABLE = 2;

/** The normal deviate for a log variance linear in x, studentized for heavy tails as by Koenker (1981). */
function gaussianTrendTest(response: CheckedResponse): TrendCheck["test"] {
  const { order } = response.workingModel();
  const { shares, second } = response.rowMoments();
  const tailsOf = (excesses: Float64Array) => Math.max(1, dot(excesses, excesses) / (2 * dot(shares, shares)));
  const tails = tailsOf(second);
  /** A trend in the variance makes the residuals look heavy-tailed, so their tails are measured with it divided out. */
  const tailsAbout = (x: Float64Array, slope: number): number => {
    const squares = second.map((excess, j) => (excess + shares[j]) * Math.exp(-slope * x[j]));
    const unit = sum(shares) / sum(squares);
    const left = squares.map((square, j) => square * unit - shares[j]);
    return Math.min(tails, tailsOf(left));
  };
  return (values) => {
    const diagonal = take(values, order);
    const { sd } = standardized(diagonal, diagonal);
    const { components, estimates, combination } = response.covarianceTests().test([{ pairs: [], diagonal }]);
    // The score is about Σ λⱼχ²₁, where λⱼ is the row's x times the share of its variance that its residual keeps.
    const skewness = chiSquareSkewness([diagonal.map((x, j) => x * shares[j])]);
    return components.map((z) => ({
      z: unskewed(z / Math.sqrt(Math.abs(z) > NOTABLE ? tailsAbout(diagonal, estimates[0]) : tails), skewness),
      estimate: estimates[0] / sd,
      combination,
    }));
  };
}

/** Compares the residuals' SD between the levels of a factor, or the outer quarters of a number. */
function explain(response: CheckedResponse, { values, levels }: Covariate, subject: string): Explanation {
  const { order } = response.workingModel();
  const { shares, second } = response.rowMoments();
  const sorted = sortedSample(values);
  const [low, high] = [quantile(sorted, 0.25), quantile(sorted, 0.75)];
  const names = levels ?? ["low", "high"];
  const [excess, total] = [new Float64Array(names.length), new Float64Array(names.length)];
  for (let j = 0; j < order.length; j++) {
    const value = values[order[j]];
    const isHigh = value > high || (value === high && (high > low || high > sorted[0]));
    const bin = levels ? value : isHigh ? 1 : value <= low ? 0 : -1;
    if (bin < 0) continue;
    excess[bin] += second[j];
    total[bin] += shares[j];
  }
  const spreads = Array.from(excess, (sum, bin) => Math.max(1e-6, 1 + sum / total[bin] || 1));
  const [most, least] = [Math.max(...spreads), Math.min(...spreads)];
  const value = Math.sqrt(most / least);
  const [wide, narrow] = [most, least].map((spread) => names[spreads.indexOf(spread)]);
  const where = `where it is ${wide} as where it is ${narrow}`;
  return {
    message: `The error variance changes with ${subject}: residuals spread ${ratioText(value)} times as wide ${where}.`,
    effect: { value, measure: `ratio of residual SDs, ${subject} ${wide} over ${narrow}`, negligible: value < 1.1 },
    advice: "Standard errors and prediction intervals assume the fitted spread: try another scale or family.",
  };
}
