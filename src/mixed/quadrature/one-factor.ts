import { InputError } from "../../errors.js";
import { constantTerm } from "../../families/constant.js";
import { limits } from "../../limits.js";
import { differenceInformation } from "../../numeric/information.js";
import { integrationTolerance, NodeLadder } from "../../numeric/ladder.js";
import type { Position } from "../../numeric/optimizer.js";
import { hermiteGrid } from "../../numeric/quadrature.js";
import { largestCluster } from "../clusters.js";
import type { IntegratedLikelihood, Integration } from "../likelihood.js";
import { type Layout, unpack } from "../parameters.js";
import { PrincipalAxes } from "./axes.js";
import { type ClusteredRows, EXACT, Integrand, ROUGH } from "./integrand.js";
import { NodeMotion } from "./node-motion.js";
import { PosteriorScores } from "./scores.js";

/** The correction to the value is measured when refining, and must still hold at the optimum. */
export const REFINE_WITHIN = 0.1;

/** The most nodes for one cluster that keep a pass to seconds, and its buffers to a gigabyte or so. */
export function affordableNodes(starts: Int32Array): number {
  const rows = starts[starts.length - 1];
  return Math.min(limits.nodesPerCluster, Math.max(2500, 3e8 / rows), Math.max(25, 1e8 / largestCluster(starts)));
}

/** What is decided from all the clusters, and holds for any part of them. */
export interface Plan {
  nodes: "auto" | number;
  mostNodes: number;
  clusters: number;
}

export interface QuadratureRows extends ClusteredRows {
  layout: Layout;
}

/** The nodes in use, in a form that sums over parts. */
export interface NodeReport extends Omit<Integration, "description"> {
  range: [number, number];
  dimension: number;
}

export function planQuadrature({ starts, random }: ClusteredRows, asked: "auto" | number): Plan {
  const dimension = random[0].columns;
  const mostNodes = affordableNodes(starts);
  if (asked !== "auto" && (asked > limits.nodesPerDimension || asked ** dimension > limits.nodesPerCluster)) {
    throw new InputError(
      `${asked} nodes for each of ${dimension} random effects is too many. The limits are ${limits.nodesPerDimension} for each effect and ${limits.nodesPerCluster} in all.`,
    );
  }
  const fewer = 3 ** dimension <= mostNodes ? 3 : 1;
  return {
    nodes: asked === "auto" && 5 ** dimension > mostNodes ? fewer : asked,
    mostNodes,
    clusters: starts.length - 1,
  };
}

/** The likelihood of a non-Gaussian model with one grouping factor, or of some of its clusters. */
export function oneFactorQuadrature(
  rows: QuadratureRows,
  plan: Plan,
): IntegratedLikelihood & { summary(): NodeReport } {
  return plan.nodes === "auto" ? new RefinedQuadrature(rows, plan) : new FixedQuadrature(rows, plan.nodes);
}

export function integrationOf(parts: NodeReport[]): Integration {
  const counts = parts.flatMap(({ range }) => range);
  const range: [number, number] = [Math.min(...counts), Math.max(...counts)];
  const description = range[1] === 1 ? "Laplace approximation" : describeNodes(range, parts[0].dimension);
  if (parts[0].error === undefined) return { description };
  const sum = (name: "error" | "correction") => parts.reduce((total, part) => total + (part[name] ?? 0), 0);
  return { description, error: sum("error"), correction: sum("correction") };
}

abstract class Quadrature {
  protected readonly integrand: Integrand;
  protected readonly scores: PosteriorScores;
  private readonly constant: ReturnType<typeof constantTerm>;

  constructor(protected readonly rows: QuadratureRows) {
    this.integrand = new Integrand(rows);
    this.scores = new PosteriorScores(this.integrand, rows.layout);
    this.constant = constantTerm(rows.family, rows.y, rows.weights);
  }

  abstract summary(): NodeReport;

  integration(): Integration {
    return integrationOf([this.summary()]);
  }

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
class FixedQuadrature extends Quadrature implements IntegratedLikelihood {
  readonly noise = 1e-6;
  private readonly motion = new NodeMotion(this.integrand, this.rows.layout);

  constructor(
    rows: QuadratureRows,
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
    return { range: [this.count, this.count], dimension: this.integrand.dimension };
  }
}

/** Each cluster on as many nodes as it needs, maximized by Newton's method. */
class RefinedQuadrature extends Quadrature implements IntegratedLikelihood {
  readonly newton = true;
  readonly refineWithin = REFINE_WITHIN;
  noise = 0.01;
  private readonly ladder: NodeLadder;
  private readonly axes = new PrincipalAxes(this.integrand);
  /** Each cluster's log integral in the last pass. */
  private readonly values = new Float64Array(this.rows.starts.length - 1);

  constructor(
    rows: QuadratureRows,
    private readonly plan: Plan,
  ) {
    super(rows);
    const { dimension } = this.integrand;
    // In one dimension a row costs more than its nodes, and a closer first optimum saves refining twice.
    const first = dimension > 1 ? 5 : plan.clusters < 1000 ? 11 : 5;
    this.ladder = new NodeLadder(rows.starts.length - 1, dimension, first, plan.mostNodes);
  }

  evaluate(point: Float64Array, gradient: Float64Array): number {
    this.scores.clear();
    return this.pass(point, gradient, (cluster) => {
      if (!this.integrand.locate(cluster, ROUGH)) return Number.NaN;
      this.axes.turn(cluster);
      const value = this.onPlacedNodes(cluster, gradient);
      this.scores.addInformation(cluster);
      this.values[cluster] = value;
      return value;
    });
  }

  private onPlacedNodes(cluster: number, gradient: Float64Array): number {
    const value = this.integrand.integrate(cluster, this.axes.grid(cluster, this.ladder.count(cluster)), true);
    this.scores.addGradient(cluster, gradient);
    return value;
  }

  /** Differences for the zero part and the dispersion spare each family its second derivatives in them. */
  information(position: Position): Promise<Float64Array> {
    const { zero, dispersion } = this.rows.layout;
    const others = [zero, dispersion].flatMap(({ at, size }) => Array.from({ length: size }, (_, i) => at + i));
    const evaluate = (point: Float64Array, gradient: Float64Array) =>
      this.pass(point, gradient, (cluster) => this.onPlacedNodes(cluster, gradient));
    return differenceInformation(evaluate, position, others, this.scores.information());
  }

  refine({ value }: Position): boolean {
    const { integrand, ladder, axes } = this;
    const clusters = this.rows.starts.length - 1;
    // The same error moves the estimates by more standard errors when clusters are few, and costs little to remove.
    const tolerance = (integrationTolerance(value) * clusters) / (this.plan.clusters + 500);
    // An error e in each cluster moves the estimates by about e √clusters standard errors, so they need fewer nodes.
    const slack = Math.min(2e-5 * Math.min(1, this.plan.clusters / 1000), 1.5e-4 / Math.sqrt(this.plan.clusters));
    let located = -1;
    const logIntegral = (cluster: number, count: number): number => {
      // No cluster stays on five nodes, so that value only shows how fast the error falls.
      if (count === 5 && ladder.count(cluster) === 5) return this.values[cluster];
      // The correction holds for one placing of the grid, so that is first brought to where later passes will find it.
      if (cluster !== located && integrand.locate(cluster, ROUGH)) {
        axes.turn(cluster);
        axes.choose(cluster);
      }
      located = cluster;
      return integrand.integrate(cluster, axes.grid(cluster, count), false);
    };
    const raised = ladder.refine(tolerance, logIntegral, slack);
    this.noise = Math.max(integrationTolerance(value), ladder.error || 0) / 2;
    return raised || integrand.dimension > 1;
  }

  summary(): NodeReport {
    const { ladder, integrand } = this;
    return {
      range: ladder.range(),
      dimension: integrand.dimension,
      error: ladder.error,
      correction: ladder.correction,
    };
  }
}

export function describeNodes([fewest, most]: [number, number], dimension: number): string {
  const range = fewest === most ? most : `${fewest} to ${most}`;
  return `adaptive quadrature, ${range} nodes${dimension > 1 ? ` in each of ${dimension} dimensions` : ""}`;
}
