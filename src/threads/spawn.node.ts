import { availableParallelism } from "node:os";
import { type MessagePort, parentPort, Worker, workerData } from "node:worker_threads";
import type { Endpoint } from "comlink";
import nodeEndpoint from "comlink/dist/esm/node-adapter.mjs";
import type { Thread } from "./helper.js";

const NAME = "mixlens";

/** One inside a worker of ours, whose work has been shared out already. */
export const cores = (): number => (workerData === NAME ? 1 : availableParallelism());

export function spawn(): Thread | undefined {
  try {
    // The parent's flags, such as --eval, are not meant for the worker.
    const worker = new Worker(new URL("./worker.js", import.meta.url), { execArgv: [], workerData: NAME });
    const ended = new Promise<undefined>((resolve) => {
      for (const event of ["error", "exit"]) worker.on(event, () => resolve(undefined));
    });
    const rest = (expire: () => void, ms: number) => {
      const timer = setTimeout(expire, ms).unref();
      worker.unref();
      return () => {
        clearTimeout(timer);
        worker.ref();
      };
    };
    return { endpoint: nodeEndpoint(worker), ended, stop: () => void worker.terminate(), rest };
  } catch {
    return undefined;
  }
}

/** Inside a worker, the thread that started it. */
export const parent = (): Endpoint => nodeEndpoint(parentPort as MessagePort);
