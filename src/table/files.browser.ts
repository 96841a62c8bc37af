import { InputError } from "../errors.js";

export function fileChunks(path: string | URL): Iterable<Uint8Array> {
  throw new InputError(`A browser cannot open "${path}" by its path. Pass a File, a Blob or the bytes.`);
}
