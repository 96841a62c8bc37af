import { InputError } from "../errors.js";
import { assembleTable, checkTableSize } from "./assemble.js";
import { ColumnBuilder, type RawColumn } from "./builder.js";
import { inferColumns } from "./infer.js";
import { isRecord } from "./record.js";
import type { Data, ReadOptions, Table } from "./table.js";

const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || (isRecord(value) && typeof value.length === "number");

function collect(name: string, chunks: ArrayLike<unknown>[], rowCount: number): RawColumn {
  if (chunks.length === 1 && (chunks[0] instanceof Float64Array || chunks[0] instanceof Int32Array)) {
    return { kind: "number", name, values: new Float64Array(chunks[0]), markIsDecimal: false, hasNumbers: true };
  }
  const builder = new ColumnBuilder(name, rowCount);
  for (const cells of chunks) for (let row = 0; row < cells.length; row++) builder.addValue(cells[row]);
  return builder.finish();
}

/** A table from named columns that come in consecutive pieces. */
export function fromChunks(columns: [string, ArrayLike<unknown>[]][], rowCount: number, options: ReadOptions): Table {
  const raw = columns.map(([name, chunks]) => {
    const length = chunks.reduce((total, cells) => total + cells.length, 0);
    if (length !== rowCount)
      throw new InputError(`Column "${name}" has ${length} values, but the data have ${rowCount} rows.`);
    return collect(name, chunks, rowCount);
  });
  return assembleTable(rowCount, inferColumns(raw, options));
}

/** A table from named lists of cells. */
export function fromColumns(columns: [string, unknown][], options: ReadOptions): Table {
  const lists = columns.map(([name, cells]): [string, ArrayLike<unknown>[]] => {
    if (!isList(cells)) throw new InputError(`Column "${name}" must be an array of values.`);
    return [name, [cells]];
  });
  const rowCount = lists[0]?.[1][0].length ?? 0;
  checkTableSize(rowCount, lists.length);
  return fromChunks(lists, rowCount, options);
}

/** A table from row objects. A key that a row lacks is missing there. */
export function fromRows(rows: readonly unknown[], options: ReadOptions): Table {
  const columns = new Map<string, unknown[]>();
  for (let row = 0; row < rows.length; row++) {
    const record = rows[row];
    if (!isRecord(record)) {
      throw new InputError(`Row ${row + 1} of the data must be an object such as { id: 1, y: 2.5 }.`);
    }
    for (const name of Object.keys(record)) {
      let cells = columns.get(name);
      if (!cells) {
        checkTableSize(rows.length, columns.size + 1);
        cells = new Array(rows.length);
        columns.set(name, cells);
      }
      cells[row] = record[name];
    }
  }
  return { ...fromColumns([...columns], options), rowCount: rows.length };
}

/** Any accepted form of data as a table. Cells are typed as those of a file are, so "1.5" is a number. */
export function toTable(data: Data): Table {
  if (Array.isArray(data)) return fromRows(data, {});
  if (!isRecord(data) || data instanceof Promise || ArrayBuffer.isView(data)) {
    throw new InputError("The data must be an array of rows, an object of columns, or `await readTable(file)`.");
  }
  if (data.columns instanceof Map) return data as unknown as Table;
  return fromColumns(Object.entries(data), {});
}
