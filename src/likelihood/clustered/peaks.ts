import { symmetricEigen } from "../../numeric/eigen.js";
import type { Grid } from "../../numeric/grid.js";
import { dot, identity, matrixOf, times, transpose } from "../../numeric/matrix.js";
import type { Placing } from "../../numeric/point-rule.js";
import { type PointRule, unionRule } from "../../numeric/point-rule.js";
import { moveBy } from "../../numeric/steps.js";
import { sum } from "../../numeric/summary.js";
import type { Integrand, Peak } from "./integrand.js";

// A density that is not log-concave can give a posterior several peaks, and tails far heavier than any peak suggests.
// A grid at one peak agrees with its own refinement and still misses the rest.

/** A peak with less of the mass than this is left to the tails of the others. */
const NEGLIGIBLE = 1e-9;
/** Two searches that end within this many SDs of each other have found the same peak. */
const SAME_PEAK = 0.5;
/** The most rows that a search is started from, the most surprising first. */
const MOST_STARTS = 6;
/** A start with a prior this much less likely than the mode's, in log units, is not worth a search. */
const IMPLAUSIBLE = 60;
/** Nodes keep their places within about this many SDs, and move out exponentially beyond. */
const STRETCH_FROM = 3;
/** A peak's claim on the integrand falls as this power of the squared distance: smoothly, yet faster than any tail. */
const CLAIM_POWER = 4;

/** Offsets from the mode at which a row that pulls against the others would be fitted exactly. */
function startsOf({ terms, grid }: Integrand): Float64Array[] {
  const size = grid.dimension;
  const root = { rows: size, columns: size, values: grid.root };
  const starts = terms
    .flatMap((term) => term.discordantRows())
    .map(({ slopes, shift }) => {
      const direction = times(transpose(root), times(root, slopes));
      return direction.map((value) => (value * shift) / dot(direction, slopes));
    })
    .filter((start) => dot(start, start) / 2 + dot(start, grid.mode) < IMPLAUSIBLE);
  return starts.sort((a, b) => dot(b, b) - dot(a, a)).slice(0, MOST_STARTS);
}

/**
 * The peaks of the history that an integrand has just placed, the grid's own first. The search starts from the `known`
 * values of u, or else from the rows that disagree with the mode.
 */
export function findPeaks(integrand: Integrand, known?: Float64Array[]): Peak[] {
  const { mode } = integrand.grid;
  const starts = known?.map((u) => moveBy(u, mode, -1)) ?? startsOf(integrand);
  const peaks: Peak[] = [];
  for (const start of starts.length ? [new Float64Array(mode.length), ...starts] : []) {
    const peak = integrand.peakNear(start);
    const isNew = peak && peaks.every((other) => squaredDistance(other, peak.centre) > SAME_PEAK ** 2);
    if (isNew && (peaks.length === 0 || logMass(peak) > logMass(peaks[0]) + Math.log(NEGLIGIBLE))) peaks.push(peak);
  }
  return peaks;
}

function squaredDistance({ centre, precision }: Peak, x: Float64Array): number {
  let total = 0;
  for (let a = 0; a < x.length; a++)
    for (let b = 0; b < x.length; b++) total += (x[a] - centre[a]) * precision[a * x.length + b] * (x[b] - centre[b]);
  return total;
}

function placingOf({ centre, precision }: Peak): Placing {
  const size = centre.length;
  const { values, vectors } = symmetricEigen(precision, size);
  // Each axis of the peak takes the place of the grid's axis that it lies closest to, which was given its nodes.
  const free = new Set(values.keys());
  const rows = Array.from({ length: size }, (_, a) => {
    const [closest] = [...free].sort((i, j) => Math.abs(vectors[j * size + a]) - Math.abs(vectors[i * size + a]));
    free.delete(closest);
    return vectors.slice(closest * size, (closest + 1) * size).map((entry) => entry / Math.sqrt(values[closest]));
  });
  return { centre, axes: matrixOf(rows, size), logVolume: -0.5 * sum(values.map(Math.log)) };
}

const logMass = (peak: Peak): number => peak.value + placingOf(peak).logVolume;

/**
 * A grid at each peak, stretched by sinh so that it reaches heavy tails. Smooth shares that sum to 1 at every point
 * divide the integrand among the peaks. With no peak given, there is the one at the mode.
 */
export function peaksRule(peaks: Peak[], grid: Grid): PointRule {
  const size = grid.dimension;
  const placings = peaks.length
    ? peaks.map(placingOf)
    : [{ centre: new Float64Array(size), axes: identity(size), logVolume: 0 }];
  const stretch = (x: number): [number, number] => [
    STRETCH_FROM * Math.sinh(x / STRETCH_FROM),
    Math.log(Math.cosh(x / STRETCH_FROM)),
  ];
  const heights = peaks.map(({ value }) => Math.exp(value - Math.max(...peaks.map((peak) => peak.value))));
  const logShare = (own: number, x: Float64Array): number => {
    const claim = (k: number) => heights[k] / (1 + squaredDistance(peaks[k], x) / (2 * CLAIM_POWER)) ** CLAIM_POWER;
    let total = 0;
    for (let k = 0; k < peaks.length; k++) total += claim(k);
    return Math.log(claim(own) / total);
  };
  return unionRule(grid, placings, stretch, peaks.length > 1 ? logShare : undefined);
}
