// Models side by side: what differs between them, how well each fits, and their estimates.

import type { Control } from "../control.js";
import { InputError } from "../errors.js";
import { type ComparedModel, type Comparison, compareFits } from "../inference/compare.js";
import type { Fit } from "../inference/fits.js";
import type { Parameter } from "../model/parameter-table.js";
import type { ContentBlock, Section } from "./content.js";
import { causeName, markerNames } from "./names.js";
import { numberColumn, textColumn } from "./terminal/columns.js";
import { formatNumber, stateP } from "./terminal/numbers.js";
import type { TextTable } from "./terminal/text.js";

export interface ComparedFit {
  /** What it is called in the comparison, such as "model 2". */
  title: string;
  fit: Fit;
  parameters: Parameter[];
  /** The titles of its flagged findings. */
  flags: string[];
}

type Likelihoods = Pick<Comparison, "models" | "notes">;

/** Models whose likelihoods cannot be compared are still set side by side, with the reason. */
async function likelihoodsOf(sides: ComparedFit[], control?: Control): Promise<Likelihoods> {
  // The library numbers the models by their place, which need not be what the user calls them.
  const retitled = (text: string) =>
    text.replace(/\b[Mm]odel (\d+)/g, (whole, place) => sides[place - 1]?.title ?? whole);
  try {
    const fits = sides.map(({ fit }) => fit);
    const { models, notes } = await compareFits(fits, control);
    return { models: models.toSorted((a, b) => a.model - b.model), notes: notes.map(retitled) };
  } catch (error) {
    if (error instanceof InputError) return { models: [], notes: [retitled(error.message)] };
    throw error;
  }
}

function spell(value: unknown): string {
  if (value === undefined) return "none";
  if (typeof value !== "object" || Array.isArray(value)) return [value].flat().join("; ");
  return spell(Object.entries(value as object).map((pair) => pair.join("=")));
}

function modelsTable(sides: ComparedFit[], { models, notes }: Likelihoods): TextTable {
  const options = sides.map(({ fit }) => fit.design.coding.options as Record<string, unknown>);
  const changed = Object.keys(Object.assign({}, ...options)).filter(
    (name) => name === "formula" || options.some((own) => spell(own[name]) !== spell(options[0][name])),
  );
  const measures = { parameters: "parameterCount", "log-likelihood": "logLik", AIC: "aic", BIC: "bic" } as const;
  const rows = [
    ...changed.map((name) => [name, ...options.map((own) => spell(own[name]))]),
    ...Object.entries(models.length > 0 ? measures : {}).map(([label, key]) => [
      label,
      ...models.map((model) => model[key].toFixed(key === "parameterCount" ? 0 : 1).replace("-", "−")),
    ]),
    [
      "flagged",
      ...sides.map(({ fit, flags }) =>
        fit.converged ? flags.map((flag) => `• ${flag}`).join("\n") || "nothing" : "did not converge",
      ),
    ],
  ];
  return {
    title: "The models",
    columns: ["", ...sides.map(({ title }) => title)].map((title, k) => textColumn(title, rows, (row) => row[k])),
    note: notes.join(" "),
  };
}

function estimatesTable(sides: ComparedFit[]): TextTable {
  const byName = sides.map(({ fit, parameters }) => {
    const markers = markerNames(fit.design.coding.options);
    const nameOf = ({ component, term, group, marker, cause }: Parameter) =>
      `${term} (${[component, group, marker && markers[marker - 1], cause && causeName(cause)].filter(Boolean).join(", ")})`;
    return new Map(parameters.filter(({ component }) => component !== "baseline").map((row) => [nameOf(row), row]));
  });
  const names = [...new Set(byName.flatMap((rows) => [...rows.keys()]))];
  return {
    title: "Their estimates",
    columns: [
      textColumn("parameter", names, String),
      ...byName.flatMap((rows, k) => [
        numberColumn(sides[k].title, names, (name) => formatNumber(rows.get(name)?.estimate, rows.get(name)?.se)),
        numberColumn("SE", names, (name) => formatNumber(rows.get(name)?.se)),
      ]),
    ],
  };
}

const testOf = ({ statistic, df, p, boundary }: ComparedModel): string =>
  `χ² = ${statistic?.toFixed(1)} on ${df} df, ${stateP(p)}${boundary ? ", allowing for the boundary" : ""}.`;

const tablesOf = (sides: ComparedFit[], likelihoods: Likelihoods): ContentBlock => ({
  kind: "tables",
  tables: [modelsTable(sides, likelihoods), estimatesTable(sides)],
});

/** Any number of models, with a likelihood-ratio test of each against the next smaller one that it contains. */
export async function modelComparison(sides: ComparedFit[], control?: Control): Promise<Section> {
  const likelihoods = await likelihoodsOf(sides, control);
  const tests = likelihoods.models.flatMap((row): ContentBlock[] => {
    if (row.against === undefined) return [];
    const pair = `${sides[row.model - 1].title} against ${sides[row.against - 1].title}`;
    return [{ kind: "text", text: `Likelihood-ratio test of ${pair}: ${testOf(row)}` }];
  });
  return { id: "comparison", title: "Comparison", blocks: [...tests, tablesOf(sides, likelihoods)] };
}

/** A model and its fix. */
export async function fixComparison(before: ComparedFit, after: ComparedFit): Promise<Section> {
  const likelihoods = await likelihoodsOf([before, after]);
  const [first, second] = likelihoods.models;
  const test = likelihoods.models.find(({ p }) => p !== undefined);
  const sentences = [
    first &&
      `The fix ${second.aic < first.aic ? "lowers" : "raises"} AIC by ${Math.abs(first.aic - second.aic).toFixed(1)}.`,
    test && `Likelihood-ratio test: ${testOf(test)}`,
    "The fix was chosen by looking at these data, so its gain is likely to be overstated.",
  ];
  return {
    id: "comparison",
    title: "Before and after the fix",
    blocks: [{ kind: "text", text: sentences.filter(Boolean).join(" ") }, tablesOf([before, after], likelihoods)],
  };
}
