import { fileChunks, fileSize } from "#files";
import { InputError } from "../errors.js";

/** A path or file URL (Node only), bytes, a Blob or File, or a stream of bytes such as standard input. */
export type Source = string | URL | Uint8Array | ArrayBuffer | Blob | AsyncIterable<Uint8Array>;

const CHUNK_BYTES = 1 << 16;

function* slices(bytes: Uint8Array): Iterable<Uint8Array> {
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) yield bytes.subarray(start, start + CHUNK_BYTES);
}

/** The bytes of any source, in chunks small enough for their rows to die young in the garbage collector. */
export async function* chunksOf(source: Source): AsyncGenerator<Uint8Array> {
  if (typeof source === "string" || source instanceof URL) yield* fileChunks(source, CHUNK_BYTES);
  else if (source instanceof Uint8Array) yield* slices(source);
  else if (source instanceof ArrayBuffer) yield* slices(new Uint8Array(source));
  else if (source instanceof Blob) {
    const step = 64 * CHUNK_BYTES;
    for (let at = 0; at < source.size; at += step) yield* chunksOf(await source.slice(at, at + step).arrayBuffer());
  } else if (source?.[Symbol.asyncIterator]) {
    for await (const chunk of source)
      yield* slices(typeof chunk === "string" ? new TextEncoder().encode(chunk) : chunk);
  } else throw new InputError("readTable takes a path, a File or Blob, bytes, or a stream of bytes.");
}

/** The bytes in a source, unless it is a stream. */
export function sizeOf(source: Source): number | undefined {
  if (typeof source === "string" || source instanceof URL) return fileSize(source);
  if (source instanceof Blob) return source.size;
  return source instanceof Uint8Array || source instanceof ArrayBuffer ? source.byteLength : undefined;
}

export async function joinBytes(
  chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
): Promise<Uint8Array<ArrayBuffer>> {
  const all: Uint8Array[] = [];
  for await (const chunk of chunks) all.push(chunk);
  const bytes = new Uint8Array(all.reduce((total, chunk) => total + chunk.length, 0));
  let at = 0;
  for (const chunk of all) {
    bytes.set(chunk, at);
    at += chunk.length;
  }
  return bytes;
}
