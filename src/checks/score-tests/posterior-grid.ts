// The checks' only door into the integration of a cluster's effects.
import { InputError } from "../../errors.js";
import type { Point } from "../../families/point.js";
import { familyIntegrand, wholeClusters } from "../../likelihood/clustered/histories.js";
import type { Integrand } from "../../likelihood/clustered/integrand.js";
import { affordableNodes } from "../../likelihood/clustered/node-limits.js";
import type { ResponseTerm } from "../../likelihood/terms/response.js";
import { mapBlocks } from "../../model/blocks.js";
import { hermiteGrid } from "../../numeric/grid.js";
import { NodeLadder } from "../../numeric/ladder.js";
import { identity, withRoom, zeros } from "../../numeric/matrix.js";
import type { SortedRows } from "./sorted-rows.js";

/** A cluster gets at most this many nodes, or three for each effect if that is more. */
const MOST_NODES = 729;
/** A score's sampling error grows as the root of the number of clusters, and so may its integration error, at this rate. */
const TOLERANCE = 0.002;

/** A node with less of the posterior than this is passed over, where it would cost a call of the family. */
export const NEGLIGIBLE_WEIGHT = 1e-7;

/** The Newton decrement at which a mode is found. It places a grid well, whatever the order of the rows. */
const FOUND = 1e-10;

/** The rows as a model whose predictors are all offsets, with Λ = I. Its parameters are the shape, then Λ's diagonal. */
function integrandOf({ family, starts, y, weights, censoring, predictors, dimension, shape }: SortedRows): Integrand {
  const [mean, ...others] = predictors.map(({ name, predictor, loadings }) => ({
    name,
    fixed: zeros(y.length, 0),
    offset: predictor,
    random: loadings.columns > 0 || name === "fixed" ? [loadings] : [],
  }));
  const rows = {
    family,
    y,
    weights,
    censoring,
    ...mean,
    ...Object.fromEntries(others.map((each) => [each.name, each])),
  };
  const diagonal = [...Array(dimension).keys()];
  const places = {
    ...mapBlocks((block) => ({ at: 0, size: block === "shape" ? shape.length : 0 })),
    size: shape.length + dimension,
    group: 0,
    factor: { at: shape.length, size: dimension, effects: dimension, rows: diagonal, columns: diagonal },
    effects: { at: 0, size: dimension },
  };
  const integrand = familyIntegrand(rows, places, wholeClusters(starts));
  integrand.set(Float64Array.from([...shape, ...diagonal.map(() => 1)]));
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
  /** Where each cluster's grid was placed. */
  private readonly placements: Float64Array;
  private readonly everyDirection: Float64Array;
  private ladder: NodeLadder | undefined;

  /** Finds the clusters' modes. `describe` names a cluster whose search fails. */
  constructor(
    readonly rows: SortedRows,
    describe: (cluster: number) => string,
  ) {
    const integrand = integrandOf(rows);
    this.integrand = integrand;
    this.placements = integrand.grid.storage(integrand.histories);
    this.everyDirection = identity(rows.dimension).values;
    for (let cluster = 0; cluster < integrand.histories; cluster++) {
      if (!integrand.place(cluster, FOUND))
        throw new InputError(`the effects of ${describe(cluster)} could not be found`);
      integrand.grid.save(this.placements, cluster);
    }
  }

  /**
   * A cluster's mode, and by rows the vectors whose outer products sum to the inverse curvature there. They last until
   * the next call on this grid.
   */
  normalApproximation(cluster: number): { mode: Float64Array; root: Float64Array } {
    const { grid, modes } = this.integrand;
    grid.restore(this.placements, cluster);
    return { mode: modes.subarray(cluster * grid.dimension, (cluster + 1) * grid.dimension), root: grid.root };
  }

  /** Selects a cluster. A direction that its rows say nothing about gets nodes too, since a contrast may depend on it. */
  private place(cluster: number): void {
    const { integrand } = this;
    integrand.placeAsBefore(cluster, this.placements);
    if (integrand.grid.active < integrand.grid.dimension) integrand.grid.widen(this.everyDirection);
  }

  /** Integrates one cluster, on so many nodes for each effect or else on enough. Returns its log-likelihood, up to a constant. */
  integrate(cluster: number, derivatives: boolean, nodes = this.nodeCounts().count(cluster)): number {
    const { integrand } = this;
    const { grid } = integrand;
    this.place(cluster);
    const value = integrand.integrate(hermiteGrid(grid.active, nodes), derivatives ? 1 : 0);
    const { count, dimension, mode, points } = grid;
    grid.findPoints();
    this.count = count;
    this.nodes = withRoom(this.nodes, dimension * count);
    for (let a = 0, at = 0; a < dimension; a++)
      for (let k = 0; k < count; k++, at++) this.nodes[at] = mode[a] + points[count + at];
    this.posterior = grid.posterior;
    const term = integrand.terms[0] as ResponseTerm;
    this.scores = term.scoresOf(0);
    this.curvatures = term.curvaturesOf(0, 0);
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
    let placed = -1;
    this.ladder.refine(TOLERANCE * Math.sqrt(starts.length - 1), (cluster, count) => {
      if (cluster !== placed) this.place(cluster);
      placed = cluster;
      return integrand.integrate(hermiteGrid(integrand.grid.active, count));
    });
    return this.ladder;
  }
}
