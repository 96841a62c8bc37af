import type { Accuracy } from "../../prognosis/accuracy.js";
import { numberColumn, textColumn } from "./columns.js";
import { formatFixed, percent } from "./numbers.js";
import { filledTable, type TextTable } from "./text.js";

/** Predicted against observed risk, in groups of similar predictions. */
export function calibrationTables({ causes }: Accuracy, level: number): TextTable[] {
  const named = (cause: string) => (causes.length > 1 ? cause : undefined);
  const groups = causes.flatMap(({ cause, calibration }) =>
    calibration.map((group) => ({ cause: named(cause), ...group })),
  );
  const risk = (title: string, key: "predicted" | "observed" | "lower" | "upper") =>
    numberColumn(title, groups, (group) => formatFixed(group[key], 3));
  return filledTable("Calibration, by predicted risk", [
    textColumn("cause", groups, ({ cause }) => cause),
    numberColumn("subjects", groups, (group) => String(group.subjects)),
    numberColumn("events", groups, (group) => String(group.events)),
    risk("predicted", "predicted"),
    risk("observed", "observed"),
    risk(percent((1 - level) / 2), "lower"),
    risk(percent((1 + level) / 2), "upper"),
  ]);
}
