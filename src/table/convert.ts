import { InputError } from "../errors.js";
import { checkTableSize } from "./assemble.js";
import { fromStored, type StoredColumn } from "./stored.js";
import type { Data, ReadOptions, Table } from "./table.js";
import { isRecord } from "./table.js";

const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || (isRecord(value) && typeof value.length === "number");

export const isTable = (value: unknown): value is Table => isRecord(value) && value.columns instanceof Map;

export const isFactorRecord = (value: unknown): value is { levels: unknown[]; values: unknown[] } =>
  isRecord(value) && Array.isArray(value.levels) && Array.isArray(value.values);

/** A table from named lists of cells. A factor with its order is given as `{ levels, values }`. */
export function fromColumns(columns: [string, unknown][], options: ReadOptions): Table {
  const lists = columns.map(([name, cells]): StoredColumn => {
    if (isFactorRecord(cells)) return { name, chunks: [cells.values], factor: { order: cells.levels } };
    if (!isList(cells)) throw new InputError(`Column "${name}" must be an array of values.`);
    return { name, chunks: [cells] };
  });
  const rowCount = lists[0]?.chunks[0].length ?? 0;
  checkTableSize(rowCount, lists.length);
  return fromStored(lists, rowCount, options);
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
  if (isTable(data)) return data;
  return fromColumns(Object.entries(data), {});
}
