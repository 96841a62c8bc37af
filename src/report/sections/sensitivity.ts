import type { TermAcrossModels } from "../../checks/fixes/compared-terms.js";
import type { Sensitivity } from "../../checks/sensitivity.js";
import type { Chart, ContentBlock, Section } from "../content.js";
import { numberColumn, textColumn } from "../terminal/columns.js";
import { formatFixed, percent } from "../terminal/numbers.js";
import { sensitivityTable, stepName, termTitle } from "../terminal/sensitivity.js";
import type { TextTable } from "../terminal/text.js";

function pathTable({ steps }: Sensitivity): TextTable {
  const rows = steps.map((step, k) => ({ ...step, name: stepName(k) }));
  const points = (items: string[]) => items.map((item) => `• ${item}`).join("\n");
  return {
    title: "The path",
    columns: [
      textColumn("model", rows, ({ name }) => name),
      textColumn("change", rows, ({ change }) => change),
      numberColumn("fall in AIC", rows, ({ gain }) => formatFixed(gain, 1)),
      textColumn("mended", rows, ({ mended }) => points(mended)),
      textColumn("flagged", rows, ({ left }) => points(left) || "nothing"),
    ],
    note: `The last model: ${steps[steps.length - 1].command}`,
  };
}

function forestOf(term: TermAcrossModels): Chart {
  const rows = term.estimates.flatMap((estimate, step) => (estimate ? [{ ...estimate, name: stepName(step) }] : []));
  const [x, lower, upper] = (["estimate", "lower", "upper"] as const).map((key) => rows.map((row) => row[key]));
  return {
    title: term.term,
    x: { label: term.scale === "coefficient" ? "Coefficient" : "Average effect on the marginal mean" },
    y: { label: "", levels: rows.map(({ name }) => name) },
    layers: [
      { kind: "rule", x: x[0] },
      { kind: "forest", x, lower, upper, tone: 0 },
    ],
  };
}

/** The path of fixes, and one forest plot of the chosen terms across its models. */
export function sensitivitySection(sensitivity: Sensitivity): Section {
  const { verdict, steps, terms, level, notes } = sensitivity;
  const shown = terms.filter(({ estimates }) => estimates[0]);
  const forest = {
    id: "sensitivity-forest",
    title: "The chosen terms in each model",
    charts: shown.map(forestOf),
    caption: `Estimates with ${percent(level)} intervals, for ${shown.map(termTitle).join(", ")}. The line marks your own model's estimate.`,
  };
  const path: ContentBlock[] = [
    { kind: "tables", tables: [pathTable(sensitivity)] },
    { kind: "panels", panels: shown.length > 0 ? [forest] : [] },
    { kind: "tables", tables: [sensitivityTable(sensitivity)] },
  ];
  return {
    id: "sensitivity",
    title: "Sensitivity to the findings",
    blocks: [
      { kind: "text", text: verdict },
      ...(steps.length > 1 ? path : []),
      ...notes.map((text) => ({ kind: "note", text }) as const),
    ],
  };
}
