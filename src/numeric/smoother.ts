import { type Bins, binCounts, binEdges, binMeans, binsOf } from "./bins.js";
import type { Numbers } from "./thinning.js";

const BINS = 40;
/** With no more distinct values than this, the smooth is the mean at each. */
const FEW_VALUES = 5;
/** The share of the rows that each point of the smooth reaches. */
const SPAN = 0.6;

export interface Smoother {
  grid: Float64Array;
  /** The smooth of y at the grid, against the x that the smoother was made for or another like it. */
  apply(y: Numbers, x?: Numbers): Float64Array;
}

/** Tricube weights of each bin in each grid point's fit. */
function kernelOf(grid: Float64Array, counts: Float64Array, rows: number): Float64Array[] {
  return Array.from(grid, (centre) => {
    const distances = grid.map((x) => Math.abs(x - centre));
    const nearest = [...grid.keys()].sort((a, b) => distances[a] - distances[b]);
    let last = 0;
    for (let held = 0; last < 3 || held + counts[nearest[last]] < SPAN * rows; ) held += counts[nearest[last++]];
    const reach = 1.1 * distances[nearest[last]];
    return distances.map((distance) => Math.max(0, 1 - (distance / reach) ** 3) ** 3);
  });
}

/** The weighted line through the bins' means, at `at` or, past the last bin, at that bin. */
function localLine(at: number, kernel: Float64Array, counts: Float64Array, x: Float64Array, y: Float64Array): number {
  let [total, sumX, sumY, sumXX, sumXY] = [0, 0, 0, 0, 0];
  let [least, most] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (let bin = 0; bin < kernel.length; bin++) {
    const weight = kernel[bin] * counts[bin];
    if (weight === 0) continue;
    const offset = x[bin] - at;
    total += weight;
    sumX += weight * offset;
    sumY += weight * y[bin];
    sumXX += weight * offset * offset;
    sumXY += weight * offset * y[bin];
    least = Math.min(least, offset);
    most = Math.max(most, offset);
  }
  const slope = most > least ? (total * sumXY - sumX * sumY) / (total * sumXX - sumX * sumX) : 0;
  return sumY / total + slope * (Math.min(Math.max(0, least), most) - sumX / total);
}

/** A local linear smoother on binned rows, so that each use costs one pass. A factor's levels are not smoothed. */
export function smootherOf(x: Numbers, levels?: number): Smoother {
  const edges = binEdges(x, levels ?? BINS);
  // Every scale's residuals are smoothed against the same fitted values, which are then binned only once.
  const remembered = new WeakMap<Numbers, { bins: Bins; counts: Float64Array; centres: Float64Array }>();
  const binned = (values: Numbers) => {
    const known = remembered.get(values);
    if (known) return known;
    const bins = binsOf(edges, values);
    const counts = binCounts(bins);
    const made = { bins, counts, centres: binMeans(bins, values, counts) };
    remembered.set(values, made);
    return made;
  };
  const grid = binned(x).centres;
  const kernel = levels || grid.length <= FEW_VALUES ? undefined : kernelOf(grid, binned(x).counts, x.length);
  return {
    grid,
    apply(y, other = x) {
      const { bins, counts, centres } = binned(other);
      const means = binMeans(bins, y, counts);
      return kernel ? grid.map((at, point) => localLine(at, kernel[point], counts, centres, means)) : means;
    },
  };
}
