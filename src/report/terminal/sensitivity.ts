import type { TermAcrossModels } from "../../checks/fixes/compared-terms.js";
import type { Sensitivity } from "../../checks/sensitivity.js";
import { estimateColumns, textColumn } from "./columns.js";
import { bullets, layOut, type TextTable, wrap } from "./text.js";

const INDENT = "     ";

export const stepName = (step: number): string => (step === 0 ? "your model" : `fix ${step}`);

export const termTitle = ({ term, scale }: TermAcrossModels): string =>
  scale === "coefficient" ? term : `${term} (average effect on the marginal mean)`;

/** Each chosen term in each model. */
export function sensitivityTable({ terms, level }: Sensitivity): TextTable {
  const rows = terms.flatMap((term) =>
    term.estimates.flatMap((estimate, step) =>
      estimate ? [{ ...estimate, step, title: step ? "" : termTitle(term) }] : [],
    ),
  );
  return {
    title: "Estimates along the path",
    columns: [
      textColumn("term", rows, ({ title }) => title),
      textColumn("model", rows, ({ step }) => stepName(step)),
      ...estimateColumns(rows, level),
    ],
  };
}

/** The path of fixes, then the chosen terms along it. */
export function sensitivityLines(sensitivity: Sensitivity): string[] {
  const { verdict, steps, notes } = sensitivity;
  if (steps.length === 1) return ["Sensitivity", ...wrap(verdict, "  "), ...bullets(notes)];
  const path = steps.flatMap(({ change, gain = 0, mended, left }, step) => [
    ...(step === 0
      ? ["  Your model"]
      : wrap(change + (gain >= 0.5 ? ` (AIC falls by ${Math.round(gain)})` : ""), `  Fix ${step}: `)),
    ...(mended.length > 0 ? wrap(mended.join("; "), `${INDENT}mended: `) : []),
    ...wrap(left.join("; ") || "nothing", `${INDENT}flagged: `),
  ]);
  const last = `  Last model: ${steps[steps.length - 1].command}`;
  return [
    "Sensitivity",
    ...wrap(verdict, "  "),
    ...path,
    last,
    "",
    ...layOut(sensitivityTable(sensitivity)),
    ...bullets(notes),
  ];
}
