// The Analyses tab: a form for each entry of `ANALYSES` that the model offers, and the answers so far.

import { InputError, markerNames, type OptionSpec } from "../../src/workbench.js";
import { ANALYSES, type Analysis, slotOf } from "../analyses/index.js";
import { button, fixed, grouped, make, messageOf, rebuiltOn, showError, type View } from "../dom.js";
import type { Answer, ApplyFix, HeldModel } from "../fits.js";
import { type Choice, labelled, menu } from "../form/controls.js";
import { fieldGrid, optionField } from "../form/fields.js";
import { fileField } from "../form/file-field.js";
import { DATA } from "../state/form-state.js";
import { formulaPartsOf } from "../state/formula-edits.js";
import { labelOf, type Options, optionValuesOf, textOf } from "../state/option-text.js";
import { runTask } from "../status.js";
import { form } from "../store.js";
import { linesTo, whenRead } from "../tables.js";
import { commandOptionsOf } from "./code.js";
import { blocksNode, outputName } from "./dialogs.js";
import { download } from "./downloads.js";
import { describeModel } from "./models.js";
import { staleNote } from "./result.js";

/** The analysis whose form was last shown. It stays chosen when the model changes. */
let chosen = "";

/** A table of options lists the commonest first. A long one shows this many, and folds the rest away. */
const FIRST_FIELDS = 3;

/** The options that mean something for this model. */
function specsFor({ specs }: Analysis, { summary, fitted }: HeldModel): OptionSpec[] {
  const hasMarkers = markerNames(summary.options).length > 1;
  return specs.filter(({ name }) => (name !== "marker" || hasMarkers) && (name !== "folds" || fitted));
}

function choicesFor(
  { name, type }: OptionSpec,
  { isAboutEvent }: Analysis,
  { summary: { options } }: HeldModel,
): (() => Choice[]) | undefined {
  if (name === "marker") return () => markerNames(options).map((label, k) => ({ value: String(k + 1), label }));
  if (type !== "column") return undefined;
  const { event, recurrent, ...ofResponse } = options;
  const formulas = Object.values(isAboutEvent ? options : ofResponse).flatMap((value) => [value].flat());
  const predictors = formulas.flatMap(
    (text) => (/~/.test(String(text)) && formulaPartsOf(String(text))?.predictors) || [],
  );
  return () => [...new Set(predictors)].map((value) => ({ value }));
}

function fieldsOf(analysis: Analysis, model: HeldModel): View[] {
  const texts = () => form.state.analyses[analysis.name];
  const specs = specsFor(analysis, model);
  const plain = specs
    .filter(({ type }) => type !== "table")
    .map((spec) => {
      const set = (text: string, group?: unknown) =>
        form.update(
          (state) => ({
            ...state,
            analyses: { ...state.analyses, [analysis.name]: { ...texts(), [spec.name]: text } },
          }),
          group,
        );
      return optionField(
        spec,
        { get: () => texts()?.[spec.name] ?? "", set },
        { choices: choicesFor(spec, analysis, model) },
      );
    });
  const files = specs.filter(({ type }) => type === "table").map((spec) => fileField(spec, slotOf(spec.name)));
  const all = analysis.needsRows ? [...files.slice(0, 1), ...plain, ...files.slice(1)] : [...plain, ...files];
  const first = FIRST_FIELDS + (analysis.needsRows ? 1 : 0);
  const shown = all.length > first + 1 ? first : all.length;
  const more = make("details", {}, make("summary", {}, "Further choices"));
  return [
    fixed(make("p", { className: "aside" }, analysis.about)),
    fieldGrid(all.slice(0, shown)),
    ...(shown < all.length ? [grouped(more, [fieldGrid(all.slice(shown))])] : []),
  ];
}

/** What was asked, so that an answer can be understood after its form has changed. */
function describeRequest(specs: OptionSpec[], options: Options, slots: string[]): string {
  const given = specs.flatMap((spec) => {
    const slot = slots.find((each) => each === slotOf(spec.name) || (spec.type === "table" && each === spec.name));
    const text = slot ? form.state.files[slot]?.source.file.name : textOf(spec, options[spec.name]);
    return text ? `${labelOf(spec.name)}: ${text.replaceAll("\n", ", ")}.` : [];
  });
  return given.join(" ");
}

async function analyse(analysis: Analysis, model: HeldModel): Promise<Answer | undefined> {
  const specs = specsFor(analysis, model);
  const names = specs.filter(({ type }) => type === "table").map(({ name }) => name);
  if (!(await whenRead([...names.map(slotOf), ...names]))) return undefined;
  const { files, analyses } = form.state;
  // New rows never borrow the attached tables of the page's data, which describe other subjects.
  const usesPageData = !files[slotOf(DATA)] && (analysis.needsRows || !model.fitted);
  const slots = names.map((name) => (usesPageData && !files[slotOf(name)] ? name : slotOf(name)));
  if (usesPageData && names.includes(DATA) && !files[DATA]) throw new InputError("Choose a file under “Data” first.");
  const options = optionValuesOf(specs, analyses[analysis.name]);
  const text = describeRequest(specs, options, slots);
  if (analysis.quotesCommands && model.fitted)
    Object.assign(options, { file: model.source.file.name, commandOptions: commandOptionsOf(model.fitted.state) });
  const done = await runTask("analysis", analysis.title, async ({ analyst }, onProgress) =>
    analyst.analyse(await model.thread.line(), await linesTo(slots, names), analysis.name, options, onProgress),
  );
  done?.thread.stop();
  if (text) done?.result.section.blocks.unshift({ kind: "text", text });
  return done?.result;
}

function answerNode(
  model: HeldModel,
  name: string,
  { section, csv, proposal }: Answer,
  applyFix: ApplyFix,
): HTMLElement {
  const save = csv && button("Download as CSV", () => download(outputName(model, `${name}.csv`), csv));
  const apply = proposal && button("Fit the last model and compare", () => applyFix(proposal, model));
  return make(
    "section",
    { className: "answer" },
    make("h2", {}, section.title),
    blocksNode(section.blocks),
    save,
    apply,
  );
}

export function analysisView(model: HeldModel, applyFix: ApplyFix): View[] {
  const offered = ANALYSES.filter(({ name }) => model.summary.analyses.includes(name));
  if (offered.length === 0) return [];
  const current = () => offered.find(({ name }) => name === chosen) ?? offered[0];
  const error = make("div", { className: "error", role: "alert" });
  const choose = (name: string) => {
    chosen = name;
    showError(error);
    form.notify();
  };
  const choices = () => offered.map(({ name, title }) => ({ value: name, label: title }));
  const onsubmit = async (event: Event) => {
    event.preventDefault();
    const analysis = current();
    showError(error);
    try {
      const answer = await analyse(analysis, model);
      if (!answer) return;
      model.answers.delete(analysis.name);
      model.answers.set(analysis.name, answer);
      form.notify();
      answers.node.firstElementChild?.scrollIntoView({ block: "nearest" });
    } catch (failure) {
      showError(error, messageOf(failure));
      error.scrollIntoView({ block: "nearest" });
    }
  };
  const question = grouped(make("form", { className: "question", noValidate: true, onsubmit }), [
    labelled("Analysis", menu({ get: () => current().name, set: choose }, choices)),
    rebuiltOn(
      () => [current()],
      () => fieldsOf(current(), model),
    ),
    fixed(error),
    fixed(make("button", { type: "submit", className: "primary" }, "Compute")),
  ]);
  const answers = rebuiltOn(
    () => [...model.answers.values()],
    () => [...model.answers].toReversed().map(([name, answer]) => fixed(answerNode(model, name, answer, applyFix))),
  );
  const heading = make(
    "h1",
    {},
    `Model ${model.number}, ${model.fitted ? "of" : "saved as"} ${model.source.file.name}`,
  );
  return [fixed(heading), fixed(describeModel(model)), staleNote(model), question, answers];
}
