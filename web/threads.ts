import { createEndpoint, transfer, wrap } from "comlink";
import { find } from "./dom.js";
import type { Services } from "./work/worker.js";

/** A page opened from disk may not load a worker from a file, so its script is a part of the page. */
const SCRIPT = URL.createObjectURL(new Blob([find("#worker").textContent], { type: "text/javascript" }));

/** A worker. Stopping it is the one way to cancel that needs no help from the computation. */
export class Thread {
  readonly #worker = new Worker(SCRIPT);
  readonly #remote = wrap<Services>(this.#worker);
  readonly reader = this.#remote.reader;
  readonly fitter = this.#remote.fitter;
  readonly analyst = this.#remote.analyst;
  /** Rejects if the worker dies, when no call to it would ever return. */
  readonly failure = new Promise<never>((_, reject) => {
    this.#worker.onerror = ({ message }) => reject(new Error(message ?? "the worker could not start"));
  });

  /** A line to this worker for another one, so that data pass between them without holding up the page. */
  async line(): Promise<MessagePort> {
    const port = await this.#remote[createEndpoint]();
    return transfer(port, [port]);
  }

  stop(): void {
    this.#worker.terminate();
  }
}

let spare: Thread | undefined;

/** Starts the next task's worker ahead of time, since loading its script takes longer than most fits. */
export function prepareThread(): void {
  spare ??= new Thread();
}

export function takeThread(): Thread {
  const thread = spare ?? new Thread();
  spare = undefined;
  return thread;
}
