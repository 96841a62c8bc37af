import type { Averages, Contrast } from "../../inference/index.js";
import type { Axis, Chart, Layer, Panel } from "../content.js";
import { panelId } from "../content.js";
import { captionsOf, describeAdjustment, onEveryScale } from "../terminal/averages.js";
import { percent } from "../terminal/numbers.js";
import { AVERAGED } from "./scales.js";

const MOST_CURVES = 6;
const MOST_LINES = 40;

type Average = Pick<Contrast, "at" | "estimate" | "lower" | "upper">;
type Named = Average & { name: string };

const capitalized = (text: string): string => text[0].toUpperCase() + text.slice(1);

const ends = (rows: Average[]) => ({ lower: rows.map(({ lower }) => lower), upper: rows.map(({ upper }) => upper) });

/** The column along the x axis: the numeric one with the most values, other than those that are compared. */
function alongOf({ columns, means }: Averages, compared: string[]): string | undefined {
  const count = (column: string) => new Set(means.map(({ at }) => at[column])).size;
  return columns
    .filter((column) => !compared.includes(column) && typeof means[0].at[column] === "number" && count(column) > 1)
    .sort((a, b) => count(b) - count(a))[0];
}

function nameOf({ at }: Average, without?: string): string[] {
  return Object.entries(at).flatMap(([column, value]) => (column === without ? [] : `${column} = ${value}`));
}

function curves(rows: Named[], along: string): Layer[] {
  const names = [...new Set(rows.map(({ name }) => name))];
  const all = names.map((name, tone) => {
    const own = rows.filter((row) => row.name === name).sort((a, b) => Number(a.at[along]) - Number(b.at[along]));
    const x = own.map(({ at }) => Number(at[along]));
    return { tone, x, y: own.map(({ estimate }) => estimate), ...ends(own), label: name || undefined };
  });
  return [
    ...all.map(({ x, lower, upper, tone }): Layer => ({ kind: "band", x, lower, upper, tone })),
    ...all.map(({ x, y, tone, label }): Layer => ({ kind: "line", x, y, tone, label })),
    ...all.flatMap(({ x, y, tone }): Layer[] => (x.length <= 12 ? [{ kind: "points", x, y, tone }] : [])),
  ];
}

/** Curves along a numeric column where they can be told apart, else a line for each estimate. */
function chartOf<Row extends Average>(
  rows: Row[],
  lead: (row: Row) => string[],
  axis: Axis,
  along?: string,
  reference?: number,
): Chart {
  const named = (without?: string) =>
    rows.map((row) => ({ ...row, name: [...lead(row), ...nameOf(row, without)].join(", ") }));
  const rule = (side: "x" | "y"): Layer[] => (reference === undefined ? [] : [{ kind: "rule", [side]: reference }]);
  if (along !== undefined && new Set(named(along).map(({ name }) => name)).size <= MOST_CURVES) {
    return { x: { label: along }, y: axis, layers: [...rule("y"), ...curves(named(along), along)] };
  }
  const shown = named().slice(0, MOST_LINES);
  return {
    x: axis,
    y: { label: "", levels: shown.map(({ name }) => name || "All") },
    layers: [...rule("x"), { kind: "forest", x: shown.map(({ estimate }) => estimate), ...ends(shown), tone: 0 }],
  };
}

function panelsOnOneScale(averages: Averages, place: number): Panel[] {
  const { response, scale, slope, means, contrasts, level, compared } = averages;
  const { titleOf, comparedTitle } = captionsOf(averages);
  const along = alongOf(averages, compared);
  const panel = (key: string, title: string, chart: Chart, count: number, note: string): Panel => ({
    id: panelId("averages", key, ...(place > 0 ? [place] : [])),
    title,
    charts: [chart],
    caption: `With ${percent(level)} confidence intervals${note}${chart.y.levels && count > MOST_LINES ? ` The first ${MOST_LINES} are drawn.` : ""}`,
    convention: AVERAGED,
  });
  const name = titleOf(response);
  const subject = slope
    ? `slope of ${name} in ${titleOf(slope)}`
    : scale === "geometric"
      ? `geometric mean of ${name}`
      : name;
  const label = subject === name ? `Mean ${name}` : capitalized(subject);
  const meansChart = chartOf(
    means,
    () => [],
    { label },
    along ?? (means.length > 2 ? alongOf(averages, []) : undefined),
  );
  const kinds = [...new Set(contrasts.map(({ kind }) => kind))];
  return [
    panel("means", `Population-averaged ${subject}`, meansChart, means.length, ", each on its own."),
    ...kinds.map((kind) => {
      const rows = contrasts.filter((contrast) => contrast.kind === kind);
      const label = capitalized(kind);
      const isRatio = kind.includes("ratio");
      const axis: Axis = isRatio && rows.every(({ lower }) => lower > 0) ? { label, scale: "log" } : { label };
      const chart = chartOf(rows, (contrast) => [contrast.label], axis, along, +isRatio);
      const title = `${label}${place > 0 || slope ? ` in ${subject}` : ""} by ${comparedTitle}`;
      return panel(kind, title, chart, rows.length, `. ${describeAdjustment(averages)}`.trim());
    }),
  ];
}

/** Population-averaged means and each kind of contrast between them, on every scale that they have. */
export const averagePanels = (averages: Averages): Panel[] => onEveryScale(averages).flatMap(panelsOnOneScale);
