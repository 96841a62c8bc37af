// Differences of a likelihood are taken deep inside it, from positions that may be sent to other threads, which a
// signal cannot be. So the optimizer files its signal under each point, and long loops at that point look it up.
import { checkpoint } from "../control.js";

const signals = new WeakMap<Float64Array, AbortSignal>();

export function watchSignal(point: Float64Array, signal: AbortSignal | undefined): void {
  if (signal) signals.set(point, signal);
}

/** Throws if the search that is at this point has been aborted. */
export function heedSignal(point: Float64Array): Promise<void> | undefined {
  const signal = signals.get(point);
  return signal && checkpoint({ signal }, { task: "Fitting", done: 0 });
}
