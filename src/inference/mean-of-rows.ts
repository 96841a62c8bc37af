import type { Predictors } from "../model/design.js";
import type { ResponseModel } from "../model/parameters.js";
import { addTransposed, dot } from "../numeric/matrix.js";
import { type MeanSlopes, meanSlopes } from "../prediction/mean-slopes.js";
import type { Linearized } from "./linearized.js";

/** The weighted sum of some rows' marginal means. */
export function meanOfRows(model: ResponseModel, predictors: Predictors, weights: Float64Array): Linearized {
  const treatments = predictors.random.map(() => "average" as const);
  return weightedMean(model, meanSlopes(model, predictors, treatments), weights);
}

/** The weighted sum of any means. Its gradient is summed over the rows once, for all directions. */
export function weightedMean(model: ResponseModel, { means, terms }: MeanSlopes, weights: Float64Array): Linearized {
  const multipliers = new Float64Array(weights.length);
  const gradients = terms.map(({ matrix, rates }) => {
    for (let i = 0; rates && i < weights.length; i++) multipliers[i] = weights[i] * rates[i];
    return addTransposed(matrix, rates ? multipliers : weights, new Float64Array(matrix.columns));
  });
  const slopes = Float64Array.from(model.directions, (direction) =>
    terms.reduce((total, { change }, t) => total + dot(gradients[t], change(direction)), 0),
  );
  return { value: dot(weights, means), slopes, byFixed: gradients[0] };
}
