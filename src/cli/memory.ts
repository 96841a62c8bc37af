import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** A collection is worth its pause when the arrays have grown by this many bytes since the last. */
const MUCH = 3e8;

let kept = 0;
let collect: (() => void) | undefined;

/**
 * Frees the arrays of a finished step, if there are many. V8 collects them only as other objects are allocated, which
 * the numerical loops hardly do, so with millions of rows each step would pile its gigabytes on those of the last.
 */
export function releaseMemory(): void {
  if (process.memoryUsage.rss() < 3 * MUCH || process.memoryUsage().arrayBuffers < kept + MUCH) return;
  if (!collect) {
    setFlagsFromString("--expose-gc");
    collect = runInNewContext("gc");
  }
  // The second waits for the first to finish freeing.
  collect?.();
  collect?.();
  kept = process.memoryUsage().arrayBuffers;
}
