// The posterior mean of a probability G that falls in a step between two nodes of a grid, as P(Y ≤ y) does when one
// row says much more about the effects than all the rows before it. The grid's own rule is too coarse for that.
import type { Grid } from "../numeric/grid.js";
import { normalRule } from "../numeric/quadrature.js";

/** A normal CDF that changes by more than this share between neighbouring nodes is integrated to worse than 1e-4. */
const STEP_SHARE = 0.45;
/** The error allowed in the mean, as a share of the smaller tail: it moves a normal score by about as much. */
const RELATIVE_ERROR = 1e-3;
/** Tails smaller than this lie past 6 SDs, where their size no longer matters. */
const SMALLEST_TAIL = 1e-9;
/** Nodes with less weight than this have no value of G. */
export const LEAST_NODE_WEIGHT = 1e-14;
/** A line runs this many SDs from the mode, and at least `MARGIN` past its last node. */
const REACH = 6.5;
const MARGIN = 1.5;

const toleranceFor = (mean: number): number => RELATIVE_ERROR * Math.max(Math.min(mean, 1 - mean), SMALLEST_TAIL);

/** The axis along which the `values` of G have their weightiest steps, or −1 if their `mean` on the grid is good. */
export function steppingAxis({ axes, count }: Grid, weights: Float64Array, values: Float64Array, mean: number): number {
  let least = 1;
  let most = 0;
  for (let k = 0; k < count; k++) {
    if (weights[k] < LEAST_NODE_WEIGHT) continue;
    if (values[k] < least) least = values[k];
    if (values[k] > most) most = values[k];
  }
  const step = STEP_SHARE * (most - least);
  let chosen = -1;
  for (let a = 0, stride = 1, largest = 10 * toleranceFor(mean); a < axes.length; stride *= axes[a++].length) {
    const span = stride * axes[a].length;
    let total = 0;
    for (let block = 0; block < count; block += span) {
      for (let k = block + stride; k < block + span; k++) {
        const change = Math.abs(values[k] - values[k - stride]);
        if (change > step && Math.min(weights[k], weights[k - stride]) >= LEAST_NODE_WEIGHT)
          total += change * (weights[k] + weights[k - stride]);
      }
    }
    if (total > largest) [chosen, largest] = [a, total];
  }
  return chosen;
}

/**
 * E G, with each line of nodes along one axis integrated adaptively. That smooths the step for the other axes.
 * `valueAt` gives G at some distance from a node along the axis, and `roughMean` is the mean on the grid.
 */
export function meanAcrossStep(
  { axes, count }: Grid,
  weights: Float64Array,
  values: Float64Array,
  axis: number,
  roughMean: number,
  valueAt: (node: number, distance: number) => number,
): number {
  const { nodes, weights: ruleWeights } = normalRule(axes[axis].length);
  const stride = axes.slice(0, axis).reduce((product, { length }) => product * length, 1);
  const tolerance = toleranceFor(roughMean) / Math.sqrt(count / nodes.length);
  const [logRatios, known] = [nodes.slice(), nodes.slice()];
  let total = 0;
  for (let block = 0; block < count; block += stride * nodes.length) {
    for (let first = block; first < block + stride; first++) {
      let [mass, rough] = [0, 0];
      for (let i = 0, k = first; i < nodes.length; i++, k += stride) {
        mass += weights[k];
        rough += weights[k] * values[k];
      }
      if (mass < tolerance) {
        total += rough;
        continue;
      }
      for (let i = 0, k = first; i < nodes.length; i++, k += stride) {
        logRatios[i] = Math.log(Math.max(weights[k], 1e-300) / (mass * ruleWeights[i]));
        known[i] = weights[k] < LEAST_NODE_WEIGHT ? valueAt(k, 0) : values[k];
      }
      total += mass * lineMean(nodes, logRatios, known, (x) => valueAt(first, x - nodes[0]), tolerance / mass);
    }
  }
  return total;
}

/** E G under the density φ(x) exp r(x), where r is interpolated between its values `logRatios` at the nodes. */
function lineMean(
  nodes: Float64Array,
  logRatios: Float64Array,
  known: Float64Array,
  valueAt: (x: number) => number,
  tolerance: number,
): number {
  const last = nodes.length - 1;
  const slopeAfter = (i: number) => (logRatios[i + 1] - logRatios[i]) / (nodes[i + 1] - nodes[i]);
  const bendAt = (i: number) => (slopeAfter(i) - slopeAfter(i - 1)) / (nodes[i + 1] - nodes[i - 1]);
  const reach = Math.max(REACH, nodes[last] + MARGIN);
  const sums = { mass: 0, weighted: 0 };
  for (let piece = -1; piece <= last; piece++) {
    const i = Math.min(Math.max(piece, 0), last - 1);
    // The harmonic mean of the bends at the two ends follows the gentler one, where the density falls off a cliff.
    const [left, right] = last > 1 ? [bendAt(Math.max(i, 1)), bendAt(Math.min(i + 1, last - 1))] : [0, 0];
    const meanBend = left * right > 0 ? (2 * left * right) / (left + right) : 0;
    const bend = piece === i ? meanBend : Math.min(meanBend, 0);
    const slope = slopeAfter(i);
    const density = (x: number) =>
      Math.exp(logRatios[i] + (x - nodes[i]) * (slope + bend * (x - nodes[i + 1])) - 0.5 * x * x) /
      Math.sqrt(2 * Math.PI);
    const [from, to] = [piece < 0 ? -reach : nodes[piece], piece === last ? reach : nodes[piece + 1]];
    const [atFrom, atTo] = [piece < 0 ? valueAt(from) : known[piece], piece === last ? valueAt(to) : known[piece + 1]];
    addPiece(sums, density, valueAt, tolerance, from, to, atFrom, atTo);
  }
  return sums.weighted / sums.mass;
}

/** Adds ∫p and ∫Gp over a piece, halving it until G is level there or Simpson's rule agrees with itself. */
function addPiece(
  sums: { mass: number; weighted: number },
  density: (x: number) => number,
  valueAt: (x: number) => number,
  tolerance: number,
  from: number,
  to: number,
  atFrom: number,
  atTo: number,
  knownMiddle?: number,
): void {
  const length = to - from;
  const middle = from + length / 2;
  const [p0, p1, p2, p3, p4] = [from, from + length / 4, middle, to - length / 4, to].map(density);
  const mass = (length / 12) * (p0 + 4 * p1 + 2 * p2 + 4 * p3 + p4);
  if (!(mass * Math.abs(atTo - atFrom) > tolerance / 2)) {
    sums.mass += mass;
    sums.weighted += (mass * (atFrom + atTo)) / 2;
    return;
  }
  const atMiddle = knownMiddle ?? valueAt(middle);
  const [early, late] = [valueAt(from + length / 4), valueAt(to - length / 4)];
  const coarse = (p0 * atFrom + 4 * p2 * atMiddle + p4 * atTo) / (p0 + 4 * p2 + p4);
  const fine = (length / 12) * (p0 * atFrom + 4 * p1 * early + 2 * p2 * atMiddle + 4 * p3 * late + p4 * atTo);
  if (Math.abs(fine - mass * coarse) > tolerance) {
    addPiece(sums, density, valueAt, tolerance, from, middle, atFrom, atMiddle, early);
    addPiece(sums, density, valueAt, tolerance, middle, to, atMiddle, atTo, late);
    return;
  }
  sums.mass += mass;
  sums.weighted += fine;
}
