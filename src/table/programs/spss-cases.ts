import { InputError } from "../../errors.js";
import { joinBytes } from "../source.js";
import { ByteReader } from "./bytes.js";

/** The number that SPSS calls system-missing. */
export const SYSTEM_MISSING = -Number.MAX_VALUE;
/** The codes of compressed cases. Any other stands for itself less the file's bias, which is 100. */
const [PADDING, END, STORED, SPACES, MISSING] = [0, 252, 253, 254, 255];

/** Compressed cases are unpacked whole, so a small file could otherwise ask for any amount of memory. */
const MOST_UNPACKED_BYTES = 1_000_000_000;

function checkUnpacked(bytes: number): void {
  if (bytes > MOST_UNPACKED_BYTES)
    throw new InputError(
      `The file unpacks to over ${MOST_UNPACKED_BYTES} bytes, the limit. Keep only what the model needs.`,
    );
}

/** Calls `visit` with each slot's code, and with the reader at the slot's bytes if it has any. Codes come in eights. */
function visitCodes(packed: ByteReader, visit: (code: number) => void): void {
  const start = packed.at;
  let hasEnded = false;
  while (packed.remaining > 0 && !hasEnded) {
    for (const code of packed.take(8)) {
      hasEnded ||= code === END;
      if (hasEnded || code === PADDING) continue;
      visit(code);
      if (code === STORED) packed.skip(8);
    }
  }
  packed.at = start;
}

/** Cases in the usual compression, as they would be stored without it. */
export function expandCases(packed: ByteReader, bias: number): Uint8Array {
  let length = 0;
  visitCodes(packed, () => {
    length += 8;
  });
  checkUnpacked(length);
  const cases = new ByteReader(new Uint8Array(length));
  visitCodes(packed, (code) => {
    const at = cases.skip(8);
    if (code === STORED) for (let k = 0; k < 8; k++) cases.bytes[at + k] = packed.bytes[packed.at + k];
    else if (code === SPACES) cases.bytes.fill(32, at, at + 8);
    else cases.view.setFloat64(at, code === MISSING ? SYSTEM_MISSING : code - bias, packed.littleEndian);
  });
  return cases.bytes;
}

/** The platform's decompressor tests each block's checksum, and can be stopped when a block outgrows its stated size. */
async function* inflate(blocks: { packed: Uint8Array; size: number }[]): AsyncIterable<Uint8Array> {
  for (const { packed, size } of blocks) {
    const reader = new Blob([packed.slice()]).stream().pipeThrough(new DecompressionStream("deflate")).getReader();
    let length = 0;
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      length += chunk.value.length;
      if (length > size) await reader.cancel();
      else yield chunk.value;
    }
    if (length !== size) throw new Error("a compressed block has the wrong size");
  }
}

/** The cases of a .zsav file, which are compressed twice, with the outer layer removed. A list of its blocks ends the file. */
export async function inflateCases(file: ByteReader): Promise<ByteReader> {
  const [, listStart] = file.list(3, () => file.unsigned(8));
  const body = file.part(listStart - file.at);
  file.skip(20);
  const blocks = file.list(file.int32(), () => {
    file.skip(16);
    return { size: file.unsigned(4), packed: body.take(file.unsigned(4)) };
  });
  checkUnpacked(blocks.reduce((total, { size }) => total + size, 0));
  return Object.assign(new ByteReader(await joinBytes(inflate(blocks))), { littleEndian: file.littleEndian });
}
