import { InputError } from "../errors.js";

/** Runs a call of the decoder, and puts what it refuses in the user's words. */
function explaining<Result>(message: string, call: () => Result): Result {
  try {
    return call();
  } catch (cause) {
    throw new InputError(message, { cause });
  }
}

function decoderOf(encoding: string): InstanceType<typeof TextDecoder> {
  const unknown = `There is no encoding "${encoding}". Usual ones are windows-1252, macintosh and utf-16le.`;
  return explaining(unknown, () => new TextDecoder(encoding, { fatal: true }));
}

/** Bytes as text, without a byte-order mark. Bytes that are not of the encoding are an error, never a guess. */
export async function* decodeText(chunks: AsyncIterable<Uint8Array>, encoding: string): AsyncIterable<string> {
  const mismatch = `The file is not ${encoding.toUpperCase()} text. Save it as UTF-8, or name its encoding: --encoding windows-1252 is usual for Excel in Western languages.`;
  const decoder = decoderOf(encoding);
  for await (const chunk of chunks) yield explaining(mismatch, () => decoder.decode(chunk, { stream: true }));
  yield explaining(mismatch, () => decoder.decode());
}

/** A field of fixed width as text, without the zero or the spaces that end it, or a character that its end cuts in two. */
export function decodeField(field: Uint8Array, encoding: string): string {
  let end = field.indexOf(0);
  if (end < 0) end = field.length;
  while (field[end - 1] === 32) end--;
  let ascii = "";
  while (ascii.length < end && field[ascii.length] < 128) ascii += String.fromCharCode(field[ascii.length]);
  if (ascii.length === end) return ascii;
  const mismatch = `The file's text is not ${encoding.toUpperCase()}. Name its encoding: --encoding windows-1252 is usual in Western languages.`;
  const decoder = decoderOf(encoding);
  return explaining(mismatch, () => decoder.decode(field.subarray(0, end), { stream: true }));
}
