import { chooseFamily } from "../../families/index.js";
import { designsOf, type Fit } from "../../inference/fits.js";
import type { MixedCoding } from "../../model/design.js";
import { covarianceTerm, type Parameter } from "../../model/parameter-table.js";
import { hazardTerm, WIDEST_LOG_RATIO } from "../names.js";
import { estimateColumns, mapEstimate, numberColumn, ownerColumns, textColumn } from "./columns.js";
import { formatFixed, formatNumber, formatP } from "./numbers.js";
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

/** The coefficients of one response: its mean, its zero part and its error variance. */
function responseTables(coding: MixedCoding, rows: Parameter[], level: number): TextTable[] {
  const { options, response, groups } = coding;
  const link = chooseFamily(options).link.name;
  const table = (component: Parameter["component"]) =>
    coefficientColumns(
      rows.filter((row) => row.component === component),
      level,
    );
  // Only under the identity link is a cluster's effect also the population's.
  const scale =
    link === "identity" ? "" : ` (${link} scale, conditional on ${groups.map(({ name }) => name).join(" and ")})`;
  const success = response.levels?.length === 2 && response.levels[1] !== "TRUE" ? ` = ${response.levels[1]}` : "";
  return [
    ...filledTable(`Fixed effects on ${response.label}${success}${scale}`, table("fixed")),
    ...filledTable(
      `Logit of the probability of a ${options.zeroModel === "hurdle" ? "" : "structural "}zero`,
      table("zero"),
    ),
    ...filledTable(`Error variance of ${response.label} (${options.varianceLink ?? "log"} scale)`, table("variance")),
  ];
}

interface Effect {
  group: string;
  term: string;
  variance: Parameter;
  /** With each effect before it in its group, where they may correlate. */
  correlations: (number | undefined)[];
}

function effectsOf(group: string, rows: Parameter[]): Effect[] {
  const variances = rows.filter(({ term }) => term.startsWith("var("));
  const names = variances.map(({ term }) => term.slice("var(".length, -1));
  return variances.map((variance, a) => ({
    group: a === 0 ? group : "",
    term: names[a],
    variance,
    correlations: variances.slice(0, a).map((other, b) => {
      const covariance = rows.find(({ term }) => term === covarianceTerm(names, a, b));
      return covariance && covariance.estimate / Math.sqrt(variance.estimate * other.estimate);
    }),
  }));
}

/** D as standard deviations and correlations. */
function randomTable(parameters: Parameter[], level: number): TextTable[] {
  const rows = parameters.filter(({ component }) => component === "random");
  const effects = [...new Set(rows.map(({ group = "" }) => group))].flatMap((name) =>
    effectsOf(
      name,
      rows.filter(({ group }) => group === name),
    ),
  );
  const widest = Math.max(0, ...effects.map(({ correlations }) => correlations.length));
  return filledTable("Random effects", [
    textColumn("group", effects, ({ group }) => group),
    textColumn("term", effects, ({ term }) => term),
    numberColumn("variance", effects, ({ variance }) => formatNumber(variance.estimate)),
    ...estimateColumns(
      effects.map(({ variance }) => mapEstimate(variance, Math.sqrt)),
      level,
      "SD",
    ),
    ...Array.from({ length: widest }, (_, b) =>
      numberColumn(b === 0 ? "corr" : "", effects, ({ correlations }) => formatFixed(correlations[b], 2)),
    ),
  ]);
}

const MEANINGS: Record<string, string> = {
  sigma: "error SD",
  theta: "variance μ + μ²/θ",
  shape: "variance μ²/shape",
  precision: "variance μ(1 − μ)/(1 + precision)",
  phi: "correlation one unit apart",
};

function errorTable(parameters: Parameter[], level: number, markers: string[]): TextTable[] {
  const rows = parameters.filter(({ component }) => component === "dispersion" || component === "correlation");
  const terms = textColumn("term", rows, ({ term }) => `${term} (${MEANINGS[term]})`);
  return filledTable("Errors", [...ownerColumns(rows, markers), terms, ...estimateColumns(rows, level)]);
}

/** The event submodel of a joint model. */
function eventTables(parameters: Parameter[], level: number, baseline: string, markers: string[]): TextTable[] {
  const rows = parameters.filter(({ component }) => component === "event" || component === "association");
  const named = rows.map((row) => ({ ...row, term: hazardTerm(row, markers), marker: undefined }));
  const readable = named.filter(({ estimate }) => Math.abs(estimate) < WIDEST_LOG_RATIO);
  const ratios = readable.map((row) => mapEstimate(row, Math.exp));
  const unreadable = new Set(named.filter((row) => !readable.includes(row)).map(({ term }) => term));
  const leftOut = `Left out, as one unit gives a ratio too far from 1 to read: ${[...unreadable].join(", ")}. For a change of d units, the ratio is exp(d × estimate).`;
  const baselines = parameters.filter(({ component }) => component === "baseline" && baseline !== "spline");
  return [
    ...filledTable("Event model (log hazard, conditional on the markers)", [
      ...ownerColumns(named, markers),
      ...coefficientColumns(named, level),
    ]),
    ...filledTable(
      "Hazard ratios, for one unit more",
      [
        ...ownerColumns(readable, markers),
        textColumn("term", readable, ({ term }) => term),
        ...estimateColumns(ratios, level, "ratio"),
      ],
      unreadable.size > 0 ? leftOut : undefined,
    ),
    ...filledTable(`Baseline hazard (${baseline})`, [
      ...ownerColumns(baselines, markers),
      textColumn("term", baselines, ({ term }) => term),
      ...estimateColumns(baselines, level),
    ]),
  ];
}

/** Every table of estimates that this kind of fit has. */
export function parameterTables(fit: Fit, parameters: Parameter[], level: number): TextTable[] {
  const codings = designsOf(fit).map(({ coding }) => coding);
  const markers = codings.map(({ response }) => response.label);
  return [
    ...codings.flatMap((coding, at) =>
      responseTables(
        coding,
        parameters.filter(({ marker = 1 }) => marker === at + 1),
        level,
      ),
    ),
    ...randomTable(parameters, level),
    ...errorTable(parameters, level, markers),
    ...(fit.kind === "joint" ? eventTables(parameters, level, fit.design.coding.baseline.kind, markers) : []),
  ];
}
