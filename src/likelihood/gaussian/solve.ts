import type { Control } from "../../control.js";
import { errorVariances } from "../../covariance/error-design.js";
import { startingErrors } from "../../covariance/start.js";
import { InputError } from "../../errors.js";
import { hasRandomEffects } from "../../model/effects.js";
import { diagonalOf, pack, unpack } from "../../model/parameters.js";
import { constantCoefficients, type StandardizedDesign } from "../../model/standardized.js";
import { semidefiniteFactor } from "../../numeric/cholesky.js";
import { type Matrix, matrixOf, multiply, rowsOf, transpose } from "../../numeric/matrix.js";
import { maximize, type Optimum } from "../../numeric/optimizer.js";
import type { GaussianLikelihood, Guess } from "./likelihood.js";
import { combine } from "./sensitivity.js";

/** The optimum over the variance parameters, with β̂ there. All is standardized. */
export interface GaussianOptimum extends Optimum {
  fixed: Float64Array;
  /** Rows rₖ with Σ rₖrₖᵀ = (XᵀV⁻¹X)⁻¹. */
  fixedRoot: Matrix;
  /** The slope of that covariance along each row of `root`. */
  covarianceSlopes: Matrix[];
}

/** Where the effects' variances have no guess, what the errors leave goes mostly to each factor's first effect. */
export function gaussianStart(
  { layout, errors, design, y }: StandardizedDesign,
  { errorShare, variances, covariance }: Guess,
): Float64Array {
  if (errorShare < 1e-24) {
    const { response, groups } = design.coding;
    throw new InputError(
      `${response.label} does not vary within ${groups[0].name}, beyond what the model's terms give exactly, so there is no error variance to estimate. Fit one row for each ${groups[0].name} by ordinary regression.`,
    );
  }
  const start = unpack(layout, new Float64Array(layout.size));
  const sd = Math.sqrt(Math.max(1 - errorShare, 0.1) / layout.factors.length);
  for (const { rows, values } of start.factors) for (let a = 0; a < rows; a++) values[a * rows + a] = a ? sd / 3 : sd;
  const [{ effects, size }] = layout.factors;
  if (covariance && 2 * size === effects * (effects + 1))
    start.factors[0].values = semidefiniteFactor(covariance, effects, Infinity) ?? start.factors[0].values;
  const level = errors.variance && errors.link === "identity" ? errorShare : Math.log(errorShare);
  start.variance = (errors.variance ? constantCoefficients(errors.variance) : Float64Array.of(1)).map(
    (one) => one * level,
  );
  if (errors.variance && errors.link === "identity" && !errorVariances(errors, start).every((value) => value > 0)) {
    throw new InputError(
      "On the identity scale, the variance formula cannot be positive in every row. Give it an intercept.",
    );
  }
  if (errors.serial) {
    const { weights } = errors;
    const residuals = hasRandomEffects(design.coding)
      ? undefined
      : weights
        ? y.map((value, j) => value * Math.sqrt(weights[j]))
        : y;
    const { block, logVariance } = startingErrors(errors.serial, errors.cells, residuals);
    start.correlation = block;
    if (logVariance !== undefined && !errors.variance) start.variance[0] = logVariance;
  }
  const point = pack(layout, start);
  if (variances)
    for (const [effect, i] of diagonalOf(layout.factors).entries()) point[i] = Math.sqrt(variances[effect]);
  return point;
}

export async function maximizeGaussian(
  likelihood: GaussianLikelihood,
  start: Float64Array,
  control: Control,
  search = maximize,
): Promise<GaussianOptimum | undefined> {
  const optimum = await search(likelihood, start, control);
  const { sensitivity } = likelihood;
  if (!sensitivity) return undefined;

  const { solution, slopes } = sensitivity;
  const lastStep = optimum.point.map((value, i) => value - optimum.evaluated[i]);
  const { estimates, covariance } = combine([solution, ...slopes], [1, ...lastStep]);
  const size = estimates.length;
  const square = (values: Float64Array): Matrix => ({ rows: size, columns: size, values });
  return {
    ...optimum,
    fixed: estimates,
    fixedRoot: transpose(square(semidefiniteFactor(covariance, size, Infinity) ?? covariance)),
    covarianceSlopes: rowsOf(
      multiply(
        optimum.root,
        matrixOf(
          slopes.map((slope) => slope.covariance),
          size * size,
        ),
      ),
    ).map(square),
  };
}

/** A covariance of standardized coefficients, or its slope, in the user's units. */
export function userCovariance({ scaling }: StandardizedDesign, covariance: Matrix): Float64Array {
  const { transform } = scaling.fixed;
  return multiply(multiply(transform, covariance), transpose(transform)).values;
}
