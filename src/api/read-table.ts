import type { Control } from "../control.js";
import { READ_OPTIONS } from "../options/reading.js";
import { checkAgainst } from "../options/spec.js";
import type { Source } from "../table/source.js";
import type { ReadOptions, Table } from "../table/table.js";

/**
 * Reads CSV, TSV, xlsx, Parquet, Arrow, JSON, Stata, SPSS or SAS transport into typed columns.
 * The content, not the name, decides the format.
 */
export async function readTable(source: Source, options: ReadOptions & Control = {}): Promise<Table> {
  checkAgainst(READ_OPTIONS, options);
  const { readSource } = await import("../table/formats.js");
  const table = await readSource(source, options);
  return options.wide?.length ? (await import("../table/wide.js")).toLong(table, options.wide, options) : table;
}
