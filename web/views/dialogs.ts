import type { Block } from "../../src/workbench.js";
import { drawBlock, html, withCanvas } from "../../src/workbench.js";
import { button, find, make, messageOf, showError } from "../dom.js";
import { ticks } from "../form/fields.js";
import type { Result } from "../session.js";
import { commandOf, scriptOf } from "./code.js";
import { download, offerPlots } from "./downloads.js";

function open(title: string, ...contents: HTMLElement[]): void {
  find("#dialog-title").textContent = title;
  find("#dialog-body").replaceChildren(...contents);
  const dialog = find<HTMLDialogElement>("dialog");
  if (!dialog.open) dialog.showModal();
}

export function blocksNode(blocks: Block[]): HTMLElement {
  const { text } = withCanvas(document, (canvas) => html`${blocks.map((block) => drawBlock(block, canvas))}`);
  const node = make("div", { innerHTML: text });
  offerPlots(node);
  return node;
}

/** A file's name from that of the data: `visits.csv` gives `visits-report.html`. */
export const outputName = ({ dataset }: Result, ending: string): string =>
  `${dataset.source.file.name.replace(/\.[^.]*$/, "")}-${ending}`;

export async function showSubject({ thread }: Result, group: string, id: string): Promise<void> {
  const body = make("div", {}, make("p", { className: "lead" }, "Working…"));
  open(`${group} ${id}`, body);
  try {
    body.replaceChildren(blocksNode(await thread.fitter.subject(group, id)));
  } catch (error) {
    body.replaceChildren(make("p", { className: "error", role: "alert" }, messageOf(error)));
  }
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

export function showCode({ request, dataset: { source, readOptions } }: Result): void {
  open(
    "Repeat this fit",
    ...copiable("In a terminal", "command", commandOf(request, source.file.name, readOptions)),
    ...copiable("In TypeScript", "TypeScript", scriptOf(request, source.file.name, readOptions)),
  );
}

export function showSave(result: Result): void {
  const { node, boxes } = ticks(["Include each cluster’s id and random effects, for conditional predictions"]);
  const error = make("div", { className: "error", role: "alert" });
  const save = async () => {
    try {
      download(outputName(result, "model.json"), await result.thread.fitter.save(boxes[0].checked), "application/json");
      find<HTMLDialogElement>("dialog").close();
    } catch (failure) {
      showError(error, messageOf(failure));
    }
  };
  const about = "The file holds the estimates and what is needed to predict from them. It holds no row of the data.";
  open(
    "Save the model",
    make("p", { className: "lead" }, about),
    ...(result.request.kind === "mixed" ? [node] : []),
    error,
    button("Download the model", save, "primary"),
  );
}
