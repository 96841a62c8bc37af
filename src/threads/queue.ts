import { type Control, checkpoint } from "../control.js";
import type { Helper } from "./helper.js";

/** Work that comes in jobs. `Shared`, `Job` and `Result` are plain data. Workers find it by name in worker.ts. */
export interface Task<Shared, Result, Job = number> {
  name: string;
  /** Called once on each thread. A worker gets no signal: it is stopped from outside. */
  start(shared: Shared, signal?: AbortSignal): (job: Job) => Result | Promise<Result>;
}

export interface QueueSettings extends Control {
  /** What progress reports call the work. */
  label: string;
  /** A guess at one job's duration, so that slow jobs need not wait for the first to show it. */
  expectedMs?: number;
}

/** Work that ends sooner than this is not worth a worker's start and warm-up. */
const WORTH_THREADS_MS = 600;
/** The work handed over at once, and done here between looks at the workers' messages. */
const SLICE_MS = 25;

const turn = () => new Promise((resume) => setTimeout(resume));

/**
 * Runs jobs 0 to `count` − 1 of a task, here at first, and on workers too once they are worth starting. A job depends
 * only on `shared` and its number, so the results are the same for any number of threads. Where workers cannot start,
 * as in a page that is one file, all jobs run here.
 */
export async function runJobs<Shared, Result>(
  task: Task<Shared, Result>,
  shared: Shared,
  count: number,
  settings: QueueSettings,
): Promise<Result[]> {
  const { threads, label, expectedMs = 0 } = settings;
  const results = new Array<Result>(count);
  const waiting = Array.from({ length: count }, (_, k) => count - 1 - k);
  const helpers: Helper[] = [];
  let [done, working, jobMs] = [0, 0, expectedMs];
  let mayHire = threads !== 1;
  let failure: { error: unknown } | undefined;

  async function employ(helper: Helper): Promise<void> {
    if (!(await helper.start(task.name, shared))) return;
    working++;
    // Two batches at a time, so that the worker has the next at hand while this thread is busy.
    const lane = async () => {
      while (waiting.length > 0) {
        const size = Math.min(SLICE_MS / jobMs, waiting.length / (4 * (working + 1)));
        const batch = waiting.splice(-Math.max(1, Math.floor(size)));
        const answers = await helper.run(task.name, batch);
        if (!answers) return void waiting.push(...batch);
        for (const [k, job] of batch.entries()) results[job] = answers[k] as Result;
        done += batch.length;
      }
    };
    await Promise.all(jobMs > SLICE_MS ? [lane()] : [lane(), lane()]);
    working--;
  }

  async function hire(): Promise<void> {
    mayHire = false;
    const { cores, hireHelper } = await import("./helper.js");
    const most = Math.min(
      threads ?? cores(),
      waiting.length,
      Math.ceil((2 * jobMs * waiting.length) / WORTH_THREADS_MS),
    );
    // This thread takes its share of short jobs. A long one would keep it from handing out work and hearing an abort.
    for (let k = jobMs > SLICE_MS && most > 1 ? 0 : 1; k < most; k++) {
      const helper = hireHelper();
      if (!helper) return;
      helpers.push(helper);
      employ(helper).catch((error) => {
        failure ??= { error };
      });
    }
  }

  try {
    const run = task.start(shared, settings.signal);
    let spent = 0;
    while (done < count) {
      await checkpoint(settings, { task: label, done, total: count });
      if (mayHire && jobMs * waiting.length > WORTH_THREADS_MS && (expectedMs > 0 || spent > 2 * SLICE_MS))
        await hire();
      const leftToWorkers = jobMs > SLICE_MS && helpers.some((helper) => helper.alive);
      const began = performance.now();
      let [ran, elapsed] = [0, 0];
      while (!leftToWorkers && waiting.length > 0 && elapsed < SLICE_MS) {
        const job = waiting.pop() as number;
        results[job] = await run(job);
        [ran, elapsed] = [ran + 1, performance.now() - began];
      }
      done += ran;
      spent += elapsed;
      if (ran > 0 && helpers.length === 0) jobMs = elapsed / ran;
      if (helpers.length > 0)
        await (ran > 0 || !leftToWorkers ? turn() : new Promise((resume) => setTimeout(resume, SLICE_MS)));
      if (failure) throw failure.error;
    }
    await checkpoint(settings, { task: label, done, total: count });
    return results;
  } finally {
    waiting.length = 0;
    for (const helper of helpers) helper.stop();
  }
}
