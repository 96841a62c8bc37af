import { proxy } from "comlink";
import type { Progress } from "../src/workbench.js";
import { find } from "./dom.js";
import { prepareThread, type Thread, takeThread } from "./threads.js";

const TOAST_MS = 4000;
let toastTimer: number | undefined;
/** How to cancel the task that is running in each lane. */
const running = new Map<string, () => void>();
const retired: Thread[] = [];

export function toast(message: string): void {
  find("#toast").textContent = message;
  clearTimeout(toastTimer);
  if (message) toastTimer = window.setTimeout(toast, TOAST_MS, "");
}

function showProgress({ task, done, total }: Progress): void {
  const bar = find<HTMLProgressElement>("#busy progress");
  const text = `${task[0].toUpperCase()}${task.slice(1)}…`;
  // A screen reader speaks each change of this text.
  if (find("#task").textContent !== text) find("#task").textContent = text;
  if (total && done) bar.value = done / total;
  else bar.removeAttribute("value");
}

/** Stops a worker that is no longer wanted, once no task can still be waiting for what it holds. */
export function retire(thread: Thread): void {
  if (running.size === 0) thread.stop();
  else retired.push(thread);
}

export const cancelTask = (lane: string): void => running.get(lane)?.();

/**
 * Runs long work on a new worker, with progress and a cancel button. It replaces the task that is running in its
 * `lane`, and leaves the other lanes alone. It gives nothing if cancelled. The worker lives on only if the work succeeds.
 */
export async function runTask<Result>(
  lane: string,
  task: string,
  work: (thread: Thread, onProgress: (progress: Progress) => void) => Promise<Result>,
): Promise<{ thread: Thread; result: Result } | undefined> {
  cancelTask(lane);
  const thread = takeThread();
  let cancel = () => {};
  const cancelled = new Promise<undefined>((resolve) => {
    cancel = () => resolve(undefined);
  });
  running.set(lane, cancel);
  const origin = document.activeElement as HTMLElement | null;
  find("#cancel").onclick = () => {
    for (const each of running.values()) each();
    toast("Cancelled.");
    origin?.focus();
  };
  toast("");
  showProgress({ task, done: 0 });
  find("#busy").hidden = false;
  let outcome: { thread: Thread; result: Result } | undefined;
  try {
    const finished = work(thread, proxy(showProgress)).then((result) => ({ thread, result }));
    outcome = await Promise.race([finished, cancelled, thread.failure]);
    return outcome;
  } finally {
    if (!outcome) thread.stop();
    if (running.get(lane) === cancel) running.delete(lane);
    find("#busy").hidden = running.size === 0;
    for (const each of retired.splice(0)) retire(each);
    // The timer lets the result be drawn first.
    setTimeout(prepareThread);
  }
}

addEventListener("keydown", ({ key }) => {
  // In a dialog, Escape only closes the dialog.
  if (key === "Escape" && running.size > 0 && !find<HTMLDialogElement>("dialog").open) find("#cancel").click();
});
