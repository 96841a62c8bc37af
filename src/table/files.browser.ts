import { InputError } from "../errors.js";

export const fileSize = (_path: string | URL): number | undefined => undefined;

export function fileChunks(path: string | URL, _chunkBytes: number): Iterable<Uint8Array> {
  throw new InputError(`A browser cannot open "${path}" by its path. Pass a File, a Blob or the bytes.`);
}
