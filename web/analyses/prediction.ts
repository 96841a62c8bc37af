// The analyses that are about single rows and subjects.

import {
  ACCURACY_OPTIONS,
  type AccuracyOptions,
  AVERAGE_OPTIONS,
  accuracyBlocks,
  besideData,
  columnsCsv,
  type JointModel,
  LEVEL_OPTION,
  type MarkerPredictOptions,
  markerNames,
  type OptionSpec,
  RISK_HISTORY_OPTIONS,
  type RiskHistoryOptions,
  resultTable,
  riskTable,
  SCALE,
  SURVIVAL_OPTIONS,
  type Survival,
  type SurvivalOptions,
  type Table,
} from "../../src/workbench.js";
import { DATA } from "../state/form-state.js";
import { type Analysis, tablesBlock } from "./analysis.js";

type WithRows<Options> = Options & { data: Table };

const listing = (title: string, columns: object) => ({
  ...tablesBlock([resultTable(title, columns)]),
  csv: columnsCsv(columns),
});

const risks = (columns: Survival, level?: number) => ({
  ...tablesBlock([riskTable("Risks", columns, level)]),
  csv: columnsCsv(columns),
});

const ROWS: OptionSpec = { name: DATA, type: "table", help: "the rows to predict for, if not the page’s data" };
const TARGET: OptionSpec = {
  name: "target",
  type: "choice",
  choices: ["marginal", "conditional", "zero"],
  default: "marginal",
  help: "which fitted mean",
};
const GIVEN: OptionSpec = { name: "given", type: "text", list: "only", help: "condition on these factors only" };
const MARKER = AVERAGE_OPTIONS.filter(({ name }) => name === "marker");
const FROM_LAST = SURVIVAL_OPTIONS.map((spec) =>
  spec.name === "from" ? { ...spec, required: false, default: "last" } : spec,
);

export const PREDICTIONS: Analysis[] = [
  {
    name: "risks",
    title: "Patients’ risks",
    about: "Each subject’s risk, given its visits and that it is event-free so far. Give either times or a window.",
    method: "survival",
    specs: [ROWS, ...FROM_LAST],
    needsRows: true,
    run: async (model: JointModel, { data, from = "last", ...options }: WithRows<SurvivalOptions>, control) =>
      risks(await model.survival(data, { from, ...options, ...control }), options.level),
  },
  {
    name: "history",
    title: "Risks, visit by visit",
    about: "What the model would have said at each of a subject’s visits.",
    method: "riskHistory",
    specs: [ROWS, ...RISK_HISTORY_OPTIONS],
    needsRows: true,
    run: async (model: JointModel, { data, ...options }: WithRows<RiskHistoryOptions>, control) =>
      risks(await model.riskHistory(data, { ...options, ...control }), options.level),
  },
  {
    name: "paths",
    title: "Predicted course of the markers",
    about: "Each subject’s conditional mean at later times, given its visits. Give either times or a window.",
    method: "markerPath",
    specs: [ROWS, ...FROM_LAST],
    needsRows: true,
    async run(model: JointModel, { data, from = "last", ...options }: WithRows<SurvivalOptions>, control) {
      const path = await model.markerPath(data, { from, ...options, ...control });
      const names = markerNames(model.options);
      return listing("Conditional means", { ...path, marker: Array.from(path.marker, (marker) => names[marker - 1]) });
    },
  },
  {
    name: "accuracy",
    title: "Validate the risks",
    about: "AUC, Brier score and calibration: in sample, by cross-validation, or on other subjects.",
    method: "accuracy",
    specs: ACCURACY_OPTIONS,
    run: async (model: JointModel, options: AccuracyOptions, control) => ({
      blocks: accuracyBlocks(await model.accuracy({ ...options, ...control }), options.level ?? 0.95),
    }),
  },
  {
    name: "predictions",
    title: "Fitted means for new rows",
    about: "One of the three fitted means for each row of a table.",
    method: "predict",
    specs: [ROWS, TARGET, SCALE, GIVEN, ...MARKER, LEVEL_OPTION],
    needsRows: true,
    async run(model: JointModel, { data, target = "marginal", ...options }: WithRows<MarkerPredictOptions>) {
      const { estimate, ...uncertainty } = await model.predict(data, { target, ...options });
      const rows = Int32Array.from(estimate, (_, row) => row);
      const name = `fitted_${target}${options.scale ? `_${options.scale}` : ""}`;
      const computed = { row: rows.map((row) => row + 1), [name]: estimate, ...uncertainty };
      const table = resultTable(`Fitted means (${target})`, computed);
      return { ...tablesBlock([table]), csv: besideData(data, [...data.columns.keys()], rows, computed) };
    },
  },
  {
    name: "subjects",
    title: "Each subject’s event residuals",
    about: "Each subject’s outcome, with its Cox–Snell and martingale residuals.",
    method: "subjects",
    specs: [],
    run: async (model: JointModel) => listing("Subjects", await model.subjects()),
  },
];
