import type { Control } from "../control.js";
import type { Fit } from "../inference/fits.js";
import type { MixedCoding } from "../model/design.js";
import type { Diagnosis, ModelOptions } from "./diagnosis.js";
import type { MendedResponse, Remedy, TestRun } from "./test-result.js";
import type { TimeLimit } from "./time-limit.js";

/** The clusters' tables, and whatever else the reader should know. */
export type Survey = Pick<Diagnosis, "clusters" | "notes" | "remarks">;

/** A model that is coded and not yet fitted. */
export interface PreparedModel {
  /** Of each response. */
  codings: MixedCoding[];
  fit(control: Control): Promise<Examination>;
}

/** A fitted model of either kind, as the diagnosis sees it. Nothing costly is computed until it is asked for. */
export interface Examination {
  fit: Fit;
  /** The unrestricted log-likelihood, so that models with different means compare. NaN where there is none. */
  logLik(): number;
  /** About what a refit costs, in rows of a Gaussian model with one grouping factor. */
  work: number;
  runTests(limit: TimeLimit): Promise<TestRun>;
  /** The whole options with a remedy applied to the 1-based marker. */
  optionsWith(remedy: Remedy, marker?: number): ModelOptions;
  /** Codes the same data for other options. It throws if they are refused. */
  prepare(options: ModelOptions): PreparedModel;
  responseOf(marker?: number): MendedResponse;
  survey(limit: TimeLimit): Promise<Survey>;
}

export async function examine(fit: Fit): Promise<Examination> {
  return fit.kind === "mixed"
    ? (await import("./mixed.js")).examineMixed(fit)
    : (await import("./joint.js")).examineJoint(fit);
}
