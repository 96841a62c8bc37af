import type { PreviewChoice } from "../../src/workbench.js";
import { drawPanel, drawTable, numberColumn, textColumn, withCanvas } from "../../src/workbench.js";
import { find, make } from "../dom.js";
import { labelled, menu } from "../form/fields.js";
import type { Dataset } from "../session.js";
import type { ColumnProfile, Profile } from "../work/profile.js";
import { offerPlots } from "./downloads.js";

const KINDS = { number: "number", date: "date", text: "text", logical: "true or false" };

function columnsTable({ columns, rowCount }: Profile): HTMLElement {
  const share = (missing: number) => (missing < 0.005 * rowCount ? "<1" : Math.round((100 * missing) / rowCount));
  const table = drawTable({
    title: "Columns",
    columns: [
      textColumn("name", columns, ({ name }) => name),
      textColumn("type", columns, ({ kind }) => KINDS[kind]),
      numberColumn("missing", columns, ({ missing }) => (missing ? `${missing} (${share(missing)}%)` : "0")),
      textColumn("values", columns, ({ summary }) => summary),
    ],
  });
  return make("div", { innerHTML: table.text });
}

/** A first guess at what to draw, from the columns' names. The user sees it and can change it. */
function guess(columns: ColumnProfile[], plottable: ColumnProfile[]): PreviewChoice {
  const named = (among: ColumnProfile[], pattern: RegExp) => among.find(({ name }) => pattern.test(name));
  const cluster =
    named(columns, /(^|[\W_])id$|[a-z]I[Dd]$|^ID$/) ?? named(columns, /subject|patient|cluster|site/i) ?? columns[0];
  const others = plottable.filter((column) => column !== cluster);
  const time =
    named(others, /^(time|days?|weeks?|months?|years?|visit|date)$/i) ??
    named(others, /time|day|week|month|year|visit|date|^age$/i);
  const rest = others.filter((column) => column !== time);
  const response =
    named(rest, /^(y|outcome|response|count|score)$/i) ?? rest.findLast(({ values }) => !values) ?? rest.at(-1);
  return { cluster: cluster.name, time: (time ?? rest[0] ?? cluster).name, response: (response ?? cluster).name };
}

function trajectories(
  { profile: { columns }, thread }: Dataset,
  known: Partial<PreviewChoice>,
): HTMLElement | undefined {
  const plottable = columns.filter(({ kind, values }) => values?.length || (!values && kind !== "text"));
  if (plottable.length < 2) return undefined;
  const names = (among: ColumnProfile[]) => among.map(({ name }) => name);
  const menus = { response: menu(names(plottable)), time: menu(names(plottable)), cluster: menu(names(columns)) };
  const first = guess(columns, plottable);
  for (const key of ["response", "time", "cluster"] as const) menus[key].value = known[key] ?? first[key];
  const picture = make("div");
  const draw = async () => {
    const panel = await thread.reader.preview({
      response: menus.response.value,
      time: menus.time.value,
      cluster: menus.cluster.value,
    });
    if (!panel)
      return picture.replaceChildren(make("p", { className: "note" }, "No row has a value in all three columns."));
    picture.innerHTML = withCanvas(document, (canvas) => drawPanel(panel, canvas)).text;
    offerPlots(picture);
  };
  draw();
  const choices = [
    labelled("Plot", menus.response),
    labelled("Against", menus.time),
    labelled("A line for each", menus.cluster),
  ];
  return make("div", {}, make("div", { className: "fields", onchange: draw }, ...choices), picture);
}

/** The columns, and the trajectories before any model. */
export function showData(dataset: Dataset, known: Partial<PreviewChoice>): void {
  const { source, profile } = dataset;
  find("#data-view").replaceChildren(
    make("h1", {}, source.title ?? source.file.name),
    make("p", { className: "aside" }, source.credit && `Data: ${source.credit}.`),
    ...profile.columns.flatMap(({ doubt }) => (doubt ? make("p", { className: "note" }, doubt) : [])),
    make("div", { className: "overview" }, columnsTable(profile), trajectories(dataset, known)),
  );
}
