import { InputError } from "../errors.js";
import { limits } from "../limits.js";
import { dot, type Matrix, zeros } from "../numeric/matrix.js";
import { expandBasis } from "./basis.js";
import type { CodedTerm, Coding, Input } from "./coding.js";
import { contrastColumns } from "./contrasts.js";
import { type Dual, evaluate } from "./evaluate.js";
import { codeFactor } from "./factor-codes.js";
import { describe, type Frame, rowCount } from "./frame.js";

/** Some rows, coded. */
export interface Coded {
  matrix: Matrix;
  /** Read only. */
  offset?: Float64Array;
  /** The derivatives in the frame's varied column, when it asks for them. An absent offset is zero. */
  derivative?: { matrix: Matrix; offset?: Float64Array };
}

/** Each row's place along a term's slots, as `places[codes[i]]`. */
interface Cells {
  codes: Int32Array;
  places: Int32Array;
}

function evaluateInput(input: Input, frame: Frame): Cells | Dual[] {
  if (input.levels) return codeFactor(input, frame);
  const value = evaluate(input.recipe, frame, input.label);
  return input.basis ? expandBasis(input.basis, value) : [value];
}

/** The value of each of a factor's sum, Helmert or polynomial contrasts on each row. */
function contrastValues({ contrasts, levels = [] }: Input, { codes, places }: Cells): Dual[] {
  return (contrasts ? contrastColumns(contrasts, levels.length) : []).map((column) => {
    const values = new Float64Array(codes.length);
    for (let i = 0; i < codes.length; i++) values[i] = column[places[codes[i]]];
    return { values };
  });
}

function multiply(left: Dual | undefined, right: Dual): Dual {
  if (!left) return right;
  const [a, b] = [left.values, right.values];
  const values = new Float64Array(a.length);
  for (let i = 0; i < a.length; i++) values[i] = a[i] * b[i];
  if (!left.slopes && !right.slopes) return { values };
  const slopes = new Float64Array(a.length);
  for (let i = 0; i < a.length; i++) {
    if (left.slopes && b[i] !== 0) slopes[i] += left.slopes[i] * b[i];
    if (right.slopes && a[i] !== 0) slopes[i] += right.slopes[i] * a[i];
  }
  return { values, slopes };
}

function crossCells(left: Cells | undefined, right: Cells, stride: number, levels: number): Cells {
  if (!left) return { codes: right.codes, places: right.places.map((place) => place * stride) };
  const codes = new Int32Array(left.codes.length);
  for (let i = 0; i < codes.length; i++) codes[i] = left.places[left.codes[i]] + stride * right.places[right.codes[i]];
  return { codes, places: new Int32Array(stride * levels).map((_, place) => place) };
}

/** Numbers, or ones, that go into one column, or into the column that each row's level picks. */
interface Write {
  matrix: Matrix;
  source?: Float64Array;
  codes?: Int32Array;
  targets: Int32Array;
}

/** Rows are written in tiles that fit the cache, so that the matrix passes through memory once and not once a term. */
const TILE = 512;

function write({ matrix: { columns, values }, source, codes, targets }: Write, from: number, to: number): void {
  if (codes) {
    for (let i = from; i < to; i++) {
      const column = targets[codes[i]];
      if (column >= 0) values[i * columns + column] = source ? source[i] : 1;
    }
    return;
  }
  const column = targets[0];
  if (column < 0) return;
  if (source) for (let i = from; i < to; i++) values[i * columns + column] = source[i];
  else for (let i = from; i < to; i++) values[i * columns + column] = 1;
}

/** A row is zero in all of a term's columns but those of its own levels, so only these are written. */
function writesOf(term: CodedTerm, coding: Coding, inputs: (Cells | Dual[])[], shift: number, coded: Coded): Write[] {
  let cells: Cells | undefined;
  let products: { slot: number; dual?: Dual }[] = [{ slot: 0 }];
  let stride = 1;
  for (const place of term.inputs) {
    const input = inputs[place];
    if (Array.isArray(input) || term.centred?.includes(place)) {
      // A factor's contrasts leave its first slot empty.
      const [columns, first] = Array.isArray(input) ? [input, 0] : [contrastValues(coding.inputs[place], input), 1];
      products = columns.flatMap((column, k) =>
        products.map(({ slot, dual }) => ({ slot: slot + (first + k) * stride, dual: multiply(dual, column) })),
      );
      stride *= first + columns.length;
    } else {
      const levels = (coding.inputs[place].levels as string[]).length;
      cells = crossCells(cells, input, stride, levels);
      stride *= levels;
    }
  }
  const writes: Write[] = [];
  for (const { slot, dual } of products) {
    const target = (place: number) => (term.slots[slot + place] >= 0 ? term.slots[slot + place] + shift : -1);
    const [codes, targets] = [cells?.codes, (cells?.places ?? new Int32Array(1)).map(target)];
    writes.push({ matrix: coded.matrix, source: dual?.values, codes, targets });
    if (coded.derivative && dual?.slopes)
      writes.push({ matrix: coded.derivative.matrix, source: dual.slopes, codes, targets });
  }
  return writes;
}

/** The model matrix of the frame's rows, which have no missing values. Several codings stand side by side. */
export function applyCoding(codings: Coding | Coding[], frame: Frame): Coded {
  const parts = [codings].flat();
  const rows = rowCount(frame);
  const width = parts.reduce((total, { names }) => total + names.length, 0);
  if (rows * width > limits.matrixCells) {
    throw new InputError(
      `The model matrix has ${rows} rows and ${width} columns; the limit is ${limits.matrixCells} cells.`,
    );
  }
  const coded: Coded = { matrix: zeros(rows, width) };
  if (frame.vary?.derivative) coded.derivative = { matrix: zeros(rows, width) };
  const writes: Write[] = [];
  let shift = 0;
  for (const coding of parts) {
    const inputs = coding.inputs.map((input) => evaluateInput(input, frame));
    for (const term of coding.terms) writes.push(...writesOf(term, coding, inputs, shift, coded));
    shift += coding.names.length;
    if (!coding.offset) continue;
    const { values, slopes } = evaluate(coding.offset, frame, "The offset");
    coded.offset = values;
    if (coded.derivative) coded.derivative.offset = slopes;
  }
  for (let from = 0; from < rows; from += TILE)
    for (const each of writes) write(each, from, Math.min(rows, from + TILE));
  return coded;
}

/**
 * The frame's rows whose linear predictor the fitting rows did not determine, such as those in an empty cell of an
 * interaction. Coding them would take an aliased column's coefficient to be 0, which is an arbitrary choice.
 */
export function undeterminedRows(coding: Coding, frame: Frame): number[] {
  if (!coding.complete) return [];
  const { rows, columns, values } = applyCoding({ ...coding, ...coding.complete }, frame).matrix;
  const found: number[] = [];
  for (let i = 0; i < rows; i++) {
    const row = values.subarray(i * columns);
    if (coding.complete.aliases.some(({ weights, slack }) => Math.abs(dot(weights, row)) > slack)) found.push(i);
  }
  return found;
}

/** Refuses the first of those rows. */
export function refuseUndetermined(coding: Coding, frame: Frame): void {
  const [row] = undeterminedRows(coding, frame);
  if (row === undefined) return;
  throw new InputError(
    `The fitted data say nothing about the combination of values in ${describe(frame, row)}: a prediction would need ${coding.aliased.join(", ")}, which could not be estimated.`,
  );
}
