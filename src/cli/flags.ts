import { DIAGNOSE_OPTIONS } from "../checks/diagnosis.js";
import { AVERAGE_OPTIONS, INTERVAL_OPTIONS, TERM_TEST_OPTIONS } from "../inference/options.js";
import { EPISODES_SHEET, EVENTS_SHEET } from "../options/command-line.js";
import { MODEL_OPTIONS } from "../options/model-specs.js";
import { READ_OPTIONS } from "../options/reading.js";
import { LEVEL_OPTION, type OptionSpec, THREADS } from "../options/spec.js";
import { SCALE } from "../prediction/original-scale.js";
import { ACCURACY_OPTIONS, AVERAGE_SURVIVAL_OPTIONS, SURVIVAL_OPTIONS } from "../prognosis/options.js";
import type { CommandFlag } from "./arguments.js";

const file = (name: string, help: string): CommandFlag => ({ name, type: "text", placeholder: "file", help });

/** An option of the library as a flag, with what differs in the command. */
const flagFor = (specs: OptionSpec[], name: string, changes: Partial<CommandFlag>): CommandFlag => ({
  ...(specs.find((spec) => spec.name === name) as OptionSpec),
  required: false,
  ...changes,
});

export const JSON_FLAG: CommandFlag = { name: "json", type: "switch", help: "print JSON in place of the summary" };

export const OUTPUT_FLAGS: CommandFlag[] = [
  { ...JSON_FLAG, help: "print { statistics, parameters }, and any answers asked for, in place of the summary" },
  file("rows", "write each row's three fitted means and residuals as CSV"),
  file("report", "write the report, one self-contained HTML file"),
  file("tables", "write the estimates, means, contrasts and tests as a .docx, .xlsx or .csv file"),
  file("save", "write the model as JSON, for mixlens predict"),
  {
    name: "saveEffects",
    type: "switch",
    needs: ["save"],
    help: "put each cluster's id and effects in the saved model",
  },
  { name: "diagnose", type: "switch", help: "add the findings to --json, which otherwise runs no checks" },
  { name: "noDiagnose", type: "switch", help: "leave the findings out of the summary" },
  { name: "sensitivity", type: "switch", help: "follow the findings' fixes, and say how far the estimates move" },
  {
    name: "sensitivityTerm",
    type: "text",
    list: "only",
    placeholder: "term",
    needs: ["sensitivity"],
    help: "a coefficient to follow, if not those that move most",
  },
  flagFor(DIAGNOSE_OPTIONS, "timeLimit", { placeholder: "seconds", help: "the most seconds to spend on trying fixes" }),
  LEVEL_OPTION,
];

export const PARAMETERS_FLAG = file("parameters", "fit nothing: take the estimates from this table or JSON file");
export const SUBJECTS_FLAG = file("subjects", "write each subject's cumulative hazard and martingale residual as CSV");

/** The flags that set columns, and so ask for means. */
const SETTERS = ["by", "at", "contrast"];

const ANSWER_FLAGS: CommandFlag[] = [
  { name: "means", type: "switch", help: "population-averaged means; --by, --at and --contrast imply it" },
  flagFor(AVERAGE_OPTIONS, "by", { list: "only" }),
  { name: "at", type: "pairs", placeholder: "column=a,b", help: "give means at these values" },
  flagFor(AVERAGE_OPTIONS, "compare", { name: "contrast", list: "only" }),
  {
    name: "contrastWeights",
    type: "pairs",
    placeholder: "name=w,w",
    needs: SETTERS,
    help: "a contrast of your own, with a weight for each mean in turn, such as trend=-1,0,1",
  },
  flagFor(AVERAGE_OPTIONS, "pairs", { needs: SETTERS }),
  flagFor(AVERAGE_OPTIONS, "adjust", { needs: SETTERS }),
  flagFor(AVERAGE_OPTIONS, "slope", {}),
  flagFor(AVERAGE_OPTIONS, "over", { needs: ["means", "slope", ...SETTERS] }),
  {
    name: "marginalCoefficients",
    type: "switch",
    help: "population-averaged coefficients, beside the conditional ones",
  },
  { name: "tests", type: "switch", help: "test each term, over all its columns" },
  flagFor(TERM_TEST_OPTIONS, "type", { name: "testType", needs: ["tests"] }),
  flagFor(INTERVAL_OPTIONS, "method", { name: "intervals", default: undefined }),
  flagFor(INTERVAL_OPTIONS, "terms", { name: "term", list: "only", needs: ["intervals"] }),
  flagFor(INTERVAL_OPTIONS, "replicates", { needs: ["intervals"] }),
  THREADS,
];

export const MIXED_ANSWER_FLAGS: CommandFlag[] = [
  ...ANSWER_FLAGS,
  { name: "explained", type: "switch", help: "the ICC and R²" },
];

export const JOINT_ANSWER_FLAGS: CommandFlag[] = [
  ...ANSWER_FLAGS,
  flagFor(AVERAGE_OPTIONS, "marker", { needs: ["means", "marginalCoefficients", "slope", ...SETTERS] }),
  flagFor(AVERAGE_SURVIVAL_OPTIONS, "times", { name: "survivalTimes", list: "only" }),
  flagFor(AVERAGE_SURVIVAL_OPTIONS, "by", { name: "survivalBy", needs: ["survivalTimes"] }),
  {
    name: "survivalAt",
    type: "pairs",
    placeholder: "column=a,b",
    needs: ["survivalTimes"],
    help: "hold a covariate at one value there, or list the values to compare",
  },
  flagFor(ACCURACY_OPTIONS, "landmark", { needs: ["horizon"] }),
  flagFor(ACCURACY_OPTIONS, "horizon", { needs: ["landmark"] }),
  flagFor(ACCURACY_OPTIONS, "folds", { needs: ["landmark"] }),
];

/** The options of both kinds of model. Which kind it is depends on --event, so none is required here but the formula. */
export const EITHER_MODEL_FLAGS: CommandFlag[] = [...MODEL_OPTIONS.joint, ...MODEL_OPTIONS.mixed]
  .filter(({ name }, at, all) => all.findIndex((other) => other.name === name) === at)
  .map((flag) =>
    flag.name === "formula"
      ? { ...flag, help: "a model to compare or, with --event, a marker" }
      : { ...flag, required: false, ...(flag.name === "effects" && { default: undefined }) },
  );

export const VERSUS_FLAG: CommandFlag = {
  name: "vs",
  type: "separator",
  help: "start another model: the first, with the options that follow changed",
};

export const PREDICT_FLAGS: CommandFlag[] = [
  file("out", "write the CSV to this file, not to standard output"),
  LEVEL_OPTION,
];

export const MEAN_FLAGS: CommandFlag[] = [
  {
    name: "target",
    type: "choice",
    choices: ["marginal", "conditional", "zero"],
    default: "marginal",
    help: "which fitted mean",
  },
  {
    name: "given",
    type: "text",
    list: "only",
    needs: ["target"],
    placeholder: "group",
    help: "condition on this grouping factor only",
  },
  SCALE,
  { name: "marker", type: "integer", help: "which marker of a joint model" },
];

export const RISK_FLAGS: CommandFlag[] = [
  ...SURVIVAL_OPTIONS.filter(({ name }) => name !== "level").map((spec) =>
    spec.name === "from" ? { ...spec, required: false, default: "last" } : spec,
  ),
  { name: "history", type: "switch", needs: ["window"], help: "the risk as it stood at each visit" },
  { name: "markerPath", type: "switch", help: "the markers' predicted course in place of risks" },
];

/** For commands that may read an events table too. */
export const JOINT_READ_FLAGS: CommandFlag[] = [
  ...READ_OPTIONS,
  { ...EVENTS_SHEET, needs: ["events"] },
  { ...EPISODES_SHEET, needs: ["episodes"] },
];

export const UI_FLAGS: CommandFlag[] = [{ name: "noOpen", type: "switch", help: "only print the page's address" }];
