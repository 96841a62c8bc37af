import { proxy } from "comlink";
import type { Progress } from "../src/workbench.js";
import { find } from "./dom.js";
import { prepareThread, type Thread, takeThread } from "./threads.js";

const TOAST_MS = 4000;
let toastTimer: number | undefined;
let cancelRunning: (() => void) | undefined;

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

/**
 * Runs long work on a new worker, with progress and a cancel button, in place of any that is still running.
 * It gives nothing if cancelled. The worker lives on only if the work succeeds.
 */
export async function runTask<Result>(
  task: string,
  work: (thread: Thread, onProgress: (progress: Progress) => void) => Promise<Result>,
): Promise<{ thread: Thread; result: Result } | undefined> {
  cancelRunning?.();
  const thread = takeThread();
  let cancel = () => {};
  const cancelled = new Promise<undefined>((resolve) => {
    cancel = () => resolve(undefined);
  });
  cancelRunning = cancel;
  const origin = document.activeElement as HTMLElement | null;
  find("#cancel").onclick = () => {
    cancel();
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
    if (cancelRunning === cancel) {
      find("#busy").hidden = true;
      // Once the result has been drawn.
      setTimeout(prepareThread);
    }
  }
}

addEventListener("keydown", ({ key }) => {
  if (key === "Escape" && !find("#busy").hidden) find("#cancel").click();
});
