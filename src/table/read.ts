import type { Control } from "../control.js";
import type { Source } from "./source.js";
import type { ReadOptions, Table } from "./table.js";

/** Reads CSV, TSV, xlsx, Parquet, Arrow or JSON into typed columns. The content, not the name, decides the format. */
export async function readTable(source: Source, options: ReadOptions & Control = {}): Promise<Table> {
  const { readSource } = await import("./formats.js");
  return readSource(source, options);
}
