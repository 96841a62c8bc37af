import { InputError } from "../errors.js";
import { type Comparison, compareFits } from "../inference/compare.js";
import type { Fit } from "../inference/fits.js";
import type { Parameter } from "../model/parameter-table.js";
import type { Block } from "./content.js";
import { numberColumn, textColumn } from "./terminal/columns.js";
import { formatNumber, stateP } from "./terminal/numbers.js";
import type { TextTable } from "./terminal/text.js";

/** One of the two models. */
export interface Side {
  fit: Fit;
  parameters: Parameter[];
  /** The titles of its flagged findings. */
  flags: string[];
}

const TITLES = ["before", "after the fix"];

async function tryComparing(sides: Side[]): Promise<Pick<Comparison, "models" | "notes">> {
  try {
    return await compareFits(sides.map(({ fit }) => fit));
  } catch (error) {
    if (error instanceof InputError) return { models: [], notes: [error.message] };
    throw error;
  }
}

function modelsTable(sides: Side[], { models, notes }: Pick<Comparison, "models" | "notes">): TextTable {
  const options = sides.map(({ fit }) => fit.design.coding.options as Record<string, unknown>);
  const spell = (value: unknown) => (value === undefined ? "none" : [value].flat().join("; "));
  const changed = Object.keys({ ...options[0], ...options[1] }).filter(
    (name) => name === "formula" || spell(options[0][name]) !== spell(options[1][name]),
  );
  const ordered = models.toSorted((a, b) => a.model - b.model);
  const measures = { parameters: "parameterCount", "log-likelihood": "logLik", AIC: "aic", BIC: "bic" } as const;
  const rows = [
    ...changed.map((name) => [name, ...options.map((own) => spell(own[name]))]),
    ...Object.entries(ordered.length > 0 ? measures : {}).map(([label, key]) => [
      label,
      ...ordered.map((model) => model[key as "aic"].toFixed(key === "parameterCount" ? 0 : 1).replace("-", "−")),
    ]),
    [
      "flagged",
      ...sides.map(({ fit, flags }) =>
        fit.converged ? flags.map((flag) => `• ${flag}`).join("\n") || "nothing" : "did not converge",
      ),
    ],
  ];
  return {
    title: "The two models",
    columns: ["", ...TITLES].map((title, k) => textColumn(title, rows, (row) => row[k])),
    note: notes.join(" "),
  };
}

function estimatesTable(sides: Side[]): TextTable {
  const nameOf = ({ component, term, group, marker, cause }: Parameter) =>
    [
      term,
      `(${[component, group, marker && `marker ${marker}`, cause && `cause ${cause}`].filter(Boolean).join(", ")})`,
    ].join(" ");
  const byName = sides.map(
    ({ parameters }) =>
      new Map(parameters.filter(({ component }) => component !== "baseline").map((row) => [nameOf(row), row])),
  );
  const names = [...new Set(byName.flatMap((rows) => [...rows.keys()]))];
  return {
    title: "Their estimates",
    columns: [
      textColumn("parameter", names, String),
      ...byName.flatMap((rows, k) => [
        numberColumn(TITLES[k], names, (name) => formatNumber(rows.get(name)?.estimate, rows.get(name)?.se)),
        numberColumn("SE", names, (name) => formatNumber(rows.get(name)?.se)),
      ]),
    ],
  };
}

/** A model and its fix, side by side. */
export async function comparisonBlocks(before: Side, after: Side): Promise<Block[]> {
  const comparison = await tryComparing([before, after]);
  const [first, second] = comparison.models.toSorted((a, b) => a.model - b.model);
  const test = comparison.models.find(({ p }) => p !== undefined);
  const sentences = [
    first &&
      `The fix ${second.aic < first.aic ? "lowers" : "raises"} AIC by ${Math.abs(first.aic - second.aic).toFixed(1)}.`,
    test &&
      `Likelihood-ratio test: χ² = ${test.statistic?.toFixed(1)} on ${test.df} df, ${stateP(test.p)}${test.boundary ? ", allowing for the boundary" : ""}.`,
    "The fix was chosen by looking at these data, so its gain is likely to be overstated.",
  ];
  return [
    { kind: "text", text: sentences.filter(Boolean).join(" ") },
    { kind: "tables", tables: [modelsTable([before, after], comparison), estimatesTable([before, after])] },
  ];
}
