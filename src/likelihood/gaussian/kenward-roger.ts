import { ErrorModel } from "../../covariance/error-model.js";
import { addEffectSlope, errorSlopeTimes } from "../../covariance/slopes.js";
import { unpack } from "../../model/parameters.js";
import type { StandardizedDesign } from "../../model/standardized.js";
import { cholesky, invertLower } from "../../numeric/cholesky.js";
import { addUp, crossProduct, type Matrix, multiply, rowsOf, transpose } from "../../numeric/matrix.js";
import type { GaussianLikelihood } from "./likelihood.js";
import { inverseCovariance } from "./marginal-covariance.js";
import { PatternLikelihood } from "./pattern-likelihood.js";
import type { GaussianOptimum } from "./solve.js";

/**
 * Kenward and Roger's (1997) covariance of β̂, Φ + 2Φ{Σ Wₖₗ(Qₖₗ − PₖΦPₗ)}Φ, which allows for the variance parameters'
 * having been estimated. W is their covariance, Pₖ = XᵀV⁻¹VₖV⁻¹X and Qₖₗ = XᵀV⁻¹VₖV⁻¹VₗV⁻¹X. The term in the second
 * derivatives of V is left out, since it depends on how V is parameterized. Along a root of W the double sum is a
 * single one, and ΦPₖΦ is the slope of Φ.
 */
export async function kenwardRogerCovariance(
  standard: StandardizedDesign,
  likelihood: GaussianLikelihood,
  optimum: GaussianOptimum,
): Promise<Float64Array> {
  const { point, root, fixedRoot, covarianceSlopes } = optimum;
  const p = fixedRoot.columns;
  const covariance = crossProduct(fixedRoot);
  let secondOrder: Float64Array;
  if (likelihood instanceof PatternLikelihood) {
    await likelihood.evaluate(point, new Float64Array(point.length));
    secondOrder = likelihood.secondOrderSum(root);
  } else secondOrder = secondOrderSum(standard, optimum, { rows: p, columns: p, values: covariance });
  const factor = covariance.slice();
  cholesky(factor, p);
  const inverse = { rows: p, columns: p, values: invertLower(factor, p) };
  const firstOrder = addUp(covarianceSlopes.map((slope) => crossProduct(multiply(inverse, slope))));
  return covariance.map((value, at) => value + 2 * (secondOrder[at] - firstOrder[at]));
}

/** Σ ΦQₖₖΦ along the root of W, as FᵀV⁻¹F with F = VₖV⁻¹XΦ. */
function secondOrderSum(standard: StandardizedDesign, { point, root }: GaussianOptimum, covariance: Matrix) {
  const { layout, fixed } = standard;
  const parameters = unpack(layout, point);
  const solve = inverseCovariance(standard, parameters);
  const weights = solve(multiply(fixed, covariance));
  const errors = new ErrorModel(standard.errors);
  const terms = rowsOf(root).map((row) => {
    const direction = unpack(layout, row);
    const changed = errorSlopeTimes(errors, parameters, direction, weights);
    parameters.factors.forEach((factor, group) => {
      // The slope of D = ΛΛᵀ is this product plus its transpose.
      const half = multiply(direction.factors[group], transpose(factor));
      addEffectSlope(
        standard,
        group,
        { ...half, values: addUp([half.values, transpose(half).values]) },
        weights,
        changed,
      );
    });
    return multiply(transpose(changed), solve(changed)).values;
  });
  return addUp(terms);
}
