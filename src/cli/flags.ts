import { EVENTS_SHEET } from "../options/command-line.js";
import { MODEL_OPTIONS } from "../options/specs.js";
import { SURVIVAL_OPTIONS } from "../prognosis/options.js";
import { THREADS } from "../table/option-spec.js";
import { READ_OPTIONS } from "../table/read-options.js";
import type { Flag } from "./arguments.js";

const file = (name: string, help: string): Flag => ({ name, type: "text", placeholder: "file", help });

export const JSON_FLAG: Flag = { name: "json", type: "switch", help: "print JSON in place of the summary" };
const level: Flag = { name: "level", type: "number", default: "0.95", help: "the level of intervals" };
const marker: Flag = {
  name: "marker",
  type: "integer",
  default: "1",
  needs: ["means", "by", "at", "contrast"],
  help: "the marker whose means are wanted",
};

export const OUTPUT_FLAGS: Flag[] = [
  { ...JSON_FLAG, help: "print { statistics, parameters }, and any answers asked for, in place of the summary" },
  file("rows", "write each row's three fitted means and residuals as CSV"),
  file("report", "write the report, one self-contained HTML file"),
  file("save", "write the model as JSON, for mixlens predict"),
  {
    name: "saveEffects",
    type: "switch",
    needs: ["save"],
    help: "put each cluster's id and effects in the saved model",
  },
  { name: "diagnose", type: "switch", help: "add the findings to --json, which otherwise runs no checks" },
  { name: "noDiagnose", type: "switch", help: "leave the findings out of the summary" },
  level,
];

export const PARAMETERS_FLAG = file("parameters", "fit nothing: take the estimates from this table or JSON file");
export const SUBJECTS_FLAG = file("subjects", "write each subject's cumulative hazard and martingale residual as CSV");

const ANSWER_FLAGS: Flag[] = [
  { name: "means", type: "switch", help: "population-averaged means; --by, --at and --contrast imply it" },
  { name: "by", type: "column", list: "only", help: "means at each level of this factor" },
  { name: "at", type: "pairs", placeholder: "column=a,b", help: "means at these values" },
  {
    name: "contrast",
    type: "column",
    help: "the column whose values are contrasted, if not the first that has several",
  },
  {
    name: "pairs",
    type: "choice",
    choices: ["first", "all"],
    default: "first",
    needs: ["by", "at", "contrast"],
    help: "contrast each value with",
  },
  {
    name: "over",
    type: "choice",
    choices: ["rows", "clusters", "grid"],
    needs: ["means", "by", "at", "contrast"],
    help: "what the other covariates are averaged over",
  },
  { name: "tests", type: "switch", help: "test each term, over all its columns" },
  {
    name: "testType",
    type: "integer",
    range: [2, 3],
    default: "2",
    needs: ["tests"],
    placeholder: "type",
    help: "type 2 or type 3 tests",
  },
  { name: "intervals", type: "choice", choices: ["profile", "bootstrap"], help: "more accurate intervals than Wald's" },
  { name: "term", type: "text", list: "only", needs: ["intervals"], help: "only this parameter's interval" },
  {
    name: "replicates",
    type: "integer",
    range: [20, 1_000_000],
    default: "1000",
    needs: ["intervals"],
    placeholder: "count",
    help: "bootstrap refits",
  },
  THREADS,
];

export const MIXED_ANSWER_FLAGS: Flag[] = [
  ...ANSWER_FLAGS,
  { name: "explained", type: "switch", help: "the ICC and R²" },
];

export const JOINT_ANSWER_FLAGS: Flag[] = [
  ...ANSWER_FLAGS,
  marker,
  {
    name: "landmark",
    type: "number",
    needs: ["horizon"],
    placeholder: "time",
    help: "score the risks predicted from this time: AUC, Brier score, calibration",
  },
  {
    name: "horizon",
    type: "number",
    needs: ["landmark"],
    placeholder: "time",
    help: "the time up to which those risks run",
  },
  {
    name: "folds",
    type: "integer",
    range: [2, 1000],
    needs: ["landmark"],
    placeholder: "count",
    help: "cross-validate the scores by subject",
  },
];

/** The options of both kinds of model. Which kind it is depends on --event, so none is required here but the formula. */
export const EITHER_MODEL_FLAGS: Flag[] = [...MODEL_OPTIONS.joint, ...MODEL_OPTIONS.mixed]
  .filter(({ name }, at, all) => all.findIndex((other) => other.name === name) === at)
  .map((flag) =>
    flag.name === "formula"
      ? { ...flag, help: "a model to compare or, with --event, a marker" }
      : { ...flag, required: false, ...(flag.name === "effects" && { default: undefined }) },
  );

export const VERSUS_FLAG: Flag = {
  name: "vs",
  type: "separator",
  help: "start another model: the first, with the options that follow changed",
};

export const PREDICT_FLAGS: Flag[] = [file("out", "write the CSV to this file, not to standard output"), level];

export const MEAN_FLAGS: Flag[] = [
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
  { name: "marker", type: "integer", help: "which marker of a joint model" },
];

export const RISK_FLAGS: Flag[] = [
  ...SURVIVAL_OPTIONS.filter(({ name }) => name !== "level").map((spec) =>
    spec.name === "from" ? { ...spec, required: false, default: "last" } : spec,
  ),
  { name: "history", type: "switch", needs: ["window"], help: "the risk as it stood at each visit" },
  { name: "markerPath", type: "switch", help: "the markers' predicted course in place of risks" },
];

/** For commands that may read an events table too. */
export const JOINT_READ_FLAGS: Flag[] = [...READ_OPTIONS, { ...EVENTS_SHEET, needs: ["events"] }];

export const UI_FLAGS: Flag[] = [{ name: "noOpen", type: "switch", help: "only print the page's address" }];
