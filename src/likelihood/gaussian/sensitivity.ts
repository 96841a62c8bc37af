import { differenceInformation } from "../../numeric/information.js";
import { dot, identity, multiply, rowsOf, times, transpose } from "../../numeric/matrix.js";
import type { Position } from "../../numeric/objective.js";

/** β̂ and its covariance (XᵀV⁻¹X)⁻¹, both triangles. */
export interface FixedSolution {
  estimates: Float64Array;
  covariance: Float64Array;
}

/** The observed information at a point, with β̂ there and its derivative in each variance parameter. */
export interface CoefficientSlopes {
  information: Float64Array;
  solution: FixedSolution;
  slopes: FixedSolution[];
}

/** What is needed of `GaussianLikelihood`. */
interface Profiled {
  evaluate(point: Float64Array, gradient: Float64Array): Promise<number>;
  solution: FixedSolution;
  rounding: number;
  hasScale: boolean;
  freedom: number;
}

/** Below this rounding error, the usual short forward differences are accurate. */
const HARMLESS = 1e-8;

/** By differences from the point last evaluated: central and longer ones where rounding would swamp the usual. */
export async function sensitivityOf(likelihood: Profiled, position: Position): Promise<CoefficientSlopes> {
  const { point, gradient } = position;
  const { solution, rounding, hasScale } = likelihood;
  const visit = async (index: number, step: number) => {
    const moved = new Float64Array(point.length);
    const value = await likelihood.evaluate(point.with(index, point[index] + step), moved);
    return { value, gradient: moved, solution: likelihood.solution };
  };
  const stretch = rounding > HARMLESS ? 1e4 * Math.cbrt(rounding) : 1;
  const slopes: FixedSolution[] = [];
  const evaluate = async (_: Float64Array, out: Float64Array, index: number, step: number): Promise<number> => {
    const upper = await visit(index, stretch * step);
    const lower = stretch > 1 ? await visit(index, -stretch * step) : { value: 0, gradient, solution };
    const span = stretch > 1 ? 2 * stretch * step : step;
    slopes[index] = combine([upper.solution, lower.solution], [1 / span, -1 / span]);
    for (let i = 0; i < out.length; i++) out[i] = gradient[i] + (step * (upper.gradient[i] - lower.gradient[i])) / span;
    return upper.value + lower.value;
  };
  const moved = [...point.keys()].slice(0, hasScale ? -1 : undefined);
  const sensitivity = { information: await differenceInformation(evaluate, position, moved), solution, slopes };
  if (hasScale) completeByScaling(sensitivity, position, likelihood.freedom);
  return sensitivity;
}

/**
 * Fills in the last parameter, log σ², without a pass. Multiplying Λ and σ by eˢ moves the point along d = (Λ, 2),
 * leaves β̂ alone and multiplies its covariance by e²ˢ. There ℓ′ = Q − f and ℓ″ = −2Q, with Q = rᵀV⁻¹r.
 */
function completeByScaling(
  { information, solution, slopes }: CoefficientSlopes,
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

/**
 * The same for errors whose SDs are ratios to a first one, with log σ² at `at` and then `ratios` log ratios. If the first SD
 * vanishes, the likelihood is nearly flat where σ falls and all the ratios rise, and differences in each parameter alone
 * would lose that curvature to cancellation. So they are taken in each SD alone: point = Ju.
 */
export async function sensitivityBySd(likelihood: Profiled, position: Position, at: number, ratios: number) {
  const size = position.point.length;
  const [shear, inverse] = [-0.5, 0.5].map((entry) => {
    const matrix = identity(size);
    for (let k = at + 1; k <= at + ratios; k++) matrix.values[k * size + at] = entry;
    return matrix;
  });
  const turned = transpose(shear);
  const sheared: Profiled = {
    ...likelihood,
    async evaluate(point, gradient) {
      const value = await likelihood.evaluate(times(shear, point), gradient);
      gradient.set(times(turned, gradient));
      sheared.solution = likelihood.solution;
      return value;
    },
  };
  const moved = { ...position, point: times(inverse, position.point), gradient: times(turned, position.gradient) };
  const { information, solution, slopes } = await sensitivityOf(sheared, moved);
  const back = transpose(inverse);
  return {
    information: multiply(multiply(back, { rows: size, columns: size, values: information }), inverse).values,
    solution,
    slopes: slopes.with(at, combine(slopes, rowsOf(back)[at])),
  };
}

/** A linear combination of solutions. */
export function combine(solutions: FixedSolution[], weights: ArrayLike<number>): FixedSolution {
  const estimates = new Float64Array(solutions[0].estimates.length);
  const covariance = new Float64Array(solutions[0].covariance.length);
  solutions.forEach((solution, k) => {
    for (let i = 0; i < estimates.length; i++) estimates[i] += weights[k] * solution.estimates[i];
    for (let i = 0; i < covariance.length; i++) covariance[i] += weights[k] * solution.covariance[i];
  });
  return { estimates, covariance };
}
