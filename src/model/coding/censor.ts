import { InputError } from "../../errors.js";
import type { Input } from "../../formula/coding.js";
import { evaluate, evaluateUnchecked, namesRead } from "../../formula/evaluate.js";
import { describe, type Frame } from "../../formula/frame.js";
import { namedColumns } from "../../formula/names.js";
import { print } from "../../formula/print.js";
import { learnRecipe, type Sample } from "../../formula/recipe.js";
import { type Expression, isCall, matchArguments, withoutParentheses } from "../../formula/syntax.js";
import { take } from "../../numeric/matrix.js";
import { isDetectionLimit, readCensored } from "../../table/censored.js";
import { requireColumn } from "../../table/lookup.js";
import { censorAt, type Limits } from "../censoring.js";
import type { Design, MixedCoding } from "../design.js";

type Response = MixedCoding["response"];

/** The arguments of `censor(y, lower, upper)`, or nothing for any other left side. */
export function censorArguments(written: Expression) {
  const node = withoutParentheses(written);
  if (!isCall(node, "censor")) return undefined;
  const [measured, lower, upper] = matchArguments(node, ["y", "lower", "upper"]);
  return { measured: measured as Expression, lower, upper };
}

/**
 * A frame that reads cells such as `<0.5` as their limits, with the side on which each row's measurement lies.
 * `names` are the columns that the response reads.
 */
function readCells(names: string[], frame: Frame): { frame: Frame; sides?: Float64Array } {
  const columns = names
    .map((name) => requireColumn(frame.table, name))
    .filter((column) => column.kind === "text" && !column.numbers && column.levels.some(isDetectionLimit));
  if (columns.length === 0) return { frame };
  if (columns.length > 1) {
    throw new InputError(
      `Both ${columns[0].name} and ${columns[1].name} hold limits such as <0.5. Inside censor(), only one column may.`,
    );
  }
  const { values, sides } = readCensored(frame.table, columns[0]);
  const onRows = (all: Float64Array) => (frame.rows ? take(all, frame.rows) : all);
  const vary = { column: columns[0].name, values: onRows(values), derivative: true };
  return { frame: { ...frame, vary }, sides: onRows(Float64Array.from(sides)) };
}

/** The coding of a left side `censor(y, lower, upper)`, whose label is that of y. */
export function learnCensored(parts: NonNullable<ReturnType<typeof censorArguments>>, sample: Sample): Response {
  const label = print(parts.measured);
  const columns = namedColumns([parts.measured], sample.table).map(({ name }) => name);
  const recipe = learnRecipe(parts.measured, { ...sample, ...readCells(columns, sample).frame });
  const response: Response = { label, columns, inputs: [{ label, recipe }] };
  for (const side of ["lower", "upper"] as const) {
    const node = parts[side];
    const limit = node && { label: print(node), recipe: learnRecipe(node, sample) };
    const none = side === "lower" ? -Infinity : Infinity;
    if (limit && !(limit.recipe.kind === "constant" && limit.recipe.value === none)) response[side] = limit;
  }
  return response;
}

/** A limit in each row. A row in which a column of the limit is missing has `none`. */
function readLimit(limit: Input | undefined, none: number, count: number, frame: Frame): Float64Array {
  if (!limit) return new Float64Array(count).fill(none);
  const { values } = evaluateUnchecked(limit.recipe, frame);
  const columns = namesRead([limit]).map((name) => requireColumn(frame.table, name));
  return values.map((value, i) => {
    if (!Number.isNaN(value)) return value;
    const row = frame.rows ? frame.rows[i] : i;
    if (columns.some((column) => ("values" in column ? Number.isNaN(column.values[row]) : column.codes[row] < 0)))
      return none;
    throw new InputError(`The limit ${limit.label} of censor() is not a number in ${describe(frame, i)}.`);
  });
}

/**
 * Takes the limits that cells state into `limits`. An exact cell does not say what its limit was, which only a
 * simulation needs. It is given the nearest of the stated limits that would have let it through.
 */
function addCellLimits(values: Float64Array, sides: Float64Array, { lower, upper }: Limits): void {
  const stated = (side: number) => Float64Array.from(new Set(values.filter((_, i) => sides[i] === side))).sort();
  const [below, above] = [stated(-1).reverse(), stated(1)];
  const isClear = (low: number, high: number) => high - low > 1e-9 * (Math.abs(low) + Math.abs(high));
  values.forEach((value, i) => {
    const floor = sides[i] < 0 ? value : below.find((limit) => isClear(limit, value));
    const ceiling = sides[i] > 0 ? value : above.find((limit) => isClear(value, limit));
    if (floor !== undefined && floor < upper[i]) lower[i] = Math.max(lower[i], floor);
    if (ceiling !== undefined && ceiling > lower[i]) upper[i] = Math.min(upper[i], ceiling);
  });
}

/** The censored response on a frame's rows. */
export function codeCensored(response: Response, whole: Frame): Required<Pick<Design, "y" | "censoring" | "limits">> {
  const [{ label, recipe }] = response.inputs;
  const { frame, sides: written } = readCells(response.columns, whole);
  const { values, slopes } = evaluateUnchecked(recipe, frame);
  const limits = {
    lower: readLimit(response.lower, -Infinity, values.length, whole),
    upper: readLimit(response.upper, Infinity, values.length, whole),
  };
  // A falling function, such as 1/x, turns a value below its limit into one above.
  const sides = written?.map((side, i) => side && side * Math.sign(slopes?.[i] ?? 0));
  for (let i = 0; i < values.length; i++) {
    const place = () => describe(frame, i);
    if (!(limits.lower[i] < limits.upper[i]))
      throw new InputError(
        `In censor(), lower must be below upper. In ${place()} they are ${limits.lower[i]} and ${limits.upper[i]}.`,
      );
    if (written?.[i] && Number.isFinite(values[i]) && !sides?.[i])
      throw new InputError(
        `${label} neither rises nor falls at the limit in ${place()}, so it cannot be censored there.`,
      );
    if (sides?.[i] && (sides[i] < 0 ? values[i] >= limits.upper[i] : values[i] <= limits.lower[i]))
      throw new InputError(`The cell of ${label} in ${place()} states a limit beyond the opposite one of censor().`);
  }
  if (sides) addCellLimits(values, sides, limits);
  const seen = censorAt(values, limits);
  // The logarithm of a zero is fine below a limit. Anywhere else, `evaluate` throws an error that explains it.
  const faults = Int32Array.from(seen.y.keys()).filter((i) => !Number.isFinite(seen.y[i]));
  if (faults.length > 0) {
    const vary = frame.vary?.values && { ...frame.vary, values: take(frame.vary.values, faults) };
    evaluate(recipe, { table: frame.table, rows: faults.map((i) => frame.rows?.[i] ?? i), vary }, label);
  }
  return { ...seen, limits };
}
