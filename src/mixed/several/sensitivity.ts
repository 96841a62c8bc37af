import { differenceInformation } from "../../numeric/information.js";
import { dot } from "../../numeric/matrix.js";
import type { Position } from "../../numeric/optimizer.js";
import type { FixedSolution, GaussianLikelihood, Sensitivity } from "../likelihood.js";
import { bilinear } from "./linear-system.js";

const PARTS = ["estimates", "covariance"] as const;
/** Below this rounding error, the usual short forward differences are accurate. */
const HARMLESS = 1e-8;

/**
 * The information and the slopes of β̂, by differences: central and longer ones where `rounding` would swamp the usual.
 * Given `squares`, rᵀV⁻¹r, the last parameter is log σ² and needs no pass. Along v = (Λ, 2), which scales V, β̂ stays,
 * its covariance grows at the rate 2, and vᵀIv = Λ·∂ℓ/∂Λ + 2rᵀV⁻¹r.
 */
export async function sensitivityOf(
  likelihood: GaussianLikelihood,
  position: Position,
  rounding: number,
  squares?: number,
): Promise<Sensitivity> {
  const { point, gradient } = position;
  const solution = likelihood.solution();
  const visit = async (index: number, step: number) => {
    const moved = new Float64Array(point.length);
    const value = await likelihood.evaluate(point.with(index, point[index] + step), moved);
    return { value, gradient: moved, ...likelihood.solution() };
  };
  const stretch = rounding > HARMLESS ? 1e4 * Math.cbrt(rounding) : 1;
  const slopes: FixedSolution[] = [];
  const evaluate = async (_: Float64Array, out: Float64Array, index: number, step: number): Promise<number> => {
    const upper = await visit(index, stretch * step);
    const lower = stretch > 1 ? await visit(index, -stretch * step) : { value: 0, gradient, ...solution };
    const span = stretch > 1 ? 2 * stretch * step : step;
    const slopeOf = (part: "gradient" | keyof FixedSolution) =>
      upper[part].map((value, i) => (value - lower[part][i]) / span);
    slopes[index] = { estimates: slopeOf("estimates"), covariance: slopeOf("covariance") };
    out.set(slopeOf("gradient").map((slope, i) => gradient[i] + step * slope));
    return upper.value + lower.value;
  };
  if (squares === undefined) return { information: await differenceInformation(evaluate, position), solution, slopes };

  const last = point.length - 1;
  const information = await differenceInformation(evaluate, position, [...point.keys()].slice(0, last));
  const along = point.with(last, 2);
  const known = bilinear(information, point.length, along, 0, along, 0);
  information[information.length - 1] = (dot(point.subarray(0, last), gradient) + 2 * squares - known) / 4;
  const byScale = { estimates: solution.estimates.map(() => 0), covariance: solution.covariance.slice() };
  for (const part of PARTS)
    for (const [k, slope] of slopes.entries())
      byScale[part] = byScale[part].map((total, i) => total - (point[k] * slope[part][i]) / 2);
  return { information, solution, slopes: [...slopes, byScale] };
}
