import { CompressionType, setCompressionCodec, tableFromIPC } from "@uwdata/flechette";
import { decompressZstd } from "hyparquet-compressors";
import { decompress } from "lz4js";
import { checkTableSize } from "./assemble.js";
import { fromChunks } from "./convert.js";
import type { ReadOptions, Table } from "./table.js";

type Codec = Parameters<typeof setCompressionCodec>[1];

/** Nothing is written, so half a codec will do. */
const decoder = (decode: (packed: Uint8Array) => Uint8Array): Codec => ({ decode }) as Codec;

/** Reads Arrow IPC files and streams, which is also what Feather version 2 is. */
export function readArrow(bytes: Uint8Array, options: ReadOptions): Table {
  setCompressionCodec(CompressionType.LZ4_FRAME, decoder(decompress));
  setCompressionCodec(CompressionType.ZSTD, decoder(decompressZstd));
  const table = tableFromIPC(bytes, { useBigInt: true, useDate: true });
  checkTableSize(table.numRows, table.numCols);
  const columns = table.names.map((name, at): [string, ArrayLike<unknown>[]] => [
    name,
    [table.getChildAt(at).toArray()],
  ]);
  return fromChunks(columns, table.numRows, options);
}
