// What can be asked of a model once it is fitted. Each entry gives the page a form and an answer.

import {
  ACCURACY_OPTIONS,
  type AccuracyOptions,
  AVERAGE_OPTIONS,
  type AverageOptions,
  accuracyBlocks,
  averageBlocks,
  type Block,
  besideData,
  type Control,
  type Csv,
  columnsCsv,
  DIAGNOSE_OPTIONS,
  estimateTables,
  explainedTables,
  INTERVAL_OPTIONS,
  type IntervalOptions,
  intervalTables,
  type JointModel,
  LEVEL,
  type MarkerPredictOptions,
  type MixedModel,
  markerNames,
  type OptionSpec,
  RISK_HISTORY_OPTIONS,
  type RiskHistoryOptions,
  resultTable,
  riskTable,
  type SavedModel,
  type SensitivityOptions,
  SURVIVAL_OPTIONS,
  type Survival,
  type SurvivalOptions,
  sensitivitySection,
  type Table,
  TERM_TEST_OPTIONS,
  type TermTestOptions,
  type TextTable,
  termTestTables,
} from "../src/workbench.js";
import { DATA } from "./state/form-state.js";
import { splitAt } from "./state/option-text.js";

export type AnyModel = MixedModel | JointModel | SavedModel;

export interface Analysis {
  name: string;
  title: string;
  about: string;
  /** A model offers the analysis if it has this method. */
  method: string;
  specs: readonly OptionSpec[];
  /** Whether it reads rows in any case: those of the page's data, unless others are chosen. */
  needsRows?: boolean;
  /** Whether its answer quotes commands, which need the names of the files. */
  quotesCommands?: boolean;
  /** A `proposal` holds the options of another model, which the page offers to fit. */
  run(model: never, options: never, control: Control): Promise<{ blocks: Block[]; csv?: Csv; proposal?: object }>;
}

type Fitted = MixedModel | JointModel;
type WithRows<Options> = Options & { data: Table };

/** The slot of the file for a table option of an analysis, such as `newData`. All analyses share these files. */
export const slotOf = (name: string): string => `new${name[0].toUpperCase()}${name.slice(1)}`;

const tablesBlock = (tables: TextTable[]): { blocks: Block[] } => ({ blocks: [{ kind: "tables", tables }] });
const listing = (title: string, columns: object) => ({
  ...tablesBlock([resultTable(title, columns)]),
  csv: columnsCsv(columns),
});

const risks = (columns: Survival, level?: number) => ({
  ...tablesBlock([riskTable("Risks", columns, level)]),
  csv: columnsCsv(columns),
});

/** Pairs as the form gives them, with the text on each right side split into a list. */
function listsIn<Item>(pairs: object | undefined, item: (text: string) => Item): Record<string, Item[]> | undefined {
  const split = ([name, list]: [string, string]) => [name, splitAt(list, /[,;]/).map((text) => item(text))];
  return pairs && Object.fromEntries(Object.entries(pairs).map(split));
}

const ROWS: OptionSpec = { name: DATA, type: "table", help: "the rows to predict for, if not the page’s data" };
const AT: OptionSpec = {
  name: "at",
  type: "pairs",
  placeholder: "time=0, 6, 12",
  help: "give means at these values, with one column on each line",
};
const WEIGHTS: OptionSpec = {
  name: "weights",
  type: "pairs",
  placeholder: "trend=-1, 0, 1",
  help: "contrasts of your own, one on each line, with a weight for each mean in turn",
};
const TARGET: OptionSpec = {
  name: "target",
  type: "choice",
  choices: ["marginal", "conditional", "zero"],
  default: "marginal",
  help: "which fitted mean",
};
const GIVEN: OptionSpec = { name: "given", type: "text", list: "only", help: "condition on these factors only" };
const FOLLOWED: OptionSpec = {
  name: "terms",
  type: "text",
  list: "only",
  help: "the coefficients to follow, if not those that move most",
};
const MARKER = AVERAGE_OPTIONS.filter(({ name }) => name === "marker");
const FROM_LAST = SURVIVAL_OPTIONS.map((spec) =>
  spec.name === "from" ? { ...spec, required: false, default: "last" } : spec,
);

export const ANALYSES: Analysis[] = [
  {
    name: "means",
    title: "Means and contrasts",
    about: "Population-averaged means at chosen values, with their differences and ratios.",
    method: "averages",
    specs: [...AVERAGE_OPTIONS.toSpliced(1, 0, AT), WEIGHTS],
    async run(model: Fitted, { at, weights, ...options }: AverageOptions, control) {
      const lists = { at: listsIn(at, String), weights: listsIn(weights, Number) };
      return { blocks: averageBlocks(await model.averages({ ...options, ...lists, ...control })) };
    },
  },
  {
    name: "tests",
    title: "Tests of terms",
    about: "One test for each term, over all its columns.",
    method: "termTests",
    specs: TERM_TEST_OPTIONS,
    run: async (model: Fitted, options: TermTestOptions) =>
      tablesBlock(termTestTables(await model.termTests(options), options.type ?? 2, markerNames(model.options))),
  },
  {
    name: "intervals",
    title: "Profile or bootstrap intervals",
    about: "They are slower than the report’s Wald intervals, and more accurate, above all for variances.",
    method: "intervals",
    specs: INTERVAL_OPTIONS,
    run: async (model: Fitted, options: IntervalOptions, control) =>
      tablesBlock(intervalTables(await model.intervals({ ...options, ...control }), markerNames(model.options))),
  },
  {
    name: "sensitivity",
    title: "Sensitivity to the findings",
    about: "Applies the fixes one after another until none helps, and shows how far the estimates move.",
    method: "sensitivity",
    specs: [FOLLOWED, LEVEL, ...DIAGNOSE_OPTIONS.filter(({ name }) => name === "timeLimit")],
    quotesCommands: true,
    async run(model: Fitted, options: SensitivityOptions, control) {
      const path = await model.sensitivity({ ...options, ...control });
      return { blocks: sensitivitySection(path).blocks, proposal: path.steps.slice(1).at(-1)?.options };
    },
  },
  {
    name: "explained",
    title: "Variance explained",
    about: "The intraclass correlation, and the marginal and conditional R².",
    method: "explained",
    specs: [],
    run: async (model: MixedModel, _, control) => tablesBlock(explainedTables(await model.explained(control))),
  },
  {
    name: "estimates",
    title: "Estimates",
    about: "Every parameter, with its Wald interval.",
    method: "parameters",
    specs: [LEVEL],
    run: async (model: AnyModel, { level = 0.95 }: { level?: number }) =>
      tablesBlock(estimateTables(model.parameters({ level }), level, markerNames(model.options))),
  },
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
    specs: [ROWS, TARGET, GIVEN, ...MARKER, LEVEL],
    needsRows: true,
    async run(model: JointModel, { data, target = "marginal", ...options }: WithRows<MarkerPredictOptions>) {
      const { estimate, ...uncertainty } = await model.predict(data, { target, ...options });
      const rows = Int32Array.from(estimate, (_, row) => row);
      const computed = { row: rows.map((row) => row + 1), [`fitted_${target}`]: estimate, ...uncertainty };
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
