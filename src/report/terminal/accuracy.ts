import { counted } from "../../checks/wording.js";
import type { Accuracy } from "../../prognosis/validation.js";
import { causeName } from "../names.js";
import { numberColumn, textColumn } from "./columns.js";
import { formatFixed, percent } from "./numbers.js";
import { filledTable, type TextTable } from "./text.js";

/** The AUC and the Brier score of each cause, with their intervals. */
export function accuracyTables({ landmark, horizon, validation, subjects, causes, notes }: Accuracy): TextTable[] {
  const rows = causes.flatMap(({ cause, overall, auc, brier, brierNull }) => {
    const owner = { cause: causes.length > 1 ? causeName(cause) : "", events: overall.events };
    return [
      { ...owner, name: "AUC", ...auc, chance: 0.5 },
      { ...owner, name: "Brier score", ...brier, chance: brierNull },
    ];
  });
  const score = (title: string, key: "estimate" | "lower" | "upper" | "chance") =>
    numberColumn(title, rows, (row) => formatFixed(row[key], 3));
  return filledTable(
    `Accuracy from ${landmark} to ${horizon} (${validation}; ${counted(subjects, "subject")} at risk)`,
    [
      textColumn("cause", rows, ({ cause }) => cause),
      textColumn("score", rows, ({ name }) => name),
      numberColumn("events", rows, ({ events }) => String(events)),
      score("estimate", "estimate"),
      score("lower", "lower"),
      score("upper", "upper"),
      score("with one risk for all", "chance"),
    ],
    ["Weighted for censoring. A higher AUC and a lower Brier score are better.", ...notes].join(" "),
  );
}

/** Predicted against observed risk, in groups of similar predictions. */
export function calibrationTables({ causes }: Accuracy, level: number): TextTable[] {
  const named = (cause: string) => (causes.length > 1 ? causeName(cause) : undefined);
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
