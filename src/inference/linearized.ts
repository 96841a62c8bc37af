import { contrastDf } from "../model/degrees-of-freedom.js";
import type { ResponseModel } from "../model/parameters.js";
import { dot } from "../numeric/matrix.js";

/** A smooth function of the parameters: its value, and the slopes that the delta method needs. */
export interface Linearized {
  value: number;
  /** Along each direction of the estimates. Their squares sum to its variance. */
  slopes: Float64Array;
  /** Its gradient in β, which gives its degrees of freedom. */
  byFixed: Float64Array;
}

/** f of a quantity, given f and its derivative there. */
export const mapped = ({ slopes, byFixed }: Linearized, value: number, derivative: number): Linearized => ({
  value,
  slopes: slopes.map((slope) => derivative * slope),
  byFixed: byFixed.map((slope) => derivative * slope),
});

/** Σ wₖ qₖ. */
export function weightedSum(terms: [weight: number, quantity: Linearized][]): Linearized {
  const total = mapped(terms[0][1], 0, 0);
  for (const [weight, { value, slopes, byFixed }] of terms) {
    total.value += weight * value;
    for (let k = 0; k < slopes.length; k++) total.slopes[k] += weight * slopes[k];
    for (let j = 0; j < byFixed.length; j++) total.byFixed[j] += weight * byFixed[j];
  }
  return total;
}

/** The standard error, which is NaN for given parameters, and degrees of freedom where the model has them. */
export function uncertaintyOf({ slopes, byFixed }: Linearized, model: ResponseModel): { se: number; df?: number } {
  const variance = slopes.length ? dot(slopes, slopes) : Number.NaN;
  const se = Math.sqrt(variance);
  return model.dfBasis && variance > 0 ? { se, df: contrastDf(model.dfBasis, byFixed) } : { se };
}
