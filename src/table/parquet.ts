import { parquetMetadata, parquetRead, parquetSchema } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { checkTableSize } from "./assemble.js";
import { fromChunks } from "./convert.js";
import type { ReadOptions, Table } from "./table.js";

export async function readParquet({ buffer: file }: Uint8Array<ArrayBuffer>, options: ReadOptions): Promise<Table> {
  const metadata = parquetMetadata(file);
  const rowCount = Number(metadata.num_rows);
  const names = parquetSchema(metadata).children.map(({ element }) => element.name);
  checkTableSize(rowCount, names.length);
  const chunks = new Map(names.map((name) => [name, [] as { rowStart: number; columnData: ArrayLike<unknown> }[]]));
  await parquetRead({ file, metadata, compressors, onChunk: (chunk) => chunks.get(chunk.columnName)?.push(chunk) });
  const columns = [...chunks].map(([name, parts]): [string, ArrayLike<unknown>[]] => [
    name,
    parts.sort((a, b) => a.rowStart - b.rowStart).map((part) => part.columnData),
  ]);
  return fromChunks(columns, rowCount, options);
}
