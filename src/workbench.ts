// All that the page in web/ takes from the library. The build keeps only what each of the page's threads uses.

export { EXAMPLES } from "./api/examples.js";
export { fitJoint, type JointModel } from "./api/joint-model.js";
export { fitMixed, type MixedModel } from "./api/mixed-model.js";
export { readTable } from "./api/read-table.js";
export { diagnose } from "./checks/index.js";
export { counted } from "./checks/wording.js";
export type { Progress } from "./control.js";
export { InputError } from "./errors.js";
export { isText } from "./formula/frame.js";
export { sortTexts } from "./formula/level-names.js";
export { parseFormula } from "./formula/parse.js";
export { print, printName } from "./formula/print.js";
export {
  childrenOf,
  type Expression,
  isBar,
  isCall,
  QUOTE_LEAD,
  summands,
  withoutParentheses,
} from "./formula/syntax.js";
export { buildDesign } from "./model/coding/build.js";
export { buildJointDesign } from "./model/joint/coding/build.js";
export { extent } from "./numeric/summary.js";
export { checkOptions } from "./options/check.js";
export { commandLine } from "./options/command-line.js";
export type { JointOptions, MixedOptions, ModelKind } from "./options/model.js";
export { MODEL_OPTIONS } from "./options/model-specs.js";
export { READ_OPTIONS } from "./options/reading.js";
export type { OptionSpec } from "./options/spec.js";
export { comparisonBlocks, type Side } from "./report/comparison.js";
export { composeReport } from "./report/compose.js";
export type { Block, Panel, Report } from "./report/content.js";
export { rowsCsv } from "./report/csv.js";
export { drawBlock, drawPanel, drawTable, withCanvas } from "./report/html/blocks.js";
export { drawReport } from "./report/html/body.js";
export { reportFile } from "./report/html/file.js";
export { element } from "./report/html/marks.js";
export { html } from "./report/html/markup.js";
export { SCRIPT } from "./report/html/script.js";
export { STYLE } from "./report/html/style.js";
export type { ReportOptions } from "./report/options.js";
export { type PreviewChoice, previewPanel } from "./report/preview.js";
export { subjectBlocks } from "./report/subject.js";
export { numberColumn, textColumn } from "./report/terminal/columns.js";
export { checkUnambiguous } from "./table/ambiguity.js";
export { formatDate } from "./table/dates.js";
export type { Column, ReadOptions, Table } from "./table/table.js";
