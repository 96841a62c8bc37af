import type { Family } from "../families/family.js";
import type { Point } from "../families/point.js";
import { normalQuantile } from "../numeric/distributions.js";
import { divideDifferences, interpolated } from "../numeric/interpolation.js";
import { gaussLegendre } from "../numeric/quadrature.js";
import { normalScore } from "./sequential.js";

/** A distribution on the line, near the normal. `logDensity` takes z = (x − mean)/sd, and is absent if it is normal. */
export interface LineDensity {
  mean: number;
  sd: number;
  logDensity?(z: number): number;
}

/** The log density is smooth and costly, so it is interpolated at this many Chebyshev points. */
const SAMPLES = 9;
/** In SDs: how far the integrals run from the mean, and at least how far past the observed value. */
const REACH = 5.2;
const MARGIN = 2;
const WIDEST_PANEL = 2.6;

/** The polynomial through f at the Chebyshev points, less f's largest value there. */
function interpolate(f: (z: number) => number, lower: number, upper: number): (z: number) => number {
  const points = Array.from(
    { length: SAMPLES },
    (_, k) => lower + (upper - lower) * Math.sin((Math.PI * (k + 0.5)) / (2 * SAMPLES)) ** 2,
  );
  const values = points.map(f);
  const largest = Math.max(...values);
  const differences = Float64Array.from(values, (value) => value - largest);
  divideDifferences(points, differences);
  return (z) => interpolated(points, differences, z);
}

/** E f(z) and E (1 − f(z)), for an f that changes within about `width` of `centre`. Panels double in length from there. */
function split({ logDensity }: LineDensity, f: (z: number) => number, centre: number, width: number): [number, number] {
  const ends = [Math.min(-REACH, centre - MARGIN), Math.max(REACH, centre + MARGIN)];
  const log = logDensity ? interpolate(logDensity, ends[0], ends[1]) : (z: number) => -0.5 * z * z;
  const { nodes, weights } = gaussLegendre(6);
  let [part, rest] = [0, 0];
  for (const end of ends) {
    const span = Math.abs(end - centre);
    for (let done = 0, length = 0; done < span; done += length) {
      length = Math.min(Math.max(width, done), WIDEST_PANEL, span - done + 1e-9);
      for (let k = 0; k < nodes.length; k++) {
        const z = centre + Math.sign(end - centre) * (done + length * nodes[k]);
        const mass = length * weights[k] * Math.exp(log(z));
        const share = f(z);
        part += mass * share;
        rest += mass * (1 - share);
      }
    }
  }
  return [part / (part + rest), rest / (part + rest)];
}

/** Φ⁻¹ P(x ≤ 0). Past 30 SDs the probability would underflow, and the distance itself serves. */
export function gaussianScore(density: LineDensity): number {
  const observed = -density.mean / density.sd;
  if (!density.logDensity || !(Math.abs(observed) < 30)) return observed;
  const [below, above] = split(density, (z) => +(z < observed), observed, 4 / Math.abs(observed));
  return below < above ? normalQuantile(below) : -normalQuantile(above);
}

/** Φ⁻¹ P(Y ≤ y) for a linear predictor with this density. A discrete y takes `uniform` of the way from P(Y < y). */
export function familyScore(density: LineDensity, family: Family, point: Point, uniform: number): number {
  const { mean, sd } = density;
  const { y, weight } = point;
  const step = family.name === "binomial" ? 1 / weight : 1;
  const probability = (z: number): number => {
    point.eta = mean + z * sd;
    point.y = y;
    const upTo = family.cdf(point);
    if (!family.discrete) return upTo;
    point.y = y - step;
    return uniform * upTo + (point.y < -step / 2 ? 0 : (1 - uniform) * family.cdf(point));
  };
  if (!(sd > 1e-6)) return normalScore(probability(0));
  const inside = family.name === "binomial" ? (y + step / 2) / (1 + step) : family.discrete ? y + 0.5 : y;
  point.eta = family.link.apply(inside);
  point.y = inside;
  family.evaluate(point);
  const width = 1 / (sd * Math.sqrt(Math.abs(weight * point.curvature)));
  return normalScore(
    split(density, probability, Math.min(Math.max((point.eta - mean) / sd, -8), 8), Math.max(width, 1e-9))[0],
  );
}
