import type { Family } from "../families/family.js";
import { chooseFamily } from "../families/index.js";
import { asColumn } from "../numeric/columns.js";
import { type Matrix, takeRows, times, zeros } from "../numeric/matrix.js";
import type { Design, Predictors } from "./design.js";
import type { Parameters } from "./parameters.js";

/** Responses with their predictors. */
export interface ResponseRows extends Predictors {
  family: Family;
  y: Float64Array;
  weights?: Float64Array;
}

/** The same in one fixed shape. Objects that were spread or cloned each have their own, which slows the loops that read them. */
export function uniform({ family, y, weights, offset, fixed, random, zero }: ResponseRows): ResponseRows {
  const matrix = ({ rows, columns, values }: Matrix): Matrix => ({ rows, columns, values });
  return { family, y, weights, offset, fixed: matrix(fixed), random: random.map(matrix), zero: zero && matrix(zero) };
}

/** Chooses some rows of any matrix that has one for each observation. */
export type Choice = (matrix: Matrix) => Matrix;

export const choosing =
  (rows: Int32Array): Choice =>
  (matrix) =>
    takeRows(matrix, rows);

export const chooseEntries = (choose: Choice, values: Float64Array): Float64Array => choose(asColumn(values)).values;

export function chooseRows(all: ResponseRows, choose: Choice): ResponseRows {
  const { family, y, weights, offset, fixed, random, zero } = all;
  return {
    family,
    y: chooseEntries(choose, y),
    weights: weights && chooseEntries(choose, weights),
    offset: offset && chooseEntries(choose, offset),
    fixed: choose(fixed),
    random: random.map(choose),
    zero: zero && choose(zero),
  };
}

/** Copies of a design's rows, in the given order. With `parameters`, xβ goes in as an offset, which spares sorting X. */
export function responseRowsOf(design: Design, order: Int32Array, parameters?: Parameters): ResponseRows {
  const fixed = parameters && {
    fixed: zeros(design.y.length, 0),
    offset: times(design.fixed, parameters.fixed, design.offset),
  };
  return chooseRows({ ...design, ...fixed, family: chooseFamily(design.coding.options) }, choosing(order));
}
