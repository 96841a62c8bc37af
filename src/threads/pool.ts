import type { Helper } from "./helper.js";
import type { Task } from "./queue.js";

/** The most members of a team. It does not depend on the number of threads, and divides evenly among 2, 3, 4, 6 or 12. */
export const SHARDS = 12;

type ArgumentsOf<Method> = Method extends (...args: infer Arguments) => unknown ? Arguments : never;
type ReplyOf<Method> = Method extends (...args: never) => infer Reply ? Awaited<Reply> : never;

/** Objects that each hold a shard of the data, and stay on one thread. Their methods take and return plain data. */
export interface Team<Member> {
  /** One that is on this thread. */
  first: Member;
  /** Calls a method of every member. The replies are always in the same order, so their sum is always the same. */
  ask<Name extends keyof Member>(method: Name, ...args: ArgumentsOf<Member[Name]>): Promise<ReplyOf<Member[Name]>[]>;
}

type Call = { method: PropertyKey; args: unknown[] };

export interface TeamTask<Shard, Member> extends Task<Shard[], unknown[], Call> {
  build(shard: Shard): Member;
}

async function callEach(members: unknown[], { method, args }: Call): Promise<unknown[]> {
  const replies: unknown[] = [];
  for (const member of members as Record<PropertyKey, (...args: unknown[]) => unknown>[])
    replies.push(await member[method](...args));
  return replies;
}

/** `build` makes a member from plain data. */
export function teamTask<Shard, Member>(name: string, build: (shard: Shard) => Member): TeamTask<Shard, Member> {
  return { name, build, start: (shards) => callEach.bind(undefined, shards.map(build)) };
}

const teamOf = <Member>(first: Member, call: (call: Call) => Promise<unknown[]>): Team<Member> => ({
  first,
  ask: (method, ...args) => call({ method, args }) as Promise<never[]>,
});

/** A team of one, on this thread. */
export const alone = <Member>(member: Member): Team<Member> => teamOf(member, callEach.bind(undefined, [member]));

export interface Shards<Shard> {
  count: number;
  /** If `sent`, the shard goes to a worker along with the whole buffer of any view in it, so it should have its own. */
  shard(index: number, sent: boolean): Shard;
  /** How many rows of data they hold in all. */
  rows: number;
}

/** Shorter work gains nothing from a worker, which must load and compile. */
export const WORTH_THREADS_SECONDS = 1;
/** How long workers wait for the next fit. */
const REST_MS = 10_000;
/** An idle worker collects no garbage, so it is stopped after a fit of more rows than this. */
const MOST_RESTING_ROWS = 4e6;

/** This thread and its workers, for the length of a fit. */
export class WorkerPool {
  private rows = 0;

  private constructor(private readonly helpers: (Helper | undefined)[]) {}

  /**
   * Runs `work`, with a pool of workers if it is expected to take enough `seconds`. That alone decides whether there are shards, and
   * so the result. The workers load while this thread prepares the data.
   */
  static async during<Result>(
    seconds: number,
    threads: number | undefined,
    work: (pool?: WorkerPool) => Promise<Result>,
  ): Promise<Result> {
    if (seconds < WORTH_THREADS_SECONDS) return work();
    const { cores, hireHelper } = await import("./helper.js");
    const helpers = Array.from({ length: Math.min(threads ?? cores(), SHARDS) - 1 }, hireHelper);
    const pool = new WorkerPool(helpers);
    let mayRest = false;
    try {
      const result = await work(pool);
      mayRest = pool.rows < MOST_RESTING_ROWS;
      return result;
    } finally {
      for (const helper of helpers) helper?.release(mayRest ? REST_MS : 0);
    }
  }

  /** Deals the shards out in turn. It replaces any earlier team of the same task. */
  team<Shard, Member>(task: TeamTask<Shard, Member>, shards: Shards<Shard>): Team<Member> {
    const threads = Math.min(this.helpers.length + 1, shards.count);
    this.rows = shards.rows;
    const indexes = Array.from({ length: shards.count }, (_, index) => index);
    const shardsOf = (thread: number, sent: boolean) =>
      indexes.filter((index) => index % threads === thread).map((index) => shards.shard(index, sent));
    const others = this.helpers.slice(0, threads - 1).map((helper, k) => {
      const started = helper?.start(task.name, shardsOf(k + 1, true));
      return remote(task.name, helper, started, () => task.start(shardsOf(k + 1, false)));
    });
    const own = shardsOf(0, false).map(task.build);
    return teamOf(own[0], async (call) => {
      const waiting = others.map((run) => run(call));
      const byThread = await Promise.all([callEach(own, call), ...waiting]);
      return indexes.map((index) => byThread[index % threads][Math.floor(index / threads)]);
    });
  }
}

/** Calls a worker's members. If it could not start, as in a page that is one file, they are made on this thread. */
function remote(
  name: string,
  helper: Helper | undefined,
  started: Promise<true | undefined> | undefined,
  startHere: () => (call: Call) => unknown[] | Promise<unknown[]>,
): (call: Call) => Promise<unknown[]> {
  // An error in starting is thrown by the first call.
  started?.catch(() => {});
  let here: ReturnType<typeof startHere> | undefined;
  return async (call) => {
    // Posted without waiting for the start, since this thread is about to be busy with its own share.
    const [hadStarted, replies] = here ? [] : await Promise.all([started, helper?.run(name, [call])]);
    if (replies) return replies[0] as unknown[];
    if (hadStarted)
      throw new Error("A worker thread ended during the fit, perhaps for lack of memory. Try threads: 1.");
    here ??= startHere();
    return here(call);
  };
}
