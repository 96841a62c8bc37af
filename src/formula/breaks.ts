import { requireColumn } from "../table/lookup.js";
import type { Table } from "../table/table.js";
import { type Coding, constant, operation, type Recipe } from "./coding.js";
import { columnsRead, evaluateUnchecked } from "./evaluate.js";
import { operations } from "./operations.js";

const GRID = 32;
const HALVINGS = 56;

/** sin(πx), which changes sign at each whole x. */
const atWholeNumbers = (x: Recipe): Recipe => operation("sin", operation("*", constant(Math.PI), x));

/** Quantities that change sign where a recipe jumps or has a corner. */
function switchesOf(recipe: Recipe): Recipe[] {
  if (recipe.kind === "level") return switchesOf(recipe.factor.recipe);
  if (recipe.kind !== "operation") return [];
  const { name, operands } = recipe;
  const [x, second] = operands;
  const inner = operands.flatMap(switchesOf);
  if (name === "%%" || name === "%/%") return [...inner, atWholeNumbers(operation("/", x, second))];
  if (name === "floor" || name === "ceiling" || name === "trunc") return [...inner, atWholeNumbers(x)];
  if (name === "round") {
    const scaled = operation("*", x, operation("^", constant(10), second));
    return [...inner, atWholeNumbers(operation("+", scaled, constant(0.5)))];
  }
  // The breaks of cut() follow its two settings.
  if (name === "cut") return [...inner, ...operands.slice(3).map((end) => operation("-", x, end))];
  if (!operations.get(name)?.breaks) return inner;
  return [...inner, operands.length === 1 ? x : operation("-", ...operands)];
}

function switchesIn({ inputs, offset }: Coding): Recipe[] {
  const atKnots = inputs.flatMap(({ recipe, basis }) =>
    basis && basis.kind !== "poly"
      ? [...(basis.kind === "ns" ? [basis.lower, basis.upper] : []), ...basis.knots].map((value) =>
          operation("-", recipe, constant(value)),
        )
      : [],
  );
  return [...atKnots, ...inputs.flatMap(({ recipe }) => switchesOf(recipe)), ...(offset ? switchesOf(offset) : [])];
}

/** For each row, the times at which the recipe changes sign: bracketed on a grid, then halved to the last digit. */
function signChanges(
  recipe: Recipe,
  table: Table,
  rows: Int32Array,
  column: string,
  from: number,
  to: number,
): number[][] {
  const at = (among: Int32Array, values: Float64Array) =>
    evaluateUnchecked(recipe, { table, rows: among, vary: { column, values } }).values;
  const time = (step: number) => from + ((to - from) * step) / GRID;
  const found = Array.from(rows, (): number[] => []);
  let before = at(rows, new Float64Array(rows.length).fill(from));
  for (let step = 1; step <= GRID; step++) {
    const start = before;
    const after = at(rows, new Float64Array(rows.length).fill(time(step)));
    before = after;
    const crossing: number[] = [];
    for (let i = 0; i < rows.length; i++) {
      if (after[i] === 0 && start[i] !== 0) found[i].push(time(step));
      else if (Math.sign(start[i]) * Math.sign(after[i]) < 0) crossing.push(i);
    }
    if (crossing.length === 0) continue;
    const among = Int32Array.from(crossing, (i) => rows[i]);
    const low = new Float64Array(among.length).fill(time(step - 1));
    const high = new Float64Array(among.length).fill(time(step));
    for (let halving = 0; halving < HALVINGS; halving++) {
      const middle = low.map((value, k) => (value + high[k]) / 2);
      const values = at(among, middle);
      for (let k = 0; k < among.length; k++) {
        (Math.sign(values[k]) === Math.sign(start[crossing[k]]) ? low : high)[k] = middle[k];
      }
    }
    for (const [k, i] of crossing.entries()) found[i].push(high[k]);
  }
  return found;
}

/**
 * Where the codings have a knot, corner or jump as the time column runs from `from` to `to`: ascending times, strictly
 * inside, for each of the rows. Unless a break depends on a covariate, as in `I(year > switched)`, all share one list.
 */
export function timeBreaks(
  codings: Coding[],
  table: Table,
  rows: Int32Array,
  column: string,
  from: number,
  to: number,
): number[][] {
  const time = requireColumn(table, column);
  const shared: number[] = [];
  const own: number[][][] = [];
  for (const recipe of new Map(codings.flatMap(switchesIn).map((each) => [JSON.stringify(each), each])).values()) {
    const isTime = columnsRead(recipe).map(({ name }) => requireColumn(table, name) === time);
    if (!isTime.includes(true) || rows.length === 0) continue;
    if (isTime.includes(false)) own.push(signChanges(recipe, table, rows, column, from, to));
    else shared.push(...signChanges(recipe, table, rows.subarray(0, 1), column, from, to)[0]);
  }
  const tidy = (times: number[]) =>
    [...new Set(times)].filter((each) => each > from && each < to).sort((a, b) => a - b);
  if (own.length === 0) return new Array(rows.length).fill(tidy(shared));
  return Array.from(rows, (_, i) => tidy([...shared, ...own.flatMap((lists) => lists[i])]));
}
