import { CompressionType, setCompressionCodec, tableFromIPC } from "@uwdata/flechette";
import { decompressZstd } from "hyparquet-compressors";
import { decompress } from "lz4js";
import { checkTableSize } from "./assemble.js";
import { fromChunks } from "./convert.js";
import type { ReadOptions, Table } from "./table.js";

function encode(): never {
  throw new Error("Arrow files are only read.");
}

/** Reads Arrow IPC files and streams, which is also what Feather version 2 is. */
export function readArrow(bytes: Uint8Array, options: ReadOptions): Table {
  setCompressionCodec(CompressionType.LZ4_FRAME, { decode: (packed) => decompress(packed), encode });
  // A copy, because typed arrays need an aligned start and this decoder may return a view.
  setCompressionCodec(CompressionType.ZSTD, { decode: (packed) => decompressZstd(packed).slice(), encode });
  const table = tableFromIPC(bytes, { useBigInt: true, useDate: true });
  checkTableSize(table.numRows, table.numCols);
  const columns = table.names.map((name, at): [string, ArrayLike<unknown>[]] => [
    name,
    [table.getChildAt(at).toArray()],
  ]);
  return fromChunks(columns, table.numRows, options);
}
