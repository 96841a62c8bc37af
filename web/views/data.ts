import { drawPanel, drawTable, numberColumn, type PreviewChoice, textColumn, withCanvas } from "../../src/workbench.js";
import { fixed, make, rebuiltOn, type View } from "../dom.js";
import { labelled, plainMenu } from "../form/controls.js";
import { inPageWords } from "../state/blame.js";
import { DATA, modelSlots } from "../state/form-state.js";
import { formulaPartsOf } from "../state/formula-edits.js";
import { labelOf } from "../state/option-text.js";
import { form } from "../store.js";
import { type Dataset, datasets } from "../tables.js";
import type { ColumnProfile, Profile } from "../work/profile.js";
import { offerPlots } from "./downloads.js";
import { reshaper } from "./reshape.js";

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

/** What the form's model says about the three columns to draw. */
function choiceInForm(): Partial<PreviewChoice> {
  const { markers, options } = form.state;
  const parts = formulaPartsOf(markers[0].formula ?? "");
  return { response: parts?.responseColumns[0], cluster: parts?.cluster, time: options.time };
}

function trajectories({ profile: { columns }, thread }: Dataset): HTMLElement | undefined {
  const plottable = columns.filter(({ kind, values }) => values?.length || (!values && kind !== "text"));
  if (plottable.length < 2) return undefined;
  const names = (among: ColumnProfile[]) => among.map(({ name }) => name);
  const [known, guessed] = [choiceInForm(), guess(columns, plottable)];
  const menuOf = (key: keyof PreviewChoice, among: ColumnProfile[]) =>
    plainMenu(names(among), names(among).find((name) => name === known[key]) ?? guessed[key]);
  const menus = {
    response: menuOf("response", plottable),
    time: menuOf("time", plottable),
    cluster: menuOf("cluster", columns),
  };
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
  const labels = { response: "Plot", time: "Against", cluster: "A line for each" };
  const choices = (["response", "time", "cluster"] as const).map(
    (key) => labelled(labels[key], fixed(menus[key])).node,
  );
  return make("div", {}, make("div", { className: "fields", onchange: draw }, ...choices), picture);
}

const notesOf = ({ notes }: Profile): HTMLElement[] =>
  notes.map((note) => make("p", { className: "note" }, inPageWords(note)));

function tableOverview(slot: string): HTMLElement[] {
  const dataset = datasets.get(slot);
  if (!dataset) return [];
  const { source, profile } = dataset;
  const columns = columnsTable(profile);
  if (slot !== DATA) {
    const heading = make("h2", {}, `${labelOf(slot)}: ${source.file.name}`);
    return [heading, ...notesOf(profile), make("div", { className: "overview" }, columns)];
  }
  return [
    make("h1", {}, source.title ?? source.file.name),
    make("p", { className: "aside" }, source.credit && `Data: ${source.credit}.`),
    ...notesOf(profile),
    reshaper(profile.columns),
    make("div", { className: "overview" }, columns, trajectories(dataset)),
  ];
}

/** The columns of each table, and the trajectories before any model. */
export function dataView(node: HTMLElement): View {
  const slots = modelSlots("joint");
  return rebuiltOn(
    () => slots.map((slot) => datasets.get(slot)),
    () => slots.flatMap(tableOverview).map(fixed),
    node,
  );
}
