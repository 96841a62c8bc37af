import { InputError } from "../errors.js";
import { assembleTable, checkTableSize } from "./assemble.js";
import { ColumnBuilder, type RawColumn } from "./builder.js";
import { inferColumns } from "./infer.js";
import type { Data, ReadOptions, Table } from "./table.js";

const isRecord = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;
const isList = (value: unknown): value is ArrayLike<unknown> => isRecord(value) && typeof value.length === "number";

function collect(name: string, cells: ArrayLike<unknown>): RawColumn {
  if (cells instanceof Float64Array || cells instanceof Int32Array) {
    return { kind: "number", name, values: new Float64Array(cells), markIsDecimal: false, hasNumbers: true };
  }
  const builder = new ColumnBuilder(name, cells.length);
  for (let row = 0; row < cells.length; row++) builder.addValue(cells[row]);
  return builder.finish();
}

/** A table from named lists of cells. */
export function fromColumns(columns: [string, unknown][], options: ReadOptions): Table {
  let rowCount = 0;
  const raw = columns.map(([name, cells], position) => {
    if (!isList(cells)) throw new InputError(`Column "${name}" must be an array of values.`);
    if (position === 0) rowCount = cells.length;
    checkTableSize(rowCount, columns.length);
    if (cells.length !== rowCount) {
      throw new InputError(`Column "${name}" has ${cells.length} values, but "${columns[0][0]}" has ${rowCount}.`);
    }
    return collect(name, cells);
  });
  return assembleTable(rowCount, inferColumns(raw, options));
}

/** A table from row objects. A key that a row lacks is missing there. */
export function fromRows(rows: readonly unknown[], options: ReadOptions): Table {
  const columns = new Map<string, unknown[]>();
  for (let row = 0; row < rows.length; row++) {
    const record = rows[row];
    if (!isRecord(record) || Array.isArray(record)) {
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
