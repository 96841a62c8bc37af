import type { Family } from "../families/family.js";
import type { Clusters } from "../mixed/clusters.js";
import type { Design } from "../mixed/design.js";
import type { Parameters } from "../mixed/parameters.js";
import { placeGrids } from "../mixed/quadrature/effects.js";
import { Integrand } from "../mixed/quadrature/integrand.js";
import { affordableNodes } from "../mixed/quadrature/one-factor.js";
import { NodeLadder } from "../numeric/ladder.js";
import { identity, type Matrix, take, takeRows, zeros } from "../numeric/matrix.js";
import { hermiteGrid } from "../numeric/quadrature.js";

/** Rows in the data's order with η = `predictor` + `loadings`·v, where each cluster's v is standard normal. */
export interface Linear {
  predictor: Float64Array;
  loadings: Matrix;
}

export function sortedIntegrand(
  { y, weights, zero }: Pick<Design, "y" | "weights" | "zero">,
  parameters: Parameters,
  family: Family,
  { order, starts }: Clusters,
  { predictor, loadings }: Linear,
): Integrand {
  const integrand = new Integrand({
    family,
    starts,
    y: take(y, order),
    weights: weights && take(weights, order),
    fixed: zeros(order.length, 0),
    offset: take(predictor, order),
    random: [takeRows(loadings, order)],
    zero: zero && takeRows(zero, order),
  });
  integrand.set({ ...parameters, factors: [identity(loadings.columns)] });
  return integrand;
}

const MOST_NODES = 729;

/** The clusters' posteriors on quadrature nodes, which make a non-Gaussian model's scores exact. */
export class PosteriorGrid {
  private readonly ladder: NodeLadder;
  private etas = new Float64Array(0);

  constructor(
    readonly integrand: Integrand,
    levels: string[],
  ) {
    const { dimension, rows } = integrand;
    placeGrids(integrand, levels);
    const most = Math.min(affordableNodes(rows.starts), Math.max(MOST_NODES, 3 ** dimension));
    this.ladder = new NodeLadder(levels.length, dimension, 5, most);
    // A score's sampling error grows as the root of the number of clusters, and so may its integration error.
    this.ladder.refine(0.002 * Math.sqrt(levels.length), (cluster, count) =>
      integrand.integrate(cluster, hermiteGrid(dimension, count), false),
    );
  }

  /** Visits each cluster with its nodes, weights and rows' derivatives in the integrand. */
  sweep(visit: (cluster: number, from: number, to: number, count: number) => void, derivatives = true): void {
    const { integrand, ladder } = this;
    const { starts } = integrand.rows;
    for (let cluster = 0; cluster < starts.length - 1; cluster++) {
      const grid = hermiteGrid(integrand.dimension, ladder.count(cluster));
      integrand.integrate(cluster, grid, derivatives);
      visit(cluster, starts[cluster], starts[cluster + 1], grid.count);
    }
  }

  /** A row's η at each node of the cluster being visited. The array is reused. */
  predictorAt(row: number, count: number): Float64Array {
    if (this.etas.length < count) this.etas = new Float64Array(count);
    const { etas } = this;
    const { dimension, nodes, predictor, loadings } = this.integrand;
    for (let k = 0; k < count; k++) etas[k] = predictor[row];
    for (let a = 0; a < dimension; a++) {
      const loading = loadings.values[row * dimension + a];
      for (let k = 0; k < count; k++) etas[k] += loading * nodes[a * count + k];
    }
    return etas;
  }

  /** The posterior means of each row's score and curvature, and of each cluster's v. */
  means(): { scores: Float64Array; curvatures: Float64Array; effects: Float64Array } {
    const { integrand } = this;
    const { dimension, sums } = integrand;
    const scores = new Float64Array(integrand.predictor.length);
    const curvatures = new Float64Array(scores.length);
    const effects = new Float64Array(integrand.modes.length);
    this.sweep((cluster, from, to, count) => {
      const { posterior, nodes } = integrand;
      for (let row = from; row < to; row++) {
        scores[row] = weightedSum(posterior, sums.scores, (row - from) * count, count);
        curvatures[row] = weightedSum(posterior, sums.curvatures, (row - from) * count, count);
      }
      for (let a = 0; a < dimension; a++)
        effects[cluster * dimension + a] = weightedSum(posterior, nodes, a * count, count);
    });
    return { scores, curvatures, effects };
  }
}

export function weightedSum(weights: Float64Array, values: Float64Array, at: number, count: number): number {
  let total = 0;
  for (let k = 0; k < count; k++) total += weights[k] * values[at + k];
  return total;
}
