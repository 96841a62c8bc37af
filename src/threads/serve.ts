import { expose } from "comlink";
import { parent } from "#spawn";
import type { Task } from "./queue.js";

/** What a worker offers. */
export interface Service {
  start(name: string, shared: unknown): true;
  run(name: string, jobs: unknown[]): Promise<unknown[]>;
  clear(): void;
}

/** Inside a worker, runs jobs of these tasks for the thread that started it. */
export function serve(tasks: Task<never, unknown, never>[]): void {
  let runners: Record<string, (job: never) => unknown> = {};
  let previous: Promise<unknown> = Promise.resolve();
  const service: Service = {
    start(name, shared) {
      const task = tasks.find((candidate) => candidate.name === name);
      if (!task) throw new Error(`The worker has no task ${name}.`);
      runners[name] = task.start(shared as never);
      return true;
    },
    // One batch after another, since a task's jobs may share buffers.
    run(name, jobs) {
      const batch = previous.then(async () => {
        const results: unknown[] = [];
        for (const job of jobs) results.push(await runners[name](job as never));
        return results;
      });
      // The caller hears of an error, and may go on.
      previous = batch.catch(() => {});
      return batch;
    },
    clear() {
      runners = {};
    },
  };
  expose(service, parent());
}
