import type { PreviewChoice } from "../src/workbench.js";
import { counted, READ_OPTIONS } from "../src/workbench.js";
import { find, messageOf, showError } from "./dom.js";
import { offerExamples } from "./examples.js";
import { readDraft } from "./form/draft.js";
import { fieldOf, valuesOf } from "./form/fields.js";
import { ModelForm } from "./form/model-form.js";
import { type Dataset, fitModel, type Result, readSource, type Source } from "./session.js";
import { prepareThread } from "./threads.js";
import { showData } from "./views/data.js";
import { showResult } from "./views/result.js";
import type { Request } from "./work/reader.js";

const readFields = READ_OPTIONS.map((spec) => fieldOf(spec));
/** The file that the options of reading apply to, which may not have been read yet. */
let source: Source | undefined;
let loaded: { dataset: Dataset; form: ModelForm } | undefined;
let result: Result | undefined;

function turnTo(view: "data" | "report"): void {
  find<HTMLInputElement>("[name=view][value=report]").disabled = !result;
  find<HTMLInputElement>(`[name=view][value=${view}]`).checked = true;
  find("#data-view").hidden = view !== "data";
  find("#report-view").hidden = view !== "report";
  find("#tools").style.display = view === "report" ? "" : "none";
}

function choiceOf({ options }: Request): Partial<PreviewChoice> {
  const draft = readDraft([options.formula].flat()[0] as string | undefined);
  return {
    response: draft?.response?.columns[0],
    cluster: draft?.bars[0]?.group.columns[0],
    time: options.time as string,
  };
}

/** The model that was being built, if the new data have the same columns. */
function carriedOver({ profile }: Dataset): Request {
  const names = new Set(profile.columns.map(({ name }) => name));
  const fits = loaded?.dataset.profile.columns.every(({ name }) => names.has(name));
  return loaded && fits ? loaded.form.get() : { kind: "mixed", options: {} };
}

/** A file that cannot be read leaves the data and the result that were there. */
async function read(next: Source, example?: Request): Promise<void> {
  if (next !== source) for (const field of readFields) field.set(undefined);
  source = next;
  showError(find("#read-error"));
  const dataset = await readSource(next, valuesOf(readFields)).catch((error) => {
    showError(find("#read-error"), `${next.file.name} was not read. ${messageOf(error)}`);
    if (READ_OPTIONS.some(({ name }) => error.message.includes(name))) find<HTMLDetailsElement>("#reading").open = true;
  });
  if (!dataset) return;
  const request = example ?? carriedOver(dataset);
  const { rowCount, columns } = dataset.profile;
  loaded?.dataset.thread.stop();
  result?.thread.stop();
  result = undefined;
  loaded = { dataset, form: new ModelForm(columns, (asked) => dataset.thread.reader.check(asked), request) };
  document.body.dataset.state = "loaded";
  find("#file-name").textContent = next.file.name;
  find("#file-facts").textContent = `${counted(rowCount, "row")}, ${counted(columns.length, "column")} · replace`;
  find("#report-view").replaceChildren();
  showData(dataset, example ? choiceOf(example) : {});
  turnTo("data");
}

async function runFit(asked: Request, isFix: boolean): Promise<void> {
  if (!loaded) return;
  const { dataset, form } = loaded;
  const options = Object.fromEntries(Object.entries(asked.options).filter(([, value]) => value !== undefined));
  const fitted = await fitModel(dataset, { ...asked, options }, isFix ? result : undefined).catch((error) =>
    form.blame(error).focus(),
  );
  if (!fitted) return;
  result?.thread.stop();
  result = fitted;
  showResult(fitted, (request, compare) => {
    form.set(request);
    runFit(request, compare);
  });
  turnTo("report");
  find("#report-view").focus({ preventScroll: true });
  find(".toolbar").scrollIntoView();
}

prepareThread();
find("#reading .fields").append(...readFields.map(({ node }) => node));
find("#reading").onchange = () => source && read(source);
find<HTMLInputElement>("#file").onchange = ({ target }) => {
  const input = target as HTMLInputElement;
  if (input.files?.[0]) read({ file: input.files[0] });
  // So that choosing the same file again, after mending it, counts as a change.
  input.value = "";
};
offerExamples(read);

document.body.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.body.ondragleave = () => document.body.classList.remove("dragging");
document.body.ondrop = (event) => {
  document.body.classList.remove("dragging");
  const file = event.dataTransfer?.files[0];
  if (!file || (event.target as Element).matches("#model [type=file]")) return;
  event.preventDefault();
  read({ file });
};

find("#model").onsubmit = (event) => {
  event.preventDefault();
  if (loaded) runFit(loaded.form.get(), false);
};
find("#model").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) find<HTMLFormElement>("#model").requestSubmit();
};
find(".toolbar .segments").onchange = ({ target }) => turnTo((target as HTMLInputElement).value as "data" | "report");
