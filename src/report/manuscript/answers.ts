// The tables of what was asked of a model after its fit.
import { designsOf, type Fit } from "../../inference/fits.js";
import type { Averages, Explained, Intervals, MarginalCoefficients, TermTest } from "../../inference/index.js";
import type { AverageSurvival, SurvivalEstimate } from "../../prognosis/average-survival.js";
import { columnTitle } from "../../table/lookup.js";
import { captionsOf, onEveryScale } from "../terminal/averages.js";
import { ratioOf, responseTitle } from "../terminal/coefficients.js";
import { explainedShares, intervalsTitle, MARGINAL_NOTE } from "../terminal/inference.js";
import { measureName, survivalCaptions } from "../terminal/survival.js";
import { coefficientTable, ownerLabels } from "./estimates.js";
import { capitalized, type LabelColumn, labelColumn, type ResultTable } from "./result-table.js";

function tablesOnOneScale(averages: Averages): ResultTable[] {
  const { level, group, columns, compared, means, contrasts, slope } = averages;
  const { titleOf, comparedTitle, ...captions } = captionsOf(averages);
  const settings = (rows: Pick<Averages["means"][number], "at">[], names: string[]) =>
    names.map((name) => labelColumn(name, rows, ({ at }) => at[name], titleOf(name)));
  const others = columns.filter((name) => !compared.includes(name));
  return [
    {
      name: slope ? "Slopes" : "Means",
      ...captions.means,
      level,
      labels: settings(means, columns),
      rows: means,
      measures: means.map(() => "mean"),
      headings: { clusters: `n (${group})`, estimate: slope ? "Slope" : "Mean" },
    },
    {
      name: "Contrasts",
      ...captions.contrasts,
      level,
      labels: [
        labelColumn("kind", contrasts, ({ kind }) => kind, "measure"),
        ...settings(contrasts, others),
        labelColumn("contrast", contrasts, ({ label }) => label),
      ],
      rows: contrasts,
      measures: contrasts.map(({ kind }) => kind),
    },
  ];
}

export const meansAndContrasts = (averages: Averages): ResultTable[] =>
  onEveryScale(averages).flatMap(tablesOnOneScale);

export function testsTable(fit: Fit, tests: TermTest[]): ResultTable {
  const kinds = [...new Set(tests.map(({ test }) => (test === "F" ? "F" : "χ²")))];
  const { table } = designsOf(fit)[0];
  // A single colon joins the parts of an interaction. Those of splines::ns, or inside a call, do not.
  const readableTerm = (term: string) =>
    term
      .split(/(?<!:):(?!:)(?![^(]*\))/)
      .map((part) => columnTitle(table, part))
      .join(" × ");
  const hasParts = tests.some(({ component }) => component !== "fixed");
  return {
    name: "Tests",
    title: `Wald tests of terms (type ${tests[0]?.type})`,
    labels: [
      ...ownerLabels(fit, tests),
      labelColumn("part", tests, ({ component }) => (hasParts ? component : undefined)),
      {
        ...labelColumn("term", tests, ({ term }) => term),
        readable: tests.map(({ term }) => readableTerm(term)),
      },
    ],
    rows: tests,
    note: [
      kinds.length > 1 ? "A statistic with error degrees of freedom is an F, and the others are χ²." : [],
      tests.flatMap(({ note }) => note ?? []),
    ]
      .flat()
      .join(" "),
    headings: { statistic: kinds.join(" or ") },
  };
}

export function intervalsTable(fit: Fit, intervals: Intervals): ResultTable {
  const { parameters: rows, level, notes } = intervals;
  const labels = (["component", "group", "term"] as const).map((name) => labelColumn(name, rows, (row) => row[name]));
  const title = intervalsTitle(intervals);
  return {
    name: "Intervals",
    title,
    level,
    note: notes.join(" "),
    labels: [...ownerLabels(fit, rows), ...labels],
    rows,
  };
}

export function marginalTable(fit: Fit, { marker, marginal, link, level, notes }: MarginalCoefficients): ResultTable {
  const design = designsOf(fit)[marker - 1];
  const title = `Population-averaged effects on ${responseTitle(design)} (${link} scale)`;
  const section = { title, rows: marginal, coding: design.coding.fixed, design, ratio: ratioOf(design.coding) };
  const table = coefficientTable("Population-averaged", section, level);
  return { ...table, note: [MARGINAL_NOTE, ...notes, table.note].join(" ").trim() };
}

export function explainedTable(explained: Explained): ResultTable {
  const shares = explainedShares(explained);
  return {
    name: "Variance explained",
    title: `Variance explained (${explained.scale} scale)`,
    note: explained.notes.join(" "),
    labels: [labelColumn("measure", shares, ([name]) => capitalized(name))],
    rows: shares.map(([, estimate]) => ({ estimate })),
  };
}

export function survivalTables(survival: AverageSurvival): ResultTable[] {
  const { by = "", level, estimates, differences } = survival;
  const captions = survivalCaptions(survival);
  const tableOf = <Row extends SurvivalEstimate>(rows: Row[], arm: (row: Row) => LabelColumn["cells"][number]) => ({
    level,
    labels: [
      labelColumn("kind", rows, measureName, "measure"),
      labelColumn("time", rows, ({ time }) => time),
      labelColumn(by, rows, arm),
    ],
    rows,
    measures: rows.map(measureName),
  });
  return [
    { name: "Survival", ...captions.estimates, ...tableOf(estimates, ({ arm }) => arm) },
    {
      name: "Survival differences",
      ...captions.differences,
      ...tableOf(differences, ({ arm, reference }) => `${arm} − ${reference}`),
    },
  ];
}
