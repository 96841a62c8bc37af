import type { Control } from "../../control.js";
import { InputError } from "../../errors.js";
import { semidefiniteFactor } from "../../numeric/cholesky.js";
import { differenceInformation } from "../../numeric/information.js";
import { dot, type Matrix, multiply, times, transpose } from "../../numeric/matrix.js";
import { maximize, type Objective, type Optimum, type Position } from "../../numeric/optimizer.js";
import { errorVariances } from "../error-model.js";
import type { FixedSolution, GaussianLikelihood, Sensitivity } from "../likelihood.js";
import { pack, unpack } from "../parameters.js";
import { constantCoefficients, type Standard, typicalGap } from "../standard.js";

/** The optimum over the variance parameters, with β̂ there. All is standardized. */
export interface GaussianOptimum extends Optimum {
  fixed: Float64Array;
  /** Rows rₖ with Σ rₖrₖᵀ = (XᵀV⁻¹X)⁻¹. */
  fixedRoot: Matrix;
  /** The slope of that covariance along each row of `root`. */
  covarianceSlopes: Matrix[];
}

/** Errors with their guessed share of the variance, and the rest shared by the factors, mostly by their first effects. */
export function gaussianStart({ layout, errors, design }: Standard, errorShare: number): Float64Array {
  if (errorShare < 1e-24) {
    const { response, groups } = design.coding;
    throw new InputError(
      `${response.label} does not vary within ${groups[0].name}, beyond what the model's terms give exactly, so there is no error variance to estimate. Fit one row for each ${groups[0].name} by ordinary regression.`,
    );
  }
  const start = unpack(layout, new Float64Array(layout.size));
  const sd = Math.sqrt(Math.max(1 - errorShare, 0.1) / layout.factors.length);
  for (const { rows, values } of start.factors) for (let a = 0; a < rows; a++) values[a * rows + a] = a ? sd / 3 : sd;
  const level = errors.variance && errors.link === "identity" ? errorShare : Math.log(errorShare);
  start.variance = (errors.variance ? constantCoefficients(errors.variance) : Float64Array.of(1)).map(
    (one) => one * level,
  );
  if (
    errors.variance &&
    errors.link === "identity" &&
    !errorVariances(errors, start.variance).every((value) => value > 0)
  ) {
    throw new InputError(
      "On the identity scale, the variance formula cannot be positive in every row. Give it an intercept.",
    );
  }
  if (errors.serial?.kind === "ar1") start.serial = Math.atanh(0.3 ** (1 / typicalGap(errors.serial.gaps)));
  return pack(layout, start);
}

async function differenceSensitivity(likelihood: GaussianLikelihood, position: Position): Promise<Sensitivity> {
  const { scaleFreedom } = likelihood;
  const solution = likelihood.solution();
  const slopes: FixedSolution[] = [];
  const moved = [...position.point.keys()].slice(0, scaleFreedom ? -1 : undefined);
  const evaluate = async (point: Float64Array, gradient: Float64Array, index: number, step: number) => {
    const value = await likelihood.evaluate(point, gradient);
    slopes[index] = combine([likelihood.solution(), solution], [1 / step, -1 / step]);
    return value;
  };
  const sensitivity = { information: await differenceInformation(evaluate, position, moved), solution, slopes };
  if (scaleFreedom) completeByScaling(sensitivity, position, scaleFreedom);
  return sensitivity;
}

/**
 * Fills in the last parameter, log σ², without a pass. Multiplying Λ and σ by eˢ moves the point along d = (Λ, 2),
 * leaves β̂ alone and multiplies its covariance by e²ˢ. There ℓ′ = Q − f and ℓ″ = −2Q, with Q = rᵀV⁻¹r.
 */
function completeByScaling(
  { information, solution, slopes }: Sensitivity,
  { point, gradient }: Position,
  freedom: number,
): void {
  const last = point.length - 1;
  const direction = point.with(last, 2);
  const squares = dot(gradient, direction) + freedom;
  const others = dot(direction, times({ rows: last + 1, columns: last + 1, values: information }, direction));
  information[information.length - 1] = (2 * squares + dot(gradient.subarray(0, last), point) - others) / 4;
  const scaled = { estimates: solution.estimates.map(() => 0), covariance: solution.covariance };
  slopes[last] = combine([scaled, ...slopes], [1, ...point.map((value) => -value / 2)]);
}

function combine(solutions: FixedSolution[], weights: ArrayLike<number>): FixedSolution {
  const estimates = new Float64Array(solutions[0].estimates.length);
  const covariance = new Float64Array(solutions[0].covariance.length);
  solutions.forEach((solution, k) => {
    for (let i = 0; i < estimates.length; i++) estimates[i] += weights[k] * solution.estimates[i];
    for (let i = 0; i < covariance.length; i++) covariance[i] += weights[k] * solution.covariance[i];
  });
  return { estimates, covariance };
}

export async function maximizeGaussian(
  likelihood: GaussianLikelihood,
  start: Float64Array,
  control: Control,
): Promise<GaussianOptimum | undefined> {
  let sensitivity: Sensitivity | undefined;
  const objective: Objective = {
    evaluate: (point, gradient) => likelihood.evaluate(point, gradient),
    approximateInformation: () => likelihood.approximateInformation?.(),
    newton: likelihood.newton,
    arrived: likelihood.arrived?.bind(likelihood),
    async information(position) {
      sensitivity = await (likelihood.sensitivity?.(position) ?? differenceSensitivity(likelihood, position));
      return sensitivity.information;
    },
  };
  const optimum = await maximize(objective, start, control);
  if (!sensitivity) return undefined;

  const { solution, slopes } = sensitivity;
  const lastStep = optimum.point.map((value, i) => value - optimum.evaluated[i]);
  const { estimates, covariance } = combine([solution, ...slopes], [1, ...lastStep]);
  const size = estimates.length;
  const square = (values: Float64Array): Matrix => ({ rows: size, columns: size, values });
  const { root } = optimum;
  return {
    ...optimum,
    fixed: estimates,
    fixedRoot: transpose(square(semidefiniteFactor(covariance, size, Infinity) ?? covariance)),
    covarianceSlopes: Array.from({ length: root.rows }, (_, k) =>
      square(combine(slopes, root.values.subarray(k * root.columns)).covariance),
    ),
  };
}

/** A covariance of standardized coefficients, or its slope, in the user's units. */
export function userCovariance({ scaling }: Standard, covariance: Matrix): Float64Array {
  return multiply(multiply(scaling.fixed, covariance), transpose(scaling.fixed)).values.map(
    (value) => value * scaling.unit ** 2,
  );
}
