import type { Control } from "../../control.js";
import { indexesOf, type Layout, pack, unpack } from "../../model/parameters.js";
import type { StandardizedDesign } from "../../model/standardized.js";
import { heedSignal, watchSignal } from "../../numeric/abort.js";
import { semidefiniteFactor } from "../../numeric/cholesky.js";
import { differenceInformation } from "../../numeric/information.js";
import { dot, multiply, transpose } from "../../numeric/matrix.js";
import type { Position } from "../../numeric/objective.js";
import { sum } from "../../numeric/summary.js";
import type { Team, WorkerPool } from "../../threads/pool.js";
import type { Integration } from "../integration.js";
import { teamOver } from "../shards.js";
import { describeSolver, ESTIMATED } from "../sparse/precision.js";
import type { Structure } from "../sparse/structure.js";
import { type CovarianceDerivatives, countSets } from "./covariance-derivatives.js";
import { GaussianLikelihood } from "./likelihood.js";
import { inverseOf, observedInformation } from "./observed-information.js";
import { scoringStep } from "./scoring.js";
import { combine } from "./sensitivity.js";
import { type SeveralGaussian, severalGaussianTask } from "./several-factors.js";
import { varianceStep } from "./variance-step.js";

/**
 * With so many variance parameters, D is singular in several directions and the search ends along a flat ridge. This
 * decrement is 0.003 standard errors from its top.
 */
const MAXIMAL = { parameters: 40, decrement: 1e-5 };

/** Scoring ends when a step promises less than this gain or changes no parameter by this share, or after so many. */
const SCORING_GAIN = 1;
const SCORING_SHARE = 0.05;
const SCORING_STEPS = 8;
/** Past this rounding error in the likelihood, the formulas for its derivatives lose too many digits. */
const MOST_ROUNDING = 1e-8;
/** What is added to a singular D, as a share of the error variance of a level's mean. It changes the information as little. */
const LIFT = 3e-6;
/** Of the standardized response's variance, where the errors have no single one. */
const TYPICAL_ERROR_SHARE = 0.1;
/** Operations of the kernel that take about a fiftieth of a second. */
const NOTICEABLE = 5e8;
/** For `countSets`: where the exact information would be noticeable, and for a rough one that only guides a step. */
const PROBES = 4096;
const ROUGH_PROBES = 256;
/** Where a pass is slow, a last step within this share of each parameter is not checked. Standard errors change as little. */
const SLIGHT = 3e-3;

/**
 * The Gaussian likelihood with several grouping factors. Where differences of the gradient would be slow, as with many
 * parameters or a large dense block, it takes the information from formulas and starts by Fisher scoring.
 */
export class SeveralFactorLikelihood extends GaussianLikelihood {
  noise = 0;
  private readonly parts: Team<SeveralGaussian>;
  private readonly layout: Layout;
  /** For the formulas; undefined if differences serve. */
  private readonly probes: number | undefined;
  /** Whether each factor has one variance. */
  private readonly isScalar: boolean;
  /** Whether scoring has come near the maximum. Further off, the observed information is a poor guide. */
  private isNear = false;
  private determinantErrors: (number | undefined)[] = [];
  private last!: Pick<Position, "point" | "gradient"> & { derivatives?: CovarianceDerivatives };

  constructor(standard: StandardizedDesign, restricted: boolean, pool?: WorkerPool) {
    const parts = teamOver(severalGaussianTask, standard, restricted, pool);
    super(standard, restricted, parts);
    this.parts = parts;
    this.layout = standard.layout;
    this.isScalar = standard.layout.factors.every(({ effects }) => effects <= 1);
    this.probes =
      !standard.errors.serial && !pool ? chooseProbes(parts.first.structure, standard.layout.size) : undefined;
  }

  override async start(guess: Float64Array, control: Control): Promise<Float64Array> {
    const { layout, freedom, parts } = this;
    let best = { point: guess, value: Number.NEGATIVE_INFINITY };
    let point = this.regular(guess);
    for (let step = 0; this.probes && this.hasScale && step < SCORING_STEPS; step++) {
      watchSignal(point, control.signal);
      const value = await this.evaluate(point, new Float64Array(point.length));
      await heedSignal(point);
      if (!(value > best.value) || this.rounding > MOST_ROUNDING) break;
      best = { point, value };
      const given = [
        layout,
        { point, squares: this.squares(), freedom },
        parts.first.derivatives(),
        ROUGH_PROBES,
      ] as const;
      const next = (this.isScalar ? varianceStep(...given) : undefined) ?? scoringStep(...given);
      if (!next) break;
      const isShort = next.point.every((value, i) => Math.abs(Math.abs(value / point[i]) - 1) < SCORING_SHARE);
      this.isNear = isShort || next.gain < SCORING_GAIN;
      if (this.isNear) return next.point;
      point = next.point;
    }
    return best.point;
  }

  override async evaluate(point: Float64Array, gradient: Float64Array): Promise<number> {
    const value = await super.evaluate(point, gradient);
    this.last = { point, gradient: gradient.slice() };
    if (Number.isFinite(value)) this.determinantErrors = await this.parts.ask("determinantError");
    if (this.determinantErrors.some((error) => error !== undefined)) this.noise = ESTIMATED.noise;
    return value;
  }

  override async approximateInformation(): Promise<Float64Array | undefined> {
    if (!this.isNear || this.rounding > MOST_ROUNDING) return super.approximateInformation();
    // With few parameters, the observed information costs hardly more than a rough one.
    return this.isScalar ? undefined : (await this.byFormulas(ROUGH_PROBES)).information;
  }

  override async information(position: Position): Promise<Float64Array> {
    if (!this.probes || this.rounding > MOST_ROUNDING) return super.information(position);
    const observed = await this.byFormulas(this.probes);
    const { information, solution } = observed;
    const slopes = observed.slopes();
    // The coefficients of a formula for the error variance are few, and are left to differences.
    const moved = async (point: Float64Array, gradient: Float64Array, index: number, step: number) => {
      const value = await this.evaluate(point, gradient);
      slopes[index] = combine([this.solution, solution], [1 / step, -1 / step]);
      return value;
    };
    if (!this.hasScale) await differenceInformation(moved, position, indexesOf(this.layout.variance), information);
    this.sensitivity = { information, solution, slopes };
    return information;
  }

  override arrived(decrement: number, step?: Float64Array): true | undefined {
    if (this.layout.size > MAXIMAL.parameters && decrement < MAXIMAL.decrement) return true;
    const isSlight = (change: number, i: number) => Math.abs(change) < SLIGHT * Math.abs(this.last.point[i]);
    const isCloseEnough = this.noise > 0 || (this.probes === PROBES && step?.every(isSlight));
    return (isCloseEnough && decrement < ESTIMATED.decrement) || super.arrived(decrement);
  }

  override integration(): Integration {
    return describeSolver(super.integration(), this.determinantErrors);
  }

  /** At the point last evaluated, which stays so for all but the matrix. */
  private async byFormulas(probes: number) {
    const { last, solution } = this;
    const regular = this.regular(last.point);
    if (regular !== last.point && !last.derivatives) await super.evaluate(regular, regular.slice());
    this.solution = solution;
    last.derivatives ??= this.parts.first.derivatives();
    const { derivatives } = last;
    return observedInformation(
      this.layout,
      { ...last, solution, squares: this.hasScale ? this.squares() : undefined },
      { derivatives, regular },
      probes,
    );
  }

  /** rᵀV⁻¹r at the point last evaluated, from the slope of the likelihood as σ and Λ are scaled together. */
  private squares(): number {
    const { point, gradient } = this.last;
    return dot(gradient, point.with(-1, 2)) + this.freedom;
  }

  /** The point itself if every Λ is far enough from singular to be inverted, and otherwise a neighbour where it is. */
  private regular(point: Float64Array): Float64Array {
    const parameters = unpack(this.layout, point);
    const { factors: levels, starts } = this.parts.first.structure;
    const errorVariance = this.hasScale ? Math.exp(parameters.variance[0]) : TYPICAL_ERROR_SHARE;
    const factors = parameters.factors.map((factor, group) => {
      const lift = (LIFT * errorVariance * levels[group].firsts.length) / starts[starts.length - 1];
      const inverse = inverseOf(factor).values;
      if (lift * dot(inverse, inverse) < 1) return factor;
      const { rows, values } = multiply(factor, transpose(factor));
      for (let a = 0; a < rows; a++) values[a * rows + a] += lift;
      return { ...factor, values: semidefiniteFactor(values, rows, Infinity) ?? values };
    });
    const isRegular = factors.every((factor, group) => factor === parameters.factors[group]);
    return isRegular ? point : pack(this.layout, { ...parameters, factors });
  }
}

/** How many sets of levels the expected information may have, or undefined if differences of the gradient cost less. */
function chooseProbes({ operations, factors, effects, width }: Structure, parameters: number): number | undefined {
  if (!operations) return PROBES;
  // A product in a pass over the rows takes about as long as ten operations of the kernel.
  const differences = (parameters - 1) * (operations.factor + 10 * effects.length * (2 * width + 10));
  const costOf = (probes: number) =>
    operations.solve *
    (parameters + sum(factors.map(({ dimension, firsts }) => dimension * countSets(probes, firsts.length))));
  if (costOf(Infinity) < Math.min(differences, NOTICEABLE)) return Infinity;
  return differences > Math.max(NOTICEABLE, costOf(PROBES)) ? PROBES : undefined;
}
