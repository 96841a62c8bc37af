import type { CheckName, CheckSubject, NotRun } from "./diagnosis.js";
import type { Examination } from "./examination.js";
import { adjustForFamily } from "./score-tests/multiplicity.js";
import { includesTest, isSameSubject, notRunBecause, OF_COVARIANCE, type TestResult } from "./test-result.js";
import type { TimeLimit } from "./time-limit.js";

/** The chance of a false flag that the tests share. It is under 5% because their p values are approximate. */
export const LEVEL = 0.045;

/** A check's first few tests get a full share of the level each. Past them its total grows as the root of their number. */
const FULL_SHARES = 3;
/** The checks whose tests get more or less than one share. */
const SHARES: Partial<Record<CheckName, number>> = {
  // A response of the wrong type gives a tiny p and needs almost none.
  "response-type": 0.1,
  // The commonest faults of the covariance have tests of their own.
  covariance: 0.5,
  // This fault hardly moves a coefficient.
  "effects-variance": 0.5,
  // These bias the coefficients themselves, and are seen only through the clusters or the events, which are few.
  "cluster-confounding": 2,
  "proportional-hazards": 2,
  // So is a wrong baseline, and its one test has to look along the whole of time.
  baseline: 4,
};
/** Where a test of a response's covariance has a p below this, the tests of its mean no longer rely on that covariance. */
const SUSPECT = 0.005;

/** A model's tests, judged together. */
export interface Assessment {
  /** The strongest first. */
  results: TestResult[];
  adjusted: Map<TestResult, number>;
  flagged: TestResult[];
  notRun: NotRun[];
}

/** So that a long formula, with its many tests of each term, does not starve the faults that are tested once. */
function sharesOf(results: TestResult[]): number[] {
  const counts = new Map<CheckName, number>();
  for (const { check, share = 1 } of results) counts.set(check, (counts.get(check) ?? 0) + Math.min(share, 1));
  return results.map(
    ({ check, share = 1 }) =>
      share * (SHARES[check] ?? 1) * Math.min(1, Math.sqrt(FULL_SHARES / (counts.get(check) ?? 1))),
  );
}

/** Runs every check, and decides which are flagged. */
export async function assess(examination: Examination, limit: TimeLimit): Promise<Assessment> {
  const run = await examination.runTests(limit);
  const results = run.results.filter(({ p }) => p >= 0);
  const failed = run.results.filter(({ p }) => !(p >= 0));
  const suspects = results.filter(({ check, p }) => OF_COVARIANCE.includes(check) && p < SUSPECT);
  for (const result of results) {
    const strengths = suspects.filter(({ marker }) => marker === result.marker).map(({ strength }) => strength);
    const robust = result.p < LEVEL && strengths.length > 0 && result.robust?.(Math.max(...strengths));
    if (robust && robust.p > result.p) Object.assign(result, { p: robust.p, strength: robust.strength });
  }
  results.sort((a, b) => b.strength - a.strength);
  const shares = sharesOf(results);
  const adjusted = adjustForFamily(results.map(({ p, combination }, k) => ({ p, share: shares[k], combination })));
  // A flag that is put down to outliers flags them too. That adds a flag only to a model that has one, so the level holds.
  for (const [k, { yieldsTo }] of results.entries()) {
    const place = yieldsTo?.check === "outliers" ? results.indexOf(yieldsTo) : -1;
    if (place >= 0 && adjusted[k] < LEVEL) adjusted[place] = Math.min(adjusted[place], adjusted[k]);
  }
  return {
    results,
    adjusted: new Map(results.map((result, k) => [result, adjusted[k]])),
    flagged: results.filter((_, k) => adjusted[k] < LEVEL),
    notRun: [...run.notRun, ...failed.map((result) => notRunBecause(result, "its statistic could not be computed"))],
  };
}

/**
 * Whether a model is clear of a fault. A check that did not run has cleared nothing. One that is neither run nor listed
 * as not run is one that the model leaves no room for, as when it has the random slope in question.
 */
export const isClearOf = ({ flagged, notRun }: Assessment, subject: CheckSubject): boolean =>
  !flagged.some((result) => isSameSubject(result, subject)) && !notRun.some((each) => includesTest(each, subject));
