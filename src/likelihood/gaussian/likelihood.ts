import type { Control } from "../../control.js";
import { CovarianceLayout } from "../../covariance/structures.js";
import { InputError } from "../../errors.js";
import type { StandardizedDesign } from "../../model/standardized.js";
import { cholesky, invertLower, logDeterminant, solveLower, solveUpper } from "../../numeric/cholesky.js";
import { addUp, crossProduct, dot, dotAt, identity, type Matrix } from "../../numeric/matrix.js";
import type { Awaitable, Objective, Position } from "../../numeric/objective.js";
import { LOG_TWO_PI } from "../../numeric/special.js";
import { mean, sum } from "../../numeric/summary.js";
import type { Team } from "../../threads/pool.js";
import { addUpIfAll } from "../../threads/sum.js";
import type { Integration } from "../integration.js";
import { type CoefficientSlopes, type FixedSolution, sensitivityBySd, sensitivityOf } from "./sensitivity.js";

/** With more rounding error than this, standard errors would be off by over 1%. */
const MOST_ROUNDING = 5e-4;

/** What the standardized response's variance seems to be made of. */
export interface Guess {
  errorShare: number;
  /** Of each random effect in turn, where there is a guess. */
  variances?: Float64Array;
  /** The lower triangle of the only factor's D, where there is a guess. */
  covariance?: Float64Array;
}

/** Generalized least squares on all the rows. `root` is L⁻¹, with LLᵀ = XᵀV⁻¹X. */
export interface LeastSquares extends FixedSolution {
  root: Float64Array;
}

/** The matrix that takes a row [x y] to [L⁻¹x r]. `map` may be an earlier one, to write over. */
export function rootAndResidual({ root, estimates }: LeastSquares, map = identity(estimates.length + 1)): Matrix {
  const p = estimates.length;
  for (let c = 0; c < p; c++) {
    for (let d = 0; d <= c; d++) map.values[d * (p + 1) + c] = root[c * p + d];
    map.values[c * (p + 1) + p] = -estimates[c];
  }
  return map;
}

/** Some independent clusters' part of the likelihood. It takes two rounds, since β̂ depends on all the clusters. */
export interface GaussianPart {
  guess(): Guess;
  /** log|V| and the lower triangle of [X y]ᵀV⁻¹[X y]. Undefined if the point is impossible. */
  reduce(point: Float64Array): Awaitable<{ logVolume: number; products: Float64Array } | undefined>;
  /** At that point. With one error variance, the entry for log σ² is left out. */
  score(solution: LeastSquares): {
    gradient: Float64Array;
    /** rᵀV⁻¹r, where the part has it more exactly than `products` give it. */
    squares?: number;
    /** How much of the value and the gradient is lost to rounding, where that can matter. */
    rounding?: number;
  };
  approximateInformation(): Float64Array | undefined;
}

/**
 * The Gaussian log-likelihood over the variance parameters, with β solved for at each point:
 * −2ℓ = log|V| + rᵀV⁻¹r + n log 2π, and for REML + log|XᵀV⁻¹X| − p log 2π.
 */
export class GaussianLikelihood implements Objective {
  /** At the point last evaluated. */
  solution!: LeastSquares;
  rounding = 0;
  /** At the point where the information was last taken. */
  sensitivity: CoefficientSlopes | undefined;
  /** Whether the parameters are Λ and then log σ² alone. */
  readonly hasScale: boolean;
  /** The rows, less the coefficients under REML. */
  readonly freedom: number;
  private readonly coefficients: number;

  constructor(
    private readonly whole: StandardizedDesign,
    private readonly restricted: boolean,
    private readonly team: Team<GaussianPart>,
  ) {
    const { y, fixed, errors } = whole;
    this.coefficients = fixed.columns;
    this.freedom = y.length - (restricted ? fixed.columns : 0);
    this.hasScale = !errors.variance && !errors.serial;
  }

  async guess(): Promise<Guess> {
    const guesses = await this.team.ask("guess");
    const average = (name: "variances" | "covariance") =>
      addUpIfAll(guesses.map((guess) => guess[name]))?.map((total) => total / guesses.length);
    return {
      errorShare: mean(guesses.map(({ errorShare }) => errorShare)),
      variances: average("variances"),
      covariance: average("covariance"),
    };
  }

  /** A better start than the one given, where there is a cheap way to one. */
  async start(guess: Float64Array, _control: Control): Promise<Float64Array> {
    return guess;
  }

  integration(): Integration {
    return { description: "exact" };
  }

  async evaluate(point: Float64Array, gradient: Float64Array): Promise<number> {
    const { team, freedom } = this;
    const parts = await team.ask("reduce", point);
    if (!parts.every((part) => part !== undefined)) return Number.NaN;
    const solved = leastSquares(addUp(parts.map(({ products }) => products)), this.coefficients);
    if (!solved) return Number.NaN;
    this.solution = solved.solution;

    const scores = await team.ask("score", solved.solution);
    const squares = scores[0].squares === undefined ? solved.squares : sum(scores.map((part) => part.squares ?? 0));
    if (!(squares > 0)) return Number.NaN;
    this.rounding = Math.hypot(...scores.map(({ rounding = 0 }) => rounding));
    gradient.set(addUp(scores.map((part) => part.gradient)));
    if (this.hasScale) {
      // Scaling σ and Λ together scales V, whose derivative is known: that gives the one in log σ².
      const last = point.length - 1;
      gradient[last] = (squares - freedom - dotAt(point, 0, gradient, 0, last)) / 2;
    }
    const logVolume = sum(parts.map((part) => part.logVolume)) + (this.restricted ? solved.logNormal : 0);
    return -0.5 * (logVolume + squares + freedom * LOG_TWO_PI);
  }

  async approximateInformation(): Promise<Float64Array | undefined> {
    return addUpIfAll(await this.team.ask("approximateInformation"));
  }

  async information(position: Position): Promise<Float64Array> {
    if (this.rounding > MOST_ROUNDING) {
      const { response, groups } = this.whole.design.coding;
      throw new InputError(
        `The effects of ${groups.map(({ name }) => name).join(", ")} give ${response.label} to six digits or more, so no error variance can be estimated beside them. Fit one row for each combination, without the finest factor.`,
      );
    }
    const { errors, layout } = this.whole;
    const ratios = errors.serial && !errors.variance ? new CovarianceLayout(errors.serial.shape).ratioCount : 0;
    this.sensitivity = await (ratios
      ? sensitivityBySd(this, position, layout.variance.at, ratios)
      : sensitivityOf(this, position));
    return this.sensitivity.information;
  }

  arrived(decrement: number): true | undefined {
    return decrement < 30 * this.rounding || undefined;
  }
}

/** From [X y]ᵀV⁻¹[X y]: β̂, rᵀV⁻¹r and log|XᵀV⁻¹X|. Undefined if rounding has left that not positive definite. */
function leastSquares(products: Float64Array, p: number) {
  const normal = new Float64Array(p * p);
  for (let i = 0; i < p; i++) for (let j = 0; j <= i; j++) normal[i * p + j] = products[i * (p + 1) + j];
  if (!cholesky(normal, p)) return undefined;
  const estimates = products.slice(p * (p + 1), -1);
  solveLower(normal, p, estimates);
  const squares = products[products.length - 1] - dot(estimates, estimates);
  solveUpper(normal, p, estimates);
  const root = invertLower(normal, p);
  const solution: LeastSquares = { estimates, covariance: crossProduct({ rows: p, columns: p, values: root }), root };
  return { solution, squares, logNormal: logDeterminant(normal, p) };
}
