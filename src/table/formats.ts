import type { Control } from "../control.js";
import { readDelimited } from "./csv.js";
import { chunksOf, type Source } from "./source.js";
import type { ReadOptions, Table } from "./table.js";

async function* decode(chunks: AsyncIterable<Uint8Array>, encoding?: string): AsyncIterable<string> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  for await (const chunk of chunks) yield decoder.decode(chunk, { stream: true });
  yield decoder.decode();
}

export function readSource(source: Source, options: ReadOptions & Control): Promise<Table> {
  return readDelimited(decode(chunksOf(source), options.encoding), options);
}
