import type { Family } from "../families/family.js";
import { chooseFamily } from "../families/index.js";
import { asColumn } from "../numeric/columns.js";
import { type Matrix, takeRows, times, zeros } from "../numeric/matrix.js";
import type { Design, Predictor, Predictors } from "./design.js";
import { mapAuxiliary } from "./design.js";
import type { Parameters } from "./parameters.js";

/** Responses with their predictors. */
export interface ResponseRows extends Predictors, Pick<Design, "y" | "weights" | "censoring"> {
  family: Family;
}

/** The same in one fixed shape. Objects that were spread or cloned each have their own, which slows the loops that read them. */
export const uniform = (rows: ResponseRows): ResponseRows =>
  chooseRows(rows, ({ rows, columns, values }) => ({ rows, columns, values }));

/** Chooses some rows of any matrix that has one for each observation. */
export type Choice = (matrix: Matrix) => Matrix;

export const choosing =
  (rows: Int32Array): Choice =>
  (matrix) =>
    takeRows(matrix, rows);

export const chooseEntries = (choose: Choice, values: Float64Array): Float64Array => choose(asColumn(values)).values;

const choosePredictor = ({ fixed, offset, random }: Predictor, choose: Choice): Predictor => ({
  fixed: choose(fixed),
  offset: offset && chooseEntries(choose, offset),
  random: random.map(choose),
});

export function chooseRows(all: ResponseRows, choose: Choice): ResponseRows {
  const { family, y, weights, censoring } = all;
  return {
    family,
    y: chooseEntries(choose, y),
    weights: weights && chooseEntries(choose, weights),
    censoring: censoring && chooseEntries(choose, censoring),
    ...choosePredictor(all, choose),
    ...mapAuxiliary((name) => all[name] && choosePredictor(all[name], choose)),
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
