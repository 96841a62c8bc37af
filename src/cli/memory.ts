import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** Bytes in use below which a collection is not worth its pause. */
const MUCH = 1e9;

let collect: (() => void) | undefined;

/**
 * Frees the arrays of a finished step, if there are many. V8 collects them only as other objects are allocated, which
 * the numerical loops hardly do, so with millions of rows each step would pile its gigabytes on those of the last.
 */
export function releaseMemory(): void {
  if (process.memoryUsage.rss() < MUCH) return;
  if (!collect) {
    setFlagsFromString("--expose-gc");
    collect = runInNewContext("gc");
  }
  collect?.();
}
