import type { Family } from "../families/family.js";
import { chooseFamily } from "../families/index.js";
import { type Matrix, rowsOf, zeros } from "../numeric/matrix.js";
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

/** Some successive places in a flat vector. */
export interface Span {
  at: number;
  size: number;
}

export const indexesOf = ({ at, size }: Span): number[] => Array.from({ length: size }, (_, i) => at + i);

/** Hands out the places of a vector in turn. */
export function spans(): (size: number) => Span {
  let end = 0;
  return (size) => {
    end += size;
    return { at: end - size, size };
  };
}

/** The entries of a Λ, `effects` square, that a vector holds, in order. */
export interface FactorLayout extends Span {
  effects: number;
  rows: number[];
  columns: number[];
}

/** Where each parameter stands in a flat vector. A part that is absent has size 0. */
export interface Layout {
  size: number;
  fixed: Span;
  zero: Span;
  factors: FactorLayout[];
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
  const span = spans();
  const fixed = span(free && gaussian ? 0 : coding.fixed.names.length);
  const zero = span(coding.zero?.names.length ?? 0);
  const factors = coding.groups.map(({ names, blocks }) => {
    const { rows, columns } = blockEntries(blocks, free);
    return { at: span(rows.length).at, size: rows.length, effects: names.length, rows, columns };
  });
  const variance = span(gaussian ? (coding.variance?.names.length ?? 1) : 0);
  const dispersion = span(family.dispersion ? 1 : 0);
  const serial = span(coding.options.correlation ? 1 : 0);
  return { size: span(0).at, fixed, zero, factors, variance, dispersion, serial };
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
export const diagonalOf = (factors: FactorLayout[]): number[] =>
  factors.flatMap(({ at, rows, columns }) => rows.flatMap((row, e) => (row === columns[e] ? at + e : [])));

export function unpackFactor({ at, size, effects, rows, columns }: FactorLayout, values: Float64Array): Matrix {
  const factor = zeros(effects, effects);
  for (let k = 0; k < size; k++) factor.values[rows[k] * effects + columns[k]] = values[at + k];
  return factor;
}

export function packFactor(
  { at, size, effects, rows, columns }: FactorLayout,
  factor: Matrix,
  out: Float64Array,
): void {
  for (let k = 0; k < size; k++) out[at + k] = factor.values[rows[k] * effects + columns[k]];
}

/** Linear, so a direction unpacks as a point does. */
export function unpack(layout: Layout, values: Float64Array): Parameters {
  const part = ({ at, size }: Span) => values.slice(at, at + size);
  return {
    fixed: part(layout.fixed),
    zero: part(layout.zero),
    factors: layout.factors.map((factor) => unpackFactor(factor, values)),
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
  for (const [group, factor] of layout.factors.entries()) packFactor(factor, parameters.factors[group], values);
  if (layout.dispersion.size) values[layout.dispersion.at] = parameters.logDispersion;
  if (layout.serial.size) values[layout.serial.at] = parameters.serial;
  return values;
}

export function responseModel(
  coding: MixedCoding,
  { estimates, covarianceSlopes }: { estimates: Estimates; covarianceSlopes?: Float64Array[] },
): ResponseModel {
  const layout = layoutOf(coding);
  const directions = rowsOf(estimates.directions).map((row) => unpack(layout, row));
  return {
    coding,
    family: chooseFamily(coding.options),
    parameters: unpack(layout, estimates.values),
    directions,
    covarianceSlopes,
  };
}
