// The fits of this visit. Each is held by a worker of its own, so that cancelling other work leaves it intact.

import type { Section } from "../src/workbench.js";
import type { AnalysisOutput } from "./analyses/index.js";
import {
  CHECK_OPTIONS,
  DATA,
  type FormState,
  haveSameFiles,
  type ModelRequest,
  modelSlots,
  requestOf,
  type Source,
  withModelOf,
} from "./state/form-state.js";
import { optionValuesOf } from "./state/option-text.js";
import { retire, runTask, toast } from "./status.js";
import { form } from "./store.js";
import { type Dataset, datasets, linesTo, whenRead } from "./tables.js";
import type { Thread } from "./threads.js";
import { commandOptionsOf } from "./views/code.js";
import type { FitOutcome, ModelSummary } from "./work/fitter.js";

/** A model that was fitted here, or opened from a saved file. */
export interface HeldModel {
  /** Counts from 1 through the visit. */
  number: number;
  /** The file of the data, or of the saved model. */
  source: Source;
  summary: ModelSummary;
  thread: Thread;
  /** The latest answer of each analysis, the newest last. */
  answers: Map<string, Answer>;
  fitted?: Fitted;
}

export interface Answer extends Pick<AnalysisOutput, "proposal" | "results"> {
  section: Section;
  csv?: Blob;
}

/** Fits other options, and sets the result beside the model `before`. */
export type ApplyFix = (options: object, before: HeldModel) => void;

export interface Fitted extends FitOutcome {
  /** The form as it stood when the fit began. */
  state: FormState;
  request: ModelRequest;
  /** Present when the fit applied a finding's fix to the model `before`. */
  comparison?: { before: HeldModel; section: Section };
}

/** Each fit holds a copy of its data, so the oldest go when there are more fits, or more rows in all, than this. */
const MOST = { fits: 12, rows: 2_000_000 };

export const models: HeldModel[] = [];
let selected: HeldModel | undefined;
let count = 0;

/** The model to show. A fit is shown only while the form has the data that it was fitted to. */
export function shownModel(): HeldModel | undefined {
  const state = selected?.fitted?.state;
  return !state || haveSameFiles(state, form.state, modelSlots(state.kind)) ? selected : undefined;
}

export function selectModel(model: HeldModel): void {
  selected = model;
  const state = model.fitted?.state;
  if (state) form.update((present) => withModelOf(present, state));
  form.notify();
}

export function removeModel(model: HeldModel): void {
  models.splice(models.indexOf(model), 1);
  retire(model.thread);
  if (selected === model) selected = undefined;
  form.notify();
}

function add(model: Omit<HeldModel, "number" | "answers">): HeldModel {
  selected = { ...model, number: ++count, answers: new Map() };
  models.push(selected);
  const rows = () => models.reduce((total, { summary, fitted }) => total + (fitted ? summary.rows : 0), 0);
  while (models.length > MOST.fits || (models.length > 2 && rows() > MOST.rows)) {
    toast(`Model ${models[0].number} has left the list of models, to free its memory.`);
    removeModel(models[0]);
  }
  form.notify();
  return selected;
}

/** Fits what the form shows, once its files have been read. `before` is the model that it mends. */
export async function fitForm(before?: HeldModel): Promise<HeldModel | undefined> {
  if (!(await whenRead(modelSlots(form.state.kind)))) return undefined;
  const { state } = form;
  const request = requestOf(state);
  const { source } = datasets.get(DATA) as Dataset;
  const { title, credit, file } = source;
  const about = {
    title,
    credit,
    file: file.name,
    commandOptions: commandOptionsOf(state),
    ...optionValuesOf(CHECK_OPTIONS, state.options),
  };
  const done = await runTask("fit", "Fitting the model", async ({ fitter }, onProgress) => {
    const outcome = await fitter.fit(await linesTo(modelSlots(state.kind)), request, about, onProgress);
    if (!before || !models.includes(before)) return outcome;
    return { ...outcome, comparison: { before, section: await fitter.compareWithEarlier(await before.thread.line()) } };
  });
  if (!done) return undefined;
  const { summary, ...outcome } = done.result;
  return add({ source, summary, thread: done.thread, fitted: { ...outcome, state, request } });
}

export async function openSavedModel(file: File): Promise<HeldModel | undefined> {
  const done = await runTask("fit", `Opening ${file.name}`, ({ fitter }) => fitter.open(file));
  return done && add({ source: { file }, summary: done.result, thread: done.thread });
}

/** Some fits side by side. Nothing if it is cancelled. */
export async function compareHeld(chosen: HeldModel[]): Promise<Section | undefined> {
  const done = await runTask("analysis", "Comparing the models", async ({ analyst }, onProgress) => {
    for (const { number, thread } of chosen) await analyst.fetchSide(await thread.line(), `model ${number}`);
    return analyst.compare(onProgress);
  });
  done?.thread.stop();
  return done?.result;
}
