import { InputError } from "../errors.js";

const SHOWN_AROUND = 30;

function lineEnds(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

function undecodable(chunk: Uint8Array | undefined, encoding: string, linesBefore: number): InputError {
  const text = new TextDecoder(encoding).decode(chunk);
  // A chunk may start in the middle of a character, which is not the fault.
  const at = Math.max(text.indexOf("\ufffd", 3), 0);
  const start = text.lastIndexOf("\n", at) + 1;
  const excerpt = text.slice(Math.max(start, at - SHOWN_AROUND), at + SHOWN_AROUND).split(/[\r\n]/)[0];
  return new InputError(
    `Line ${linesBefore + lineEnds(text.slice(0, at)) + 1} ("${excerpt}") is not ${encoding.toUpperCase()} text. ` +
      "Save the file as UTF-8, or name its encoding: --encoding windows-1252 is usual for Excel in Western languages.",
  );
}

/** Bytes as text, without a byte-order mark. Bytes that are not of the encoding are an error, never a guess. */
export async function* decodeText(chunks: AsyncIterable<Uint8Array>, encoding: string): AsyncIterable<string> {
  let decoder: TextDecoder;
  try {
    decoder = new TextDecoder(encoding, { fatal: true });
  } catch {
    throw new InputError(`There is no encoding "${encoding}". Usual ones are windows-1252, macintosh and utf-16le.`);
  }
  let lines = 0;
  const decode = (chunk?: Uint8Array): string => {
    try {
      const text = decoder.decode(chunk, { stream: chunk !== undefined });
      lines += lineEnds(text);
      return text;
    } catch {
      throw undecodable(chunk, encoding, lines);
    }
  };
  for await (const chunk of chunks) yield decode(chunk);
  yield decode();
}
