import type { Block, ReadOptions } from "../src/workbench.js";
import { runTask } from "./status.js";
import type { Thread } from "./threads.js";
import type { Outcome } from "./work/fitter.js";
import type { Profile } from "./work/profile.js";
import type { Request } from "./work/reader.js";

/** A file of the user's, or an example. */
export interface Source {
  file: File;
  title?: string;
  credit?: string;
}

/** A file that has been read, and the worker that holds it. */
export interface Dataset {
  source: Source;
  readOptions: ReadOptions;
  profile: Profile;
  thread: Thread;
}

/** A fitted model, and the worker that holds it. */
export interface Result extends Outcome {
  dataset: Dataset;
  request: Request;
  thread: Thread;
  comparison?: { earlier: Request; blocks: Block[] };
}

/** Nothing if it is cancelled. */
export async function readSource(source: Source, readOptions: ReadOptions): Promise<Dataset | undefined> {
  const done = await runTask("Reading the file", ({ reader }, onProgress) =>
    reader.read(source.file, readOptions, onProgress),
  );
  return done && { source, readOptions, profile: done.result, thread: done.thread };
}

/** Nothing if it is cancelled. Each fit has a worker of its own, so that cancelling one leaves the last intact. */
export async function fitModel(dataset: Dataset, request: Request, earlier?: Result): Promise<Result | undefined> {
  const { source, readOptions } = dataset;
  const commandOptions = { ...readOptions, events: (request.options.events as File | undefined)?.name };
  const about = { title: source.title, credit: source.credit, file: source.file.name, commandOptions };
  const done = await runTask("Fitting the model", async ({ fitter }, onProgress) => {
    const outcome = await fitter.fit(await dataset.thread.line(), request, about, onProgress);
    const comparison = earlier && {
      earlier: earlier.request,
      blocks: await fitter.compareWith(await earlier.thread.line()),
    };
    return { ...outcome, comparison };
  });
  return done && { ...done.result, dataset, request, thread: done.thread };
}
