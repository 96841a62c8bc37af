import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { InputError } from "../errors.js";
import { fileError } from "../table/files.node.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** A place that has been found fit to write to. */
export interface Output {
  /** As the user typed it. */
  path: string;
  /** With links resolved, so that a link stays a link. */
  target: string;
  existing?: fs.Stats;
}

/** A file's text or bytes, in pieces. */
export type Contents = Iterable<string | Uint8Array>;

const isSameFile = (a?: fs.Stats, b?: fs.Stats): boolean =>
  a !== undefined && b !== undefined && a.isFile() && a.ino === b.ino && a.dev === b.dev;

/** A pipe or a device is written to where it is; a file is replaced. */
const isStream = ({ existing }: Output): boolean => existing !== undefined && !existing.isFile();

function locate(path: string): Output {
  try {
    const existing = fs.statSync(path, { throwIfNoEntry: false });
    if (existing?.isDirectory() || /[/\\]$|^$/.test(path)) throw { code: "EISDIR" };
    if (existing) fs.accessSync(path, fs.constants.W_OK);
    if (existing && !existing.isFile()) return { path, target: path, existing };
    const target = existing ? fs.realpathSync(path) : join(fs.realpathSync(dirname(path)), basename(path));
    if (!fs.statSync(dirname(target)).isDirectory()) throw { code: "ENOTDIR" };
    fs.accessSync(dirname(target), fs.constants.W_OK);
    return { path, target, existing };
  } catch (error) {
    throw fileError("write", path, error);
  }
}

function statInput(path: string): fs.Stats | undefined {
  try {
    return path === "-" ? fs.fstatSync(0) : fs.statSync(path);
  } catch (error) {
    throw fileError("read", path, error);
  }
}

/** Checks the output paths, by option name, before any work is done: each can be written, and is no other file in use. */
export function planOutputs<Name extends string>(
  paths: Record<Name, string | undefined>,
  inputs: (string | undefined)[],
): Map<Name, Output> {
  if (inputs.filter((path) => path === "-").length > 1) throw new InputError("Only one input can be standard input.");
  const read = inputs.filter((path) => path !== undefined).map(statInput);
  const planned: [Name, Output][] = [];
  for (const [name, path] of Object.entries<string | undefined>(paths)) {
    if (path === undefined) continue;
    if (path === "-") throw new InputError(`--${name} takes the name of a file.`);
    const output = locate(path);
    if (read.some((input) => isSameFile(input, output.existing))) {
      throw new InputError(`--${name} "${path}" would overwrite an input file. Choose another name.`);
    }
    const twin = planned.find(
      ([, other]) =>
        !isStream(other) && (other.target === output.target || isSameFile(other.existing, output.existing)),
    );
    if (twin) throw new InputError(`--${twin[0]} and --${name} both name "${path}".`);
    planned.push([name as Name, output]);
  }
  return new Map(planned);
}

/** Lets a pending Ctrl-C be handled. */
const turn = () => new Promise((resume) => setImmediate(resume));

function attempt<Result>({ path }: Output, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    throw fileError("write", path, error);
  }
}

async function fill(output: Output, descriptor: number, pieces: Contents): Promise<void> {
  try {
    for (const piece of pieces) {
      attempt(output, () => fs.writeFileSync(descriptor, piece));
      await turn();
    }
    if (!isStream(output)) attempt(output, () => fs.fsyncSync(descriptor));
  } finally {
    fs.closeSync(descriptor);
  }
}

/**
 * Writes every file whole or none at all: each goes to a draft beside it, and the drafts are renamed once all are
 * complete. A file that is replaced keeps its permissions, so that private results stay private.
 */
export async function writeOutputs(contents: [Output, Contents][]): Promise<void> {
  if (contents.length === 0) return;
  const drafts = new Map<Output, string>();
  function cleanUp(): void {
    for (const draft of drafts.values()) fs.rmSync(draft, { force: true });
    for (const signal of SIGNALS) process.off(signal, interrupt);
  }
  function interrupt(signal: NodeJS.Signals): void {
    cleanUp();
    process.kill(process.pid, signal);
  }
  function openDraft(output: Output): number {
    const draft = join(dirname(output.target), `.mixlens-${Math.random().toString(36).slice(2)}.part`);
    const descriptor = fs.openSync(draft, "wx", output.existing?.mode);
    drafts.set(output, draft);
    // Opening takes the umask off the mode.
    if (output.existing) fs.fchmodSync(descriptor, output.existing.mode & 0o777);
    return descriptor;
  }

  for (const signal of SIGNALS) process.on(signal, interrupt);
  try {
    for (const [output, pieces] of contents) {
      const descriptor = attempt(output, () =>
        isStream(output) ? fs.openSync(output.target, "w") : openDraft(output),
      );
      await fill(output, descriptor, pieces);
    }
    for (const [output, draft] of drafts) attempt(output, () => fs.renameSync(draft, output.target));
  } finally {
    cleanUp();
  }
}
