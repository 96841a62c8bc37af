/** How far a long task has come. `total` is absent when the number of steps is not known in advance. */
export interface Progress {
  task: string;
  done: number;
  total?: number;
}

/** What every long call accepts. */
export interface Control {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  /** The most threads to use; by default, one for each core. Results do not depend on it, and small work uses one. */
  threads?: number;
}

const PAUSE_EVERY_MS = 50;
let lastPause = 0;

/** Reports progress and honours an abort. A signal can only fire while the event loop turns, so it is let turn. */
export async function checkpoint({ signal, onProgress }: Control, progress: Progress): Promise<void> {
  onProgress?.(progress);
  if (!signal) return;
  if (performance.now() - lastPause > PAUSE_EVERY_MS) {
    await new Promise((resume) => setTimeout(resume));
    lastPause = performance.now();
  }
  signal.throwIfAborted();
}
