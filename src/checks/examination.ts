import type { Control } from "../control.js";
import { InputError } from "../errors.js";
import type { CheckName, Diagnosis, ModelOptions } from "./diagnosis.js";
import type { FittedResponse, Remedy, TestResult } from "./test-result.js";

/** The clusters' tables, and whatever else the reader should know. */
export type Survey = Pick<Diagnosis, "clusters" | "notes">;

/** A fitted model of either kind, as the diagnosis sees it. */
export interface Examination {
  /** The unrestricted log-likelihood, so that models with different means compare. NaN where there is none. */
  logLik: number;
  parameterCount: number;
  converged: boolean;
  /** About what a refit costs, in rows of a Gaussian model with one grouping factor. */
  work: number;
  runTests(control: Control, wanted?: Set<CheckName>): Promise<TestResult[]>;
  /** The whole options with a remedy applied, or undefined if this kind of model cannot take it. */
  optionsWith(remedy: Remedy, result: TestResult): ModelOptions | undefined;
  refit(options: ModelOptions, control: Control): Promise<Examination>;
  /** The response that a result is about. */
  responseOf(result: TestResult): FittedResponse;
  survey(control: Control): Promise<Survey>;
}

/** For a refit, whose steps are no progress of the diagnosis. */
export const quietly = ({ signal, threads }: Control): Control => ({ signal, threads });

/** The result, or undefined if the data cannot carry the model that is tried. */
export async function unlessRefused<Result>(attempt: () => Promise<Result>): Promise<Result | undefined> {
  try {
    return await attempt();
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
