import type { ModelKind } from "../src/workbench.js";
import { find, messageOf, rebuiltOn, showError, type View } from "./dom.js";
import { offerExamples } from "./examples.js";
import { fitForm, type HeldModel, models, openSavedModel, selectModel, shownModel } from "./fits.js";
import { chooseFile, describeSize, onFileChosen, readingPanel } from "./form/file-field.js";
import { checkSoon, firstUnchosen, showFault } from "./form/model-errors.js";
import { modelFields } from "./form/model-form.js";
import { DATA, modelSlots, withFile, withRequest } from "./state/form-state.js";
import { form } from "./store.js";
import { datasets, readErrors, whenRead } from "./tables.js";
import { prepareThread } from "./threads.js";
import { analysisView } from "./views/analysis.js";
import { dataView } from "./views/data.js";
import { closeDialog } from "./views/dialogs.js";
import { modelsView } from "./views/models.js";
import { reportView, toolsView } from "./views/result.js";

const TABS = ["data", "report", "analyses", "models"] as const;
type Tab = (typeof TABS)[number];

/** The tab that was asked for. While it has nothing to show, the data are shown. */
let tab: Tab = "data";

function turnTo(wanted: Tab): void {
  tab = wanted;
  form.notify();
  find(`#${tab}-view`).focus({ preventScroll: true });
  find(".toolbar").scrollIntoView();
}

async function runFit(before?: HeldModel): Promise<void> {
  const slots = modelSlots(form.state.kind);
  if (!(await whenRead(slots))) {
    const slot = slots.find((each) => readErrors.has(each));
    if (slot) showFault(readErrors.get(slot) as string, { name: slot, marker: 0 });
    return;
  }
  const unchosen = firstUnchosen(form.state);
  if (unchosen) return showFault(unchosen.message, unchosen)?.focus();
  try {
    if (await fitForm(before)) turnTo("report");
  } catch (error) {
    showFault(messageOf(error))?.focus();
  }
}

function applyFix(options: object, before: HeldModel): void {
  // A fix is fitted, so any given parameters go.
  const request = { kind: before.summary.kind, options: { ...options } };
  form.update((state) => withRequest(withFile(state, "parameters"), request));
  runFit(before);
}

function returnTo(model: HeldModel): void {
  selectModel(model);
  turnTo(model.fitted ? "report" : "analyses");
}

const onModel = (build: (model: HeldModel) => View[], selector: string): View =>
  rebuiltOn(
    () => [shownModel()],
    () => [shownModel() ?? []].flat().flatMap(build),
    find(selector),
  );

const reading = readingPanel(DATA);
find("#reading").append(reading.node);
const views = [
  reading,
  modelFields(find("#model-fields")),
  dataView(find("#data-view")),
  onModel((model) => reportView(model, { applyFix, returnTo }), "#report-view"),
  onModel(toolsView, "#tools"),
  onModel((model) => analysisView(model, applyFix), "#analyses-view"),
  modelsView(find("#models-view"), returnTo),
];

function showTabs(): void {
  const model = shownModel();
  const isOffered = {
    data: true,
    report: model?.fitted !== undefined,
    analyses: Boolean(model?.summary.analyses.length),
    models: models.length > 0,
  };
  const shown = isOffered[tab] ? tab : "data";
  for (const name of TABS) {
    Object.assign(find(`[name=view][value=${name}]`), { disabled: !isOffered[name], checked: name === shown });
    find(`#${name}-view`).hidden = name !== shown;
  }
  find("#tools").hidden = shown !== "report" && shown !== "analyses";
}

const INVITATION = ["#file-name", "#file-facts"].map((selector) => find(selector).textContent);
let last: { model?: HeldModel; source?: object } = {};

function show(): void {
  const { files, kind } = form.state;
  const now = { model: shownModel(), source: files[DATA]?.source };
  // A dialog is about one model, and would go on showing it beside another.
  if (now.model !== last.model) closeDialog();
  if (now.source !== last.source && now.model === undefined) tab = "data";
  last = now;
  document.body.dataset.state = now.source || models.length > 0 ? "loaded" : "empty";
  find("#model").hidden = !now.source || !datasets.has(DATA);
  find("#file-name").textContent = now.source?.file.name ?? INVITATION[0];
  find("#file-facts").textContent = now.source ? `${describeSize(DATA)} · replace` : INVITATION[1];
  find<HTMLInputElement>(`[name=kind][value=${kind}]`).checked = true;
  find<HTMLButtonElement>("#undo").disabled = !form.canUndo;
  find<HTMLButtonElement>("#redo").disabled = !form.canRedo;
  for (const view of views) view.show();
  showTabs();
  checkSoon();
}

async function openModel(file: File): Promise<void> {
  showError(find("#saved-error"));
  try {
    if (await openSavedModel(file)) turnTo("analyses");
  } catch (error) {
    showError(find("#saved-error"), `${file.name} was not opened. ${messageOf(error)}`);
  }
}

const openData = (file: File) => chooseFile(DATA, { source: { file }, reading: {} });

prepareThread();
offerExamples();
onFileChosen(find("#file"), openData);
onFileChosen(find("#saved"), openModel);
form.subscribe(show);
show();

document.body.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.body.ondragleave = () => document.body.classList.remove("dragging");
document.body.ondrop = (event) => {
  document.body.classList.remove("dragging");
  const file = event.dataTransfer?.files[0];
  if (!file || (event.target as Element).matches("[type=file]:not(#file)")) return;
  event.preventDefault();
  openData(file);
};

find("#undo").onclick = () => form.undo();
find("#redo").onclick = () => form.redo();
find("#model > .segments").oninput = ({ target }) =>
  form.update((state) => ({ ...state, kind: (target as HTMLInputElement).value as ModelKind }));
find("#model").onsubmit = (event) => {
  event.preventDefault();
  runFit();
};
find("#model").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) find<HTMLFormElement>("#model").requestSubmit();
};
find(".toolbar .segments").oninput = ({ target }) => {
  tab = (target as HTMLInputElement).value as Tab;
  showTabs();
};
