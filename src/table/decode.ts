import { InputError } from "../errors.js";

/** Runs a call of the decoder, and puts what it refuses in the user's words. */
function explaining<Result>(message: string, call: () => Result): Result {
  try {
    return call();
  } catch (cause) {
    throw new InputError(message, { cause });
  }
}

/** Bytes as text, without a byte-order mark. Bytes that are not of the encoding are an error, never a guess. */
export async function* decodeText(chunks: AsyncIterable<Uint8Array>, encoding: string): AsyncIterable<string> {
  const unknown = `There is no encoding "${encoding}". Usual ones are windows-1252, macintosh and utf-16le.`;
  const mismatch = `The file is not ${encoding.toUpperCase()} text. Save it as UTF-8, or name its encoding: --encoding windows-1252 is usual for Excel in Western languages.`;
  const decoder = explaining(unknown, () => new TextDecoder(encoding, { fatal: true }));
  for await (const chunk of chunks) yield explaining(mismatch, () => decoder.decode(chunk, { stream: true }));
  yield explaining(mismatch, () => decoder.decode());
}
