import { counted, listed } from "../../checks/wording.js";
import type { Averages } from "../../inference/index.js";
import { estimateColumns, numberColumn, textColumn } from "./columns.js";
import { formatFixed, formatP } from "./numbers.js";
import { filledTable, type TextTable } from "./text.js";

/** What the means are averaged over, to follow the word "averaged". */
export function describeAveraging({ over, group, hasEffects }: Averages): string {
  const populations = {
    rows: "the rows used, each counting once",
    clusters: `the data, with each ${group} counting once`,
    grid: "a balanced grid, with numbers at their means",
    data: "the rows given",
  };
  return `${hasEffects ? "over the random effects, and " : ""}over the other covariates in ${populations[over]}`;
}

/** The averages on the formula's scale, then any on the scale of the column that the response was made from. */
export const onEveryScale = (averages: Averages): Averages[] =>
  [averages, averages.geometric, averages.original].filter((own) => own !== undefined);

/** What the p-values and intervals of the contrasts allow for. Empty if there is only one contrast of each kind. */
export function describeAdjustment({ adjust, contrasts, columns, compared }: Averages): string {
  const tested = contrasts.filter(({ kind, p }) => kind === contrasts[0].kind && !Number.isNaN(p));
  const families = new Set(tested.map(({ at }) => JSON.stringify(at))).size;
  if (tested.length < 2) return "";
  if (adjust === "none") return "P-values and intervals were not adjusted for the number of contrasts.";
  if (adjust === "holm")
    return `P-values were adjusted by Holm’s method, and intervals by Bonferroni’s, for all ${tested.length} contrasts.`;
  const method = `${adjust === "tukey" ? "Tukey" : "Dunnett"}’s method`;
  const within = `each ${listed(columns.filter((name) => !compared.includes(name)))}`;
  if (families === tested.length)
    return `Nothing was adjusted: ${method} works within ${within}, where there is one contrast. Holm’s covers them all.`;
  const family = families > 1 ? `the contrasts within ${within}` : counted(tested.length, "contrast");
  return `P-values and intervals were adjusted by ${method}, for ${family}.`;
}

/** The headings and notes of the two tables, which the terminal, the report and the files of tables share. */
export function captionsOf(averages: Averages) {
  const { response, scale, slope, compared, titles, notes } = averages;
  const titleOf = (name: string) => (Object.hasOwn(titles, name) ? titles[name] : name);
  const subject = slope
    ? `slopes of ${titleOf(response)} in ${titleOf(slope)}`
    : `${scale === "geometric" ? "geometric " : ""}means of ${titleOf(response)}`;
  const averaging =
    scale === "geometric"
      ? "Each is the exponential of a mean logarithm, and is below the mean."
      : `Averaged ${describeAveraging(averages)}.`;
  const comparedTitle = listed(compared.map(titleOf), compared.length);
  return {
    titleOf,
    comparedTitle,
    means: { title: `Marginal ${subject}`, note: [averaging, ...notes].join(" ") },
    contrasts: { title: `Contrasts of marginal ${subject}, by ${comparedTitle}`, note: describeAdjustment(averages) },
  };
}

function tablesOnOneScale(averages: Averages): TextTable[] {
  const { level, group, columns, compared, means, contrasts } = averages;
  const { titleOf, comparedTitle, ...captions } = captionsOf(averages);
  const settings = (rows: Pick<Averages["means"][number], "at">[], names: string[]) =>
    names.map((name) => textColumn(titleOf(name), rows, ({ at }) => at[name]));
  const df = (rows: { df?: number }[]) => numberColumn("df", rows, (row) => formatFixed(row.df, 1));
  const meanColumns = [
    ...settings(means, columns),
    numberColumn(`n (${group})`, means, ({ clusters }) => String(clusters ?? "")),
    numberColumn("rows", means, ({ rows }) => String(rows)),
    ...estimateColumns(means, level),
    df(means),
  ];
  const others = columns.filter((name) => !compared.includes(name));
  const contrastColumns = [
    textColumn("contrast", contrasts, ({ kind }) => kind),
    textColumn(comparedTitle, contrasts, ({ label }) => label),
    ...settings(contrasts, others),
    ...estimateColumns(contrasts, level),
    df(contrasts),
    numberColumn("p", contrasts, ({ p }) => formatP(p)),
  ];
  return [
    ...filledTable(captions.means.title, meanColumns, captions.means.note),
    ...filledTable(captions.contrasts.title, contrastColumns, captions.contrasts.note),
  ];
}

/** Population-averaged means, and their contrasts. */
export const averageTables = (averages: Averages): TextTable[] => onEveryScale(averages).flatMap(tablesOnOneScale);
