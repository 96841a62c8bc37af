import { type Endpoint, wrap } from "comlink";
import { spawn } from "#spawn";
import { InputError } from "../errors.js";
import type { Service } from "./serve.js";

export { cores } from "#spawn";

/** A started worker, as each platform provides it. */
export interface Thread {
  endpoint: Endpoint;
  /** Settles if the worker cannot load, or dies. */
  ended: Promise<undefined>;
  stop(): void;
  /** Lets the process end without it, and calls `expire` after so many milliseconds. The function returned undoes both. */
  rest?(expire: () => void, ms: number): () => void;
}

/** A worker that runs tasks by name. If it is lost, its calls give nothing, and the jobs can be run elsewhere. */
export interface Helper {
  alive: boolean;
  /** `shared` is copied. Once a thread has transferred any buffer, V8 checks every array access there, which costs a third. */
  start(name: string, shared: unknown): Promise<true | undefined>;
  run(name: string, jobs: unknown[]): Promise<unknown[] | undefined>;
  stop(): void;
  /** Drops its tasks, and keeps it for so many milliseconds: its code is compiled by now, which is much of a fit's time. */
  release(ms: number): void;
}

/** The helpers that were released, with what wakes each. */
const resting = new Map<Helper, () => void>();

/** An error keeps its name on the way from a worker, but not its class. */
function restore(error: unknown): never {
  throw error instanceof Error && error.name === "InputError" ? new InputError(error.message) : error;
}

/** A resting helper, or a new one. */
export function hireHelper(): Helper | undefined {
  for (const [helper, wake] of resting) {
    resting.delete(helper);
    wake();
    if (helper.alive) return helper;
  }
  const thread = spawn();
  if (!thread) return undefined;
  const service = wrap<Service>(thread.endpoint);
  const lost = thread.ended.then(() => {
    helper.alive = false;
    return undefined;
  });
  const helper: Helper = {
    alive: true,
    start: (name, shared) => Promise.race([service.start(name, shared).catch(restore), lost]),
    run: (name, jobs) => Promise.race([service.run(name, jobs).catch(restore), lost]),
    stop() {
      resting.delete(helper);
      thread.stop();
    },
    release(ms) {
      if (!ms || !thread.rest) return helper.stop();
      service.clear();
      resting.set(helper, thread.rest(helper.stop, ms));
    },
  };
  return helper;
}
