import { type ContentBlock, drawBlock, html, listed, withCanvas } from "../../src/workbench.js";
import { button, find, fixed, make, messageOf, showError } from "../dom.js";
import type { Fitted, HeldModel } from "../fits.js";
import { labelled } from "../form/controls.js";
import { commandOf, scriptOf } from "./code.js";
import { download, offerPlots } from "./downloads.js";

export const closeDialog = (): void => find<HTMLDialogElement>("dialog").close();

function open(title: string, ...contents: HTMLElement[]): void {
  find("#dialog-title").textContent = title;
  find("#dialog-body").replaceChildren(...contents);
  const dialog = find<HTMLDialogElement>("dialog");
  if (!dialog.open) dialog.showModal();
}

export function blocksNode(blocks: ContentBlock[]): HTMLElement {
  const { text } = withCanvas(document, (canvas) => html`${blocks.map((block) => drawBlock(block, canvas))}`);
  const node = make("div", { innerHTML: text });
  offerPlots(node);
  return node;
}

/** A file's name from that of the data: `visits.csv` gives `visits-report.html`. */
export const outputName = ({ source }: HeldModel, ending: string): string =>
  `${source.file.name.replace(/\.[^.]*$/, "")}-${ending}`;

/** One cluster's rows. For a joint model, the user sets how far ahead its risk looks. */
export function showSubject({ thread, fitted, summary }: HeldModel, group: string, id: string): void {
  const body = make("div");
  const draw = async (window?: number) => {
    body.replaceChildren(make("p", { className: "lead" }, "Working…"));
    try {
      body.replaceChildren(blocksNode(await thread.fitter.subject(group, id, window)));
    } catch (error) {
      body.replaceChildren(make("p", { className: "error", role: "alert" }, messageOf(error)));
    }
  };
  const length = make("input", { type: "text", inputMode: "decimal", value: String(fitted?.window) });
  const onsubmit = (event: Event) => {
    event.preventDefault();
    draw(Number(length.value));
  };
  const { node } = labelled(`Risk within (in the unit of ${summary.options.time})`, fixed(length));
  const chooser = make("form", { className: "inline", onsubmit }, node, make("button", { type: "submit" }, "Update"));
  open(`${group} ${id}`, ...(fitted?.window === undefined ? [] : [chooser]), body);
  draw();
}

function copiable(title: string, name: string, text: string): HTMLElement[] {
  const code = make("pre", { className: "command" }, text);
  const copy = button(`Copy the ${name}`, async () => {
    // A page served over plain HTTP has no clipboard, so the text is selected in any case.
    getSelection()?.selectAllChildren(code);
    const isCopied = await navigator.clipboard?.writeText(text).then(
      () => true,
      () => false,
    );
    copy.textContent = isCopied ? "Copied" : "Selected: copy it with the keyboard";
  });
  return [make("h3", {}, title), code, copy];
}

export function showCode({ source: { file, credit } }: HeldModel, { state }: Fitted): void {
  // Only an example has a credit, and the user has no file of it yet.
  const example = [
    make("p", { className: "lead" }, `Both read ${file.name} from the folder that they run in.`),
    button(`Download ${file.name}`, () => download(file.name, file)),
  ];
  open(
    "Repeat this fit",
    ...(credit ? example : []),
    ...copiable("In a terminal", "command", commandOf(state)),
    ...copiable("In TypeScript", "TypeScript", scriptOf(state)),
  );
}

export function showSave(model: HeldModel): void {
  const box = make("input", { type: "checkbox" });
  const label = make("label", {}, box, "Include each cluster’s id and random effects, for conditional predictions");
  const error = make("div", { className: "error", role: "alert" });
  const save = async () => {
    try {
      download(outputName(model, "model.json"), await model.thread.fitter.save(box.checked), "application/json");
      closeDialog();
    } catch (failure) {
      showError(error, messageOf(failure));
    }
  };
  const about = "The file holds the estimates and what is needed to predict from them. It holds no row of the data.";
  open(
    "Save the model",
    make("p", { className: "lead" }, about),
    make("div", { className: "ticks" }, label),
    error,
    button("Download the model", save, "primary"),
  );
}

const TABLE_FORMATS = { docx: "Word", xlsx: "Excel", csv: "CSV" } as const;

/** The estimates and the answers so far, laid out for a manuscript. */
export function showTables(model: HeldModel): void {
  const answers = [...model.answers.values()].filter(({ results }) => results);
  const results = Object.assign({}, ...answers.map((answer) => answer.results));
  const error = make("div", { className: "error", role: "alert" });
  const save = async (format: string) => {
    try {
      download(outputName(model, `tables.${format}`), await model.thread.fitter.tables({ ...results, format }));
    } catch (failure) {
      showError(error, messageOf(failure));
    }
  };
  const added = answers.map(({ section }) => `“${section.title}”`);
  const more = added.length > 0 ? `It also holds ${listed(added)}.` : "Means and intervals from Analyses join them.";
  const buttons = Object.entries(TABLE_FORMATS).map(([format, name]) => button(`As ${name}`, () => save(format)));
  open(
    "Tables for a manuscript",
    make("p", { className: "lead" }, `The file holds the estimates and the tests of terms. ${more}`),
    make("p", { className: "lead actions" }, ...buttons),
    error,
  );
}
