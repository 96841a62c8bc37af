import { type FactorLayout, type Layout, pack, unpack } from "../../model/parameters.js";
import { triangular } from "../../model/standardized.js";
import { semidefiniteFactor } from "../../numeric/cholesky.js";
import { dot, type Matrix, multiply, times, transpose, zeros } from "../../numeric/matrix.js";
import { peakAmongCovariances, type SymmetricBlock } from "../../numeric/semidefinite.js";
import type { CovarianceDerivatives } from "./covariance-derivatives.js";
import { blockOf, inverseOf, sandwiched } from "./observed-information.js";

/** A step leaves every combination of effects this share of its estimate's variance, so that Λ can still be inverted. */
const FLOOR = 1e-3;

/** A point with its sum of squares rᵀV⁻¹r, and that sum's degrees of freedom. */
export interface Scored {
  point: Float64Array;
  squares: number;
  freedom: number;
}

/** The next point, and the gain in log-likelihood that it promises. */
export interface ScoringStep {
  point: Float64Array;
  gain: number;
}

/** A block of D that is free of the others, as a part of the scoring step's variable. */
interface FreeBlock extends SymmetricBlock {
  group: number;
  /** The block's first effect. */
  first: number;
  /** C⁻¹, where CCᵀ is the levels' mean Wₗₗ. The variable is Cᵀ(I + Δ)C, in which the information is nearly spherical. */
  whitening: Matrix;
  start: Matrix;
}

/**
 * One step of Fisher scoring in D itself, kept positive definite, and the gain that it promises. Undefined if the
 * information is singular.
 *
 * V is linear in D, so in a balanced design this step lands on the maximum from anywhere, and a singular maximum is an
 * edge that the step runs into. In Λ that edge is a curved ridge, with saddles, which takes Newton's method many steps.
 */
export function scoringStep(
  layout: Layout,
  { point, squares, freedom }: Scored,
  derivatives: CovarianceDerivatives,
  probes: number,
): ScoringStep | undefined {
  const blocks = freeBlocks(layout, derivatives);
  if (!blocks) return undefined;
  const directions = directionsOf(layout, blocks, derivatives);
  // σ² is profiled out: it is first moved to its best value, and then follows D.
  const ratio = squares / freedom;
  const traces = times(directions, derivatives.traces);
  const gradient = times(directions, derivatives.squares).map((value, i) => value / ratio - traces[i]);
  const curvature = sandwiched(directions, derivatives.expected(probes));
  const size = traces.length;
  for (let at = 0; at < size * size; at++)
    curvature.values[at] -= (2 * traces[at % size] * traces[Math.floor(at / size)]) / freedom;
  const start = Float64Array.from(blocks.flatMap((block) => [...block.start.values]));
  const peak = peakAmongCovariances(start, gradient, curvature, { blocks, floor: FLOOR });

  const change = (-2 * (dot(traces, peak.point) - dot(traces, start))) / freedom;
  const scale = ratio * Math.exp(Math.min(Math.max(change, -1), 1));
  const parameters = unpack(layout, point);
  const roots = parameters.factors.map(({ rows }) => zeros(rows, rows));
  for (const { at, size: q, group, first, whitening } of blocks) {
    const root = semidefiniteFactor(sandwiched(transpose(whitening), blockOf(peak.point, at, q)).values, q, Infinity);
    for (let ab = 0; root && ab < q * q; ab++)
      roots[group].values[(first + Math.floor(ab / q)) * roots[group].rows + first + (ab % q)] =
        root[ab] * Math.sqrt(scale);
  }
  const factors = parameters.factors.map((factor, group) => triangular(multiply(factor, roots[group])));
  const variance = parameters.variance.map((logVariance) => logVariance + Math.log(scale));
  const gain = peak.gain + (freedom * (ratio - 1 - Math.log(ratio))) / 2;
  return Number.isFinite(gain) ? { point: pack(layout, { ...parameters, factors, variance }), gain } : undefined;
}

/** The first effect and the size of each block of a Λ. */
function blocksOf({ rows, columns }: FactorLayout): { first: number; size: number }[] {
  const firsts = rows.filter((row, e) => row === columns[e] && rows[e - 1] !== row);
  return firsts.map((first) => ({ first, size: columns.filter((column) => column === first).length }));
}

function freeBlocks(layout: Layout, { traces, offsets, levels }: CovarianceDerivatives): FreeBlock[] | undefined {
  let end = 0;
  const blocks = layout.factors.flatMap((factor, group) =>
    blocksOf(factor).map(({ first, size }): FreeBlock => {
      const corner = offsets[group] + first * (factor.effects + 1);
      const mean = new Float64Array(size * size).map(
        (_, ab) => (2 * traces[corner + Math.floor(ab / size) * factor.effects + (ab % size)]) / levels[group],
      );
      const root = { rows: size, columns: size, values: semidefiniteFactor(mean, size, Infinity) ?? mean };
      end += size * size;
      return {
        at: end - size * size,
        size,
        group,
        first,
        whitening: inverseOf(root),
        start: multiply(transpose(root), root),
      };
    }),
  );
  return blocks.every(({ whitening }) => whitening.values.every(Number.isFinite)) ? blocks : undefined;
}

/** The change Δ = C⁻ᵀ dM C⁻¹ for each entry of each block M of the variable, made symmetric. */
function directionsOf(layout: Layout, blocks: FreeBlock[], { size: width, offsets }: CovarianceDerivatives): Matrix {
  const directions = zeros(
    blocks.reduce((total, { size }) => total + size * size, 0),
    width,
  );
  for (const { at, size, group, first, whitening } of blocks) {
    const q = layout.factors[group].effects;
    const { values } = whitening;
    for (let rc = 0; rc < size * size; rc++) {
      const [r, c] = [Math.floor(rc / size) * size, (rc % size) * size];
      const corner = (at + rc) * width + offsets[group] + first * (q + 1);
      for (let a = 0; a < size; a++)
        for (let b = 0; b < size; b++)
          directions.values[corner + a * q + b] = (values[r + a] * values[c + b] + values[c + a] * values[r + b]) / 2;
    }
  }
  return directions;
}
