import { namesRead } from "../formula/evaluate.js";
import { designsOf, type Fit } from "../inference/fits.js";
import { predictorCodings } from "../model/coding/rows.js";
import type { MixedCoding } from "../model/design.js";
import type { Observations } from "../residuals/observations.js";
import { findColumn } from "../table/lookup.js";
import type { Table } from "../table/table.js";
import { type Csv, csvPieces, type OutputColumn } from "../table/write-csv.js";

/** The columns that tell a response's rows apart: its clusters, its time or visit, then its predictors. */
function identifyingNames(coding: MixedCoding): string[] {
  const { groups, options, serial } = coding;
  return [
    ...groups.flatMap(({ columns }) => columns),
    ...(options.time ? [options.time] : []),
    ...namesRead(serial ? [serial.position] : []),
    ...predictorCodings(coding).flatMap(({ variables }) => variables.map(({ name }) => name)),
  ];
}

const outputColumns = (columns: object): OutputColumn[] =>
  Object.entries(columns).map(([name, cells]) => ({ name, cells }));

/** CSV of columns that are all as long as the first. */
export const columnsCsv = (columns: object): Csv => csvPieces(outputColumns(columns), Object.values(columns)[0].length);

/** CSV of the named columns of the data, at the 0-based `rows`, beside computed ones. */
export function besideData(table: Table, names: string[], rows: Int32Array, computed: object): Csv {
  const { row, marker, ...results } = computed as Record<string, ArrayLike<unknown>>;
  const own = [...new Set(names.flatMap((name) => findColumn(table, name) ?? []))].map((column): OutputColumn => {
    const name = Object.hasOwn(computed, column.name) ? `data_${column.name}` : column.name;
    return { name, column, rows };
  });
  return csvPieces(
    [...outputColumns(marker ? { row, marker } : { row }), ...own, ...outputColumns(results)],
    rows.length,
  );
}

/** CSV of the fitted values and residuals. Columns of the data that the model does not use stay out of it. */
export function rowsCsv(fit: Fit, observations: Observations): Csv {
  const designs = designsOf(fit);
  const names = designs.flatMap(({ coding }) => identifyingNames(coding));
  if (fit.kind === "joint") names.splice(1, 0, fit.design.coding.time);
  return besideData(
    designs[0].table,
    names,
    observations.row.map((row) => row - 1),
    observations,
  );
}
