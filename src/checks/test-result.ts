import type { Design } from "../model/design.js";
import type { Parameters } from "../model/parameters.js";
import type { JointOptions, MixedOptions, Plain } from "../options/model.js";
import type { CheckName, Finding } from "./diagnosis.js";
import type { Evidence } from "./score-tests/evidence.js";

/** A change of options that may mend a fault. With several markers, `formula`, `family` and `link` are the marker's. */
export interface Remedy {
  change: Partial<Plain<MixedOptions> & Omit<Plain<JointOptions>, keyof MixedOptions>>;
  /** Σ log |dy′/dy|, when the response is transformed. */
  logJacobian?: number;
}

/** A response as the model with the fix has it. */
export interface FittedResponse {
  design: Design;
  parameters: Parameters;
}

export type Explanation = Pick<Finding, "message" | "effect" | "advice" | "rows" | "clusters">;

/** One test's result. What only a flag needs is left to functions. */
export interface TestResult
  extends Evidence,
    Pick<Finding, "check" | "term" | "group" | "marker" | "cause" | "submodel" | "target"> {
  /** Completes "No sign that …". */
  claim: string;
  explain(mended?: FittedResponse): Explanation;
  /** The simplest first. The first that clears the flag is offered, or with `rivals` the one that fits best. */
  remedies?(): Remedy[];
  rivals?: boolean;
  /** Its remedy is certain to fit and to clear it, and has no bearing on the `GENERAL` checks. */
  sure?: boolean;
  /** A result that tells the same story better, if both are flagged. */
  yieldsTo?: TestResult;
}

/** Checks that almost any fault trips, so a fix that clears them is the better lead. */
export const GENERAL: CheckName[] = ["error-distribution", "effects-distribution", "outliers"];

export const keyOf = ({ check, term, group, marker, cause, submodel }: TestResult): string =>
  JSON.stringify([check, term, group, marker, cause, submodel]);
