import { ErrorModel } from "../../covariance/error-model.js";
import { unpack } from "../../model/parameters.js";
import type { Shard } from "../../model/shard.js";
import { heedSignal } from "../../numeric/abort.js";
import { dot, type Matrix, zeros } from "../../numeric/matrix.js";
import { steerVariances } from "../multilevel/working-information.js";
import { shardTask } from "../shards.js";
import { addFactorGradient, addLoadedEffects, fillLoadings, multiplyRows, sideBySide } from "../sparse/loadings.js";
import { type Structure, structureOf } from "../sparse/structure.js";
import { averageInformation } from "./average-information.js";
import { backfit } from "./backfit.js";
import { CovarianceDerivatives } from "./covariance-derivatives.js";
import type { GaussianPart, Guess, LeastSquares } from "./likelihood.js";
import { bilinear, LinearSystem } from "./linear-system.js";

/**
 * Some clusters of a Gaussian model with several grouping factors.
 * The rows are whitened once and σ² is taken out of V. With `variance` or `correlation` they are whitened again at each
 * point, and σ² is 1.
 */
export class SeveralGaussian implements GaussianPart {
  private readonly system: LinearSystem;
  private readonly errors: ErrorModel;
  private readonly varying: boolean;
  /** Z and [X y] before whitening. */
  private readonly given: { random: Float64Array; data: Matrix };
  /** H⁻¹aⱼ for each row. */
  private readonly responses: Float64Array;
  /** Of the point last reduced: σ, and Λ/σ. */
  private at!: { point: Float64Array; sigma: number; lambdas: Matrix[] };
  /** Of the point last scored, with Cov β̂/σ². */
  private last!: { point: Float64Array; gradient: Float64Array; sigma: number; covariance: Float64Array };

  constructor(
    private readonly shard: Shard,
    private readonly restricted: boolean,
  ) {
    const { random, fixed, y, errors } = shard;
    const structure = structureOf(shard, "linear");
    this.given = { random: sideBySide(structure, random), data: withResponse(fixed, y) };
    this.system = new LinearSystem(structure, this.given);
    this.errors = new ErrorModel(errors);
    this.responses = new Float64Array(structure.effects.length);
    this.varying = Boolean(errors.variance || errors.serial);
    if (this.varying) return;
    this.errors.set({ variance: new Float64Array(1), correlation: new Float64Array(1) });
    this.system.whiten(this.errors);
  }

  guess(): Guess {
    const { structure } = this.system;
    const { errorVariance, variances } = backfit(this.shard, structure, this.given.random);
    const inOrder = structure.factors.flatMap(({ column, dimension }) => [
      ...variances.subarray(column, column + dimension),
    ]);
    return { errorShare: errorVariance, variances: Float64Array.from(inOrder) };
  }

  async reduce(point: Float64Array) {
    const { shard, system, errors, varying } = this;
    const parameters = unpack(shard.layout, point);
    if (varying && !errors.set(parameters)) return undefined;
    if (varying) system.whiten(errors);
    const sigma = varying ? 1 : Math.exp(parameters.variance[0] / 2);
    const lambdas = parameters.factors.map((factor) => ({
      ...factor,
      values: factor.values.map((entry) => entry / sigma),
    }));
    this.at = { point, sigma, lambdas };
    if (!system.factor(lambdas)) return undefined;
    for (const _ of system.structure.matrix.estimateInParts?.() ?? []) await heedSignal(point);
    await heedSignal(point);
    const reduced = system.reduce(lambdas);
    return (
      reduced && {
        logVolume: errors.logDeterminant + reduced.logVolume + 2 * shard.y.length * Math.log(sigma),
        products: reduced.products.map((product) => product / sigma ** 2),
      }
    );
  }

  score({ estimates, covariance }: LeastSquares) {
    const { system } = this;
    const { point, sigma, lambdas } = this.at;
    const squares = system.solve(lambdas, estimates) / sigma ** 2;
    const gradient = new Float64Array(point.length);
    this.last = { point, gradient, sigma, covariance: covariance.map((value) => value / sigma ** 2) };
    system.structure.matrix.invert();
    const moments = this.secondMoments();
    this.writeFactorScore(moments, sigma, gradient);
    if (this.varying) this.addErrorScore(moments, lambdas, gradient);
    // The Schur complements lose digits as the effects outgrow the errors.
    const rounding = (0.1 * Number.EPSILON * dot(system.loadings, system.loadings)) / Math.sqrt(system.modes.length);
    return { gradient, squares, rounding };
  }

  /** The second moments Ω of (−β, 1)/σ. REML counts the uncertainty of β̂. */
  private secondMoments(): Float64Array {
    const { contrast } = this.system;
    const { sigma, covariance } = this.last;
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
    const { layout } = this.shard;
    const width = effects.columns;
    addFactorGradient(layout, structure, random, multiplyRows(structure, loadings, this.responses), gradient.fill(0));
    for (const [group, { at, rows, columns }] of layout.factors.entries()) {
      for (const [e, row] of rows.entries()) {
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
      }
    }
  }

  /** From the errors' second moments given the data. Serial neighbours share a cluster, and so all their effects. */
  private addErrorScore(moments: Float64Array, lambdas: Matrix[], gradient: Float64Array): void {
    const { errors, given } = this;
    const { structure, effects } = this.system;
    const { rows, columns, values } = given.data;
    const { width } = structure;
    const loadings = fillLoadings(structure, given.random, lambdas, new Float64Array(given.random.length));
    const responses = multiplyRows(structure, loadings, this.responses);
    const residuals = addLoadedEffects(structure, loadings, effects.values, columns, values.slice(), -1);
    const expectedProduct = (j: number, k: number): number => {
      let total = bilinear(moments, columns, residuals, j * columns, residuals, k * columns);
      for (let a = 0; a < width; a++) total += responses[j * width + a] * loadings[k * width + a];
      return total;
    };
    const squares = errors.variances.map((_, j) => expectedProduct(j, j));
    const lags = errors.carries.map((_, at) => {
      const j = Math.floor(at / errors.band);
      const lag = (at % errors.band) + 1;
      return lag <= errors.reach[j] ? expectedProduct(j, j - lag) : 0;
    });
    errors.addScore(0, rows, squares, lags, gradient, this.shard.layout.variance.at);
  }

  get structure(): Structure {
    return this.system.structure;
  }

  /** At the point last scored. */
  derivatives(): CovarianceDerivatives {
    return new CovarianceDerivatives(this.system, this.last.sigma, this.last.covariance, this.restricted);
  }

  determinantError(): number | undefined {
    return this.system.structure.matrix.determinantError;
  }

  approximateInformation(): Float64Array | undefined {
    const { shard, system, last } = this;
    if (shard.errors.serial) return undefined;
    return steerVariances(shard.layout, last, averageInformation(shard, system, last, this.errors.variances));
  }
}

/** [X y]. */
function withResponse({ rows, columns: p, values }: Matrix, y: Float64Array): Matrix {
  const joined = zeros(rows, p + 1);
  for (let j = 0, to = 0, out = joined.values; j < rows; j++) {
    for (let c = 0; c < p; c++) out[to++] = values[j * p + c];
    out[to++] = y[j];
  }
  return joined;
}

export const severalGaussianTask = shardTask(
  "several Gaussian",
  (shard, restricted: boolean) => new SeveralGaussian(shard, restricted),
);
