import type { Control } from "../../control.js";
import { diagonalOf } from "../../model/parameters.js";
import type { StandardizedDesign } from "../../model/standardized.js";
import { isOnBoundary, RUNAWAY_ERROR } from "../../numeric/boundary.js";
import { differenceInformation, invertInformation } from "../../numeric/information.js";
import { integrationTolerance } from "../../numeric/ladder.js";
import { dot } from "../../numeric/matrix.js";
import type { Position } from "../../numeric/objective.js";
import type { Optimum } from "../../numeric/optimizer.js";
import { newtonStep } from "../../numeric/steps.js";
import { sum } from "../../numeric/summary.js";
import { describeNodes } from "../clustered/node-limits.js";
import type { IntegratedLikelihood, Integration } from "../integration.js";
import { describeSolver, ESTIMATED } from "../sparse/precision.js";
import { Laplace } from "./laplace.js";
import {
  type Closeness,
  entriesOfShortColumns,
  hasManyCovariances,
  LARGEST_SD,
  laplaceStart,
} from "./laplace-start.js";
import { ModeSearch } from "./mode-search.js";
import { forDerivatives, isSpent, type NodeCounts } from "./node-counts.js";
import { OuterDensity } from "./outer-density.js";
import { OuterGradient } from "./outer-gradient.js";

/** A relative change in the parameters that changes their standard errors by about as much. */
const SLIGHT = 0.01;
/** Newton decrements at which the mode, and the maximum, are known well enough. */
const CLOSE_MODE = 1e-9;
const CLOSE_MAXIMUM = 5e-7;
/** The same for a maximum that a slight step reaches: with a factored matrix, and with the data of an iterative one. */
const SLIGHTLY_OFF = { factored: 1e-4, iterative: 0.1 };
/** The length of a forward difference, in standard errors, which rises above the quadrature's error. */
const DIFFERENCE = 0.005;
/** An SD below this is on its way to zero, unless the counts are large enough to measure it. */
const VANISHED = 5e-3;
/** Past this much information in one cluster, rounding calls for a longer difference, and so for a central one. */
const LARGE_INFORMATION = 1000;
const CENTRAL_DIFFERENCE = 0.1;
/**
 * The value holds the curvature of the inner integrals, in which the error from a corner is thousands of times that in the
 * integrals themselves. So under a link with a limited range they are found this many times as closely.
 */
const STRICTNESS_AT_CORNER = 1e4;
/** The nodes on each axis that suffice for the information, if the error left in the log-likelihood is below `SETTLED`. */
const INFORMATION_NODES = 5;
const SETTLED = 0.05;
/** An error in the log-likelihood that could change a test. */
const NOTICEABLE_ERROR = 0.1;
/** A search that has a maximum finds it within so many steps and two informations, even on too coarse a grid. */
const COARSE_STEPS = 10;
/** A point that the provisional information calls the maximum may be so many times further off by the true one. */
const SECOND_OPINION = 4;
const FACTORED_START: Closeness = { decrement: 1e-4, informed: true };
const SINGULAR_START: Closeness = { decrement: 1e-3, informed: true };
/** With an iterative solver the data are many, and the correction moves the estimates by a standard error or more. */
const ITERATIVE_START: Closeness = { decrement: 25, informed: false };

/** A standardized parameter with a larger standard error is so weakly determined that small errors show in it. */
const WEAK = 0.7;

/** Whether the inverse of an information matrix would magnify its errors. A parameter at infinity is dealt with apart. */
function isFragile(information: Float64Array): boolean {
  const { root } = invertInformation(information, Math.sqrt(information.length));
  return root.values.some((value) => Math.abs(value) > WEAK && Math.abs(value) < RUNAWAY_ERROR);
}

/**
 * Quadrature over the factor with the most levels, and so the least information in each, given all the other effects;
 * then Laplace's approximation over those, around the mode of what the quadrature leaves.
 */
export class CorrectedLaplace implements IntegratedLikelihood {
  noise: number;
  private readonly density: OuterDensity;
  private readonly search: ModeSearch;
  private readonly slopes: OuterGradient;
  private readonly laplace: Laplace;
  private readonly isEstimated: boolean;
  /** The optimum of the plain approximation, where the search started from it. */
  private plain: Optimum | undefined;
  /** Its information, which serves as a guide even where its point does not. */
  private guide: Float64Array | undefined;
  private last: Float64Array = new Float64Array(0);
  /** Whether the largest grid has been reached and is too coarse, and the passes since then at a very large SD. */
  private isCoarse = false;
  private coarsePasses = 0;
  /** What the correction added to the information when that was first found. */
  private excess: Float64Array | undefined;
  private slack = 1;

  constructor(
    private readonly standard: StandardizedDesign,
    private readonly counts: NodeCounts,
    /** The method to use instead, if any, given the most information that one cluster holds on its linear predictor. */
    private readonly alternative?: (information: number) => IntegratedLikelihood | undefined,
  ) {
    // Until the counts are refined, and for good if they are fixed, the value follows the gradient only roughly.
    this.noise = 1e-4 * standard.y.length;
    // The two share one matrix, so each overwrites the other's factor.
    this.laplace = new Laplace(standard, "quadrature");
    const { structure } = this.laplace.density;
    this.isEstimated = structure.matrix.isEstimated === true;
    this.density = new OuterDensity(standard, structure, counts);
    this.search = new ModeSearch(this.density, structure.matrix.size);
    this.slopes = new OuterGradient(standard, this.density);
  }

  async start(guess: Float64Array, control: Control): Promise<Float64Array> {
    const { laplace, density, search, isEstimated } = this;
    const factored = hasManyCovariances(this.standard.layout) ? SINGULAR_START : FACTORED_START;
    const settings = { ...control, ...(isEstimated ? ITERATIVE_START : factored), keepsRank: true };
    const { point, optimum, information } = await laplaceStart(laplace, this.standard.layout, guess, settings);
    this.guide = information && this.separateZeroColumns(information, point);
    if (!optimum) return point;
    const { modes } = density.integrand;
    modes.set(laplace.search.mode.subarray(0, modes.length));
    search.mode.set(laplace.search.mode);
    search.mode.fill(0, 0, modes.length);
    // The mode in a column that has become zero is exactly zero.
    if (point.includes(0)) for (const values of [modes, search.mode]) values.fill(0);
    density.set(point);
    if (!density.measure(search.mode, search.gradient, false)) return guess;
    this.refine(optimum);
    this.plain = optimum;
    return point;
  }

  /**
   * The likelihood is even in each column of Λ, so a column of zeros has no cross terms with other parameters. Without
   * their rounding errors the column stays exactly zero, and its direction needs no nodes.
   */
  private separateZeroColumns(information: Float64Array, point: Float64Array): Float64Array {
    const { layout } = this.standard;
    const zero = new Set(entriesOfShortColumns(layout, point, 0));
    return information.map((value, at) =>
      zero.has(at % layout.size) === zero.has(Math.floor(at / layout.size)) ? value : 0,
    );
  }

  /** Whether the correction has moved no parameter by more than this share from a point of the plain search. */
  private isNear(point: Float64Array, plain: Float64Array | undefined, share: number): boolean {
    const { fixed, factors } = this.standard.layout;
    // The curvature in a small SD changes as its square does, so an SD has no size below which a change is slight.
    const diagonal = diagonalOf(factors);
    const smallest = (i: number) => (i < fixed.size ? 1 : diagonal.includes(i) ? 0 : 0.1);
    const isClose = (value: number, i: number) =>
      Math.abs(point[i] - value) <= share * Math.max(Math.abs(value), smallest(i));
    return plain?.every(isClose) === true;
  }

  evaluate(point: Float64Array, gradient: Float64Array): number {
    const { density, search } = this;
    density.set(point);
    if (!search.find(this.isEstimated ? ESTIMATED.mode : CLOSE_MODE)) return Number.NaN;
    const { logDeterminant } = density;
    if (!Number.isFinite(logDeterminant)) return Number.NaN;
    const unfinished = this.slopes.write(search, gradient);
    this.last = point.slice();
    if (this.isCoarse && diagonalOf(this.standard.layout.factors).some((i) => Math.abs(point[i]) > LARGEST_SD))
      this.coarsePasses++;
    return (
      density.constant + density.logIntegrals + unfinished - 0.5 * (dot(search.mode, search.mode) + logDeterminant)
    );
  }

  approximateInformation(): Float64Array | undefined {
    const { guide, laplace, last } = this;
    if (guide) return guide.slice();
    laplace.search.forget();
    this.search.forget();
    return Number.isFinite(laplace.evaluate(last, last.slice())) ? laplace.approximateInformation() : undefined;
  }

  /**
   * Where the correction is slight, the plain approximation's information serves. A search near a singular D asks many
   * times, and until its end it gets the plain information plus what the correction first added to that.
   */
  async information(position: Position): Promise<Float64Array> {
    const { point } = position;
    const { guide, plain } = this;
    if (guide && !this.isEstimated && this.isNear(point, plain?.evaluated, SLIGHT) && !isFragile(guide))
      return guide.slice();
    if (this.isEstimated || !hasManyCovariances(this.standard.layout)) return this.byDifferences(position);
    const { excess } = this;
    if (excess) {
      const guess = (await this.plainInformation(position)).map((value, at) => value + excess[at]);
      const step = newtonStep(invertInformation(guess, point.length), position.gradient);
      if (!this.arrived(dot(step, position.gradient), step)) return guess;
    }
    const own = await this.byDifferences(position);
    if (excess) this.slack = SECOND_OPINION;
    else this.excess = (await this.plainInformation(position)).map((value, at) => own[at] - value);
    return own;
  }

  private async plainInformation(position: Position): Promise<Float64Array> {
    this.laplace.search.forget();
    this.search.forget();
    return this.separateZeroColumns(await this.laplace.information(position), position.point);
  }

  private async byDifferences(position: Position): Promise<Float64Array> {
    const { point } = position;
    // A link with a limited range gives the integrand a corner, and the gradient a ripple as each node passes it.
    const isRough = this.mostInformation() > LARGE_INFORMATION || this.standard.family.range !== undefined;
    const isCentral = isRough || (!this.isEstimated && position.guess !== undefined && isFragile(position.guess));
    const length = this.isEstimated ? ESTIMATED.difference : isRough ? CENTRAL_DIFFERENCE : DIFFERENCE;
    const { mode } = this.search;
    const centre = mode.slice();
    const [gradient, lower] = [position.gradient.slice(), position.gradient.slice()];
    // The position's own gradient had its nodes placed from an earlier mode, which a short difference would show.
    this.density.isSmooth = !this.isEstimated;
    if (length === DIFFERENCE && this.maySpareNodes()) this.density.mostNodes = INFORMATION_NODES;
    if (length === DIFFERENCE) this.evaluate(point, gradient);
    const evaluate = (upper: Float64Array, out: Float64Array, index: number, step: number): number => {
      mode.set(centre);
      const value = this.evaluate(upper, out);
      if (!isCentral) return value;
      // The mode moves about as far the other way.
      for (let i = 0; i < mode.length; i++) mode[i] = 2 * centre[i] - mode[i];
      const other = this.evaluate(point.with(index, point[index] - step), lower);
      out.set(out.map((slope, i) => gradient[i] + (slope - lower[i]) / 2));
      return value + other;
    };
    // The curvature in a small SD changes over the SD's own size, which can be far less than its standard error.
    const guess = position.guess?.slice();
    for (const i of diagonalOf(this.standard.layout.factors)) {
      const at = i * (point.length + 1);
      if (guess && (Math.abs(point[i]) > VANISHED || (isRough && !isOnBoundary(point[i], guess[at]))))
        guess[at] = Math.max(Math.abs(guess[at]), point[i] ** -2);
    }
    const information = await differenceInformation(evaluate, { point, gradient, guess, length });
    mode.set(centre);
    this.density.mostNodes = Number.POSITIVE_INFINITY;
    return this.separateZeroColumns(information, point);
  }

  /** With many effects a rung of the ladder multiplies the cost, and integrals that settled early hardly need their last. */
  private maySpareNodes(): boolean {
    const { counts, density } = this;
    const hasSettled = counts.range()[1] <= INFORMATION_NODES + 2 && counts.error < SETTLED;
    return density.structure.inner >= 3 && hasSettled;
  }

  /** The gradient is only as good as the quadrature, and the last Newton step is taken in any case. */
  arrived(decrement: number, step: Float64Array): boolean {
    const { standard, last, counts } = this;
    const share = this.isEstimated ? SLIGHT : SLIGHT / 5;
    const isShort = step.every((change, i) => Math.abs(change) < share * Math.max(Math.abs(last[i]), 0.02));
    const limit = this.isEstimated
      ? isShort
        ? SLIGHTLY_OFF.iterative
        : ESTIMATED.decrement
      : isShort || hasManyCovariances(standard.layout)
        ? SLIGHTLY_OFF.factored
        : CLOSE_MAXIMUM;
    return decrement < this.slack * limit || isSpent(standard.layout, last, decrement, counts.error);
  }

  isUnresolved(): boolean {
    return this.coarsePasses > COARSE_STEPS + 2 * this.standard.layout.size;
  }

  refine({ point, value }: Pick<Position, "point" | "value">): boolean {
    // The nodes that were chosen at the start hold while the SDs are about the same, and longer among many clusters.
    if (this.isNear(point, this.plain?.point, this.isEstimated ? 10 * SLIGHT : SLIGHT)) return false;
    const tolerance = Math.max(integrationTolerance(value), this.isEstimated ? ESTIMATED.noise : 0);
    const clusters = this.standard.starts.length - 1;
    const strictness = this.standard.family.range ? STRICTNESS_AT_CORNER : 1;
    const raised = this.counts.refine(forDerivatives(tolerance, clusters) / strictness, (cluster, count) =>
      this.density.integrate(cluster, 0, count),
    );
    if (Number.isFinite(this.counts.error)) this.noise = Math.max(tolerance, this.counts.error);
    this.isCoarse = this.counts.error > tolerance;
    return raised;
  }

  private mostInformation(): number {
    const { starts } = this.standard;
    const { curvatures } = this.density;
    return starts.reduce((most, end, k) => Math.max(most, k && sum(curvatures.subarray(starts[k - 1], end))), 0);
  }

  replacement(): IntegratedLikelihood | undefined {
    return this.alternative?.(this.mostInformation());
  }

  integration(): Integration {
    const { design, primary } = this.standard;
    const { inner, matrix } = this.density.structure;
    const names = design.coding.groups.map(({ name }) => name);
    const [innerName] = names.splice(primary, 1);
    const nodes = describeNodes(this.counts.range(), inner);
    const description = `adaptive quadrature, ${nodes}, over ${innerName}; Laplace approximation over ${names.join(", ")}, whose error is not known`;
    const { error, correction } = this.counts;
    const notes =
      error > NOTICEABLE_ERROR
        ? [
            `The quadrature over ${innerName} reached its largest grid, which may leave an error of ${error.toPrecision(2)} in the log-likelihood.`,
          ]
        : [];
    return describeSolver({ description, correction, notes }, [matrix.determinantError]);
  }
}
