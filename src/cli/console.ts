import { fstatSync, writeSync } from "node:fs";
import type { Control, Progress } from "../control.js";
import { printable } from "../report/terminal/text.js";
import { fileError } from "../table/files.node.js";

/** The command's exit statuses. */
export const EXIT = { done: 0, notConverged: 1, badInput: 2, fault: 3 } as const;

const QUIET_START_MS = 400;
const REDRAW_MS = 100;
const CLEAR_LINE = "\r\x1b[K";

let lastDrawn = 0;

/** Shows how far long work has come, on standard error and only to a terminal. */
export function onProgress({ task, done, total }: Progress): void {
  const now = process.uptime() * 1000;
  if (now < QUIET_START_MS || now < lastDrawn + REDRAW_MS || !process.stderr.isTTY) return;
  lastDrawn = now;
  process.stderr.write(`${CLEAR_LINE}${task}: ${done}${total === undefined ? "" : ` of ${total}`}`);
}

/** What the command hands to every long call. */
export const controlOf = ({ threads }: { threads?: unknown }): Control => ({ onProgress, threads }) as Control;

function clearProgress(): void {
  if (lastDrawn > 0) process.stderr.write(CLEAR_LINE);
  lastDrawn = 0;
}

/** Writes to a file or pipe directly, since setting up `process.stdout` for one is a good part of a small run. */
function writeAll(descriptor: number, text: string): void {
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; ) {
    try {
      at += writeSync(descriptor, bytes, at);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      // A reader that has gone, such as head, has had what it wanted. A slow one is waited for.
      if (code === "EPIPE") return;
      if (code !== "EAGAIN") throw fileError("write", "standard output", error);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

/** Prints to standard output, with whatever a terminal would obey made harmless. */
export function printOutput(text: string): void {
  clearProgress();
  // A Windows console needs Node's stream to show UTF-8.
  if (process.platform === "win32" && fstatSync(1).isCharacterDevice()) process.stdout.write(printable(text));
  else writeAll(1, printable(text));
}

export function printError(text: string): void {
  clearProgress();
  process.stderr.write(`${printable(text)}\n`);
}

export function printJson(value: object): void {
  printOutput(`${JSON.stringify(value, null, 2)}\n`);
}
