import { InputError } from "../errors.js";
import type { ExtraRow, Integrand } from "../likelihood/clustered/integrand.js";
import type { RuleChoice } from "../likelihood/clustered/node-choice.js";
import { NodeChoice } from "../likelihood/clustered/node-choice.js";
import { findPeaks, peaksRule } from "../likelihood/clustered/peaks.js";
import { SampledChoice } from "../likelihood/clustered/sampled-choice.js";
import { AxisLadder } from "../numeric/axis-ladder.js";
import type { NodeRule } from "../numeric/grid.js";
import { type Grid, gridOf } from "../numeric/grid.js";
import { countFrom } from "../numeric/ladder.js";
import { type Matrix, multiply, rowsOf, times, transpose, zeros } from "../numeric/matrix.js";

/** The most nodes on which one posterior is integrated. */
const MOST_NODES = 20_000;
/** From this many axes on, three nodes on each are more than a quasi-Monte Carlo rule has. */
const SAMPLED_AXES = 7;

/** An estimate of b with its covariance. */
export interface EffectsMoments {
  estimate: Float64Array;
  covariance: Float64Array;
}

/** A posterior as `weights` that sum to 1, on the values b = `centre` + Σ xₐ `axes`ₐ for the `nodes` x. */
export interface EffectsGrid {
  centre: Float64Array;
  axes: Matrix;
  nodes: NodeRule;
  weights: Float64Array;
  /** The logarithm of its prior weight times its integral. */
  logMass: number;
}

/**
 * The posterior of effects b = μ + Λu with a standard normal u, for one history at a time: that of the whole model, or
 * of one component of a mixture. What it returns is overwritten by the next call.
 */
export class NormalPosterior {
  private logWeight = 0;
  private mean: Float64Array;
  private factor: Matrix;
  private turnedFactor: Matrix;
  private readonly ladder = new AxisLadder(MOST_NODES);
  /** The nodes on each axis of a plain grid, unless the history has needed a `choice` of its own. */
  private readonly counts: Uint16Array;
  private choice: RuleChoice | undefined;
  /** The grid's directions, and room for two more square matrices and a vector. */
  private readonly root: Matrix;
  private readonly square: Matrix;
  private readonly product: Matrix;
  private readonly standard: Float64Array;
  private readonly result: EffectsMoments;

  constructor(
    readonly integrand: Integrand,
    private readonly nameOf: (history: number) => string,
  ) {
    const { dimension: size, root } = integrand.grid;
    this.mean = new Float64Array(size);
    this.factor = this.turnedFactor = zeros(size, size);
    this.counts = new Uint16Array(size);
    this.root = { rows: size, columns: size, values: root };
    this.square = zeros(size, size);
    this.product = zeros(size, size);
    this.standard = new Float64Array(size);
    this.result = { estimate: new Float64Array(size), covariance: this.square.values };
  }

  /** Takes μ, Λ and the prior weight, which must be those that the integrand was set to. */
  setPrior(weight: number, mean: Float64Array, factor: Matrix): void {
    this.logWeight = Math.log(weight);
    this.mean = this.mean.map((_, a) => mean[a] ?? 0);
    this.factor = factor;
    this.turnedFactor = transpose(factor);
  }

  /** Centres the grid on a history's mode. The search starts from zero, so that no answer depends on an earlier one. */
  place(history: number, tolerance: number, extra?: ExtraRow): void {
    const { integrand, counts } = this;
    for (let a = 0; a < counts.length; a++) {
      integrand.modes[history * counts.length + a] = 0;
      counts[a] = a === 0 || !integrand.isConcave ? 5 : 3;
    }
    this.moveTo(history, tolerance, extra);
    this.choice = this.needsSampling ? new SampledChoice({ histories: 1 }) : undefined;
  }

  /** The same from the mode last found, keeping the numbers of nodes. */
  moveTo(history: number, tolerance: number, extra?: ExtraRow): void {
    if (this.integrand.place(history, tolerance, extra)) return;
    throw new InputError(
      `The model gives ${this.nameOf(history)} no finite likelihood. Check its values and their units.`,
    );
  }

  /** Moves on to the highest peak of the history just placed, if it has several. */
  climbHighest(history: number, tolerance: number): void {
    const { integrand } = this;
    if (integrand.isConcave) return;
    const [own, ...others] = findPeaks(integrand);
    const [highest] = others.filter(({ value }) => value > own.value).sort((a, b) => b.value - a.value);
    if (!highest) return;
    integrand.modes.set(highest.u, history * highest.u.length);
    this.moveTo(history, tolerance);
  }

  /** Whether the grid has too many axes for a tensor product of rules. */
  get needsSampling(): boolean {
    return this.integrand.grid.active >= SAMPLED_AXES;
  }

  /** Chooses nodes that leave an error of about `tolerance` in the log integral, or what sampling can reach. */
  settle(tolerance: number): void {
    const { integrand } = this;
    const { grid } = integrand;
    // The likelihood's own rules allow for further peaks, heavy tails and funnels.
    if (this.needsSampling) this.choice = new SampledChoice({ histories: 1 });
    else if (!integrand.isConcave) this.choice = new NodeChoice({ histories: 1, grid }, 5, 5, MOST_NODES);
    if (this.choice) this.choice.refine(integrand, 0, { tolerance: tolerance / grid.active, slack: 0 });
    else this.settleGrid(tolerance);
  }

  /** Raises the nodes of a plain grid until one more rung on each axis would change its log integral by under `tolerance`. */
  private settleGrid(tolerance: number): void {
    const { integrand, counts } = this;
    const { active } = integrand.grid;
    this.ladder.refine({
      counts,
      at: 0,
      axes: active,
      logIntegral: () => integrand.integrate(gridOf(counts, 0, active)),
      prepare(climb, axis) {
        climb.coarsest = climb.fewest = counts[axis];
        climb.decay = integrand.isConcave ? 1 : Number.POSITIVE_INFINITY;
        climb.slack = 0;
        climb.tolerance = tolerance / active;
      },
    });
  }

  settledRule(): NodeRule {
    const { integrand } = this;
    return this.choice?.rule(integrand, 0) ?? gridOf(this.counts, 0, integrand.grid.active);
  }

  /** The grid itself, or a copy of it at each peak if the posterior has several. */
  atEachPeak(grid: Grid): NodeRule {
    const peaks = this.integrand.isConcave ? [] : findPeaks(this.integrand);
    return peaks.length > 1 ? peaksRule(peaks, grid) : grid;
  }

  /** The logarithm of the prior weight times the integral, by default on the nodes last settled. */
  integrate(nodes = this.settledRule()): number {
    return this.logWeight + this.integrand.integrate(nodes);
  }

  /** The mode and the inverse curvature there, or after `integrate` the mean and the covariance. */
  moments(kind: "mean" | "mode"): EffectsMoments {
    const { standard, square, product, factor, result } = this;
    const { grid } = this.integrand;
    const { dimension: size, mode, root, moments } = grid;
    if (kind === "mean") grid.summarize();
    for (let a = 0; a < size; a++) {
      standard[a] = kind === "mean" ? mode[a] + moments[1 + a] : mode[a];
      for (let b = 0; b < size; b++) {
        let total = kind === "mean" ? moments[(1 + a) * (size + 1) + 1 + b] - moments[1 + a] * moments[1 + b] : 0;
        for (let c = 0; kind === "mode" && c < size; c++) total += root[c * size + a] * root[c * size + b];
        square.values[a * size + b] = total;
      }
    }
    times(factor, standard, this.mean, result.estimate);
    multiply(multiply(factor, square, product), this.turnedFactor, square);
    return result;
  }

  /** Gives the grid the axes that some linear functions of b depend on. Their gradients are the rows of a matrix. */
  widen(gradients: Matrix): void {
    const { grid } = this.integrand;
    if (grid.active === grid.dimension) return;
    const slopes = multiply(gradients, this.factor);
    grid.widen(multiply(transpose(slopes), slopes).values);
  }

  /** Nodes within `tolerance`, with enough more for the mean of exp(−H e^(g·b)) to have five digits for each gradient g. */
  nodesFor(gradients: Matrix, tolerance: number): NodeRule {
    if (!this.needsSampling) this.settleGrid(tolerance);
    this.widen(gradients);
    if (this.needsSampling) {
      this.settle(tolerance);
      return this.settledRule();
    }
    const { active } = this.integrand.grid;
    const along = rowsOf(multiply(this.axes(), transpose(gradients))).slice(0, active);
    const steepest = along.map((slopes) => slopes.reduce((most, slope) => Math.max(most, Math.abs(slope)), 0));
    const counts = this.counts.slice();
    // The effort falls until the nodes are few enough in all.
    for (let effort = 1, total = Infinity; total > 2 * MOST_NODES && effort > 0.01; effort *= 0.7) {
      total = 1;
      steepest.forEach((slope, a) => {
        counts[a] = Math.max(this.counts[a], countFrom(2.5 + effort * slope * (10 + 5 * slope)));
        total *= counts[a];
      });
    }
    return this.atEachPeak(gridOf(counts, 0, active));
  }

  /** The posterior on a rule that has an axis for each active direction of the grid. */
  gridOn(nodes: NodeRule): EffectsGrid {
    const logMass = this.integrate(nodes);
    const { mode, posterior: weights } = this.integrand.grid;
    const centre = times(this.factor, mode, this.mean, this.result.estimate);
    return { centre, axes: this.axes(), nodes, weights, logMass };
  }

  /** How b changes along each direction of the grid, as rows. */
  private axes(): Matrix {
    return multiply(this.root, this.turnedFactor, this.product);
  }
}
