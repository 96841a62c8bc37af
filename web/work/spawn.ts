// Stands in for `#spawn` in the page, which is one file: a fit's helpers run the script of the worker that starts them.
import type { Thread } from "../../src/threads/helper.js";

export { parent } from "../../src/threads/spawn.browser.js";

/** The function that the build wraps the worker's script in. */
declare const wholeScript: () => void;

const HELPER = "helper";
let address: string | undefined;

export const isHelper = self.name === HELPER;

/** One inside a helper, whose work has been shared out already. */
export const cores = (): number => (isHelper ? 1 : navigator.hardwareConcurrency);

/** Nothing in a browser whose workers cannot start workers. */
export function spawn(): Thread | undefined {
  try {
    // From disk, the address that the page made for this script is of another origin, so it needs one of its own.
    address ??= URL.createObjectURL(new Blob([`(${wholeScript})()`], { type: "text/javascript" }));
    const worker = new Worker(address, { name: HELPER });
    const ended = new Promise<undefined>((resolve) => worker.addEventListener("error", () => resolve(undefined)));
    return { endpoint: worker, ended, stop: () => worker.terminate() };
  } catch {
    return undefined;
  }
}
