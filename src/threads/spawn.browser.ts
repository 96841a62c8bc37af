import type { Endpoint } from "comlink";
import type { Thread } from "./helper.js";

const NAME = "mixlens";

/** One inside a worker of ours, whose work has been shared out already. */
export const cores = (): number => (self.name === NAME ? 1 : (navigator.hardwareConcurrency ?? 1));

/** Nothing where the worker's file cannot be had: in a page that is one file, or from another origin. */
export function spawn(): Thread | undefined {
  try {
    const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module", name: NAME });
    const ended = new Promise<undefined>((resolve) => worker.addEventListener("error", () => resolve(undefined)));
    return { endpoint: worker, ended, stop: () => worker.terminate() };
  } catch {
    return undefined;
  }
}

/** Inside a worker, the thread that started it. */
export const parent = (): Endpoint => self as Endpoint;
