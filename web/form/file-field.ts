// The controls of a file: choosing it, saying how it is read, and trying again when it is refused.

import { counted, type OptionSpec, READ_OPTIONS } from "../../src/workbench.js";
import { button, fixed, grouped, make, rebuiltOn, type View } from "../dom.js";
import { type ChosenFile, DATA, readSpecsOf, withData, withFile } from "../state/form-state.js";
import { labelOf, type Texts } from "../state/option-text.js";
import { form } from "../store.js";
import { datasets, openFile, readErrors, refusals } from "../tables.js";
import { caption, labelled, shownIf } from "./controls.js";
import { type Field, fieldGrid, optionField } from "./fields.js";

export function chooseFile(slot: string, file: ChosenFile): void {
  openFile(slot, file, (state, { profile }) => {
    const columns = profile.columns.map(({ name }) => name);
    return slot === DATA ? withData(state, file, columns) : withFile(state, slot, file);
  });
}

export function onFileChosen(input: HTMLInputElement, use: (file: File) => void): void {
  input.onchange = () => {
    if (input.files?.[0]) use(input.files[0]);
    // Choosing the same file again, after mending it, must count as a change.
    input.value = "";
  };
}

function readingFields(slot: string, get: () => Texts, set: (texts: Texts, group?: unknown) => void): View {
  const field = (spec: OptionSpec) =>
    optionField(spec, {
      get: () => get()[spec.name] ?? "",
      set: (text, group) => set({ ...get(), [spec.name]: text }, group),
    });
  return fieldGrid(readSpecsOf(slot).map(field));
}

export function setReading(slot: string, reading: Texts, group?: unknown): void {
  form.update((state) => withFile(state, slot, { ...(state.files[slot] as ChosenFile), reading }), group);
}

/** A refused file has options of reading of its own, and those of the file in use stay as they are. */
function refusalPanel(slot: string): View[] {
  const refusal = refusals.get(slot);
  if (!refusal) return [];
  const { source, message } = refusal;
  const fields = readingFields(
    slot,
    () => refusal.reading,
    (reading) => {
      refusal.reading = reading;
      form.notify();
    },
  );
  const retry = () => chooseFile(slot, { source, reading: refusal.reading });
  const dismiss = () => refusals.delete(slot) && form.notify();
  const open = READ_OPTIONS.some(({ name }) => message.toLowerCase().includes(labelOf(name).toLowerCase()));
  const summary = make("summary", {}, `How to read ${source.file.name}`);
  const node = make(
    "div",
    { className: "refusal" },
    make("p", { className: "error", role: "alert" }, message),
    make("details", { open }, summary, fields.node, button("Try again", retry, "primary")),
    button("Dismiss", dismiss),
  );
  node.onkeydown = (event) => {
    if (event.key !== "Enter" || !(event.target instanceof HTMLInputElement)) return;
    event.preventDefault();
    retry();
  };
  return [{ node, show: fields.show }];
}

/** What stands under a file's name: why it was not read, and the options of reading it. */
export function readingPanel(slot: string): View {
  const fields = readingFields(
    slot,
    () => form.state.files[slot]?.reading ?? {},
    (reading, group) => setReading(slot, reading, group),
  );
  const details = make("details", { className: "reading-options" }, make("summary", {}, "How the file is read"));
  const error = caption(() => readErrors.get(slot) ?? "", "error");
  error.node.role = "alert";
  return grouped(make("div"), [
    rebuiltOn(
      () => [refusals.get(slot)],
      () => refusalPanel(slot),
    ),
    error,
    shownIf(() => form.state.files[slot] !== undefined, grouped(details, [fields])),
  ]);
}

export function describeSize(slot: string): string {
  const profile = datasets.get(slot)?.profile;
  return profile ? `${counted(profile.rowCount, "row")}, ${counted(profile.columns.length, "column")}` : "";
}

/** The field of an option that takes a table. */
export function fileField({ name, help }: OptionSpec, slot = name): Field {
  const control = make("input", { type: "file" });
  onFileChosen(control, (file) => chooseFile(slot, { source: { file }, reading: {} }));
  const fileName = () => form.state.files[slot]?.source.file.name;
  const remove = button("Remove", () => form.update((state) => withFile(state, slot)));
  remove.ariaLabel = `Remove the file of ${name}`;
  const attached = grouped(make("div", { className: "attached" }), [
    caption(() => `${fileName()}: ${describeSize(slot)}`, ""),
    fixed(remove),
  ]);
  const { node } = labelled(labelOf(name), fixed(control), true);
  const parts = [
    shownIf(() => fileName() !== undefined, attached),
    fixed(make("p", { className: "help" }, help)),
    readingPanel(slot),
  ];
  return { ...grouped(node, parts), control };
}
