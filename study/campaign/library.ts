// The library as the campaign sees it: the public functions, and a fit's log-likelihood as a function of its estimates.

import { gaussianLikelihood } from "../../src/fit/gaussian.js";
import { jointParametersOf } from "../../src/fit/joint/result.js";
import { integratedLikelihood, withMethodOf } from "../../src/fit/mixed.js";
import type { Fit } from "../../src/inference/fits.js";
import { jointLikelihood } from "../../src/likelihood/clustered/joint-objective.js";
import { isLinear } from "../../src/model/effects.js";
import { jointLayout, unpackJoint } from "../../src/model/joint/parameters.js";
import { fromUserJoint, standardizeJoint } from "../../src/model/joint/standardized.js";
import { layoutOf, pack, unpack } from "../../src/model/parameters.js";
import { fromUser, standardize } from "../../src/model/standardized.js";
import type { Objective } from "../../src/numeric/objective.js";
import { keepingTies } from "./ties.js";

export * from "../../src/index.js";

async function objectiveOf(fit: Fit): Promise<[Objective, (values: Float64Array) => Float64Array]> {
  if (fit.kind === "joint") {
    const standard = standardizeJoint(fit.design, jointParametersOf(fit).markers);
    const layout = jointLayout(fit.design.coding);
    return [jointLikelihood(standard), (values) => fromUserJoint(standard, unpackJoint(layout, values))];
  }
  const standard = withMethodOf(standardize(fit.design), fit.integration);
  const layout = layoutOf(fit.design.coding);
  return [
    await (isLinear(fit.design.coding) ? gaussianLikelihood : integratedLikelihood)(standard),
    (values) =>
      pack(standard.layout, fromUser(standard.scaling, keepingTies(fit.design.coding, unpack(layout, values)))),
  ];
}

/**
 * `logLik` is up to a constant, and in a linear model has the coefficients of the mean profiled out. `standardized` gives
 * the parameters in units in which a step of 1 is large.
 */
export async function likelihoodOf(fit: Fit) {
  const [objective, standardized] = await objectiveOf(fit);
  const point = standardized(fit.estimates.values);
  const gradient = new Float64Array(point.length);
  const value = await objective.evaluate(point, gradient);
  await objective.refine?.({ point, value, gradient });
  return {
    standardized,
    /** Each pass centres the nodes better, so more `passes` leave less trace of the points visited before. */
    async logLik(values: Float64Array, passes = 1) {
      for (let pass = 1; pass < passes; pass++) await objective.evaluate(standardized(values), gradient);
      return objective.evaluate(standardized(values), gradient);
    },
  };
}
