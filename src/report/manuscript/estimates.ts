// The tables of a model's own parameters.
import type { Coding } from "../../formula/coding.js";
import { designsOf, type Fit } from "../../inference/fits.js";
import type { Parameter } from "../../model/parameter-table.js";
import { columnTitle } from "../../table/lookup.js";
import type { Table } from "../../table/table.js";
import {
  asRatio,
  type CoefficientSection,
  coefficientSections,
  hazardCoefficients,
  RATIO_LEFT_OUT,
} from "../terminal/coefficients.js";
import { causeNames, type OwnedRow } from "../terminal/columns.js";
import { describeParameter, otherParameters } from "../terminal/parameters.js";
import { capitalized, type LabelColumn, labelColumn, type ResultRow, type ResultTable } from "./result-table.js";

/** `sexm:year` as "sex (m) × year", with the variable labels of the data file. R joins each input's label to its level. */
function readableTerm(name: string, { names, terms, inputs }: Coding, table: Table): string {
  const term = terms.find(({ columns }) => columns.includes(names.indexOf(name)));
  if (!term) return name;
  if (term.inputs.length === 0) return "Intercept";
  let rest = name;
  const parts = term.inputs.map((place, k) => {
    const { label } = inputs[place];
    const end =
      k + 1 < term.inputs.length ? rest.indexOf(`:${inputs[term.inputs[k + 1]].label}`, label.length) : rest.length;
    const level = rest.slice(label.length, end);
    rest = rest.slice(end + 1);
    return columnTitle(table, label.replace(/^factor\((\w+)\)$/, "$1")) + (level && ` (${level})`);
  });
  return parts.join(" × ");
}

function referenceLevels({ inputs, names }: Coding, table: Table): string {
  const references = inputs.flatMap(({ label, levels, logical, contrasts }) =>
    levels && !logical && !contrasts && !names.includes(label + levels[0])
      ? `${columnTitle(table, label)} = ${levels[0]}`
      : [],
  );
  return references.length > 0 ? `Reference levels: ${references.join("; ")}.` : "";
}

/** Coefficients, each beside its ratio if it has one. `labels` stand before the term. */
export function coefficientTable(
  name: string,
  { title, rows, coding, design, ratio }: CoefficientSection,
  level: number,
  labels: LabelColumn[] = [],
): ResultTable {
  const readable = rows.map(({ term }) => readableTerm(term, coding, design.table));
  const withRatios = rows.map((row): ResultRow => {
    const { estimate, lower, upper } = asRatio(row, ratio?.factor);
    return ratio ? { ...row, ratio: estimate, ratioLower: lower, ratioUpper: upper } : row;
  });
  const isLeftOut = withRatios.some(
    (row, k) => Number.isNaN(row.ratio) && Number.isFinite(row.estimate) && rows[k].term !== "(Intercept)",
  );
  return {
    name,
    title,
    level,
    note: `${referenceLevels(coding, design.table)} ${isLeftOut ? RATIO_LEFT_OUT : ""}`.trim(),
    labels: [...labels, { ...labelColumn("term", rows, ({ term }) => term), readable }],
    rows: withRatios,
    headings: { ratio: capitalized(ratio?.name ?? "") },
  };
}

/** What a row belongs to, in models with several causes or markers. */
export function ownerLabels(fit: Fit, rows: readonly OwnedRow[]): LabelColumn[] {
  return [
    { name: "cause", cells: causeNames(rows) },
    labelColumn("marker", rows, ({ marker }) => marker && designsOf(fit)[marker - 1].coding.response.label),
  ];
}

function hazardTable(fit: Fit, parameters: Parameter[], level: number): ResultTable[] {
  if (fit.kind !== "joint") return [];
  const rows = hazardCoefficients(fit, parameters);
  const section = {
    title: "Event model (log hazard, conditional on the markers)",
    rows,
    coding: fit.design.coding.covariates.coding,
    design: fit.design.markers[0],
    ratio: { name: "hazard ratio", factor: 1 },
  };
  return [coefficientTable("Event model", section, level, ownerLabels(fit, rows))];
}

const PHRASES = new Map([
  ["var", "variance of"],
  ["cov", "covariance of"],
  ["cor", "correlation of"],
  ["sd", "error SD at"],
]);

/** `cov((Intercept),day)` as "covariance of intercept and day". A name that has a comma of its own is left as it is. */
function inWords(term: string): string | undefined {
  const [, kind, inside = ""] = /^(\w+)\((.*)\)$/s.exec(term) ?? [];
  const names = kind === "cov" || kind === "cor" ? inside.split(",") : [inside];
  if (!PHRASES.has(kind) || names.length > 2) return undefined;
  return `${PHRASES.get(kind)} ${names.join(" and ").replaceAll("(Intercept)", "intercept")}`;
}

function varianceTable(fit: Fit, parameters: Parameter[], level: number): ResultTable {
  const rows = [
    ...parameters.filter(({ component }) => component === "random" || component === "mixture"),
    ...otherParameters(fit, parameters),
  ];
  const readable = rows.map((row) => capitalized(inWords(row.term) ?? describeParameter(fit, row)));
  return {
    name: "Variances",
    title: "Variances, covariances and other parameters",
    level,
    labels: [
      ...ownerLabels(fit, rows),
      labelColumn("group", rows, ({ group }) => group),
      { ...labelColumn("term", rows, ({ term }) => term, "parameter"), readable },
    ],
    rows,
  };
}

const SHEET_NAMES: Record<string, string> = {
  fixed: "Fixed effects",
  zero: "Zeros",
  dispersion: "Dispersion",
  variance: "Error variance",
};

export function modelTables(fit: Fit, parameters: Parameter[], level: number): ResultTable[] {
  return [
    ...coefficientSections(fit, parameters).map((section) =>
      coefficientTable(SHEET_NAMES[section.rows[0].component], section, level),
    ),
    ...hazardTable(fit, parameters, level),
    varianceTable(fit, parameters, level),
  ];
}
