// Keeps a table in memory for each file of the form, read as the form says.

import { transfer } from "comlink";
import type { ReadOptions } from "../src/workbench.js";
import { messageOf } from "./dom.js";
import { type ChosenFile, type FormState, modelSlots, readOptionsOf, type Source } from "./state/form-state.js";
import { cancelTask, retire, runTask } from "./status.js";
import { form } from "./store.js";
import type { Thread } from "./threads.js";
import type { Profile } from "./work/profile.js";
import type { Lines } from "./work/reader.js";

interface Reading {
  source: Source;
  readOptions: ReadOptions;
}

/** A file that has been read, and the worker that holds it. */
export interface Dataset extends Reading {
  profile: Profile;
  thread: Thread;
}

/** Typing pauses for this long before a file is read again. */
const READ_AFTER_MS = 500;

/** The last table that was read into each slot. */
export const datasets = new Map<string, Dataset>();
/** Why a slot's file cannot be read with the options that it has now. */
export const readErrors = new Map<string, string>();
/** A newly chosen file that could not be read. It stays out of the form, so that it displaces nothing. */
export const refusals = new Map<string, ChosenFile & { message: string }>();

const rereads = new Map<string, Reading & { done: Promise<boolean> }>();
const openings = new Map<string, Promise<boolean>>();

const isSame = (a: Reading | undefined, b: Reading): boolean =>
  a?.source === b.source && JSON.stringify(a.readOptions) === JSON.stringify(b.readOptions);

async function read(lane: string, { source, readOptions }: Reading): Promise<Dataset | undefined> {
  const done = await runTask(lane, `Reading ${source.file.name}`, ({ reader }, onProgress) =>
    reader.read(source.file, readOptions, onProgress),
  );
  return done && { source, readOptions, profile: done.result, thread: done.thread };
}

function hold(slot: string, dataset?: Dataset): void {
  const earlier = datasets.get(slot);
  if (earlier) {
    // A fit that is running would answer for data that the form no longer shows.
    if (modelSlots(form.state.kind).includes(slot)) cancelTask("fit");
    retire(earlier.thread);
  }
  if (dataset) datasets.set(slot, dataset);
  else datasets.delete(slot);
}

const failureOf = ({ file }: Source, error: unknown): string => `${file.name} was not read. ${messageOf(error)}`;

/** Reads a newly chosen file. Only if that succeeds does `enter` put it in the form. */
export function openFile(
  slot: string,
  file: ChosenFile,
  enter: (state: FormState, dataset: Dataset) => FormState,
): void {
  const attempt = async () => {
    refusals.delete(slot);
    try {
      const readOptions = readOptionsOf(form.state, slot, file.reading);
      const dataset = await read(`open ${slot}`, { source: file.source, readOptions });
      if (!dataset) return false;
      hold(slot, dataset);
      form.update((state) => enter(state, dataset));
      return true;
    } catch (error) {
      refusals.set(slot, { ...file, message: failureOf(file.source, error) });
      return false;
    } finally {
      if (openings.get(slot) === opening) openings.delete(slot);
      form.notify();
    }
  };
  const opening = attempt();
  openings.set(slot, opening);
  form.notify();
}

/** Brings one slot up to date with the form. It gives false if the reading failed or was cancelled. */
function refresh(slot: string): Promise<boolean> | boolean {
  const file = form.state.files[slot];
  const wanted = file && { source: file.source, readOptions: readOptionsOf(form.state, slot, file.reading) };
  const pending = rereads.get(slot);
  if (wanted && pending && isSame(pending, wanted)) return pending.done;
  cancelTask(`read ${slot}`);
  rereads.delete(slot);
  readErrors.delete(slot);
  if (!wanted) hold(slot);
  if (!wanted || isSame(datasets.get(slot), wanted)) return true;
  const done: Promise<boolean> = read(`read ${slot}`, wanted)
    .then((dataset) => {
      if (dataset) hold(slot, dataset);
      return dataset !== undefined;
    })
    .catch((error) => {
      readErrors.set(slot, failureOf(wanted.source, error));
      return false;
    })
    .finally(() => {
      if (rereads.get(slot)?.done === done) rereads.delete(slot);
      form.notify();
    });
  rereads.set(slot, { ...wanted, done });
  return done;
}

/** Whether these slots hold what the form shows. */
export const areCurrent = (slots: string[]): boolean =>
  slots.every((slot) => {
    const file = form.state.files[slot];
    if (!file) return !datasets.has(slot);
    return isSame(datasets.get(slot), { ...file, readOptions: readOptionsOf(form.state, slot, file.reading) });
  });

/** Waits until these slots hold what the form shows. It gives false if they cannot. */
export async function whenRead(slots: string[]): Promise<boolean> {
  while (slots.some((slot) => openings.has(slot)) || !areCurrent(slots)) {
    const opened = slots.flatMap((slot) => openings.get(slot) ?? []);
    const outcomes = await Promise.all(opened.length > 0 ? opened : slots.map(refresh));
    if (outcomes.includes(false)) return false;
  }
  return true;
}

/** A line to the worker of each of these slots that has a table, for another worker to fetch it by its name. */
export async function linesTo(slots: string[], names = slots): Promise<Lines> {
  const lines: Lines = {};
  for (const [place, slot] of slots.entries()) {
    const line = await datasets.get(slot)?.thread.line();
    if (line) lines[names[place]] = line;
  }
  return transfer(lines, Object.values(lines));
}

let seen = form.state.files;
let timer: number | undefined;

form.subscribe(() => {
  const { files } = form.state;
  if (files === seen) return;
  const slots = Object.keys({ ...seen, ...files });
  const isTyping = slots.every((slot) => files[slot]?.source === seen[slot]?.source);
  seen = files;
  const refreshAll = () => {
    for (const slot of slots) refresh(slot);
  };
  clearTimeout(timer);
  if (!isTyping) return refreshAll();
  timer = window.setTimeout(() => {
    refreshAll();
    form.notify();
  }, READ_AFTER_MS);
});
