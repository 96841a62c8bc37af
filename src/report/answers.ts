// Blocks and tables for what is asked of a model after its fit: means, scores, estimates and predictions.

import { counted } from "../checks/wording.js";
import type { Averages } from "../inference/averages.js";
import type { Parameter } from "../model/parameter-table.js";
import type { Accuracy } from "../prognosis/validation.js";
import type { ContentBlock } from "./content.js";
import { exact } from "./names.js";
import { averagePanels } from "./panels/averages.js";
import { riskCalibrationPanel } from "./panels/risk.js";
import { accuracyTables, calibrationTables } from "./terminal/accuracy.js";
import { averageTables } from "./terminal/averages.js";
import { estimateColumns, numberColumn, ownerColumns, textColumn } from "./terminal/columns.js";
import { formatNumber, formatP } from "./terminal/numbers.js";
import { filledTable, type TextTable } from "./terminal/text.js";

const LISTED_ROWS = 200;

export const averageBlocks = (averages: Averages): ContentBlock[] => [
  { kind: "panels", panels: averagePanels(averages) },
  { kind: "tables", tables: averageTables(averages) },
];

export function accuracyBlocks(accuracy: Accuracy, level: number): ContentBlock[] {
  const panels = accuracy.causes.map((cause) => riskCalibrationPanel(cause, accuracy.causes.length > 1));
  return [
    { kind: "tables", tables: [...accuracyTables(accuracy), ...calibrationTables(accuracy, level)] },
    { kind: "panels", panels },
  ];
}

/** Every parameter in one table. It needs no data, so it serves a saved model too. */
export function estimateTables(parameters: Parameter[], level: number, markers: string[]): TextTable[] {
  return filledTable("Parameters", [
    textColumn("part", parameters, ({ component }) => component),
    ...ownerColumns(parameters, markers),
    textColumn("group", parameters, ({ group }) => group),
    textColumn("term", parameters, ({ term }) => term),
    ...estimateColumns(parameters, level),
    numberColumn("p", parameters, ({ p }) => formatP(p)),
  ]);
}

/** The first rows of a result whose columns are arrays of one length. Times and counts keep every digit. */
export function resultTable(title: string, result: object): TextTable {
  const entries = Object.entries(result) as [string, ArrayLike<unknown>][];
  const { length } = entries[0][1];
  const columns = entries.map(([name, values]) => {
    const cells = Array.from({ length: Math.min(length, LISTED_ROWS) }, (_, row) => values[row]);
    if (typeof cells[0] !== "number") return textColumn(name, cells, String);
    const isExact = ["from", "time", "entry", "stop"].includes(name) || cells.every(Number.isInteger);
    return numberColumn(name, cells as number[], (value) => (isExact ? exact(value) : formatNumber(value)));
  });
  const note = length > LISTED_ROWS ? `The first ${LISTED_ROWS} of ${counted(length, "row")}.` : undefined;
  return { title, columns, note };
}
