import type { Design } from "../model/design.js";
import type { Parameters } from "../model/parameters.js";
import type { JointOptions, MixedOptions, Plain } from "../options/model.js";
import type { CheckName, CheckSubject, Finding, NotRun } from "./diagnosis.js";
import type { Evidence, ScoreCombination } from "./score-tests/evidence.js";
import { TITLES } from "./wording.js";

/** A change of options that may mend a fault. With several markers, `formula`, `family` and `link` are the marker's. */
export interface Remedy {
  change: Partial<Plain<MixedOptions> & Omit<Plain<JointOptions>, keyof MixedOptions>>;
  /** What puts the new log-likelihood on the old response's scale: Σ log |dy′/dy| for a transformed response. */
  logJacobian?: number;
  /** Among rivals: it is slow to fit and seldom the best, so it is tried only if the others leave the flag. */
  isFallback?: boolean;
}

/** Some options with a change. One that must go is set to `undefined`, so that the result can be spread over them. */
export const changed = <Options extends object>(options: Options, change: object): Options => ({
  ...options,
  ...Object.fromEntries(Object.entries(change).filter(([name, value]) => value !== undefined || name in options)),
});

/** A response as the model with the fix has it. */
export interface MendedResponse {
  design: Design;
  parameters: Parameters;
}

export type Explanation = Pick<Finding, "message" | "effect" | "advice" | "rows" | "clusters">;

/** One test's result. What only a flagged test needs is left to functions, so that the others do not pay for it. */
export interface TestResult extends Evidence, CheckSubject, Pick<Finding, "target"> {
  /** Completes "No sign that …". */
  claim: string;
  explain(mended?: MendedResponse): Explanation;
  /** The simplest first. The first that clears the flag is offered, or with `rivals` the one that fits best. */
  remedies?(): Remedy[];
  rivals?: boolean;
  /** A test that describes the same fault better, if both are flagged. */
  yieldsTo?: TestResult;
  /** The fault undermines the other checks of its response, so it comes before them. */
  fundamental?: boolean;
  /** For a test of the mean: the evidence that is left if the model's covariance is not trusted, given the strength
   * of the evidence against that. */
  robust?(suspicion: number): Evidence;
  /** Its share of the level, beside that of its check's other tests. By default 1. */
  share?: number;
  /** Absent if the test is to be taken as independent of the others, which errs on the safe side. */
  combination?: ScoreCombination;
}

/** The `share` of a test of the fitted value, where the tests of the predictors that make it up see much the same faults. */
export const OVERLAPPING = 0.5;

/** All that the checks of a model gave. */
export interface TestRun {
  results: TestResult[];
  notRun: NotRun[];
}

/** The check that sees every fault of the covariance. Its own remedies are tried if no other flag's fix clears it. */
export const OMNIBUS: CheckName = "covariance";

/** Checks that almost any fault trips, so a fix that clears them is the better lead. */
export const GENERAL: CheckName[] = [
  "error-distribution",
  "effects-distribution",
  "outliers",
  "response-type",
  OMNIBUS,
];

/** Checks of how the rows vary and covary. Such a fault distorts standard errors, and tests of the mean. */
export const OF_COVARIANCE: CheckName[] = [
  "variance",
  "cluster-variance",
  "effects-variance",
  "dispersion",
  "random-slope",
  "group-interaction",
  "serial-correlation",
  "covariance",
];

const SUBJECT_FIELDS = ["check", "term", "group", "marker", "response", "cause", "submodel"] as const;

/** The fields that say what a check is aimed at, without those that are undefined. */
export const subjectOf = (source: CheckSubject): CheckSubject => ({
  ...Object.fromEntries(SUBJECT_FIELDS.flatMap((name) => (source[name] === undefined ? [] : [[name, source[name]]]))),
  check: source.check,
});

/** A fix may put a response on another scale, which changes its name and leaves it the same marker. */
const IDENTIFYING_FIELDS = SUBJECT_FIELDS.filter((name) => name !== "response");

export const isSameSubject = (first: CheckSubject, second: CheckSubject): boolean =>
  IDENTIFYING_FIELDS.every((name) => first[name] === second[name]);

/** Whether a check that did not run includes this test. One that names no term, say, includes those of every term. */
export const includesTest = (skipped: CheckSubject, test: CheckSubject): boolean =>
  skipped.submodel === test.submodel &&
  IDENTIFYING_FIELDS.every((name) => skipped[name] === undefined || skipped[name] === test[name]);

export const notRunBecause = (subject: CheckSubject, reason: string): NotRun => ({
  ...subjectOf(subject),
  title: TITLES[subject.check],
  reason,
});
