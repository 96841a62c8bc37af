import { InputError } from "../errors.js";
import { type Integrand, ROUGH } from "../likelihood/clustered/integrand.js";
import type { ComponentPoint } from "../model/mixture.js";
import { columnOf } from "../numeric/columns.js";
import { type Grid, hermiteGrid } from "../numeric/grid.js";
import { type Matrix, matrixOf, rowsOf, zeros } from "../numeric/matrix.js";
import { logSumExp, sharesOf } from "../numeric/special.js";
import type { Effects } from "./effects.js";
import { type EffectsGrid, type EffectsMoments, NormalPosterior } from "./normal-posterior.js";

/** What `Posteriors` needs to know of a model and of the histories that it is asked about. */
export interface PosteriorModel<Parameters> {
  /** A new integrand of the histories. Each component of a mixture takes one. */
  integrand(): Integrand;
  /** Λ, and the normals that the effects are drawn from. */
  prior(parameters: Parameters): { factor: Matrix; components: ComponentPoint[] };
  /** A history's cluster, as a message names it. */
  nameOf(history: number): string;
}

/** The Newton decrement at which a mode is exact to about ten digits, and the error left in a log integral. */
const MODE_TOLERANCE = 1e-12;
const TOLERANCE = 1e-6;
/** The nodes on each axis of a grid, by the number of axes: as a rule, and for a posterior with heavy tails. */
const USUAL_NODES = [0, 15, 11, 7, 5, 4, 3];
const MORE_NODES = [0, 59, 27, 11];
/** The weight on the outermost of the usual nodes that shows heavy tails. A normal posterior has under a sixth of it. */
const HEAVY_EDGE = [1, 2e-5, 2e-4, 0.02];

/**
 * The posterior of the random effects b given each of some histories, in a mixed or a joint model. No answer depends
 * on the other histories, or on what was asked before. A history without a finite likelihood is an error that names it.
 */
export class Posteriors<Parameters> {
  /** One for each component of a mixture, or else one. */
  readonly components: NormalPosterior[] = [];
  /** The part of the log-likelihood of all rows that is in no history's integral. */
  private constant = 0;

  constructor(
    private readonly model: PosteriorModel<Parameters>,
    /** Gives means to about a hundredth of an SD, in a fraction of the time. */
    private readonly rough = false,
  ) {}

  set(parameters: Parameters): this {
    const { model, components } = this;
    const prior = model.prior(parameters);
    for (const [k, { weight, mean, point }] of prior.components.entries()) {
      components[k] ??= new NormalPosterior(model.integrand(), model.nameOf);
      components[k].setPrior(weight, mean, prior.factor);
      this.constant = components[k].integrand.set(point);
    }
    if (!Number.isNaN(this.constant)) return this;
    throw new InputError("The variance formula gives some of these rows a variance that is not positive.");
  }

  private get histories(): number {
    return this.components[0].integrand.histories;
  }

  private place(component: NormalPosterior, history: number, needsIntegral = true): void {
    component.place(history, this.rough ? ROUGH : MODE_TOLERANCE);
    if (!this.rough) component.climbHighest(history, MODE_TOLERANCE);
    if (needsIntegral && !this.rough) component.settle(TOLERANCE);
  }

  /** Integrates every component, and returns the logarithms of their prior weights times their integrals. */
  private integrate(history: number): number[] {
    return this.components.map((component) => {
      this.place(component, history);
      return component.integrate();
    });
  }

  /** The log-likelihood, if the histories are whole clusters. */
  logLik(): number {
    let total = this.constant;
    for (let history = 0; history < this.histories; history++) total += logSumExp(this.integrate(history));
    return total;
  }

  /** The mean and covariance of b, or its mode and the inverse curvature there. A mixture's is its likeliest component's mode. */
  moments(history: number, kind: "mean" | "mode"): EffectsMoments {
    const { estimate, covariance } = this.sharedMoments(history, kind);
    return { estimate: estimate.slice(), covariance: covariance.slice() };
  }

  /** The same in arrays that the next call overwrites, with the probabilities of a mixture's components. */
  private sharedMoments(history: number, kind: "mean" | "mode"): EffectsMoments & { memberships?: number[] } {
    const { components } = this;
    if (components.length === 1) {
      this.place(components[0], history, kind === "mean");
      if (kind === "mean") components[0].integrate();
      return components[0].moments(kind);
    }
    const memberships = sharesOf(this.integrate(history));
    const parts = components.map((component) => component.moments(kind));
    if (kind === "mode") return { ...parts[memberships.indexOf(Math.max(...memberships))], memberships };
    const average = (of: (part: EffectsMoments) => number) =>
      parts.reduce((total, part, k) => total + memberships[k] * of(part), 0);
    const estimate = parts[0].estimate.map((_, a) => average((part) => part.estimate[a]));
    const covariance = parts[0].covariance.map((_, at) => {
      const [a, b] = [Math.floor(at / estimate.length), at % estimate.length];
      return average(
        (part) => part.covariance[at] + (part.estimate[a] - estimate[a]) * (part.estimate[b] - estimate[b]),
      );
    });
    return { estimate, covariance, memberships };
  }

  /** Writes every history's moments to the rows of `effects`, from the row `first`. */
  writeEffects(kind: "mean" | "mode", effects: Effects, first = 0): Effects {
    for (let history = 0, row = first; history < this.histories; history++, row++) {
      const { estimate, covariance, memberships } = this.sharedMoments(history, kind);
      effects.estimates[0].values.set(estimate, row * estimate.length);
      effects.covariances[0].values.set(covariance, row * covariance.length);
      if (!memberships) continue;
      effects.memberships ??= zeros(effects.estimates[0].rows, memberships.length);
      effects.memberships.values.set(memberships, row * memberships.length);
    }
    return effects;
  }

  /**
   * Each component's posterior on a grid with the axes that some linear functions of b depend on. Each matrix of their
   * `gradients` adds axes in turn.
   */
  grids(history: number, gradients: Matrix[]): EffectsGrid[] {
    return this.components.map((component) => {
      component.place(history, ROUGH);
      for (const each of gradients) component.widen(each);
      if (component.needsSampling) {
        component.settle(TOLERANCE);
        return component.gridOn(component.settledRule());
      }
      const { active } = component.integrand.grid;
      const usual = hermiteGrid(active, USUAL_NODES[active]);
      const rule = component.atEachPeak(usual);
      const grid = component.gridOn(rule);
      const hasMore =
        active < MORE_NODES.length && (rule !== usual || edgeWeight(usual, grid.weights) > HEAVY_EDGE[active]);
      return hasMore ? component.gridOn(component.atEachPeak(hermiteGrid(active, MORE_NODES[active]))) : grid;
    });
  }

  /**
   * Values of b, as rows, with weights that sum to 1. They are good for the mean of any smooth function of the lines
   * `ahead`, such as a survival probability of log hazards; directions that those do not depend on may have no nodes.
   */
  nodes(history: number, ahead: Matrix[]): { effects: Matrix; weights: Float64Array } {
    const { dimension } = this.components[0].integrand.grid;
    const gradients = matrixOf(
      ahead.flatMap(rowsOf).map((line) => line.subarray(1)),
      dimension,
    );
    const grids = this.components.map((component) => {
      this.place(component, history, false);
      return component.gridOn(component.nodesFor(gradients, TOLERANCE));
    });
    const shares = sharesOf(grids.map(({ logMass }) => logMass));
    const weights = new Float64Array(grids.reduce((total, { nodes }) => total + nodes.count, 0));
    const effects = zeros(weights.length, dimension);
    let first = 0;
    for (const [k, { centre, axes, nodes, weights: own }] of grids.entries()) {
      const values = new Float64Array(nodes.count);
      for (let a = 0; a < dimension; a++) {
        values[0] = centre[a];
        nodes.spreadLinear(columnOf(axes, a), values, 0);
        for (let m = 0; m < nodes.count; m++) effects.values[(first + m) * dimension + a] = values[m];
      }
      for (let m = 0; m < nodes.count; m++) weights[first++] = shares[k] * own[m];
    }
    return { effects, weights };
  }
}

/** The weight at the ends of a grid's axes. It is large when an outlying row leaves the posterior a broad shoulder. */
function edgeWeight({ axes, count }: Grid, weights: Float64Array): number {
  let edge = 0;
  for (let a = 0, stride = 1; a < axes.length; stride *= axes[a++].length) {
    const last = stride * (axes[a].length - 1);
    for (let block = 0; block < count; block += last + stride)
      for (let k = block; k < block + stride; k++) edge += weights[k] + weights[k + last];
  }
  return edge;
}
