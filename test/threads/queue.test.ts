import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { afterAll, expect, test } from "vitest";
import { parametersOf } from "../../src/fit/result.js";
import { fitMixed, readTable } from "../../src/index.js";
import { dataFile } from "../support/data.js";

// Workers load a built file, so the queue is bundled with a worker that has a task made for these tests.
const folder = mkdtempSync(join(tmpdir(), "mixlens-threads-"));
afterAll(() => rmSync(folder, { recursive: true }));
const source = `
  import { isMainThread } from "node:worker_threads";
  import { InputError } from "./src/errors.js";
  import { serve } from "./src/threads/serve.js";
  import { bootstrapTask } from "./src/inference/bootstrap.js";
  export { runJobs } from "./src/threads/queue.js";
  export { bootstrapTask, InputError };
  export const task = {
    name: "square",
    start: ({ fault }) => (job) => {
      if (job === 5 && fault === "throw") throw new InputError("job 5");
      if (job === 5 && fault === "exit" && !isMainThread) process.exit(1);
      return { square: job * job, isMainThread };
    },
  };
  if (!isMainThread) serve([task, bootstrapTask]);`;
async function bundle(name) {
  const outfile = join(folder, name);
  await build({
    stdin: { contents: source, resolveDir: "." },
    bundle: true,
    platform: "node",
    format: "esm",
    outfile,
    banner: { js: 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);' },
  });
  return import(pathToFileURL(outfile).href);
}
writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
const { runJobs, task, bootstrapTask, InputError } = await bundle("worker.js");
const slow = { label: "test", threads: 2, expectedMs: 1000 };
const squares = Array.from({ length: 12 }, (_, job) => job * job);

test("short work stays on this thread, and long work goes to workers", async () => {
  const here = await runJobs(task, {}, 12, { label: "test", threads: 2 });
  expect(here).toEqual(squares.map((square) => ({ square, isMainThread: true })));
  expect(await runJobs(task, {}, 12, slow)).toEqual(squares.map((square) => ({ square, isMainThread: false })));
  expect(await runJobs(task, {}, 12, { ...slow, threads: 1 })).toEqual(here);
});

test("bootstrap refits are the same to the last bit on any number of threads", async () => {
  const { fit } = await fitMixed(await readTable(dataFile("seizures")), {
    formula: "y ~ post + (1 | subject)",
    family: "poisson",
  });
  const run = (threads) =>
    runJobs(bootstrapTask, { design: fit.design, parameters: parametersOf(fit) }, 12, { ...slow, threads });
  const alone = await run(1);
  expect(new Set(alone.map((values) => values[0])).size).toBe(12);
  expect(await run(3)).toEqual(alone);
});

test("the jobs of a worker that dies or cannot load are done here", async () => {
  const withoutWorker = await bundle("alone/index.js");
  for (const results of [
    await runJobs(task, { fault: "exit" }, 12, slow),
    await withoutWorker.runJobs(task, {}, 12, slow),
  ]) {
    expect(results.map(({ square }) => square)).toEqual(squares);
    expect(results[5].isMainThread).toBe(true);
  }
});

test("an error keeps its class, and an abort stops the work", async () => {
  await expect(runJobs(task, { fault: "throw" }, 12, slow)).rejects.toBeInstanceOf(InputError);
  const controller = new AbortController();
  const onProgress = () => setTimeout(() => controller.abort());
  await expect(runJobs(task, {}, 12, { ...slow, signal: controller.signal, onProgress })).rejects.toThrow(/abort/);
});
