import type { Family, Point } from "../families/family.js";
import type { Design } from "../mixed/design.js";
import type { Parameters } from "../mixed/parameters.js";
import { integrandAt } from "../mixed/quadrature/effects.js";
import { type Integrand, ROUGH } from "../mixed/quadrature/integrand.js";
import { normalCdf, normalQuantile } from "../numeric/distributions.js";
import { type Grid, gaussHermite, hermiteGrid } from "../numeric/quadrature.js";
import { seededRandom } from "../numeric/random.js";

/** Nodes per dimension, by the number of random effects. */
const NODES = [0, 21, 11, 7, 5, 4];
/** A row with this many times the information of all before it is too sharp for their grid. */
const SHARP = 4;
/** The grid is placed anew when the information has grown by this factor, or the posterior has moved off its centre. */
const STALE = 3;

/** Φ⁻¹ of a probability, kept finite where it rounds to 0 or 1. */
export const normalScore = (probability: number): number =>
  normalQuantile(Math.min(Math.max(probability, 1e-16), 1 - 1e-16));

/**
 * Φ⁻¹ P(Y ≤ y | the cluster's earlier rows) for a non-Gaussian model with one grouping factor. For a discrete y the
 * probability is drawn uniformly between P(Y < y) and P(Y ≤ y) (Dunn and Smyth 1996).
 */
export function sequentialResiduals(design: Design, parameters: Parameters, seed?: number): Float64Array {
  const { integrand, order } = integrandAt(design, parameters);
  const { dimension, rows } = integrand;
  const random = seededRandom(seed);
  const residuals = new Float64Array(order.length);
  const filter = new GridFilter(integrand, hermiteGrid(dimension, NODES[dimension] ?? (dimension < 10 ? 3 : 2)));
  for (let cluster = 0; cluster < rows.starts.length - 1; cluster++) {
    for (let row = rows.starts[cluster]; row < rows.starts[cluster + 1]; row++) {
      residuals[order[row]] = normalScore(filter.next(cluster, row, rows.family.discrete ? random.uniform() : 0));
    }
  }
  return residuals;
}

/** Carries a cluster's posterior along its rows, as weights on a grid that is placed again whenever it is outgrown. */
class GridFilter {
  private readonly etas: Float64Array;
  private growth = 0;

  constructor(
    private readonly integrand: Integrand,
    private readonly grid: Grid,
  ) {
    this.etas = new Float64Array(grid.count);
  }

  /** P(Y ≤ y) − `share` × P(Y = y) given the rows before, after which the row is taken in. */
  next(cluster: number, row: number, share: number): number {
    const { integrand, etas } = this;
    const { dimension, rows } = integrand;
    const { family } = rows;
    const { count } = this.grid;
    if (row === rows.starts[cluster] || this.growth > STALE) {
      integrand.locate(cluster, ROUGH, row);
      integrand.integrate(cluster, this.grid, false, row);
      this.growth = 1;
    }
    const { nodes, posterior } = integrand;
    for (let k = 0; k < count; k++) etas[k] = integrand.predictor[row];
    for (let a = 0; a < dimension; a++) {
      const loading = integrand.loadings.values[row * dimension + a];
      for (let k = 0; k < count; k++) etas[k] += loading * nodes[a * count + k];
    }
    let mean = 0;
    let variance = 0;
    for (let k = 0; k < count; k++) mean += posterior[k] * etas[k];
    for (let k = 0; k < count; k++) variance += posterior[k] * (etas[k] - mean) ** 2;

    const point = integrand.select(cluster, row);
    const { y, weight } = point;
    if (family.name === "binomial" && weight === 1 && variance < 4 * SHARP) return this.nextTrial(family, y, share);
    point.eta = mean;
    family.evaluate(point);
    const steepest = family.name === "binomial" ? weight / 4 : family.discrete ? y : 0;
    const information = Math.max(
      point.curvature * weight,
      Math.min(steepest, y ** 2 / family.variance(y, point.dispersion) || steepest),
    );
    if (information * variance > SHARP) {
      this.growth = Number.POSITIVE_INFINITY;
      return sharpProbability(family, point, mean, Math.sqrt(variance), share);
    }

    const constant = family.logConstant(y, weight, point.dispersion);
    const trials = family.name === "binomial" ? weight : 1;
    let probability = 0;
    let total = 0;
    for (let k = 0; k < count; k++) {
      if (posterior[k] < 1e-14) posterior[k] = 0;
      if (posterior[k] === 0) continue;
      point.eta = etas[k];
      family.evaluate(point);
      const likelihood = Math.exp(constant + weight * point.logKernel);
      probability +=
        posterior[k] * (family.cdf(point) - share * (trials === weight ? likelihood : massOf(family, point)));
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
    for (let k = 0; k < etas.length; k++) {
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
    const { count, dimension, coordinates } = this.grid;
    for (let k = 0, inverse = 1 / total; k < count; k++) posterior[k] *= inverse;
    this.growth = total > 1e-280 ? 1 : Number.POSITIVE_INFINITY;
    for (let a = 0; a < dimension && total > 1e-280; a++) {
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

/** P(Y = y) at the point's η. A prior weight is no part of the distribution, but a number of trials is. */
function massOf(family: Family, point: Point): number {
  if (!family.discrete) return 0;
  const trials = family.name === "binomial" ? point.weight : 1;
  family.evaluate(point);
  return Math.exp(family.logConstant(point.y, trials, point.dispersion) + trials * point.logKernel);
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
