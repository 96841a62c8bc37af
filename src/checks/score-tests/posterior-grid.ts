// The checks' only door into the integration of a cluster's effects.
import { InputError } from "../../errors.js";
import { DISPERSION, MEAN, type Point, ZERO } from "../../families/point.js";
import { EXACT, Integrand } from "../../likelihood/quadrature/integrand.js";
import { affordableNodes } from "../../likelihood/quadrature/nodes.js";
import { hermiteGrid } from "../../numeric/grid.js";
import { NodeLadder } from "../../numeric/ladder.js";
import { zeros } from "../../numeric/matrix.js";
import type { SortedRows } from "./sorted-rows.js";

/** A cluster gets at most this many nodes, or three for each effect if that is more. */
const MOST_NODES = 729;
/** A score's sampling error grows as the root of the number of clusters, and so may its integration error, at this rate. */
const TOLERANCE = 0.002;

/** A node with less of the posterior than this is passed over, where it would cost a call of the family. */
export const NEGLIGIBLE_WEIGHT = 1e-7;

function integrandOf({ family, starts, y, weights, censoring, predictors, dimension, shape }: SortedRows): Integrand {
  const none = { fixed: zeros(y.length, 0), random: [] };
  const [mean, dispersion, zero] = [MEAN, DISPERSION, ZERO].map((k) => predictors.find(({ place }) => place === k));
  const integrand = new Integrand({ family, starts, y, weights, censoring, ...none, zero: zero && none }, 0, dimension);
  integrand.predictor.set(mean?.predictor ?? []);
  integrand.loadings.values.set(mean?.loadings.values ?? []);
  integrand.zeroLogits?.set(zero?.predictor ?? []);
  integrand.point.logDispersion = dispersion?.predictor[0] ?? 0;
  integrand.point.shape = shape;
  return integrand;
}

/** The clusters' posteriors on quadrature nodes, which make a non-Gaussian model's scores exact. */
export class PosteriorGrid {
  /** Of the cluster last integrated: its number of nodes, and coordinate a of node k at a × count + k. */
  count = 0;
  nodes: Float64Array = new Float64Array(0);
  /** The nodes' posterior weights. */
  posterior = this.nodes;
  /** If they were asked for: the weighted score and curvature in η of its j-th row at node k, at j × count + k. */
  scores = this.nodes;
  curvatures = this.nodes;
  private readonly integrand: Integrand;
  private ladder: NodeLadder | undefined;

  /** Finds the clusters' modes. `describe` names a cluster whose search fails. */
  constructor(
    readonly rows: SortedRows,
    describe: (cluster: number) => string,
  ) {
    this.integrand = integrandOf(rows);
    for (let cluster = 0; cluster < rows.starts.length - 1; cluster++) {
      if (!this.integrand.locate(cluster, EXACT))
        throw new InputError(`the effects of ${describe(cluster)} could not be found`);
    }
  }

  /** A cluster's mode, and by rows the vectors whose outer products sum to the inverse curvature there. */
  normalApproximation(cluster: number): { mode: Float64Array; root: Float64Array } {
    const { modes, roots, dimension: size } = this.integrand;
    return {
      mode: modes.subarray(cluster * size, (cluster + 1) * size),
      root: roots.subarray(cluster * size * size, (cluster + 1) * size * size),
    };
  }

  /** Integrates one cluster, on so many nodes for each effect or else on enough. Returns its log-likelihood, up to a constant. */
  integrate(cluster: number, derivatives: boolean, nodes = this.nodeCounts().count(cluster)): number {
    const { integrand } = this;
    const grid = hermiteGrid(integrand.dimension, nodes);
    const value = integrand.integrate(cluster, grid, derivatives);
    this.count = grid.count;
    this.nodes = integrand.nodes;
    this.posterior = integrand.posterior;
    [this.scores] = integrand.sums.scores;
    [this.curvatures] = integrand.sums.curvatures;
    return value;
  }

  /** Integrates each cluster in turn, and visits it with the range of its rows and its number of nodes. */
  sweep(visit: (cluster: number, from: number, to: number, count: number) => void, derivatives = false): void {
    const { starts } = this.rows;
    for (let cluster = 0; cluster < starts.length - 1; cluster++) {
      this.integrate(cluster, derivatives);
      visit(cluster, starts[cluster], starts[cluster + 1], this.count);
    }
  }

  /** Points the family at a row of the cluster last integrated, with the effects of one of its nodes. */
  aim(row: number, node: number): Point {
    return this.rows.aim(row, this.nodes, node, this.count);
  }

  /** Its η alone. */
  etaAt(row: number, node: number): number {
    const { predictor, loadings } = this.rows.predictors[0];
    const { columns, values } = loadings;
    let eta = predictor[row];
    for (let a = 0; a < columns; a++) eta += values[row * columns + a] * this.nodes[a * this.count + node];
    return eta;
  }

  private nodeCounts(): NodeLadder {
    if (this.ladder) return this.ladder;
    const { integrand } = this;
    const { dimension, starts } = this.rows;
    const most = Math.min(affordableNodes(starts), Math.max(MOST_NODES, 3 ** dimension));
    this.ladder = new NodeLadder(starts.length - 1, dimension, 5, most);
    this.ladder.refine(TOLERANCE * Math.sqrt(starts.length - 1), (cluster, count) =>
      integrand.logIntegral(cluster, hermiteGrid(dimension, count)),
    );
    return this.ladder;
  }
}
