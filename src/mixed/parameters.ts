import type { Family } from "../families/family.js";
import { chooseFamily } from "../families/index.js";
import { type Matrix, zeros } from "../numeric/matrix.js";
import type { MixedCoding } from "./design.js";

/** A mixed model's parameters, on scales where any value is allowed. Parts that the model lacks are empty or 0. */
export interface Parameters {
  fixed: Float64Array;
  zero: Float64Array;
  /** Λ for each grouping factor, with D = ΛΛᵀ and b = Λu. It has a row for each effect, and any number of columns. */
  factors: Matrix[];
  /** Gaussian: the coefficients of `variance`, or log σ² alone. */
  variance: Float64Array;
  logDispersion: number;
  /** atanh φ for `ar1`; log(−log φ) for `car1`. */
  serial: number;
}

/**
 * Estimates with their uncertainty, in the user's units. The rows dₖ of `directions` are a root of the covariance,
 * Σ dₖdₖᵀ: the variance of a function is the sum of its squared slopes along them, and `values` + Σ zₖdₖ is a draw.
 */
export interface Estimates {
  values: Float64Array;
  directions: Matrix;
}

/** All that predicts one response, of a mixed model or of a marker. It needs no row of the data. */
export interface ResponseModel {
  coding: MixedCoding;
  family: Family;
  parameters: Parameters;
  /** A root of the parameters' covariance; empty when that is unknown. */
  directions: Parameters[];
  /** See `MixedResult`. */
  covarianceSlopes?: Float64Array[];
}

interface Span {
  at: number;
  size: number;
}

/** Where each parameter stands in a flat vector. A part that is absent has size 0. */
export interface Layout {
  size: number;
  fixed: Span;
  zero: Span;
  /** The entries of Λ, `effects` square, that the vector holds, in order. */
  factors: (Span & { effects: number; rows: number[]; columns: number[] })[];
  variance: Span;
  dispersion: Span;
  serial: Span;
}

/**
 * The layout of `Estimates`, or of the optimizer's point if `free`. There each block of Λ is lower triangular,
 * and a Gaussian model has no β, which is solved for.
 */
export function layoutOf(coding: MixedCoding, free = false): Layout {
  const family = chooseFamily(coding.options);
  const gaussian = family.name === "gaussian";
  let size = 0;
  const span = (length: number): Span => {
    size += length;
    return { at: size - length, size: length };
  };
  const fixed = span(free && gaussian ? 0 : coding.fixed.names.length);
  const zero = span(coding.zero?.names.length ?? 0);
  const factors = coding.groups.map(({ names, blocks }) => {
    const entries = blockEntries(blocks, free);
    return { ...span(entries.rows.length), effects: names.length, ...entries };
  });
  const variance = span(gaussian ? (coding.variance?.names.length ?? 1) : 0);
  const dispersion = span(family.dispersion ? 1 : 0);
  const serial = span(coding.options.correlation ? 1 : 0);
  return { size, fixed, zero, factors, variance, dispersion, serial };
}

/** The entries of a block diagonal matrix, row by row. */
export function blockEntries(blocks: number[], lowerOnly: boolean): { rows: number[]; columns: number[] } {
  const rows: number[] = [];
  const columns: number[] = [];
  let first = 0;
  for (const size of blocks) {
    for (let row = first; row < first + size; row++) {
      for (let column = first; column < (lowerOnly ? row + 1 : first + size); column++) {
        rows.push(row);
        columns.push(column);
      }
    }
    first += size;
  }
  return { rows, columns };
}

/** The places of the diagonal entries of every Λ. */
export const diagonalOf = ({ factors }: { factors: Layout["factors"] }): number[] =>
  factors.flatMap(({ at, rows, columns }) => rows.flatMap((row, e) => (row === columns[e] ? at + e : [])));

/** Linear, so a direction unpacks as a point does. */
export function unpack(layout: Layout, values: Float64Array): Parameters {
  const part = ({ at, size }: Span) => values.slice(at, at + size);
  return {
    fixed: part(layout.fixed),
    zero: part(layout.zero),
    factors: layout.factors.map(({ at, size, effects, rows, columns }) => {
      const factor = zeros(effects, effects);
      for (let k = 0; k < size; k++) factor.values[rows[k] * effects + columns[k]] = values[at + k];
      return factor;
    }),
    variance: part(layout.variance),
    logDispersion: layout.dispersion.size ? values[layout.dispersion.at] : 0,
    serial: layout.serial.size ? values[layout.serial.at] : 0,
  };
}

export function pack(layout: Layout, parameters: Parameters): Float64Array {
  const values = new Float64Array(layout.size);
  for (const name of ["fixed", "zero", "variance"] as const) {
    if (layout[name].size) values.set(parameters[name], layout[name].at);
  }
  layout.factors.forEach(({ at, size, effects, rows, columns }, group) => {
    for (let k = 0; k < size; k++) values[at + k] = parameters.factors[group].values[rows[k] * effects + columns[k]];
  });
  if (layout.dispersion.size) values[layout.dispersion.at] = parameters.logDispersion;
  if (layout.serial.size) values[layout.serial.at] = parameters.serial;
  return values;
}

/** Each row of `directions`, unpacked. */
function unpackDirections(layout: Layout, { rows, columns, values }: Matrix): Parameters[] {
  return Array.from({ length: rows }, (_, k) => unpack(layout, values.subarray(k * columns, (k + 1) * columns)));
}

export function responseModel(
  coding: MixedCoding,
  { estimates, covarianceSlopes }: { estimates: Estimates; covarianceSlopes?: Float64Array[] },
): ResponseModel {
  const layout = layoutOf(coding);
  const directions = unpackDirections(layout, estimates.directions);
  return {
    coding,
    family: chooseFamily(coding.options),
    parameters: unpack(layout, estimates.values),
    directions,
    covarianceSlopes,
  };
}
