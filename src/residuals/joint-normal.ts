// One visit of a Gaussian marker in a joint model. Its whitened error is a line in the standardized effects u plus
// standard normal noise. The event time bends the posterior of u, so that sum is only nearly normal.

import type { ExtraRow } from "../likelihood/clustered/integrand.js";
import { lineAt } from "../likelihood/terms/predictor.js";
import { normalQuantile } from "../numeric/distributions.js";
import { divideDifferences, interpolated } from "../numeric/interpolation.js";
import { gaussLegendre } from "../numeric/quadrature.js";
import type { NormalPosterior } from "../posterior/normal-posterior.js";
import type { ComponentPrediction } from "./normal-mixture.js";

/** The Newton decrement at which a mode is near enough, and the error left in a log integral. */
const MODE_TOLERANCE = 1e-4;
const TOLERANCE = 1e-4;
/** The log density is smooth and costly, so it is interpolated at this many Chebyshev points. */
const SAMPLES = 9;
/** In SDs: how far the integrals run from the mean, and at least how far past the observed value. */
const REACH = 5.2;
const MARGIN = 2;
const WIDEST_PANEL = 2.6;
/** Past this many SDs a probability would underflow, and the distance itself serves as the score. */
const FURTHEST = 30;

/** What a history predicts of a visit, whose `line` is minus its whitened error. `extra` can take that visit out. */
export function predictVisit(
  posterior: NormalPosterior,
  history: number,
  line: Float64Array,
  extra?: ExtraRow,
): ComponentPrediction {
  const { grid } = posterior.integrand;
  posterior.place(history, MODE_TOLERANCE, extra);
  posterior.settle(TOLERANCE);
  const logMass = posterior.integrate();
  grid.summarize();
  let shift = 0;
  let square = 0;
  for (let a = 1; a < line.length; a++) {
    shift += line[a] * grid.moments[a];
    for (let b = 1; b < line.length; b++) square += line[a] * line[b] * grid.moments[a * line.length + b];
  }
  return { logMass, error: -lineAt(line, 0, grid.mode) - shift, variance: 1 + Math.max(0, square - shift * shift) };
}

/** Φ⁻¹ P(Y ≤ y | a history), with the logarithm of that history's mass. */
export function scoreVisit(
  posterior: NormalPosterior,
  history: number,
  line: Float64Array,
): { logMass: number; score: number } {
  const { logMass, error, variance } = predictVisit(posterior, history, line);
  const sd = Math.sqrt(variance);
  const observed = error / sd;
  if (posterior.integrand.grid.active === 0 || !(Math.abs(observed) < FURTHEST)) return { logMass, score: observed };

  // The density of Y at z SDs from its mean is the integral with such a visit put in.
  const extra: ExtraRow = { line: line.slice(), sign: 1 };
  const ends = [Math.min(-REACH, observed - MARGIN), Math.max(REACH, observed + MARGIN)];
  const exactly = (z: number): number => {
    extra.line[0] = line[0] + error - z * sd;
    posterior.moveTo(history, MODE_TOLERANCE, extra);
    return posterior.integrate();
  };
  const logDensity = interpolate(exactly, ends[0], ends[1]);
  const [below, above] = ends.map((end) => massBetween(logDensity, observed, end));
  const smallerTail = normalQuantile(Math.min(below, above) / (below + above));
  return { logMass, score: below < above ? smallerTail : -smallerTail };
}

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

/** The integral of a nearly normal density. It falls fastest in a far tail, so the panels start short and then double. */
function massBetween(logDensity: (z: number) => number, start: number, end: number): number {
  const { nodes, weights } = gaussLegendre(6);
  const span = Math.abs(end - start);
  let mass = 0;
  for (let done = 0, length = 0; done < span; done += length) {
    length = Math.min(Math.max(4 / Math.abs(start), done), WIDEST_PANEL, span - done + 1e-9);
    for (let k = 0; k < nodes.length; k++)
      mass += length * weights[k] * Math.exp(logDensity(start + Math.sign(end - start) * (done + length * nodes[k])));
  }
  return mass;
}
