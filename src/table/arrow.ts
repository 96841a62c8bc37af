import { CompressionType, Endianness, setCompressionCodec, Type, tableFromIPC } from "@uwdata/flechette";
import { decompressZstd } from "hyparquet-compressors";
import { decompress } from "lz4js";
import { InputError } from "../errors.js";
import { converterOf, factorOf } from "./arrow-types.js";
import { checkTableSize } from "./assemble.js";
import { mapCells } from "./cells.js";
import { fromStored, type StoredColumn } from "./stored.js";
import type { ReadOptions, Table } from "./table.js";

function encode(): never {
  throw new Error("Arrow files are only read.");
}

/** The footer's fields that list the dictionaries and the batches of rows, and the size of an entry (File.fbs). */
const [DICTIONARIES, BATCHES, BLOCK_BYTES] = [8, 10, 24];

/**
 * In a file, unlike a stream, a dictionary may come after the rows that use it, and Polars puts it there. The library
 * takes them in order, so such a file gets a second copy of its body, and the footer points to the rows in that copy.
 */
function withDictionariesFirst(bytes: Uint8Array): Uint8Array {
  if (bytes[0] === 0xff) return bytes;
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const footer = bytes.length - 10 - view.getInt32(bytes.length - 10, true);
  const root = footer + view.getInt32(footer, true);
  const fields = root - view.getInt32(root, true);
  /** Where in the footer each entry of a list is. An entry starts with its block's offset in the file. */
  function entriesOf(field: number): number[] {
    const slot = field < view.getUint16(fields, true) ? view.getUint16(fields + field, true) : 0;
    if (slot === 0) return [];
    const list = root + slot + view.getInt32(root + slot, true);
    const length = view.getUint32(list, true);
    if (list + length * BLOCK_BYTES > bytes.length) throw new Error("its footer is cut short");
    return Array.from({ length }, (_, at) => list + 4 + at * BLOCK_BYTES);
  }
  const offsetAt = (entry: number) => view.getBigInt64(entry, true);
  const batches = entriesOf(BATCHES);
  if (batches.length === 0 || entriesOf(DICTIONARIES).every((entry) => offsetAt(entry) < offsetAt(batches[0])))
    return bytes;
  const shift = 8 * Math.ceil(footer / 8);
  const doubled = new Uint8Array(shift + bytes.length);
  doubled.set(bytes.subarray(0, footer));
  doubled.set(bytes, shift);
  for (const entry of batches)
    new DataView(doubled.buffer).setBigInt64(shift + entry, offsetAt(entry) + BigInt(shift), true);
  return doubled;
}

/** Reads Arrow IPC files and streams, which is also what Feather version 2 is. */
export function readArrow(bytes: Uint8Array, options: ReadOptions): Table {
  setCompressionCodec(CompressionType.LZ4_FRAME, { decode: (packed) => decompress(packed), encode });
  // A copy, because typed arrays need an aligned start and this decoder may return a view.
  setCompressionCodec(CompressionType.ZSTD, { decode: (packed) => decompressZstd(packed).slice(), encode });
  const table = tableFromIPC(withDictionariesFirst(bytes), { useBigInt: true, useDate: true, useDecimalInt: true });
  if (table.schema.endianness === Endianness.Big) {
    throw new InputError("This Arrow file is big-endian, which is not read. Save it as Parquet or CSV.");
  }
  checkTableSize(table.numRows, table.numCols);
  const columns = table.schema.fields.map((field, at): StoredColumn => {
    const column = table.getChildAt(at);
    if (column.length !== table.numRows) throw new Error("its columns differ in length");
    const convert = converterOf(field.type);
    const plain = (cells: ArrayLike<unknown>) => (convert ? mapCells(cells, convert) : cells);
    const stored = { name: field.name, chunks: [plain(column.toArray())] };
    if (field.type.typeId !== Type.Dictionary) return stored;
    // Each batch of rows has the dictionary as it stood when the batch was written.
    const dictionaries = new Set(column.data.map((batch) => (batch as unknown as { cache: ArrayLike<unknown> }).cache));
    return {
      ...stored,
      factor: factorOf(
        field,
        [...dictionaries].flatMap((entries) => Array.from(plain(entries))),
      ),
    };
  });
  return fromStored(columns, table.numRows, options);
}
