import { counted } from "../../checks/wording.js";
import type { Comparison, Explained, Intervals, MarginalCoefficients, TermTest } from "../../inference/index.js";
import { estimateColumns, numberColumn, ownerColumns, textColumn } from "./columns.js";
import { formatFixed, formatNumber, formatP } from "./numbers.js";
import { filledTable, type TextTable } from "./text.js";

export const MARGINAL_NOTE =
  "A population-averaged coefficient compares the means over all clusters, as a GEE does. A conditional one compares the means of one cluster.";

/** Each term's population-averaged coefficient, below its conditional one. */
export function marginalCoefficientTables({
  response,
  link,
  level,
  marginal,
  conditional,
  notes,
}: MarginalCoefficients): TextTable[] {
  const rows = marginal.flatMap((row, k) => [
    { ...conditional[k], target: "conditional" },
    { ...row, term: "", target: "population-averaged" },
  ]);
  const columns = [
    textColumn("term", rows, ({ term }) => term),
    textColumn("target", rows, ({ target }) => target),
    ...estimateColumns(rows, level),
    numberColumn("p", rows, ({ p }) => formatP(p)),
  ];
  return filledTable(
    `Conditional and population-averaged effects on ${response} (${link} scale)`,
    columns,
    [MARGINAL_NOTE, ...notes].join(" "),
  );
}

export function termTestTables(tests: TermTest[], type: number, markers: string[]): TextTable[] {
  return filledTable(
    `Wald tests of terms (type ${type})`,
    [
      ...ownerColumns(tests, markers),
      textColumn("part", tests, ({ component }) => component),
      textColumn("term", tests, ({ term }) => term),
      textColumn("test", tests, ({ test }) => test),
      numberColumn("statistic", tests, ({ statistic }) => formatFixed(statistic, 2)),
      numberColumn("df", tests, ({ df }) => String(df)),
      numberColumn("error df", tests, ({ denominatorDf }) => formatFixed(denominatorDf, 1)),
      numberColumn("p", tests, ({ p }) => formatP(p)),
    ],
    tests.flatMap(({ note }) => note ?? []).join(" "),
  );
}

export const intervalsTitle = ({ method, replicates = 0 }: Intervals): string =>
  method === "profile"
    ? "Profile-likelihood intervals"
    : `Parametric-bootstrap intervals (${counted(replicates, "refit")})`;

export function intervalTables(intervals: Intervals, markers: string[]): TextTable[] {
  const { level, parameters, notes } = intervals;
  return filledTable(
    intervalsTitle(intervals),
    [
      ...ownerColumns(parameters, markers),
      textColumn("part", parameters, ({ component }) => component),
      textColumn("group", parameters, ({ group }) => group),
      textColumn("term", parameters, ({ term }) => term),
      ...estimateColumns(parameters, level),
    ],
    notes.join(" "),
  );
}

export function explainedShares({
  random,
  icc,
  r2Marginal,
  r2Conditional,
}: Explained): [name: string, share: number][] {
  return [
    ...(random.length > 1 ? random.map(({ group, icc }): [string, number] => [`ICC of ${group}`, icc]) : []),
    ["ICC", icc],
    ["marginal R² (fixed effects)", r2Marginal],
    ["conditional R² (fixed and random effects)", r2Conditional],
  ];
}

export function explainedTables(explained: Explained): TextTable[] {
  const { scale, notes } = explained;
  const rows = explainedShares(explained);
  return filledTable(
    `Variance explained (${scale} scale)`,
    [textColumn("measure", rows, ([name]) => name), numberColumn("share", rows, ([, share]) => formatFixed(share, 4))],
    notes.join(" "),
  );
}

export function comparisonTables({ method, models, notes }: Comparison): TextTable[] {
  return filledTable(
    `Comparison by ${method}`,
    [
      textColumn("model", models, ({ model }) => model),
      numberColumn("parameters", models, ({ parameterCount }) => String(parameterCount)),
      numberColumn("logLik", models, ({ logLik }) => formatFixed(logLik, 2)),
      numberColumn("AIC", models, ({ aic }) => formatFixed(aic, 2)),
      numberColumn("BIC", models, ({ bic }) => formatFixed(bic, 2)),
      textColumn("against", models, ({ against }) => against),
      numberColumn("chi-square", models, ({ statistic }) => formatNumber(statistic)),
      numberColumn("df", models, ({ df }) => formatFixed(df, 0)),
      numberColumn("p", models, ({ p }) => formatP(p)),
      textColumn("", models, ({ boundary }) => (boundary ? "on the boundary" : "")),
    ],
    notes.join(" "),
  );
}
