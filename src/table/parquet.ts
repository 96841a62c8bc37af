import { type Field, Type, tableFromIPC } from "@uwdata/flechette";
import { type FileMetaData, parquetMetadata, parquetRead, parquetSchema, type SchemaElement } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { converterOf, factorOf } from "./arrow-types.js";
import { checkTableSize } from "./assemble.js";
import { decimalValue, intervalInDays, mapCells, textOfBytes, textOfFixedBytes } from "./cells.js";
import { widenFloat } from "./numbers.js";
import { fromStored, type StoredColumn } from "./stored.js";
import type { ReadOptions, Table } from "./table.js";

const UNITS_PER_DAY = { MILLIS: 86_400e3, MICROS: 86_400e6, NANOS: 86_400e9 };

const noteOf = (metadata: FileMetaData, name: string) =>
  metadata.key_value_metadata?.find(({ key }) => key === name)?.value;

/** Parquet has no type for a factor or a duration. R, pandas and Polars record these in an Arrow schema beside it. */
function arrowFields(metadata: FileMetaData): Field[] {
  const schema = noteOf(metadata, "ARROW:schema");
  return schema ? tableFromIPC(Uint8Array.from(atob(schema), (byte) => byte.charCodeAt(0))).schema.fields : [];
}

/** The columns that pandas calls categorical, which is all that fastparquet records. */
function pandasFactors(metadata: FileMetaData): string[] {
  const columns: { name: string; pandas_type: string }[] = JSON.parse(noteOf(metadata, "pandas") ?? "{}").columns ?? [];
  return columns.filter((column) => column.pandas_type === "categorical").map(({ name }) => name);
}

/** A decimal's digits, which are stored as an integer or as the bytes of a big-endian one. */
function digitsOf(cell: Uint8Array | number | bigint): bigint {
  if (!(cell instanceof Uint8Array)) return BigInt(cell);
  return BigInt.asIntN(
    8 * cell.length,
    cell.reduce((total, byte) => 256n * total + BigInt(byte), 0n),
  );
}

function intervalOf({ buffer, byteOffset }: Uint8Array): number {
  const view = new DataView(buffer, byteOffset, 12);
  return intervalInDays(view.getInt32(0, true), view.getInt32(4, true), view.getUint32(8, true) / 1e3);
}

/**
 * How a column's cells become plain values, unless they are. The library rounds decimals and refuses intervals, so
 * their annotations are taken off the element, and it then hands over what is stored.
 */
function takeConverter(element: SchemaElement, field?: Field): ((cell: never) => unknown) | undefined {
  const { type, converted_type: annotation, logical_type: logical } = element;
  if (annotation === "DECIMAL" || logical?.type === "DECIMAL" || annotation === "INTERVAL") {
    Object.assign(element, { converted_type: undefined, logical_type: undefined });
    const scale = element.scale ?? (logical?.type === "DECIMAL" ? logical.scale : 0);
    return annotation === "INTERVAL" ? intervalOf : (cell: Uint8Array) => decimalValue(digitsOf(cell), scale);
  }
  if (field?.type.typeId === Type.Duration) return converterOf(field.type);
  if (logical?.type === "TIME" || annotation?.startsWith("TIME_")) {
    const unit = logical?.type === "TIME" ? logical.unit : annotation === "TIME_MILLIS" ? "MILLIS" : "MICROS";
    return (count: bigint) => Number(count) / UNITS_PER_DAY[unit];
  }
  if (type === "FLOAT") return widenFloat;
  if (annotation || logical) return undefined;
  if (type === "BYTE_ARRAY") return textOfBytes;
  return type === "FIXED_LEN_BYTE_ARRAY" ? textOfFixedBytes : undefined;
}

/** The named columns' cells, in consecutive pieces. Each text is added to `texts` as it is decoded. */
async function readChunks(file: ArrayBuffer, metadata: FileMetaData, columns: string[], texts?: Set<string>) {
  const parts = new Map(columns.map((name) => [name, [] as { rowStart: number; columnData: ArrayLike<unknown> }[]]));
  const stringFromBytes = (bytes: Uint8Array) => {
    const text = bytes && textOfBytes(bytes);
    texts?.add(text);
    return text;
  };
  const decoding = { compressors, utf8: false, parsers: { stringFromBytes } };
  await parquetRead({
    file,
    metadata,
    columns,
    ...decoding,
    onChunk: (chunk) => parts.get(chunk.columnName)?.push(chunk),
  });
  return (name: string) =>
    (parts.get(name) ?? []).sort((a, b) => a.rowStart - b.rowStart).map((part) => part.columnData);
}

export async function readParquet({ buffer: file }: Uint8Array<ArrayBuffer>, options: ReadOptions): Promise<Table> {
  const metadata = parquetMetadata(file);
  const rowCount = Number(metadata.num_rows);
  const elements = parquetSchema(metadata).children.map(({ element }) => element);
  checkTableSize(rowCount, elements.length);
  const fields = new Map(arrowFields(metadata).map((field) => [field.name, field]));
  const categorical = fields.size > 0 ? [] : pandasFactors(metadata);
  const isFactor = (name: string) => fields.get(name)?.type.typeId === Type.Dictionary || categorical.includes(name);
  const converters = elements.map((element) => takeConverter(element, fields.get(element.name)));
  const names = elements.map(({ name }) => name);
  const plainChunks = await readChunks(
    file,
    metadata,
    names.filter((name) => !isFactor(name)),
  );

  const columns: StoredColumn[] = [];
  for (const [at, name] of names.entries()) {
    // A column's dictionary is decoded before its rows, so a factor read alone shows its texts in the declared order.
    const texts = new Set<string>();
    const chunksOf = isFactor(name) ? await readChunks(file, metadata, [name], texts) : plainChunks;
    const convert = converters[at];
    const chunks = chunksOf(name).map((cells) => (convert ? mapCells(cells, convert) : cells));
    // The order of a factor whose levels are numbers is not stored, so they ascend.
    const numbers = () =>
      [...new Set(chunks.flatMap((cells) => Array.from(cells)))].sort((a, b) => Number(a) - Number(b));
    const factor = isFactor(name) ? factorOf(fields.get(name), texts.size > 0 ? [...texts] : numbers()) : undefined;
    columns.push({ name, chunks, factor });
  }
  return fromStored(columns, rowCount, options);
}
