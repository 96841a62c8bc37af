import { DIAGNOSE_OPTIONS, type DiagnoseOptions, type Diagnosis } from "../checks/diagnosis.js";
import type { Sensitivity } from "../checks/sensitivity.js";
import { InputError } from "../errors.js";
import type { Averages } from "../inference/averages.js";
import type { ModelKind } from "../options/model.js";
import { checkAgainst, LEVEL_OPTION, type OptionSpec } from "../options/spec.js";
import type { AverageSurvival } from "../prognosis/average-survival.js";
import type { Accuracy } from "../prognosis/validation.js";

export interface ReportOptions extends DiagnoseOptions {
  /** The heading. By default it names the response and the file. */
  title?: string;
  /** Whose data these are. */
  credit?: string;
  /** Of the parameters' intervals; 0.95 by default. */
  level?: number;
  /** What `diagnose()` gave, so that it is not run again. */
  diagnosis?: Diagnosis;
  /** What `sensitivity()` gave, to show after the estimates. */
  sensitivity?: Sensitivity;
  /** What `averages()` gave, to plot. */
  means?: Averages;
  /** What `averageSurvival()` gave, to draw beside Kaplan–Meier. */
  survival?: AverageSurvival;
  /** What `accuracy()` gave, for a joint model. By default, predictions are scored in sample. */
  accuracy?: Accuracy;
}

/** The options that are results of other calls: the call, and a list that its result has. */
const RESULTS = {
  diagnosis: ["diagnose", "findings"],
  sensitivity: ["sensitivity", "steps"],
  means: ["averages", "means"],
  survival: ["averageSurvival", "estimates"],
  accuracy: ["accuracy", "causes"],
};

const SPECS: OptionSpec[] = [
  ...DIAGNOSE_OPTIONS,
  LEVEL_OPTION,
  ...["title", "credit"].map((name): OptionSpec => ({ name, type: "text", help: "" })),
  ...Object.keys(RESULTS).map((name): OptionSpec => ({ name, type: "table", help: "" })),
];

export function checkReportOptions(kind: ModelKind, options: ReportOptions): void {
  if (typeof options === "string") throw new InputError("report gives HTML text and writes no file.");
  checkAgainst(SPECS, options);
  for (const [name, [call, list]] of Object.entries(RESULTS)) {
    const result = (options as Record<string, Record<string, unknown> | undefined>)[name];
    if (result && !Array.isArray(result[list]))
      throw new InputError(`Option ${name} takes what await model.${call}() gives.`);
  }
  if (options.survival && kind === "mixed") throw new InputError("Option survival is for joint models.");
  if (options.accuracy && kind === "mixed") throw new InputError("Option accuracy is for joint models.");
}
