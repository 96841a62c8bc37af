import { InputError } from "../../errors.js";
import { constantTerm } from "../../families/constant.js";
import { limits } from "../../limits.js";
import { differenceInformation } from "../../numeric/information.js";
import { integrationTolerance, NodeLadder } from "../../numeric/ladder.js";
import type { Position } from "../../numeric/optimizer.js";
import { hermiteGrid } from "../../numeric/quadrature.js";
import { largestCluster } from "../clusters.js";
import type { IntegratedLikelihood, Integration } from "../likelihood.js";
import { unpack } from "../parameters.js";
import type { Standard } from "../standard.js";
import { EXACT, Integrand, ROUGH } from "./integrand.js";
import { NodeMotion } from "./node-motion.js";
import { PosteriorScores } from "./scores.js";

/** The most nodes for one cluster that keep a pass to seconds, and its buffers to a gigabyte or so. */
export function affordableNodes(starts: Int32Array): number {
  const rows = starts[starts.length - 1];
  return Math.min(limits.nodesPerCluster, Math.max(2500, 3e8 / rows), Math.max(25, 1e8 / largestCluster(starts)));
}

/** The likelihood of a non-Gaussian model with one grouping factor. */
export function oneFactorQuadrature(standard: Standard, nodes: "auto" | number): IntegratedLikelihood {
  const dimension = standard.random[0].columns;
  const most = affordableNodes(standard.starts);
  if (nodes === "auto") {
    return 5 ** dimension <= most
      ? new RefinedQuadrature(standard, most)
      : new FixedQuadrature(standard, 3 ** dimension <= most ? 3 : 1);
  }
  if (nodes > limits.nodesPerDimension || nodes ** dimension > limits.nodesPerCluster) {
    throw new InputError(
      `${nodes} nodes for each of ${dimension} random effects is too many. The limits are ${limits.nodesPerDimension} for each effect and ${limits.nodesPerCluster} in all.`,
    );
  }
  return new FixedQuadrature(standard, nodes);
}

abstract class Quadrature {
  protected readonly integrand: Integrand;
  protected readonly scores: PosteriorScores;
  private readonly constant: ReturnType<typeof constantTerm>;

  constructor(protected readonly standard: Standard) {
    this.integrand = new Integrand(standard);
    this.scores = new PosteriorScores(this.integrand, standard.layout);
    this.constant = constantTerm(standard.family, standard.y, standard.weights);
  }

  /** One pass over the clusters. `visit` returns a cluster's log integral, having added to the gradient. */
  protected pass(point: Float64Array, gradient: Float64Array, visit: (cluster: number) => number): number {
    const { layout, starts } = this.standard;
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
  private readonly motion = new NodeMotion(this.integrand, this.standard.layout);

  constructor(
    standard: Standard,
    private readonly count: number,
  ) {
    super(standard);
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

  integration(): Integration {
    const { count, integrand } = this;
    return { description: count === 1 ? "Laplace approximation" : describeNodes([count, count], integrand.dimension) };
  }
}

/** Each cluster on as many nodes as it needs, maximized by Newton's method. */
class RefinedQuadrature extends Quadrature implements IntegratedLikelihood {
  readonly newton = true;
  noise = 0.01;
  private readonly ladder: NodeLadder;

  constructor(standard: Standard, mostNodes: number) {
    super(standard);
    this.ladder = new NodeLadder(standard.starts.length - 1, this.integrand.dimension, 5, mostNodes);
  }

  evaluate(point: Float64Array, gradient: Float64Array): number {
    this.scores.clear();
    return this.pass(point, gradient, (cluster) => {
      if (!this.integrand.locate(cluster, ROUGH)) return Number.NaN;
      const value = this.onPlacedNodes(cluster, gradient);
      this.scores.addInformation(cluster);
      return value;
    });
  }

  private onPlacedNodes(cluster: number, gradient: Float64Array): number {
    const { integrand } = this;
    const value = integrand.integrate(cluster, hermiteGrid(integrand.dimension, this.ladder.count(cluster)), true);
    this.scores.addGradient(cluster, gradient);
    return value;
  }

  /** Differences for the zero part and the dispersion spare each family its second derivatives in them. */
  information(position: Position): Promise<Float64Array> {
    const { zero, dispersion } = this.standard.layout;
    const others = [zero, dispersion].flatMap(({ at, size }) => Array.from({ length: size }, (_, i) => at + i));
    const evaluate = (point: Float64Array, gradient: Float64Array) =>
      this.pass(point, gradient, (cluster) => this.onPlacedNodes(cluster, gradient));
    return differenceInformation(evaluate, position, others, this.scores.information());
  }

  refine({ value }: Position): boolean {
    const { integrand, ladder } = this;
    const clusters = this.standard.starts.length - 1;
    // The same error moves the estimates by more standard errors when clusters are few, and costs little to remove.
    const tolerance = (integrationTolerance(value) * clusters) / (clusters + 500);
    const raised = ladder.refine(tolerance, (cluster, count) =>
      integrand.integrate(cluster, hermiteGrid(integrand.dimension, count), false),
    );
    this.noise = Math.max(integrationTolerance(value), ladder.error || 0) / 10;
    return raised;
  }

  integration(): Integration {
    const { ladder, integrand } = this;
    return {
      description: describeNodes(ladder.range(), integrand.dimension),
      error: ladder.error,
      correction: ladder.correction,
    };
  }
}

export function describeNodes([fewest, most]: [number, number], dimension: number): string {
  const range = fewest === most ? most : `${fewest} to ${most}`;
  return `adaptive quadrature, ${range} nodes${dimension > 1 ? ` in each of ${dimension} dimensions` : ""}`;
}
