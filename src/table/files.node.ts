import { closeSync, existsSync, openSync, readSync, statSync } from "node:fs";
import { InputError } from "../errors.js";

const REASONS: Record<string, string> = {
  ENOENT: "there is no such file or folder",
  ENOTDIR: "there is no such folder",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
  EPERM: "permission is denied",
  EROFS: "the disk is read-only",
  ENOSPC: "the disk is full",
  EDQUOT: "the disk is full",
  EFBIG: "the file would be larger than the system allows",
  EBUSY: "another program has it open",
};

/** A failure of the file system, in the user's words. */
export function fileError(verb: "read" | "write", path: string | URL, cause: unknown): InputError {
  const { code = "", message } = cause as NodeJS.ErrnoException;
  return new InputError(`Cannot ${verb} "${path}": ${REASONS[code] ?? message}.`, { cause });
}

/** Nothing for a pipe, or for a file that cannot be read. */
export const fileSize = (path: string | URL): number | undefined =>
  (existsSync(path) && statSync(path).size) || undefined;

/** A file's bytes, a chunk at a time. The reads are synchronous because starting the thread pool costs more. */
export function* fileChunks(path: string | URL, chunkBytes: number): Iterable<Uint8Array> {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, "r");
    for (;;) {
      const chunk = new Uint8Array(chunkBytes);
      const size = readSync(descriptor, chunk);
      if (size === 0) return;
      yield chunk.subarray(0, size);
    }
  } catch (error) {
    throw fileError("read", path, error);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
