import type { Family } from "../../families/family.js";
import { affordableNodes } from "../../likelihood/clustered/node-limits.js";
import { placeGrids } from "../../likelihood/quadrature/effects.js";
import { Integrand } from "../../likelihood/quadrature/integrand.js";
import type { Clusters } from "../../model/clusters.js";
import type { Design } from "../../model/design.js";
import type { Parameters } from "../../model/parameters.js";
import { asColumn, gatherRows } from "../../numeric/columns.js";
import { hermiteGrid } from "../../numeric/grid.js";
import { NodeLadder } from "../../numeric/ladder.js";
import { take, takeRows, times, withRoom, zeros } from "../../numeric/matrix.js";
import { predictorAtNodes } from "../../residuals/nodes.js";
import type { LinearPredictor } from "./linear-predictor.js";

/** The integrands of some rows, which are copied once: η and the loadings go straight to their places. */
export function sortedIntegrand(
  { y, weights, zero }: Pick<Design, "y" | "weights" | "zero">,
  parameters: Parameters,
  family: Family,
  { order, starts }: Clusters,
  { predictor, loadings }: LinearPredictor,
): Integrand {
  const rows = {
    family,
    starts,
    y: take(y, order),
    weights: weights && take(weights, order),
    fixed: zeros(order.length, 0),
    random: [],
    zero: zero && { fixed: takeRows(zero.fixed, order), random: [] },
  };
  const integrand = new Integrand(rows, 0, loadings.columns);
  gatherRows(asColumn(predictor), order, integrand.predictor);
  gatherRows(loadings, order, integrand.loadings.values);
  if (rows.zero) times(rows.zero.fixed, parameters.zero, undefined, integrand.zeroLogits);
  integrand.point.dispersion = Math.exp(parameters.dispersion[0] ?? 0);
  return integrand;
}

const MOST_NODES = 729;

/** The clusters' posteriors on quadrature nodes, which make a non-Gaussian model's scores exact. */
export class PosteriorGrid {
  private readonly ladder: NodeLadder;
  private etas: Float64Array = new Float64Array(0);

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
      integrand.logIntegral(cluster, hermiteGrid(dimension, count)),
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
    this.etas = withRoom(this.etas, count);
    return predictorAtNodes(this.integrand, row, count, this.etas);
  }
}
