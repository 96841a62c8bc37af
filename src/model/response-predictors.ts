import { predictorsOf } from "../families/family.js";
import { MEAN, SHAPE, ZERO } from "../families/point.js";
import { asColumn } from "../numeric/columns.js";
import { zeros } from "../numeric/matrix.js";
import type { BlockName } from "./blocks.js";
import type { Predictor } from "./design.js";
import type { ResponseRows } from "./rows.js";

/** One of the linear predictors that a family reads, on some rows. */
export interface ResponsePredictor extends Predictor {
  /** Its place in a `Point`. */
  place: number;
  /** The block of parameters that multiplies its X. */
  block: BlockName;
}

/** Every predictor of a response, the mean's first. One without a formula has a column of ones for its X. */
export function responsePredictors(rows: ResponseRows, shapeSize: number): ResponsePredictor[] {
  const { family, y } = rows;
  const constant = (): Predictor => ({ fixed: asColumn(new Float64Array(y.length).fill(1)), random: [] });
  /** A row's X picks the shape parameter that its predictor is, such as the threshold above its level. */
  const shape = (k: number): Predictor => {
    const fixed = zeros(y.length, shapeSize);
    for (let j = 0; j < y.length; j++) {
      const entry = family.shape?.entryOf?.(y[j], k, shapeSize) ?? 0;
      if (entry >= 0) fixed.values[j * shapeSize + entry] = 1;
    }
    return { fixed, random: [] };
  };
  return predictorsOf(family).map((place) => {
    const formula = place === MEAN ? "fixed" : place === ZERO ? "zero" : (family.dispersion?.option ?? "dispersion");
    const own = place >= SHAPE ? shape(place - SHAPE) : formula === "fixed" ? rows : (rows[formula] ?? constant());
    return {
      place,
      block: place >= SHAPE ? "shape" : formula,
      fixed: own.fixed,
      offset: own.offset,
      random: own.random,
    };
  });
}
