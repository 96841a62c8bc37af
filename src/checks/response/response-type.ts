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

/**
 * A response with up to `certain` values is a score. One with up to `possible`, as from 0 to 10, may be a rounded
 * measurement, and is taken as a score only if it is piled at an end or stops short of the model's range.
 */
const SCORE_VALUES = { certain: 7, possible: 11 };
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
  const { y, censoring } = response.design;
  if (response.family.censored) {
    const open = [endOf(y, "lower"), endOf(y, "upper")].filter((_, k) => !censoring?.includes(k ? 1 : -1));
    return open.length > 0 ? [pileResult(response, open)] : [];
  }
  if (response.hasPointMass) return [];
  const scores = distinctValues(y, Math.min(SCORE_VALUES.possible, y.length / ROWS_PER_SCORE));
  if (!scores) return [limitResult(response)];
  // A continuous model gives so few values no chance at all.
  const { p, strength } = scores.length > SCORE_VALUES.certain ? limitResult(response) : evidenceOf(0, 0);
  return [{ ...scoreResult(response, scores), p, strength }];
}

function limitResult(response: CheckedResponse): TestResult {
  const { y } = response.design;
  const ends = [endOf(y, "lower"), endOf(y, "upper")];
  const piled = pileResult(response, ends);
  // A row's error stands apart from the others' only when they are independent and normal.
  const hasRange = response.isLinear && !response.design.serial && piled.p > PILED;
  if (!hasRange) return piled;
  const ranged = rangeResult(response, ends, resolutionOf(sortedSample(y)));
  const least = ranged.p < piled.p ? ranged : piled;
  return { ...least, ...evidenceOf(2 * least.p, least.strength) };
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

function scoreResult(response: CheckedResponse, scores: number[]): Omit<TestResult, "p" | "strength"> {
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

/** The least or the greatest value of a response. */
interface End {
  side: "lower" | "upper";
  limit: number;
  /** The rows that have it, and the chance of so many. */
  count: number;
  p: number;
  /** The distance to the next value. */
  step: number;
}

/** A smooth density, however it is rounded, puts no more rows at its last value than at each of the next ones in. */
function endOf(y: Float64Array, side: End["side"]): End {
  const sorted = sortedSample(side === "lower" ? y : y.map((value) => -value));
  const limit = extent(y)[side === "lower" ? 0 : 1];
  const sampled = countUpTo(sorted, sorted[0]);
  let [end, values] = [sampled, 1];
  for (; values <= NEIGHBOURS && end < sorted.length; values++) end = countUpTo(sorted, sorted[end]);
  return {
    side,
    limit,
    count: y.reduce((total, value) => total + +(value === limit), 0),
    p: values > 1 ? incompleteBeta(1 / values, sampled, end - sampled + 1) : 1,
    step: sorted[sampled] - sorted[0] || 0,
  };
}

/** The models that give some ends a probability of their own. That compares with a density times the step to the next value. */
function limitRemedies(response: CheckedResponse, ends: End[]): Remedy[] {
  const logJacobian = -ends.reduce((total, { count, step }) => total + count * Math.log(step), 0);
  const limits = ends.map(({ side, limit }) => `${side} = ${limit}`).join(", ");
  const formula = withResponse(response.formula, (left) =>
    response.family.censored ? `${left.slice(0, -1)}, ${limits})` : `censor(${left}, ${limits})`,
  );
  const isAtZero = !response.family.censored && ends.length === 1 && ends[0].side === "lower" && ends[0].limit === 0;
  const isShare = isAtZero && extent(response.design.y)[1] < 1;
  const hurdles = isShare ? withFamily(response, "beta", { logJacobian }) : [];
  return [
    ...hurdles.map((remedy) => ({ ...remedy, change: { ...remedy.change, zero: "~ 1" } })),
    { change: { formula, method: undefined, df: undefined }, logJacobian },
    ...(isAtZero ? [...withFamily(response, "tweedie", { logJacobian }), ...countRemedies(response)] : []),
  ];
}

function pileResult(response: CheckedResponse, ends: End[]): TestResult {
  const { y, coding } = response.design;
  const { label } = coding.response;
  const least = Math.min(...ends.map(({ p }) => p));
  const piled = ends.filter(({ p }) => p < PILED || p === least);
  const count = piled.reduce((total, end) => total + end.count, 0);
  const where = piled.map(
    (end) =>
      `${counted(end.count, "row")} at its ${end.side === "lower" ? "lowest" : "highest"} value, ${brief(end.limit)}`,
  );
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
    remedies: () => limitRemedies(response, piled),
    rivals: true,
  };
}

/** The chance that no row falls beyond each end of the range, from each row's prediction by the others. */
function rangeResult(response: CheckedResponse, ends: End[], resolution: number): TestResult {
  const { design, parameters } = response;
  const working = response.workingModel();
  const shares = working.residualVariances();
  const variances = errorVariances(errorDesign(design), parameters);
  const limits = ends.map(({ limit }) => limit);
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
    remedies() {
      const reached = ends.filter(({ count }) => count > NEIGHBOURS);
      return [...otherScales(response), ...(reached.length > 0 ? limitRemedies(response, reached) : [])];
    },
    rivals: true,
  };
}
