import { MODEL_OPTIONS } from "../options/specs.js";
import { READ_OPTIONS } from "../table/read-options.js";
import type { Arguments, Flag } from "./arguments.js";
import { runFit } from "./fit.js";

export interface Command {
  operands: string;
  operandCount: [least: number, most: number];
  summary: string;
  details?: string;
  /** Flags under the titles that the help shows. */
  groups: Record<string, readonly Flag[]>;
  examples: string[];
  run(parsed: Arguments): Promise<number>;
}

const OUTPUT: Flag[] = [
  { name: "json", type: "switch", help: "print { statistics, parameters } in place of the summary" },
  { name: "rows", type: "text", placeholder: "file", help: "write each row's fitted means and residuals as CSV" },
  { name: "save", type: "text", placeholder: "file", help: "write the model as JSON, for mixlens predict" },
  { name: "saveEffects", type: "switch", help: "include each cluster's id and effects in the saved model" },
  { name: "level", type: "number", default: "0.95", help: "the level of intervals" },
  {
    name: "parameters",
    type: "text",
    placeholder: "file",
    help: "take the estimates from this table or JSON file, and fit nothing",
  },
];

export const COMMANDS = new Map<string, Command>(
  Object.entries<Command>({
    fit: {
      operands: "DATA",
      operandCount: [1, 1],
      summary: "Fit a mixed model, and check it.",
      groups: { Model: MODEL_OPTIONS.mixed, Output: OUTPUT, Reading: READ_OPTIONS },
      examples: ["mixlens fit sleepstudy.csv --formula 'Reaction ~ Days + (Days | Subject)'"],
      run: ({ operands, values }) => runFit("mixed", operands[0], values),
    },
  }),
);
