import type { Objective, Position } from "../numeric/optimizer.js";
import type { Task } from "./queue.js";

/** The log-likelihood of some clusters, with plain data on how it was integrated. */
export interface Summand<Summary> extends Objective {
  summary(): Summary;
}

/** A sum of log-likelihoods, which holds threads until it is stopped. */
export interface Sum<Summary> extends Objective {
  summaries(): Promise<Summary[]>;
  stop(): void;
}

type Request = { method: "evaluate" | "information" | "refine" | "summary"; position: Position };

/** What a summand answers: the parts that the request asks for. */
interface Reply<Summary> {
  value: number;
  noise: number;
  gradient?: Float64Array;
  information?: Float64Array;
  changed?: boolean;
  summary?: Summary;
}

export type SumTask<Part, Summary> = Task<Part, Reply<Summary>[], Request>;

/** The same for any number of threads, so that the sums are too. It divides evenly among 2, 3, 4, 6 or 12. */
export const SHARDS = 12;

/** `build` makes the summands of one thread from plain data. A summand must have its own `information`, or none. */
export function sumTask<Part, Summary>(
  name: string,
  build: (part: Part) => Summand<Summary>[],
): SumTask<Part, Summary> {
  return {
    name,
    start(part) {
      const answerers = build(part).map(answerer);
      return async (request) => {
        const replies: Reply<Summary>[] = [];
        for (const answer of answerers) replies.push(await answer(request));
        return replies;
      };
    },
  };
}

function answerer<Summary>(summand: Summand<Summary>): (request: Request) => Promise<Reply<Summary>> {
  let gradient = new Float64Array(0);
  let value = 0;
  return async ({ method, position }) => {
    const parts: Partial<Reply<Summary>> = {};
    if (method === "evaluate") {
      parts.gradient = gradient = new Float64Array(position.point.length);
      value = await summand.evaluate(position.point, gradient);
      parts.information = summand.approximateInformation?.();
    } else if (method === "information") parts.information = await summand.information?.({ ...position, gradient });
    else if (method === "refine") parts.changed = await summand.refine?.(position);
    else parts.summary = summand.summary();
    return { ...parts, value, noise: summand.noise ?? 0 };
  };
}

function total(terms: (Float64Array | undefined)[]): Float64Array | undefined {
  return terms.reduce((sum, term) => sum && term && sum.map((value, i) => value + term[i]));
}

export interface SumSettings<Part> {
  /** The data of some shards. If `sent`, it is copied to a worker, along with the whole buffer of any view in it. */
  partOf(shards: number[], sent: boolean): Part;
  /** Which of `Objective`'s optional members the summands have. */
  has: { newton: boolean; information: boolean; refine: boolean };
  refineWithin?: number;
  threads?: number;
}

/** The sum of `SHARDS` summands, each of which stays on one thread. Those whose worker cannot start stay on this one. */
export async function sumOverThreads<Part, Summary>(
  task: SumTask<Part, Summary>,
  { partOf, has, refineWithin, threads }: SumSettings<Part>,
): Promise<Sum<Summary>> {
  const { cores, createHelper } = await import("./helper.js");
  const count = Math.min(threads ?? cores(), SHARDS);
  const shardsOf = (thread: number) =>
    Array.from({ length: SHARDS }, (_, shard) => shard).filter((shard) => shard % count === thread);
  const helpers = Array.from({ length: count - 1 }, createHelper);
  const here = (thread: number) => task.start(partOf(shardsOf(thread), false));
  const remote = helpers.map((helper, k) => {
    const started = helper?.start(task.name, partOf(shardsOf(k + 1), true));
    // A failure to start is reported by the first request.
    started?.catch(() => {});
    let fallback: ReturnType<typeof here> | undefined;
    return async (request: Request): Promise<Reply<Summary>[]> => {
      // Posted without waiting for the start, since this thread is about to be busy with its own share.
      const [replies, hadStarted] = fallback ? [] : await Promise.all([helper?.run([request]), started]);
      if (replies) return replies[0] as Reply<Summary>[];
      if (hadStarted)
        throw new Error("A worker thread ended during the fit, perhaps for lack of memory. Try threads: 1.");
      fallback ??= here(k + 1);
      return fallback(request);
    };
  });
  const own = here(0);
  let approximation: Float64Array | undefined;

  const ask = async (method: Request["method"], position: Position): Promise<Reply<Summary>[]> => {
    const waiting = remote.map((run) => run({ method, position }));
    const byThread = await Promise.all([own({ method, position }), ...waiting]);
    const replies = Array.from({ length: SHARDS }, (_, shard) => byThread[shard % count][Math.floor(shard / count)]);
    sum.noise = Math.max(...replies.map(({ noise }) => noise));
    return replies;
  };
  const nowhere = { point: new Float64Array(0), gradient: new Float64Array(0), value: 0 };
  const sum: Sum<Summary> & { noise: number } = {
    noise: 0,
    newton: has.newton,
    refineWithin,
    async evaluate(point, gradient) {
      const replies = await ask("evaluate", { ...nowhere, point });
      gradient.set(total(replies.map((reply) => reply.gradient)) ?? []);
      approximation = total(replies.map(({ information }) => information));
      return replies.reduce((value, reply) => value + reply.value, 0);
    },
    approximateInformation: () => approximation,
    summaries: async () => (await ask("summary", nowhere)).map(({ summary }) => summary as Summary),
    stop: () => {
      for (const helper of helpers) helper?.stop();
    },
  };
  if (has.information)
    sum.information = async (position) =>
      total((await ask("information", position)).map(({ information }) => information)) as Float64Array;
  if (has.refine) sum.refine = async (position) => (await ask("refine", position)).some(({ changed }) => changed);
  return sum;
}
