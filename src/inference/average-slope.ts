import { InputError } from "../errors.js";
import { applyCoding, type Coded } from "../formula/apply.js";
import type { Coding } from "../formula/coding.js";
import { isText, readNumbers } from "../formula/frame.js";
import { assemblePredictors } from "../model/coding/rows.js";
import { type Design, type MixedCoding, mapAuxiliary, type Predictors } from "../model/design.js";
import { extent } from "../numeric/summary.js";
import { requireColumn } from "../table/lookup.js";
import type { Table } from "../table/table.js";
import { type Linearized, weightedSum } from "./linearized.js";
import { requireVariable } from "./variables.js";

/** The column that a slope is taken in, and the step of its central difference, in the model's unit for that column. */
export interface SlopeColumn {
  name: string;
  step: number;
}

/** As a share of the column's range. The error of the difference is then about a millionth of the slope. */
const STEP = 2e-4;

export function slopeColumn(design: Design, name: string): SlopeColumn {
  const variable = requireVariable(design, name);
  const column = requireColumn(design.table, name);
  if (variable.levels || isText(column))
    throw new InputError(`${name} is a factor, so it has no slope. Use by: "${name}" to compare its levels.`);
  const [least, most] = extent(readNumbers({ table: design.table, rows: design.rows }, column, variable.days));
  return { name: column.name, step: STEP * (most - least || 1) };
}

/** The rows' predictors, moved along their derivatives in a column. Unlike moving the column, that passes no jump. */
function movedAlong(coding: MixedCoding, table: Table, column: string, step: number): Predictors {
  const move = (values: Float64Array, slopes?: Float64Array) =>
    values.map((value, i) => value + step * (slopes?.[i] ?? 0));
  const code = (part: Coding | Coding[]): Coded => {
    const { matrix, offset, derivative } = applyCoding(part, { table, vary: { column, derivative: true } });
    const values = move(matrix.values, derivative?.matrix.values);
    return { matrix: { ...matrix, values }, offset: offset && move(offset, derivative?.offset) };
  };
  const coded = { fixed: code(coding.fixed), ...mapAuxiliary((name) => coding[name] && code(coding[name])) };
  return assemblePredictors(
    coding,
    coded,
    coding.groups.map(({ parts }) => code(parts).matrix),
  );
}

/** The derivative of an average over the table's rows, as the column rises in all of them at once. */
export function averageSlope(
  average: (predictors: Predictors) => Linearized,
  coding: MixedCoding,
  table: Table,
  { name, step }: SlopeColumn,
): Linearized {
  return weightedSum([-1, 1].map((side) => [side / (2 * step), average(movedAlong(coding, table, name, side * step))]));
}
