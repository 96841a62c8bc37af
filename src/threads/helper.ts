import { type Endpoint, transfer, wrap } from "comlink";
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
}

/** A worker that runs tasks by name. If it is lost, its calls give nothing, and the jobs can be run elsewhere. */
export interface Helper {
  alive: boolean;
  /** `moved` are buffers of `shared` that this thread gives up. */
  start(name: string, shared: unknown, moved?: ArrayBufferLike[]): Promise<true | undefined>;
  run(name: string, jobs: unknown[]): Promise<unknown[] | undefined>;
  stop(): void;
}

/** An error keeps its name on the way from a worker, but not its class. */
function restore(error: unknown): never {
  throw error instanceof Error && error.name === "InputError" ? new InputError(error.message) : error;
}

export function createHelper(): Helper | undefined {
  const thread = spawn();
  if (!thread) return undefined;
  const service = wrap<Service>(thread.endpoint);
  const lost = thread.ended.then(() => {
    helper.alive = false;
    return undefined;
  });
  const helper: Helper = {
    alive: true,
    start: (name, shared, moved) =>
      Promise.race([
        service.start(name, moved ? transfer(shared, moved as ArrayBuffer[]) : shared).catch(restore),
        lost,
      ]),
    run: (name, jobs) => Promise.race([service.run(name, jobs).catch(restore), lost]),
    stop: thread.stop,
  };
  return helper;
}
