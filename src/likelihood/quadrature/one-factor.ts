import { constantTerm } from "../../families/constant.js";
import { indexesOf, type Layout, unpack, unpackFactor } from "../../model/parameters.js";
import type { Shard } from "../../model/shard.js";
import { hermiteGrid } from "../../numeric/grid.js";
import { differenceInformation } from "../../numeric/information.js";
import { integrationTolerance } from "../../numeric/ladder.js";
import { multiply, transpose } from "../../numeric/matrix.js";
import type { Position } from "../../numeric/objective.js";
import type { Summand } from "../../threads/sum.js";
import type { Integration } from "../integration.js";
import { type Allowance, ClusterAxes } from "./axes.js";
import { EXACT, Integrand, ROUGH } from "./integrand.js";
import { NodeMotion } from "./node-motion.js";
import { PosteriorScores } from "./scores.js";

/** The correction to the value is measured when refining, and must still hold at the optimum. */
const REFINE_WITHIN = 0.1;

/** The relative change in an SD that leaves the nodes as good as they were. */
const NEAR = 0.05;

/** What is decided from all the clusters, and holds for any part of them. */
export interface Plan {
  nodes: "auto" | number;
  mostNodes: number;
  clusters: number;
}

/** The nodes in use, in a form that sums over parts. */
export interface NodeReport extends Omit<Integration, "description"> {
  range: [number, number];
}

abstract class Quadrature {
  protected readonly integrand: Integrand;
  protected readonly scores: PosteriorScores;
  private readonly constant: ReturnType<typeof constantTerm>;

  constructor(protected readonly rows: Shard) {
    this.integrand = new Integrand(rows);
    this.scores = new PosteriorScores(this.integrand, rows.layout);
    this.constant = constantTerm(rows.family, rows.y, rows.weights);
  }

  abstract summary(): NodeReport;

  /** One pass over the clusters. `visit` returns a cluster's log integral, having added to the gradient. */
  protected pass(point: Float64Array, gradient: Float64Array, visit: (cluster: number) => number): number {
    const { layout, starts } = this.rows;
    this.integrand.set(unpack(layout, point));
    const constant = this.constant(this.integrand.point.dispersion);
    gradient.fill(0);
    if (layout.dispersion.size) gradient[layout.dispersion.at] = constant.score;
    let total = constant.value;
    for (let cluster = 0; cluster < starts.length - 1 && Number.isFinite(total); cluster++) total += visit(cluster);
    return total;
  }
}

/** The same number of nodes for every cluster, with the gradient of that very approximation. */
export class FixedQuadrature extends Quadrature implements Summand<NodeReport> {
  readonly noise = 1e-6;
  private readonly motion = new NodeMotion(this.integrand, this.rows.layout);

  constructor(
    rows: Shard,
    private readonly count: number,
  ) {
    super(rows);
  }

  evaluate(point: Float64Array, gradient: Float64Array): number {
    const { integrand } = this;
    const grid = hermiteGrid(integrand.dimension, this.count);
    return this.pass(point, gradient, (cluster) => {
      if (!integrand.locate(cluster, EXACT)) return Number.NaN;
      const value = integrand.integrate(cluster, grid, true);
      this.scores.addGradient(cluster, gradient);
      this.motion.add(cluster, grid, gradient);
      return value;
    });
  }

  summary(): NodeReport {
    return { range: [this.count, this.count] };
  }
}

/** Each cluster on as many nodes as it needs, maximized by Newton's method. */
export class RefinedQuadrature extends Quadrature implements Summand<NodeReport> {
  readonly newton = true;
  readonly refineWithin = REFINE_WITHIN;
  /** Until the nodes are refined, the value follows the gradient only roughly. */
  noise: number;
  private refinedAt: Float64Array | undefined;
  private readonly axes: ClusterAxes;

  constructor(
    rows: Shard,
    private readonly plan: Plan,
  ) {
    super(rows);
    this.noise = 0.01 + 1e-3 * plan.clusters;
    // In one dimension a row costs more than its nodes, and a closer first optimum saves refining twice.
    const first = this.integrand.dimension === 1 && plan.clusters < 1000 ? 11 : 5;
    this.axes = new ClusterAxes(this.integrand, first, plan.mostNodes);
  }

  evaluate(point: Float64Array, gradient: Float64Array): number {
    this.scores.clear();
    return this.pass(point, gradient, (cluster) => {
      if (!this.place(cluster)) return Number.NaN;
      const value = this.integrand.integrate(cluster, this.axes.grid(cluster), true);
      this.scores.addBoth(cluster, gradient);
      return value;
    });
  }

  private place(cluster: number): boolean {
    const found = this.integrand.locate(cluster, ROUGH);
    if (found) this.axes.turn(cluster);
    return found;
  }

  /** Differences for the zero part and the dispersion spare each family its second derivatives in them. */
  information(position: Position): Promise<Float64Array> {
    const { zero, dispersion } = this.rows.layout;
    const others = [zero, dispersion].flatMap(indexesOf);
    const evaluate = (point: Float64Array, gradient: Float64Array) =>
      this.pass(point, gradient, (cluster) => {
        const value = this.integrand.integrate(cluster, this.axes.grid(cluster), true);
        this.scores.addGradient(cluster, gradient);
        return value;
      });
    return differenceInformation(evaluate, position, others, this.scores.information());
  }

  refine({ point, value }: Position): boolean {
    const { axes, refinedAt } = this;
    if (refinedAt && isNear(this.rows.layout, refinedAt, point)) return false;
    this.refinedAt = point;
    const allowance = allowanceOf(value, this.plan.clusters, this.integrand.dimension);
    let raised = false;
    axes.clear();
    for (let cluster = 0; cluster < this.rows.starts.length - 1; cluster++) {
      // The correction holds for one placing of the grid, so that is first brought to where later passes will find it.
      if (this.place(cluster) && axes.refine(cluster, allowance)) raised = true;
    }
    this.noise = Math.max(integrationTolerance(value), axes.error || 0) / 2;
    return raised;
  }

  summary(): NodeReport {
    const { error, correction } = this.axes;
    return { range: this.axes.range(), error, correction };
  }
}

/**
 * An error e in each cluster moves the estimates by about e √clusters standard errors, so they need fewer nodes than the
 * value does. With few clusters it moves them further still, and in one or two dimensions costs little to remove.
 */
function allowanceOf(logLik: number, clusters: number, dimension: number): Allowance {
  const few = dimension < 3 ? 500 : 100;
  return {
    tolerance: integrationTolerance(logLik) / (clusters + few),
    slack: Math.min((1e-5 * clusters) / few, 1.5e-4 / Math.sqrt(clusters)) / Math.min(dimension, 2),
  };
}

/** Whether nodes chosen at one point serve at another. Near the boundary, Λ can move far while D = ΛΛᵀ stays. */
function isNear(layout: Layout, ...points: [Float64Array, Float64Array]): boolean {
  const { at, size, effects: q } = layout.factors[0];
  const [before, after] = points.map((point) => {
    const factor = unpackFactor(layout.factors[0], point);
    return multiply(factor, transpose(factor)).values;
  });
  const sd = (a: number) => Math.sqrt(before[a * q + a]) + 0.1;
  return (
    after.every((entry, k) => Math.abs(entry - before[k]) < 2 * NEAR * sd(k % q) * sd(Math.floor(k / q))) &&
    points[0].every((value, i) => (i >= at && i < at + size) || Math.abs(points[1][i] - value) < 2 * NEAR)
  );
}
