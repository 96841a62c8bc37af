import type { Family } from "../families/family.js";
import { logDensity } from "../families/family.js";
import type { Point } from "../families/point.js";
import { integrandAt } from "../likelihood/quadrature/effects.js";
import { EXACT, type Integrand } from "../likelihood/quadrature/integrand.js";
import type { Design } from "../model/design.js";
import type { Parameters } from "../model/parameters.js";
import { normalCdf, normalQuantile } from "../numeric/distributions.js";
import { type Grid, hermiteGrid } from "../numeric/grid.js";
import { dotAt } from "../numeric/matrix.js";
import { gaussHermite } from "../numeric/quadrature.js";
import { seededRandom } from "../numeric/random.js";
import { predictorAtNodes } from "./nodes.js";

/** Nodes per dimension by the number of random effects: the usual grid, and one for a row that says much. */
const USUAL = [0, 15, 11, 7, 5, 4];
const FINE = [0, 101, 45, 21, 11, 7];
/** A grid of K nodes follows a posterior until it is K/4 times as precise as when the grid was placed. */
const capacity = ({ axes }: Grid): number => Math.max(axes[0].length / 4, 1.5);

/** Φ⁻¹ of a probability, kept finite where it rounds to 0 or 1. */
export const normalScore = (probability: number): number =>
  normalQuantile(Math.min(Math.max(probability, 1e-16), 1 - 1e-16));

/**
 * Φ⁻¹ P(Y ≤ y | the cluster's earlier rows) for a non-Gaussian model with one grouping factor. For a discrete y the
 * probability is drawn uniformly between P(Y < y) and P(Y ≤ y) (Dunn and Smyth 1996).
 */
export function sequentialResiduals(design: Design, parameters: Parameters, seed?: number): Float64Array {
  const { integrand, order } = integrandAt(design, parameters);
  const { rows } = integrand;
  const random = seededRandom(seed);
  const residuals = new Float64Array(order.length);
  const filter = new GridFilter(integrand);
  for (let cluster = 0; cluster < rows.starts.length - 1; cluster++) {
    for (let row = rows.starts[cluster]; row < rows.starts[cluster + 1]; row++) {
      residuals[order[row]] = normalScore(filter.next(cluster, row, rows.family.discrete ? random.uniform() : 0));
    }
  }
  return residuals;
}

/** Carries a cluster's posterior along its rows, as weights on a grid that is placed again whenever it is outgrown. */
class GridFilter {
  private readonly usual: Grid;
  private readonly fine: Grid;
  private grid: Grid;
  /** The current row's η at each node, with its posterior mean and variance. */
  private readonly etas: Float64Array;
  private mean = 0.5;
  private variance = 0.5;
  /** How much more precise, or how far off centre, the posterior is than when the grid was placed. */
  private growth = 0.5;

  constructor(private readonly integrand: Integrand) {
    const { dimension } = integrand;
    const fewest = dimension < 10 ? 3 : 2;
    this.grid = this.usual = hermiteGrid(dimension, USUAL[dimension] ?? fewest);
    this.fine = hermiteGrid(dimension, FINE[dimension] ?? fewest);
    this.etas = new Float64Array(this.fine.count);
  }

  /** P(Y ≤ y) − `share` × P(Y = y) given the rows before, after which the row is taken in. */
  next(cluster: number, row: number, share: number): number {
    const { integrand } = this;
    const { family, starts } = integrand.rows;
    if (row === starts[cluster] || this.growth > capacity(this.grid)) this.place(cluster, row, this.usual);
    this.describe(row);
    const narrowing = 1 + this.variance * steepness(family, integrand.select(cluster, row));
    if (narrowing > capacity(this.fine)) {
      this.growth = Number.POSITIVE_INFINITY;
      return sharpProbability(family, integrand.point, this.mean, Math.sqrt(this.variance), share);
    }
    if (
      narrowing * this.growth > capacity(this.grid) ||
      (this.grid === this.fine && 2 * narrowing < capacity(this.usual))
    ) {
      this.place(cluster, row, narrowing > capacity(this.usual) ? this.fine : this.usual);
      this.describe(row);
    }
    const point = integrand.select(cluster, row);
    return family.name === "binomial" && point.weight === 1
      ? this.nextTrial(family, point.y, share)
      : this.nextResponse(family, point, share);
  }

  private place(cluster: number, row: number, grid: Grid): void {
    this.integrand.locate(cluster, EXACT, row);
    this.integrand.integrate(cluster, grid, false, row);
    this.grid = grid;
    this.growth = 1;
  }

  private describe(row: number): void {
    const { posterior } = this.integrand;
    const { count } = this.grid;
    const etas = predictorAtNodes(this.integrand, row, count, this.etas);
    const mean = dotAt(posterior, 0, etas, 0, count);
    let variance = 0;
    for (let k = 0; k < count; k++) variance += posterior[k] * (etas[k] - mean) * (etas[k] - mean);
    this.mean = mean;
    this.variance = variance;
  }

  private nextResponse(family: Family, point: Point, share: number): number {
    const { etas } = this;
    const { posterior } = this.integrand;
    const { weight } = point;
    point.clear();
    family.addConstant(point);
    const constant = weight * point.logKernel;
    const isMass = weight === 1 || family.name === "binomial";
    let probability = 0;
    let total = 0;
    for (let k = 0; k < this.grid.count; k++) {
      if (posterior[k] < 1e-14) posterior[k] = 0;
      if (posterior[k] === 0) continue;
      point.eta = etas[k];
      family.evaluate(point);
      const likelihood = Math.exp(constant + weight * point.logKernel);
      probability += posterior[k] * (family.cdf(point) - share * (isMass ? likelihood : massOf(family, point)));
      posterior[k] *= likelihood;
      total += posterior[k];
    }
    this.normalize(total);
    return probability;
  }

  /** A single trial needs only the probability of success. */
  private nextTrial({ link }: Family, y: number, share: number): number {
    const { etas } = this;
    const { posterior } = this.integrand;
    const logit = link.name === "logit";
    let total = 0;
    for (let k = 0; k < this.grid.count; k++) {
      const success = logit ? 1 / (1 + Math.exp(-etas[k])) : link.inverse(etas[k]);
      posterior[k] *= y ? success : 1 - success;
      total += posterior[k];
    }
    this.normalize(total);
    return y ? 1 - share * total : (1 - share) * total;
  }

  /** Also measures how far the weights have narrowed or moved, in the grid's own coordinates. */
  private normalize(total: number): void {
    const { posterior } = this.integrand;
    const { count, axes, coordinates } = this.grid;
    for (let k = 0, inverse = 1 / total; k < count; k++) posterior[k] *= inverse;
    this.growth = total > 1e-280 ? 1 : Number.POSITIVE_INFINITY;
    for (let a = 0; a < axes.length && total > 1e-280; a++) {
      let mean = 0;
      let square = 0;
      for (let k = 0; k < count; k++) {
        const weighted = posterior[k] * coordinates[a * count + k];
        mean += weighted;
        square += weighted * coordinates[a * count + k];
      }
      this.growth = Math.max(this.growth, 1 / Math.max(square - mean * mean, 1e-9), mean * mean);
    }
  }
}

/** The information about η in a response near y: P(Y ≤ y) falls over about one over its square root. */
function steepness(family: Family, { y, weight, dispersion, shape }: Point): number {
  const bounded = family.link.name !== "log";
  const mean = !family.discrete ? y : bounded ? (y * weight + 0.5) / (weight + 1) : y + 1;
  const eta = family.link.apply(mean);
  const slope = (family.link.inverse(eta + 1e-4) - mean) / 1e-4;
  // A skewed density has a side steeper than its variance suggests.
  return (weight * slope * slope) / family.variance(mean, dispersion, shape) + (family.link.name === "logit" ? 0 : 0.5);
}

/** P(Y = y) at the point's η. A prior weight is no part of the distribution, but a number of trials is. */
function massOf(family: Family, point: Point): number {
  if (!family.discrete) return 0;
  const logMass = logDensity(family, point);
  return Math.exp(family.trials ? logMass : logMass / point.weight);
}

/**
 * E G(η), with G = P(Y ≤ y) − share × P(Y = y), when G falls much faster than the posterior of η, here taken as normal.
 * G's fall is itself a distribution over η, so E G = P(η is below a draw from it): a smooth mean over its quantiles.
 */
function sharpProbability(family: Family, point: Point, mean: number, sd: number, share: number): number {
  const at = (eta: number): number => {
    point.eta = eta;
    return family.cdf(point) - share * massOf(family, point);
  };
  const [top, bottom] = [at(mean - 8 * sd), at(mean + 8 * sd)];
  const { nodes, weights } = gaussHermite(5);
  let total = 0;
  for (let k = 0; k < nodes.length; k++) {
    const level = top + (bottom - top) * normalCdf(nodes[k]);
    let z = 0;
    for (let step = 4; step > 1e-3; step /= 2) z += at(mean + z * sd) > level ? step : -step;
    total += weights[k] * normalCdf(z);
  }
  return bottom + (top - bottom) * total;
}
