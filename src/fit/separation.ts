import { InputError } from "../errors.js";
import { aliasedColumns } from "../formula/aliasing.js";
import { blocksOf } from "../model/blocks.js";
import type { Predictor, Predictors } from "../model/design.js";
import type { StandardizedDesign } from "../model/standardized.js";
import { dot, type Matrix, rowsOf, takeRows, times, zeros } from "../numeric/matrix.js";

/** In the limit of a fit, a row that is predicted perfectly has an η at least this far out, in place of infinity. */
export const LIMIT_ETA = 100;
/** A sum smaller than this share of its terms is zero but for rounding. */
const CANCELLED = 1e-7;
/** A score smaller than this may owe its sign to rounding. */
const ROUNDED_SCORE = 1e-12;

/** The predictors that can be separated: the mean's, and that of the probability of a zero. */
export type SeparableBlock = "fixed" | "zero";

export const separableOf = (predictors: Predictors, block: SeparableBlock): Predictor =>
  block === "zero" ? (predictors.zero as Predictor) : predictors;

/** Which coefficients the data leave open. Vectors have an entry for each column of `withIntercept`. */
export interface OpenDirections {
  block: SeparableBlock;
  /** Columns that can be left out, since in the rows that inform the predictor the other columns determine them. */
  dropped: number[];
  /** For each of those, a change of the coefficients that moves none of these rows. It moves the others by at most 1. */
  basis: Float64Array[];
  /** The combination of them that takes the rows that are predicted perfectly to `LIMIT_ETA` or beyond. */
  toLimit: Float64Array;
  /** How many such rows there are. */
  rows: number;
  /** For each coefficient: ±1 if it must grow without limit, 0 if it has no estimate at all, and NaN if it has one. */
  signs: Float64Array;
}

/** The regression has no finite maximum. Where it has `open` directions, the limit of the fit can be found. */
export class SeparationError extends InputError {
  declare open?: OpenDirections;
}

/** X, with a first column of ones where thresholds stand in for the intercept. */
export function withIntercept({ fixed }: Predictor, hasThresholds: boolean): Matrix {
  if (!hasThresholds) return fixed;
  const wide = zeros(fixed.rows, fixed.columns + 1);
  wide.values.fill(1);
  for (const [i, row] of rowsOf(fixed).entries()) wide.values.set(row, i * wide.columns + 1);
  return wide;
}

/** Each row's x·d, with exact zeros where its terms cancel. */
export const movesOf = (matrix: Matrix, direction: Float64Array): Float64Array =>
  Float64Array.from(rowsOf(matrix), (row) => {
    const move = dot(row, direction);
    const size = row.reduce((total, value, j) => total + Math.abs(value * direction[j]), 0);
    return Math.abs(move) > CANCELLED * size ? move : 0;
  });

const largestOf = (values: Float64Array): number => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);

/**
 * `informing` are the rows that still say something about the predictor. `pulls` has the sign in which each row that is
 * predicted perfectly pulls its η, and NaN for other rows. `drift` is how far the regression moved the coefficients.
 */
function openDirections(matrix: Matrix, informing: Int32Array, pulls: Float64Array, drift: Float64Array) {
  const { columns } = matrix;
  const aliases = aliasedColumns(takeRows(matrix, informing));
  if (aliases.length === 0 || informing.length <= columns - aliases.length) return undefined;
  const ranges = new Float64Array(columns);
  for (const [at, value] of matrix.values.entries())
    ranges[at % columns] = Math.max(ranges[at % columns], Math.abs(value));
  const toLimit = new Float64Array(columns);
  const basis = aliases.map(({ column, weights }) => {
    const isReal = (j: number) => Math.abs(weights[j]) * ranges[j] > CANCELLED * ranges[column];
    const direction = ranges.map((_, j) => (isReal(j) ? weights[j] : 0));
    for (let j = 0; j < columns; j++) toLimit[j] += drift[column] * direction[j];
    const unit = largestOf(movesOf(matrix, direction));
    return direction.map((weight) => weight / unit);
  });

  const moves = movesOf(matrix, toLimit);
  const separated = [...moves.keys()].filter((i) => moves[i] !== 0 && !Number.isNaN(pulls[i]));
  if (separated.some((i) => Math.sign(moves[i]) * pulls[i] < -ROUNDED_SCORE)) return undefined;
  const least = separated.reduce((smallest, i) => Math.min(smallest, Math.abs(moves[i])), Number.POSITIVE_INFINITY);

  // A coefficient is infinite if, but for a finite part, it is a multiple of the η of such a row.
  const coordinates = basis.map((direction) => movesOf(matrix, direction));
  const signs = toLimit.map((weight, j) => {
    const own = basis.map((direction) => direction[j]);
    if (own.every((value) => value === 0)) return Number.NaN;
    const isTied = separated.some((i) => {
      const row = coordinates.map((values) => values[i]);
      return dot(row, own) ** 2 > (1 - CANCELLED) * dot(row, row) * dot(own, own);
    });
    return isTied ? Math.sign(weight) : 0;
  });
  const dropped = aliases.map(({ column }) => column);
  return {
    dropped,
    basis,
    toLimit: toLimit.map((weight) => (LIMIT_ETA * weight) / least),
    rows: separated.length,
    signs,
  };
}

/** What a regression found on some standardized `rows`. Its vectors hold the standardized β, then any thresholds. */
export interface Runaway {
  block: SeparableBlock;
  rows: Int32Array;
  runaway: Float64Array;
  drift: Float64Array;
  certain: Float64Array;
}

/** Names the columns that do the most in the direction along which the likelihood rises for ever. */
export function separationError(standard: StandardizedDesign, found: Runaway): SeparationError {
  const { design, scaling, order, family } = standard;
  const { block } = found;
  const { rows, columns, values } = separableOf(design, block).fixed;
  const sizes = times(scaling[block].transform, found.runaway).map((coefficient, j) => {
    let range = 0;
    for (let i = 0; i < rows; i++) range = Math.max(range, Math.abs(values[i * columns + j] - values[j]));
    return Math.abs(coefficient) * range;
  });
  const { response } = design.coding;
  const names = blocksOf(design.coding)[block].terms.filter((_, j) => sizes[j] >= 0.3 * Math.max(...sizes));
  const error = new SeparationError(
    `${names.join(", ")} predicts ${response.label} perfectly in some or all rows (separation), so no finite estimate exists. Remove the term, or merge the levels in which ${response.label} never varies.`,
  );
  // A sample of the clusters, as for a pilot fit, says nothing about the limit of the whole.
  if (standard.y.length < rows) return error;
  const pulls = new Float64Array(rows).fill(Number.NaN);
  for (const [k, row] of found.rows.entries()) pulls[order[row]] = found.certain[k];
  const informing = found.rows.filter((_, k) => Number.isNaN(found.certain[k])).map((row) => order[row]);
  const drift = [...(family.categorical ? [0] : []), ...times(scaling[block].transform, found.drift)];
  const matrix = withIntercept(separableOf(design, block), family.categorical === true);
  const open = openDirections(matrix, informing, pulls, Float64Array.from(drift));
  error.open = open && { block, ...open };
  return error;
}
