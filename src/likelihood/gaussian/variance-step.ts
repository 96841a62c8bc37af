import { type Layout, pack, unpack } from "../../model/parameters.js";
import { cholesky, solve } from "../../numeric/cholesky.js";
import { dot, identity, times } from "../../numeric/matrix.js";
import type { CovarianceDerivatives } from "./covariance-derivatives.js";
import type { Scored, ScoringStep } from "./scoring.js";

const ROUNDS = 30;
/** A variance that falls below this share of its value is on its way to zero, which a scoring step handles. */
const LEAST_SHARE = 0.05;

/**
 * A step for a model with one variance for each factor, which usually spares a pass. Undefined if it goes too far.
 *
 * The likelihood equations set a sum of squares s equal to a trace t. In a balanced design, with the variances raised
 * by the shares Δ, these are exactly s/(1 + AΔ/s)² and t/(1 + EΔ/t), where A is the average and E the expected
 * information. In other designs those forms still have the right values and slopes, so the step solves them.
 */
export function varianceStep(
  layout: Layout,
  { point, squares: total, freedom }: Scored,
  derivatives: CovarianceDerivatives,
  probes: number,
): ScoringStep | undefined {
  const { size, squares, traces, offsets } = derivatives;
  const average = derivatives.average(identity(size));
  const expected = derivatives.expected(probes);
  const factor = average.values.slice();
  if (!cholesky(factor, size)) return undefined;
  const shares = new Float64Array(size);
  // σ² is profiled out. This is its best value over its present one.
  let ratio = total / freedom;
  let first: Float64Array | undefined;
  let left = Number.NaN;
  for (let round = 0; round < ROUNDS && !(left < 1e-8); round++) {
    const [bySquares, byTraces] = [times(average, shares), times(expected, shares)];
    const shrinks = squares.map((square, g) => 1 / (1 + bySquares[g] / square));
    ratio = (total - 2 * squares.reduce((fall, square, g) => fall + square * shares[g] * shrinks[g], 0)) / freedom;
    const slope = traces.map((trace, g) => (squares[g] * shrinks[g] ** 2) / ratio - trace / (1 + byTraces[g] / trace));
    first ??= slope;
    const step = slope.map((value, g) => value / shrinks[g] ** 1.5);
    solve(factor, size, step);
    for (let g = 0; g < size; g++) shares[g] += step[g] / shrinks[g] ** 1.5;
    left = dot(step, slope);
    if (!shares.every((share) => 1 + share > LEAST_SHARE)) return undefined;
  }
  if (!first || !(left < 1e-4 && ratio > 0)) return undefined;
  const parameters = unpack(layout, point);
  const factors = parameters.factors.map((own, g) => ({
    ...own,
    values: own.values.map((sd) => sd * Math.sqrt(ratio * (1 + shares[offsets[g]]))),
  }));
  const variance = parameters.variance.map((logVariance) => logVariance + Math.log(ratio));
  return { point: pack(layout, { ...parameters, factors, variance }), gain: dot(first, shares) / 2 };
}
