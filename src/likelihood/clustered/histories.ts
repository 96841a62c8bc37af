import type { ErrorDesign } from "../../covariance/error-design.js";
import type { Family } from "../../families/family.js";
import type { Exposure } from "../../model/joint/exposure.js";
import type { ResponseRows } from "../../model/rows.js";
import { type Matrix, zeros } from "../../numeric/matrix.js";

/** A marker's rows, sorted by subject. */
export interface MarkerRows {
  family: Family;
  /** The offset, less the response if that is Gaussian; then X; then Z. */
  features: Matrix;
  y: Float64Array;
  errors: ErrorDesign;
}

export function markerRowsOf({
  family,
  y,
  errors,
  fixed,
  random,
  offset,
}: ResponseRows & { errors: ErrorDesign }): MarkerRows {
  const [p, q] = [fixed.columns, random[0].columns];
  const features = zeros(y.length, 1 + p + q);
  const { values } = features;
  const response = family.name === "gaussian" ? 1 : 0;
  for (let j = 0, at = 0; j < y.length; j++) {
    values[at++] = (offset ? offset[j] : 0) - response * y[j];
    for (let c = 0; c < p; c++) values[at++] = fixed.values[j * p + c];
    for (let e = 0; e < q; e++) values[at++] = random[0].values[j * q + e];
  }
  return { family, features, y, errors };
}

/** What each of some integrals over the random effects conditions on. */
export interface Histories {
  /** For each marker, every history's first row and the row after its last. */
  visits: { from: Int32Array; to: Int32Array }[];
  /** One for each event process. */
  exposures: Exposure[];
}
