import type { Accuracy } from "../../prognosis/accuracy.js";
import { numberColumn, textColumn } from "./columns.js";
import { counted, formatFixed } from "./numbers.js";
import { filledTable, type TextTable } from "./text.js";

/** The AUC and the Brier score of each cause, with their intervals. */
export function accuracyTables({ landmark, horizon, validation, subjects, causes, notes }: Accuracy): TextTable[] {
  const rows = causes.flatMap(({ cause, overall, auc, brier, brierNull }) => {
    const owner = { cause: causes.length > 1 ? cause : "", events: overall.events };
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
