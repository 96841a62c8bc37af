import { errorDesign, errorVariances } from "../../covariance/error-design.js";
import { printNumber } from "../../formula/print.js";
import { countUpTo, sortedSample } from "../../numeric/columns.js";
import { logNormalCdf } from "../../numeric/distributions.js";
import { incompleteBeta } from "../../numeric/special.js";
import { extent } from "../../numeric/summary.js";
import { withResponse } from "../fixes/edits.js";
import { otherScales, withFamily } from "../fixes/scales.js";
import { evidenceOf } from "../score-tests/evidence.js";
import type { Remedy, TestResult } from "../test-result.js";
import { counted, rounded } from "../wording.js";
import type { CheckedResponse } from "./checked-response.js";
import { distinctValues } from "./time.js";

/** A rating scale has at most this many values, as from 0 to 10. */
const MOST_SCORES = 11;
/** The values must be repeated at least this often on average, or they may be few only because the rows are. */
const ROWS_PER_SCORE = 8;
/** The rows at an end are compared with those at this many of the next values. */
const NEIGHBOURS = 5;
/** An end counts as a limit that holds a pile if its p is below this. */
const PILED = 1e-3;

const subject = { check: "response-type", target: "conditional" } as const;
const brief = (value: number): string => String(Number(value.toPrecision(6)));

/** For a continuous family: is the response a score with few values, piled at a limit, or short of the model's range? */
export function responseType(response: CheckedResponse): TestResult[] {
  if (response.hasPointMass) return [];
  const { y } = response.design;
  const scores = distinctValues(y, Math.min(MOST_SCORES, y.length / ROWS_PER_SCORE));
  if (scores) return [scoreResult(response, scores)];
  const sorted = sortedSample(y);
  const piled = pileResult(response, sorted);
  // A row's error stands apart from the others' only when they are independent and normal.
  const hasRange = response.isLinear && !response.design.serial && piled.p > PILED;
  if (!hasRange) return [piled];
  const ranged = rangeResult(response, resolutionOf(sorted));
  const least = ranged.p < piled.p ? ranged : piled;
  return [{ ...least, ...evidenceOf(2 * least.p, least.strength) }];
}

/** The smallest step between two values. */
function resolutionOf(sorted: ArrayLike<number>): number {
  let step = Number.POSITIVE_INFINITY;
  for (let k = 1; k < sorted.length; k++)
    if (sorted[k] > sorted[k - 1]) step = Math.min(step, sorted[k] - sorted[k - 1]);
  return step;
}

/** Models of whole numbers. A density is about a probability over the step between values, which is 1 for these. */
function countRemedies(response: CheckedResponse): Remedy[] {
  if (!response.design.y.every((y) => Number.isInteger(y) && y >= 0) || response.design.offset) return [];
  return withFamily(response, "negbin");
}

/** A continuous model gives such ties no chance at all, so p is 0. */
function scoreResult(response: CheckedResponse, scores: number[]): TestResult {
  const { y, coding } = response.design;
  const { label } = coding.response;
  const steps = scores.map((_, k) => resolutionOf(scores.slice(Math.max(0, k - 1), k + 2)));
  const logJacobian = -y.reduce((total, value) => total + Math.log(steps[scores.indexOf(value)]), 0);
  const isBinary = scores.length === 2;
  const binary = (left: string) =>
    scores[0] === 0 && scores[1] === 1 ? left : `I(${left} > ${printNumber(scores[0])})`;
  const formula = isBinary ? withResponse(response.formula, binary) : response.formula;
  return {
    ...subject,
    ...evidenceOf(0, 0),
    fundamental: true,
    claim: `${label} is a score`,
    explain: () => ({
      message: `The response ${label} takes only ${scores.length} values, from ${brief(scores[0])} to ${brief(scores[scores.length - 1])}, and the model takes it as continuous.`,
      effect: { value: scores.length, measure: "distinct values of the response", negligible: false },
      advice: "The mean may still be well described, but the errors' distribution and prediction intervals are not.",
    }),
    remedies: () => [
      ...withFamily(response, isBinary ? "binomial" : "ordinal", { formula, logJacobian }),
      ...(isBinary ? [] : withFamily(response, "ordinal", { link: "probit", logJacobian })),
      ...(isBinary || scores[0] !== 0 ? [] : countRemedies(response)),
    ],
    rivals: true,
  };
}

/**
 * The rows at the first of some ascending values, and the chance of so many. A smooth density, however it is rounded,
 * puts no more rows at its last value than at each of the next ones in.
 */
function pileAt(sorted: Float64Array): { count: number; p: number } {
  const count = countUpTo(sorted, sorted[0]);
  let [end, values] = [count, 1];
  for (; values <= NEIGHBOURS && end < sorted.length; values++) end = countUpTo(sorted, sorted[end]);
  return { count, p: values > 1 ? incompleteBeta(1 / values, count, end - count + 1) : 1 };
}

function pileResult(response: CheckedResponse, sorted: Float64Array): TestResult {
  const { y, coding } = response.design;
  const { label } = coding.response;
  const ends = [
    { side: "lower", word: "lowest", limit: sorted[0], ...pileAt(sorted) },
    { side: "upper", word: "highest", limit: sorted[sorted.length - 1], ...pileAt(sorted.map((y) => -y).reverse()) },
  ].map((end) => ({ ...end, count: y.reduce((total, value) => total + +(value === end.limit), 0) }));
  const least = Math.min(...ends.map(({ p }) => p));
  const piled = ends.filter(({ p }) => p < PILED || p === least);
  const count = piled.reduce((total, end) => total + end.count, 0);
  // A piled row's density is turned into a probability over the step to which the response is recorded.
  const logJacobian = -count * Math.log(resolutionOf(sorted));
  const limits = piled.map(({ side, limit }) => `${side} = ${limit}`).join(", ");
  const formula = withResponse(response.formula, (left) => `censor(${left}, ${limits})`);
  const isAtZero = piled.length === 1 && piled[0].side === "lower" && piled[0].limit === 0;
  const where = piled.map((end) => `${counted(end.count, "row")} at its ${end.word} value, ${brief(end.limit)}`);
  return {
    ...subject,
    ...evidenceOf(2 * least, count),
    fundamental: true,
    claim: `${label} is piled at a limit`,
    explain: () => ({
      message: `The response ${label} is piled at a limit: it has ${where.join(", and ")}.`,
      effect: { value: count / y.length, measure: "share of the rows at a limit", negligible: count < 0.01 * y.length },
      advice: "If these values stand for anything beyond the limit, the effects are understated.",
    }),
    remedies: () => [
      { change: { formula, method: undefined, df: undefined }, logJacobian },
      ...(isAtZero ? [...withFamily(response, "tweedie", { logJacobian }), ...countRemedies(response)] : []),
    ],
    rivals: true,
  };
}

/** The chance that no row falls beyond each end of the range, from each row's prediction by the others. */
function rangeResult(response: CheckedResponse, resolution: number): TestResult {
  const { design, parameters } = response;
  const working = response.workingModel();
  const shares = working.residualVariances();
  const variances = errorVariances(errorDesign(design), parameters);
  const limits = extent(design.y);
  const [logChances, expected] = [new Float64Array(2), new Float64Array(2)];
  working.order.forEach((row, j) => {
    if (!(shares[j] > 1e-6)) return;
    const sd = Math.sqrt(variances[row] / shares[j]);
    const mean = design.y[row] - (sd * working.residuals[j]) / Math.sqrt(shares[j]);
    for (let end = 0; end < 2; end++) {
      const room = ((end ? limits[1] - mean : mean - limits[0]) + resolution / 2) / sd;
      if (room > 7) continue;
      // A row that was itself extreme can be predicted beyond the limit, and is not let count for more than a coin.
      const logInside = logNormalCdf(Math.max(room, 0));
      logChances[end] += logInside;
      expected[end] -= Math.expm1(logInside);
    }
  });
  const end = logChances[0] < logChances[1] ? 0 : 1;
  const { label } = design.coding.response;
  const beyond = end ? "above" : "below";
  return {
    ...subject,
    ...evidenceOf(2 * Math.exp(logChances[end]), -2 * logChances[end]),
    claim: `${label} is bounded, or piled at a limit`,
    explain: () => ({
      message: `The response ${label} seems bounded: no row is ${beyond} ${brief(limits[end])}, where the model expects ${rounded(expected[end])} to be.`,
      effect: {
        value: expected[end] / design.y.length,
        measure: "share of the rows that the model expects beyond the data's range",
        negligible: expected[end] < 0.005 * design.y.length,
      },
      advice: "Prediction intervals will reach values that cannot occur: try another scale or family.",
    }),
    remedies: () => otherScales(response),
    rivals: true,
  };
}
