import { MODEL_OPTIONS } from "../options/model-specs.js";
import { READ_OPTIONS } from "../options/reading.js";
import { THREADS } from "../options/spec.js";
import { ACCURACY_OPTIONS } from "../prognosis/options.js";
import type { Arguments, CommandFlag } from "./arguments.js";
import { runFit } from "./fit.js";
import * as flags from "./flags.js";

export interface Command {
  operands: string;
  operandCount: [least: number, most: number];
  summary: string;
  details?: string;
  /** Flags under the titles that the help shows. */
  groups: Record<string, readonly CommandFlag[]>;
  examples: string[];
  run(parsed: Arguments): Promise<number>;
}

const DATA =
  "DATA is a CSV, TSV, xlsx, Stata, SPSS, SAS transport, Parquet, Arrow or JSON file with a row for each observation, or - for standard input.";

const fit: Command = {
  operands: "DATA",
  operandCount: [1, 1],
  summary: "Fit a mixed model, and check it.",
  details: DATA,
  groups: {
    Model: [...MODEL_OPTIONS.mixed, flags.PARAMETERS_FLAG],
    Output: flags.OUTPUT_FLAGS,
    Answers: flags.MIXED_ANSWER_FLAGS,
    Reading: READ_OPTIONS,
  },
  examples: [
    "mixlens fit sleepstudy.csv --formula 'Reaction ~ Days + (Days | Subject)' --report report.html",
    "mixlens fit sleepstudy.csv --formula 'Reaction ~ Days + (Days | Subject)' --intervals profile",
    "mixlens fit toenail.csv --formula 'outcome ~ treatment * time + (1 | patientID)' \\\n    --family binomial --by treatment --at time=6 --rows rows.csv",
  ],
  run: ({ operands, values }) => runFit("mixed", operands[0], values),
};

const joint: Command = {
  operands: "DATA",
  operandCount: [1, 1],
  summary: "Fit a joint model of markers and an event, and check it.",
  details: DATA,
  groups: {
    Model: MODEL_OPTIONS.joint,
    Output: [...flags.OUTPUT_FLAGS, flags.SUBJECTS_FLAG],
    Answers: flags.JOINT_ANSWER_FLAGS,
    Reading: flags.JOINT_READ_FLAGS,
  },
  examples: [
    "mixlens joint pbcseq.csv --formula 'log(bili) ~ day + (day | id)' --time day \\\n    --event 'Surv(futime, status == 2) ~ age' --save model.json",
    "mixlens joint pbcseq.csv --formula 'log(bili) ~ day + (day | id)' --time day \\\n    --event 'Surv(futime, status) ~ age' --censored 0 --landmark 730 --horizon 1825",
  ],
  run: ({ operands, values }) => runFit("joint", operands[0], values),
};

const predict: Command = {
  operands: "MODEL DATA",
  operandCount: [2, 2],
  summary: "Give fitted means or risks for new rows, as CSV.",
  details: "MODEL is a file that --save wrote.",
  groups: {
    "Fitted means": flags.MEAN_FLAGS,
    "Risks, from a joint model": flags.RISK_FLAGS,
    Output: flags.PREDICT_FLAGS,
    Reading: flags.JOINT_READ_FLAGS,
  },
  examples: [
    "mixlens predict model.json visits.csv --window 365,730",
    "mixlens predict model.json new.csv --target marginal --out means.csv",
  ],
  run: async (parsed) => (await import("./predict.js")).runPredict(parsed),
};

const validate: Command = {
  operands: "MODEL DATA",
  operandCount: [2, 2],
  summary: "Score a saved joint model on other subjects.",
  details: "MODEL is a file that --save wrote. DATA has the other subjects' visits and outcomes.",
  groups: {
    Scores: ACCURACY_OPTIONS.filter(({ name }) => !["data", "folds", "seed"].includes(name)),
    Output: [{ ...flags.JSON_FLAG, help: "print JSON in place of the tables" }],
    Reading: flags.JOINT_READ_FLAGS,
  },
  examples: ["mixlens validate model.json pbcseq.csv --landmark 730 --horizon 1825"],
  run: async (parsed) => (await import("./validate.js")).runValidate(parsed),
};

const compare: Command = {
  operands: "DATA",
  operandCount: [1, 1],
  summary: "Compare models by likelihood ratio, AIC and BIC.",
  details: "Repeat --formula for mixed models that differ only in that, or separate any models by --vs.",
  groups: {
    Models: [flags.VERSUS_FLAG, ...flags.EITHER_MODEL_FLAGS],
    Output: [flags.JSON_FLAG, THREADS],
    Reading: flags.JOINT_READ_FLAGS,
  },
  examples: [
    "mixlens compare sleepstudy.csv --formula 'Reaction ~ Days + (1 | Subject)' \\\n    --formula 'Reaction ~ Days + (Days | Subject)'",
    "mixlens compare owls.csv --formula 'SiblingNegotiation ~ 1 + (1 | Nest)' --family poisson \\\n    --vs --family negbin --vs --family negbin --zero '~ 1'",
  ],
  run: async (parsed) => (await import("./compare.js")).runCompare(parsed),
};

const example: Command = {
  operands: "[joint]",
  operandCount: [0, 1],
  summary: "Run an example, and write its report in this folder.",
  groups: { Output: flags.OUTPUT_FLAGS },
  examples: ["mixlens example", "mixlens example joint"],
  run: async (parsed) => (await import("./example.js")).runExample(parsed),
};

const ui: Command = {
  operands: "",
  operandCount: [0, 0],
  summary: "Open the workbench in a browser.",
  details: "It is one HTML file, which runs from the disk and sends nothing anywhere.",
  groups: { Options: flags.UI_FLAGS },
  examples: ["mixlens ui"],
  run: async (parsed) => (await import("./ui.js")).runUi(parsed),
};

export const COMMANDS = new Map(Object.entries({ example, fit, joint, predict, validate, compare, ui }));
