import type { Diagnosis } from "../../checks/diagnosis.js";
import { InputError } from "../../errors.js";
import type { Averages, Explained, Intervals, MarginalCoefficients, TermTest } from "../../inference/index.js";
import { checkAgainst, LEVEL_OPTION, type OptionSpec } from "../../options/spec.js";
import type { AverageSurvival } from "../../prognosis/average-survival.js";

export const TABLE_FORMATS = ["docx", "xlsx", "csv"] as const;

/** Results of other calls, each of which adds its tables, and its sentence to the methods paragraph. */
export interface Results {
  means?: Averages;
  /** By default, those of type 2. */
  tests?: TermTest[];
  intervals?: Intervals;
  marginalCoefficients?: MarginalCoefficients;
  explained?: Explained;
  survival?: AverageSurvival;
  /** It adds only a sentence. */
  diagnosis?: Diagnosis;
}

export interface TablesOptions extends Results {
  format: (typeof TABLE_FORMATS)[number];
  /** Of the parameters' intervals; 0.95 by default. */
  level?: number;
}

/** For each result, the call that gives it, and a list that it has unless it is one. */
const SOURCES: Record<keyof Results, [call: string, list?: string]> = {
  means: ["averages", "means"],
  tests: ["termTests"],
  intervals: ["intervals", "parameters"],
  marginalCoefficients: ["marginalCoefficients", "marginal"],
  explained: ["explained", "random"],
  survival: ["averageSurvival", "estimates"],
  diagnosis: ["diagnose", "findings"],
};

export function checkTablesOptions(options: TablesOptions): void {
  const specs: OptionSpec[] = [
    { name: "format", type: "choice", choices: TABLE_FORMATS, required: true, help: "docx, xlsx or csv" },
    LEVEL_OPTION,
    ...Object.keys(SOURCES).map((name): OptionSpec => ({ name, type: "table", help: "" })),
  ];
  checkAgainst(specs, options ?? {});
  for (const [name, [call, list]] of Object.entries(SOURCES)) {
    const result = options[name as keyof Results] as Record<string, unknown> | undefined;
    if (result && !Array.isArray(list ? result[list] : result))
      throw new InputError(`Option ${name} takes what await model.${call}() gives.`);
  }
}
