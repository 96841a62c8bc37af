import type { Family } from "../../families/family.js";
import { chooseFamily } from "../../families/index.js";
import { associationSds } from "../../fit/joint/association-sds.js";
import { designsOf, type Fit, responsesOf } from "../../inference/fits.js";
import type { Parameter } from "../../model/parameter-table.js";
import { asRatio, coefficientSections, hazardCoefficients, RATIO_LEFT_OUT } from "./coefficients.js";
import { estimateColumns, numberColumn, ownerColumns, textColumn } from "./columns.js";
import { errorMatrixTables, randomEffectsTables } from "./covariances.js";
import { formatFixed, formatP } from "./numbers.js";
import { sdRatioTables } from "./survival.js";
import { filledTable, type TerminalColumn, type TextTable } from "./text.js";

function coefficientColumns(rows: Parameter[], level: number): TerminalColumn[] {
  return [
    textColumn("term", rows, (row) => row.term),
    ...estimateColumns(rows, level),
    numberColumn("df", rows, (row) => formatFixed(row.df, 1)),
    numberColumn(rows.some((row) => row.df) ? "t" : "z", rows, (row) => formatFixed(row.statistic, 2)),
    numberColumn("p", rows, (row) => formatP(row.p)),
  ];
}

/** What a family's dispersion and shape parameters mean. Two families can use one term for different things. */
function meaningOf(term: string, { trials, massAtZero, shape }: Family): string | undefined {
  const meanings = new Map([
    ["sigma", shape ? "scale of the errors" : "error SD"],
    ["df", "the smaller, the heavier the tails"],
    ["theta", "variance μ + μ²/θ"],
    ["shape", "variance μ²/shape"],
    ["precision", trials ? "trials correlate by 1/(1 + precision)" : "variance μ(1 − μ)/(1 + precision)"],
    ["phi", massAtZero ? "variance phi × μ^power" : "variance μ(1 + phi)"],
    ["nu", "variance near μ/nu"],
  ]);
  return meanings.get(term);
}

const CORRELATIONS = new Map([
  ["phi", "correlation one unit apart"],
  ["rho", "correlation of any two visits"],
]);

/** A parameter's term, with its meaning where the term does not say. */
export function describeParameter(fit: Fit, { component, term, marker = 1 }: Parameter): string {
  if (component === "threshold") return `threshold ${term}`;
  if (component === "mixture") return `mixture ${term}`;
  const family = chooseFamily(designsOf(fit)[marker - 1].coding.options);
  const meaning =
    component === "dispersion" ? meaningOf(term, family) : component === "correlation" && CORRELATIONS.get(term);
  return meaning ? `${term} (${meaning})` : term;
}

/** The parameters of the responses' distributions that are not coefficients of a formula. */
export function otherParameters(fit: Fit, parameters: Parameter[]): Parameter[] {
  const coefficients = new Set(coefficientSections(fit, parameters).flatMap(({ rows }) => rows));
  return parameters.filter(
    (row) => ["dispersion", "threshold", "correlation"].includes(row.component) && !coefficients.has(row),
  );
}

const THRESHOLDS = "P(y ≤ k) = F(threshold k − η), so a positive coefficient moves the response to higher levels.";

/** The SDs and correlations of single visits are left to the matrix, which shows them better. */
function distributionTables(fit: Fit, parameters: Parameter[], level: number, markers: string[]): TextTable[] {
  const rows = otherParameters(fit, parameters).filter(({ term }) => !/^(sd|cor)\(/.test(term));
  const isErrors = designsOf(fit).every(({ coding }) => chooseFamily(coding.options).normal);
  return filledTable(
    isErrors ? "Errors" : "Distribution of the response",
    [
      ...ownerColumns(rows, markers),
      textColumn("group", rows, ({ group }) => group),
      textColumn("term", rows, (row) => describeParameter(fit, row)),
      ...estimateColumns(rows, level),
    ],
    rows.some(({ component }) => component === "threshold") ? THRESHOLDS : undefined,
  );
}

/** The event submodel of a joint model. */
function eventTables(fit: Fit, parameters: Parameter[], level: number, markers: string[]): TextTable[] {
  if (fit.kind !== "joint") return [];
  const baseline = fit.design.coding.baseline.kind;
  const rows = hazardCoefficients(fit, parameters);
  const ratios = rows.map((row) => asRatio(row));
  const baselines = parameters.filter(({ component }) => component === "baseline" && baseline !== "spline");
  const labelsOf = (own: Parameter[]) => [...ownerColumns(own, markers), textColumn("term", own, ({ term }) => term)];
  return [
    ...filledTable("Event model (log hazard, conditional on the markers)", [
      ...ownerColumns(rows, markers),
      ...coefficientColumns(rows, level),
    ]),
    ...filledTable(
      "Hazard ratios, for one unit more",
      [...labelsOf(rows), ...estimateColumns(ratios, level, "ratio")],
      ratios.some(({ estimate }) => Number.isNaN(estimate)) ? RATIO_LEFT_OUT : undefined,
    ),
    ...sdRatioTables(parameters, associationSds(fit), level, markers),
    ...filledTable(`Baseline hazard (${baseline})`, [...labelsOf(baselines), ...estimateColumns(baselines, level)]),
  ];
}

/** Every table of estimates that this kind of fit has. */
export function parameterTables(fit: Fit, parameters: Parameter[], level: number): TextTable[] {
  const markers = designsOf(fit).map(({ coding }) => coding.response.label);
  return [
    ...coefficientSections(fit, parameters).flatMap(({ title, rows }) =>
      filledTable(title, coefficientColumns(rows, level)),
    ),
    ...randomEffectsTables(parameters, level),
    ...responsesOf(fit).flatMap(errorMatrixTables),
    ...distributionTables(fit, parameters, level, markers),
    ...eventTables(fit, parameters, level, markers),
  ];
}
