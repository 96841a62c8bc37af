import { InputError } from "../../errors.js";
import { dot, type Matrix } from "../../numeric/matrix.js";
import type { Position } from "../../numeric/optimizer.js";
import { LOG_TWO_PI } from "../../numeric/special.js";
import { ErrorModel } from "../error-model.js";
import type { FixedSolution, GaussianLikelihood, Sensitivity } from "../likelihood.js";
import { unpack } from "../parameters.js";
import type { Standard } from "../standard.js";
import { averageInformation } from "./average-information.js";
import { backfit } from "./backfit.js";
import { bilinear, LinearSystem } from "./linear-system.js";
import { addEffects, addFactorGradient, fillLoadings, multiplyRows, sideBySide } from "./loadings.js";
import { sensitivityOf } from "./sensitivity.js";
import { structureOf } from "./structure.js";
import { steerVariances } from "./working-information.js";

/** With more rounding error than this, standard errors would be off by over 1%. */
const MOST_ROUNDING = 5e-4;

/**
 * The Gaussian likelihood with several grouping factors:
 * −2ℓ = log|V| + rᵀV⁻¹r + n log 2π, and for REML + log|XᵀV⁻¹X| − p log 2π.
 * The rows are whitened once and σ² is taken out of V. With `variance` or `correlation` they are whitened again at each
 * point, and σ² is 1.
 */
export class SeveralGaussian implements GaussianLikelihood {
  private readonly system: LinearSystem;
  private readonly errors: ErrorModel;
  private readonly varying: boolean;
  /** Z and [X y] before whitening. */
  private readonly given: { random: Float64Array; data: Matrix };
  /** H⁻¹aⱼ for each row. */
  private readonly responses: Float64Array;
  private guess: ReturnType<typeof backfit> | undefined;
  private last!: { point: Float64Array; gradient: Float64Array; sigma: number; squares: number };

  constructor(
    private readonly standard: Standard,
    private readonly restricted: boolean,
  ) {
    const { design, primary, random, fixed, y, errors } = standard;
    const structure = structureOf(design, standard, primary);
    const p = fixed.columns;
    const values = new Float64Array(y.length * (p + 1));
    for (let j = 0, to = 0; j < y.length; j++) {
      for (let c = 0; c < p; c++) values[to++] = fixed.values[j * p + c];
      values[to++] = y[j];
    }
    this.given = { random: sideBySide(structure, random), data: { rows: y.length, columns: p + 1, values } };
    this.system = new LinearSystem(structure, this.given);
    this.errors = new ErrorModel(errors);
    this.responses = new Float64Array(structure.effects.length);
    this.varying = Boolean(errors.variance || errors.serial);
    if (this.varying) return;
    this.errors.set({ variance: new Float64Array(1), serial: 0 });
    this.system.whiten(this.errors);
  }

  errorShare(): number {
    this.guess ??= backfit(this.standard, this.system.structure, this.given.random);
    return this.guess.errorVariance;
  }

  start(point: Float64Array): Float64Array {
    this.standard.layout.factors.forEach(({ at, rows, columns }, group) => {
      rows.forEach((row, e) => {
        const variance = this.guess?.variances[this.system.structure.factors[group].column + row];
        if (variance && row === columns[e]) point[at + e] = Math.sqrt(variance);
      });
    });
    return point;
  }

  evaluate(point: Float64Array, gradient: Float64Array): number {
    const { standard, system, errors, varying, restricted } = this;
    const parameters = unpack(standard.layout, point);
    if (varying && !errors.set(parameters)) return Number.NaN;
    if (varying) system.whiten(errors);
    const sigma = varying ? 1 : Math.exp(parameters.variance[0] / 2);
    const lambdas = parameters.factors.map((factor) => ({
      ...factor,
      values: factor.values.map((entry) => entry / sigma),
    }));
    const solved = system.solve(lambdas);
    if (!solved) return Number.NaN;
    const squares = solved.squares / sigma ** 2;
    const freedom = standard.y.length - (restricted ? standard.fixed.columns : 0);

    system.structure.matrix.invert();
    const moments = this.secondMoments(sigma);
    this.writeFactorScore(moments, sigma, gradient);
    if (varying) this.addErrorScore(moments, lambdas, gradient);
    // Scaling σ and Λ together scales V, whose derivative is known: that gives the one in log σ².
    else gradient[point.length - 1] = (squares - freedom - dot(point, gradient)) / 2;
    this.last = { point: point.slice(), gradient: gradient.slice(), sigma, squares };
    const logVolume = errors.logDeterminant + solved.logVolume + (restricted ? solved.logNormal : 0);
    return -0.5 * (logVolume + squares + freedom * (LOG_TWO_PI + 2 * Math.log(sigma)));
  }

  solution(): FixedSolution {
    const { contrast, covariance } = this.system;
    return {
      estimates: contrast.slice(0, -1).map((value) => -value),
      covariance: covariance.map((value) => value * this.last.sigma ** 2),
    };
  }

  /** The second moments Ω of (−β, 1)/σ. REML counts the uncertainty of β̂. */
  private secondMoments(sigma: number): Float64Array {
    const { contrast, covariance } = this.system;
    const p = contrast.length - 1;
    const moments = new Float64Array((p + 1) ** 2);
    for (let c = 0; c <= p; c++) {
      for (let d = 0; d <= p; d++) {
        const uncertainty = this.restricted && c < p && d < p ? covariance[c * p + d] : 0;
        moments[c * (p + 1) + d] = (contrast[c] * contrast[d]) / sigma ** 2 + uncertainty;
      }
    }
    return moments;
  }

  /** σ ∂ℓ/∂Λ is the sum over levels of (ZᵀV⁻¹[X y]) Ω Uᵀ, less Σⱼ zⱼ(H⁻¹aⱼ)ᵀ. */
  private writeFactorScore(moments: Float64Array, sigma: number, gradient: Float64Array): void {
    const { structure, random, loadings, sums, effects } = this.system;
    const { layout } = this.standard;
    const width = effects.columns;
    addFactorGradient(layout, structure, random, multiplyRows(structure, loadings, this.responses), gradient.fill(0));
    layout.factors.forEach(({ at, rows, columns }, group) => {
      rows.forEach((row, e) => {
        let total = -gradient[at + e];
        for (const first of structure.factors[group].firsts)
          total += bilinear(
            moments,
            width,
            sums.values,
            (first + row) * width,
            effects.values,
            (first + columns[e]) * width,
          );
        gradient[at + e] = total / sigma;
      });
    });
  }

  /** From the errors' second moments given the data. Serial neighbours share a cluster, and so all their effects. */
  private addErrorScore(moments: Float64Array, lambdas: Matrix[], gradient: Float64Array): void {
    const { errors, given } = this;
    const { structure, effects } = this.system;
    const { rows, columns, values } = given.data;
    const { width } = structure;
    const loadings = fillLoadings(structure, given.random, lambdas, new Float64Array(given.random.length));
    const responses = multiplyRows(structure, loadings, this.responses);
    const residuals = addEffects(structure, loadings, effects.values, columns, values.slice(), -1);
    const expectedProduct = (j: number, k: number): number => {
      let total = bilinear(moments, columns, residuals, j * columns, residuals, k * columns);
      for (let a = 0; a < width; a++) total += responses[j * width + a] * loadings[k * width + a];
      return total;
    };
    const squares = errors.variances.map((_, j) => expectedProduct(j, j));
    const lags = errors.correlations.map((correlation, j) => correlation && expectedProduct(j, j - 1));
    errors.addScore(0, rows, squares, lags, gradient, this.standard.layout.variance.at);
  }

  approximateInformation(): Float64Array | undefined {
    const { standard, system, last } = this;
    if (standard.errors.serial) return undefined;
    return steerVariances(
      standard.layout,
      last,
      averageInformation(standard, system, last.sigma, this.errors.variances),
    );
  }

  /** The Schur complements lose digits as the effects outgrow the errors: about this much of the value and gradient. */
  private rounding(): number {
    const { loadings, modes } = this.system;
    return (0.1 * Number.EPSILON * dot(loadings, loadings)) / Math.sqrt(modes.length);
  }

  arrived(decrement: number): true | undefined {
    return decrement < 30 * this.rounding() || undefined;
  }

  sensitivity(position: Position): Promise<Sensitivity> {
    const rounding = this.rounding();
    if (rounding > MOST_ROUNDING) {
      const { response, groups } = this.standard.design.coding;
      throw new InputError(
        `The effects of ${groups.map(({ name }) => name).join(", ")} give ${response.label} to six digits or more, so no error variance can be estimated beside them. Fit one row for each combination, without the finest factor.`,
      );
    }
    return sensitivityOf(this, position, rounding, this.varying ? undefined : this.last.squares);
  }
}
