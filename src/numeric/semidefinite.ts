import { diagonalize } from "./eigen.js";
import { dot, identity, type Matrix, times } from "./matrix.js";

/** A symmetric matrix within a vector: `size` rows, row-major from `at`. */
export interface SymmetricBlock {
  at: number;
  size: number;
}

const MOST_STEPS = 300;
/** The steps end once one gains less than this share of what all have gained. */
const SLIGHT_GAIN = 1e-6;

/**
 * The x that maximizes g·(x − x₀) − ½ (x − x₀)ᵀC(x − x₀) while no block of it has an eigenvalue below `floor`, with the
 * gain there. The method is projected gradient ascent with momentum (Beck and Teboulle 2009), which is quick if C is
 * near a multiple of the identity within each block.
 */
export function peakAmongCovariances(
  start: Float64Array,
  gradient: Float64Array,
  curvature: Matrix,
  { blocks, floor }: { blocks: SymmetricBlock[]; floor: number },
): { point: Float64Array; gain: number } {
  const lengths = stepLengths(curvature, blocks);
  const axes = blocks.map(({ size }) => identity(size).values);
  const slopeAt = (point: Float64Array) =>
    times(
      curvature,
      point.map((value, i) => value - start[i]),
    ).map((pull, i) => gradient[i] - pull);
  let best = { point: start, slope: gradient, gain: 0 };
  let before = best;
  for (let step = 0, run = 0; step < MOST_STEPS; step++, run++) {
    const momentum = run / (run + 3);
    const ahead = (now: Float64Array, then: Float64Array, i: number) => now[i] + momentum * (now[i] - then[i]);
    const point = start.map(
      (_, i) => ahead(best.point, before.point, i) + lengths[i] * ahead(best.slope, before.slope, i),
    );
    for (const [k, { at, size }] of blocks.entries())
      raiseEigenvalues(point.subarray(at, at + size * size), axes[k], floor);
    const slope = slopeAt(point);
    const gain = point.reduce((total, value, i) => total + ((value - start[i]) * (gradient[i] + slope[i])) / 2, 0);
    const gained = gain - best.gain;
    if (step > 0 && gained < 0 && run > 0) run = -1;
    else [before, best] = [best, { point, slope, gain }];
    if (step > 0 && Math.abs(gained) <= SLIGHT_GAIN * Math.abs(gain)) break;
  }
  return best;
}

/** One length for each block: the inverse of its typical curvature, over the largest eigenvalue that this scaling leaves. */
function stepLengths(curvature: Matrix, blocks: SymmetricBlock[]): Float64Array {
  const lengths = new Float64Array(curvature.rows);
  for (const { at, size } of blocks) {
    let total = 0;
    for (let i = at; i < at + size * size; i++) total += curvature.values[i * (curvature.rows + 1)];
    lengths.fill(total > 0 ? (size * size) / total : 0, at, at + size * size);
  }
  let vector = lengths.map((_, i) => 1 + Math.sin(i * i));
  let largest = 1;
  for (let step = 0; step < 12; step++) {
    const product = times(curvature, vector).map((value, i) => value * lengths[i]);
    largest = Math.sqrt(dot(product, product) / dot(vector, vector));
    vector = product;
  }
  // The power method approaches that eigenvalue from below.
  return lengths.map((length) => length / (1.2 * largest));
}

/** Overwrites a symmetric matrix with the nearest one that has no eigenvalue below `floor`. `axes` is work space. */
function raiseEigenvalues(matrix: Float64Array, axes: Float64Array, floor: number): void {
  const size = Math.sqrt(matrix.length);
  const work = matrix.slice();
  for (let at = 0; at < axes.length; at++) axes[at] = +(at % (size + 1) === 0);
  diagonalize(work, axes, size);
  for (let k = 0; k < size; k++) {
    const lift = floor - work[k * size + k];
    for (let a = 0; lift > 0 && a < size; a++)
      for (let b = 0; b < size; b++) matrix[a * size + b] += lift * axes[k * size + a] * axes[k * size + b];
  }
}
