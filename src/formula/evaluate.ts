import { InputError } from "../errors.js";
import { requireColumn } from "../table/lookup.js";
import type { Table } from "../table/table.js";
import { clusterRows } from "./cluster-rows.js";
import type { Input, Recipe } from "./coding.js";
import { codeFactor } from "./factor-codes.js";
import { describe, type Frame, isText, isVaried, readLabels, readNumbers, rowCount } from "./frame.js";
import { type ListOperation, listOperations, type Operation, operations } from "./operations.js";
import { SUMMARIES } from "./summaries.js";

/** Values with their derivatives in the frame's varied column, absent when all zero. Read only. */
export interface Dual {
  values: Float64Array;
  slopes?: Float64Array;
}

/** A constant is held once: `values[i & mask(values)]` reads either kind. */
function mask(values: Float64Array): number {
  return values.length === 1 ? 0 : -1;
}

function operate({ value, partials }: Operation, operands: Dual[]): Dual {
  const a = operands[0].values;
  const b = operands[operands.length - 1].values;
  const [maskA, maskB] = [mask(a), mask(b)];
  const values = new Float64Array(maskA ? a.length : b.length);
  for (let i = 0; i < values.length; i++) values[i] = value(a[i & maskA], b[i & maskB]);
  let slopes: Float64Array | undefined;
  partials?.forEach((partial, k) => {
    const inner = operands[k].slopes;
    if (!inner) return;
    slopes ??= new Float64Array(values.length);
    for (let i = 0; i < slopes.length; i++) {
      // A factor of zero wins over an infinite or undefined one, as in sqrt(pmax(t - 2, 0)) before t = 2.
      const outer = inner[i] === 0 ? 0 : partial(a[i & maskA], b[i & maskB]);
      if (outer !== 0) slopes[i] += outer * inner[i];
    }
  });
  return { values, slopes };
}

function operateOnList({ value }: ListOperation, operands: Float64Array[]): Float64Array {
  const row = new Float64Array(operands.length);
  const values = new Float64Array(operands.find((operand) => operand.length !== 1)?.length ?? 1);
  for (let i = 0; i < values.length; i++) {
    for (let k = 0; k < row.length; k++) row[k] = operands[k][i & mask(operands[k])];
    values[i] = value(row);
  }
  return values;
}

function computeOperation(name: string, operands: Dual[]): Dual {
  const onList = listOperations.get(name);
  if (!onList) return operate(operations.get(name) as Operation, operands);
  const values = operateOnList(
    onList,
    operands.map((operand) => operand.values),
  );
  const [test, ...branches] = operands;
  // The slope of ifelse() is that of the branch taken. The other operations on lists are flat between their jumps.
  if (name !== "ifelse" || !branches.some(({ slopes }) => slopes)) return { values };
  return {
    values,
    slopes: operateOnList(onList, [test.values, ...branches.map(({ slopes }) => slopes ?? Float64Array.of(0))]),
  };
}

/** A known cluster keeps the summary that was learned. That of a new one comes from its rows in the frame's table. */
function clusterSummaries(recipe: Extract<Recipe, { kind: "cluster" }>, frame: Frame): Float64Array {
  const summaries = new Map(recipe.clusters.map((id, k) => [id, recipe.values[k]]));
  const clusters = clusterRows(recipe.by, frame);
  const unknown = [...clusters.keys()].find((id) => !summaries.has(id));
  if (unknown !== undefined && frame.vary) {
    throw new InputError(
      `A joint model knows ave() only for the subjects of its fit, and ${recipe.by.join(", ")} ${unknown} is new. Put each subject's ${recipe.summary} in a column, and use that in the formula.`,
    );
  }
  if (unknown !== undefined) {
    const whole = { table: frame.table };
    const { values } = evaluateUnchecked(recipe.operand, whole);
    for (const [id, rows] of clusterRows(recipe.by, whole)) {
      if (summaries.has(id)) continue;
      const known = Float64Array.from(rows, (row) => values[row]).filter((value) => !Number.isNaN(value));
      summaries.set(id, SUMMARIES.get(recipe.summary)?.(known) as number);
    }
  }
  const values = new Float64Array(rowCount(frame)).fill(Number.NaN);
  for (const [id, rows] of clusters) for (const row of rows) values[row] = summaries.get(id) as number;
  return values;
}

function compute(recipe: Recipe, frame: Frame): Dual {
  if (recipe.kind === "constant") return { values: Float64Array.of(recipe.value) };
  if (recipe.kind === "operation") {
    const operands = recipe.operands.map((operand) => compute(operand, frame));
    return computeOperation(recipe.name, operands);
  }
  if (recipe.kind === "cluster") return { values: clusterSummaries(recipe, frame) };
  if (recipe.kind === "level") {
    const { codes, places } = codeFactor(recipe.factor, frame);
    return { values: Float64Array.from(codes, (code) => places[code]) };
  }
  const column = requireColumn(frame.table, recipe.name);
  if (recipe.kind === "column") {
    const values = readNumbers(frame, column, recipe.days);
    const differentiate = frame.vary?.derivative && isVaried(frame, column);
    return { values, slopes: differentiate ? new Float64Array(values.length).fill(1) : undefined };
  }
  const { codes, levels } = readLabels(frame, column);
  const hits = levels.map((level) => Number(recipe.levels.includes(level)));
  const values = new Float64Array(codes.length);
  for (let i = 0; i < codes.length; i++) values[i] = codes[i] < 0 ? Number.NaN : hits[codes[i]];
  return { values };
}

/** The recipes that a recipe is computed from. */
export function partsOf(recipe: Recipe): Recipe[] {
  if (recipe.kind === "operation") return recipe.operands;
  if (recipe.kind === "level") return [recipe.factor.recipe];
  if (recipe.kind !== "cluster") return [];
  return [recipe.operand, ...recipe.by.map((name): Recipe => ({ kind: "among", name, levels: [] }))];
}

/** The leaves of a recipe that read the table. */
export function columnsRead(recipe: Recipe): Extract<Recipe, { kind: "column" | "among" }>[] {
  return recipe.kind === "column" || recipe.kind === "among" ? [recipe] : partsOf(recipe).flatMap(columnsRead);
}

/** The names of the table columns that some inputs read. */
export const namesRead = (inputs: Input[]): string[] => [
  ...new Set(inputs.flatMap(({ recipe }) => columnsRead(recipe).map(({ name }) => name))),
];

function undefinedAt(recipe: Recipe, frame: Frame, label: string, values: Float64Array, first: number): InputError {
  const causes = columnsRead(recipe).map(({ name }) => {
    const column = requireColumn(frame.table, name);
    const value = isText(column)
      ? column.levels[readLabels(frame, column).codes[first]]
      : readNumbers(frame, column)[first];
    return `${name} is ${value === undefined || Number.isNaN(value) ? "missing" : value}`;
  });
  const others = values.reduce((total, value) => total + Number(!Number.isFinite(value)), -1);
  const fault =
    recipe.kind === "operation" && recipe.name === "cut" ? "has no interval for the value" : "is not a finite number";
  return new InputError(
    `${label} ${fault} in ${describe(frame, first)}` +
      (causes.length > 0 ? `, where ${[...new Set(causes)].join(" and ")}` : "") +
      (others > 0 ? `, and in ${others} more.` : ".") +
      " Correct the data or change the formula.",
  );
}

/** A recipe on each of the frame's rows, which may give NaN or ±∞. */
export function evaluateUnchecked(recipe: Recipe, frame: Frame): Dual {
  const result = compute(recipe, frame);
  const count = rowCount(frame);
  return result.values.length === count ? result : { values: new Float64Array(count).fill(result.values[0]) };
}

/** A recipe on each of the frame's rows. Where it is undefined, the error names `label`, the row and its values. */
export function evaluate(recipe: Recipe, frame: Frame, label: string): Dual {
  const result = evaluateUnchecked(recipe, frame);
  const { values } = result;
  for (let i = 0; i < values.length; i++) {
    if (!Number.isFinite(values[i])) throw undefinedAt(recipe, frame, label, values, i);
  }
  return result;
}

/** The 0-based rows on which the condition of `subset` is TRUE. As in R, a row where it is unknown is left out. */
export function rowsWhere({ label, recipe }: Input, table: Table): Int32Array {
  const { values } = evaluateUnchecked(recipe, { table });
  const rows = new Int32Array(values.length);
  let count = 0;
  for (let row = 0; row < values.length; row++) if (values[row] === 1) rows[count++] = row;
  if (count === 0) throw new InputError(`No row meets the condition of the option subset, ${label}.`);
  return rows.slice(0, count);
}
