import { InputError } from "../errors.js";
import { requireColumn } from "../table/lookup.js";
import type { Input, Recipe } from "./coding.js";
import { describe, type Frame, isText, isVaried, readLabels, readNumbers, rowCount } from "./frame.js";
import { type Operation, operations } from "./operations.js";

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

function compute(recipe: Recipe, frame: Frame): Dual {
  if (recipe.kind === "constant") return { values: Float64Array.of(recipe.value) };
  if (recipe.kind === "operation") {
    const operands = recipe.operands.map((operand) => compute(operand, frame));
    return operate(operations.get(recipe.name) as Operation, operands);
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

/** The leaves of a recipe that read the table. */
export function columnsRead(recipe: Recipe): Extract<Recipe, { kind: "column" | "among" }>[] {
  if (recipe.kind === "constant") return [];
  return recipe.kind === "operation" ? recipe.operands.flatMap(columnsRead) : [recipe];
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
  return new InputError(
    `${label} is not a finite number in ${describe(frame, first)}` +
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
