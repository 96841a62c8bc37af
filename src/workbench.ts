// All that the page in web/ takes from the library. The build keeps only what each of the page's threads uses.

export { EXAMPLES } from "./api/examples.js";
export { fitJoint, JointModel } from "./api/joint-model.js";
export { fitMixed, fromParameters, type GivenOptions, MixedModel } from "./api/mixed-model.js";
export { readTable } from "./api/read-table.js";
export { loadModel, type SavedModel } from "./api/saved.js";
export type { Diagnosis } from "./checks/diagnosis.js";
export { DIAGNOSE_OPTIONS } from "./checks/diagnosis.js";
export type { SensitivityOptions } from "./checks/sensitivity.js";
export { defaultTimeLimit } from "./checks/time-limit.js";
export { counted, listed } from "./checks/wording.js";
export type { Control, Progress } from "./control.js";
export { InputError } from "./errors.js";
export { chooseFamily, linksOf } from "./families/index.js";
export { isText } from "./formula/frame.js";
export { parseFormula } from "./formula/parse.js";
export { print, printName } from "./formula/print.js";
export { type RandomTerm, randomTermOf } from "./formula/random-terms.js";
export { childrenOf, type Expression, isBar, isCall, QUOTE_LEAD } from "./formula/syntax.js";
export { expandTerms } from "./formula/terms.js";
export {
  AVERAGE_OPTIONS,
  type AverageOptions,
  INTERVAL_OPTIONS,
  type IntervalOptions,
  MARGINAL_COEFFICIENT_OPTIONS,
  TERM_TEST_OPTIONS,
  type TermTestOptions,
} from "./inference/options.js";
export { buildDesign } from "./model/coding/build.js";
export { buildJointDesign } from "./model/joint/coding/build.js";
export { extent } from "./numeric/summary.js";
export { checkOptions } from "./options/check.js";
export { commandLine, inputOptions } from "./options/command-line.js";
export {
  FAMILY_NAMES,
  type FamilyName,
  type JointOptions,
  LINK_NAMES,
  type MixedOptions,
  type ModelKind,
} from "./options/model.js";
export { MODEL_OPTIONS } from "./options/model-specs.js";
export { READ_OPTIONS } from "./options/reading.js";
export { LEVEL_OPTION, type OptionSpec } from "./options/spec.js";
export { SCALE } from "./prediction/original-scale.js";
export type { MarkerPredictOptions } from "./prognosis/marker-means.js";
export {
  ACCURACY_OPTIONS,
  type AccuracyOptions,
  AVERAGE_SURVIVAL_OPTIONS,
  type AverageSurvivalOptions,
  RISK_HISTORY_OPTIONS,
  type RiskHistoryOptions,
  SURVIVAL_OPTIONS,
  type SurvivalOptions,
} from "./prognosis/options.js";
export type { Survival } from "./prognosis/survival.js";
export { accuracyBlocks, averageBlocks, estimateTables, resultTable } from "./report/answers.js";
export { type ComparedFit, fixComparison, modelComparison } from "./report/comparison.js";
export { composeReport } from "./report/compose.js";
export type { ContentBlock, Panel, Report, Section } from "./report/content.js";
export { mapPanels } from "./report/content.js";
export { besideData, columnsCsv, rowsCsv } from "./report/csv.js";
export { drawBlock, drawPanel, drawTable, withCanvas } from "./report/html/blocks.js";
export { drawReport } from "./report/html/body.js";
export { reportFile } from "./report/html/file.js";
export { element } from "./report/html/marks.js";
export { html } from "./report/html/markup.js";
export { SCRIPT } from "./report/html/script.js";
export { STYLE } from "./report/html/style.js";
export type { TablesOptions } from "./report/manuscript/options.js";
export { markerNames } from "./report/names.js";
export type { ReportOptions } from "./report/options.js";
export { usualSpan } from "./report/panels/risk.js";
export { type PreviewChoice, previewPanel } from "./report/preview.js";
export { riskTable } from "./report/risk-table.js";
export { averageSurvivalSection } from "./report/sections/average-survival.js";
export { sensitivitySection } from "./report/sections/sensitivity.js";
export { subjectBlocks } from "./report/subject.js";
export { numberColumn, textColumn } from "./report/terminal/columns.js";
export {
  explainedTables,
  intervalTables,
  marginalCoefficientTables,
  termTestTables,
} from "./report/terminal/inference.js";
export type { TextTable } from "./report/terminal/text.js";
export { checkUnambiguous } from "./table/ambiguity.js";
export { formatDate } from "./table/dates.js";
export { findColumn } from "./table/lookup.js";
export { compareNatural, inVisitOrder } from "./table/order.js";
export type { Column, ReadOptions, Table } from "./table/table.js";
export type { Csv } from "./table/write-csv.js";
