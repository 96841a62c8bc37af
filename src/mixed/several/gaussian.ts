import { cholesky, invert, logDeterminant, solve } from "../../numeric/cholesky.js";
import { crossProduct, type Matrix, mirror, times, zeros } from "../../numeric/matrix.js";
import { LOG_TWO_PI } from "../../numeric/special.js";
import { ErrorModel } from "../error-model.js";
import type { FixedSolution, GaussianLikelihood } from "../likelihood.js";
import { unpack } from "../parameters.js";
import type { Standard } from "../standard.js";
import { backfit } from "./backfit.js";
import { addEffects, fillLoadings, sideBySide, sumByEffect } from "./loadings.js";
import { Precision } from "./precision.js";
import { type Structure, structureOf } from "./structure.js";
import { addBoundaryCurvature } from "./working-information.js";

/**
 * The Gaussian likelihood with several grouping factors. On whitened rows V = I + AAᵀ with A = ZΛ, so
 * log|V| = log|H| for H = I + AᵀA. With U = H⁻¹Aᵀ[X y] and E = [X y] − AU = V⁻¹[X y], [X y]ᵀV⁻¹[X y] = EᵀE + UᵀU.
 */
export class SeveralGaussian implements GaussianLikelihood {
  private readonly structure: Structure;
  private readonly precision: Precision;
  private readonly errors: ErrorModel;
  /** Z and [X y] as given, then whitened. */
  private readonly random: Matrix;
  private readonly data: Matrix;
  private readonly whiteRandom: Float64Array;
  /** A before and after whitening, and H⁻¹aⱼ for each row. */
  private readonly loadings: Float64Array;
  private readonly whiteLoadings: Float64Array;
  private readonly responses: Float64Array;
  /** U, E and ZᵀE. */
  private readonly effects: Matrix;
  private readonly residuals: Matrix;
  private readonly sums: Matrix;
  /** (−β̂, 1), which turns [X y] into the residual, and (XᵀV⁻¹X)⁻¹. */
  private readonly contrast: Float64Array;
  private readonly covariance: Float64Array;
  private guess: ReturnType<typeof backfit> | undefined;
  private last!: { point: Float64Array; gradient: Float64Array };

  constructor(
    private readonly standard: Standard,
    private readonly restricted: boolean,
  ) {
    const { design, primary, random, fixed, y } = standard;
    const p = fixed.columns;
    this.structure = structureOf(design, standard, primary);
    this.precision = new Precision(this.structure);
    this.errors = new ErrorModel(standard.errors);
    this.random = sideBySide(this.structure, random);
    this.data = zeros(y.length, p + 1);
    for (let j = 0, to = 0, { values } = this.data; j < y.length; j++) {
      for (let c = 0; c < p; c++) values[to++] = fixed.values[j * p + c];
      values[to++] = y[j];
    }
    const likeRandom = () => new Float64Array(this.random.values.length);
    [this.whiteRandom, this.loadings] = [likeRandom(), likeRandom()];
    [this.whiteLoadings, this.responses] = [likeRandom(), likeRandom()];
    this.effects = zeros(this.structure.size, p + 1);
    this.sums = zeros(this.structure.size, p + 1);
    this.residuals = zeros(y.length, p + 1);
    this.contrast = new Float64Array(p + 1);
    this.covariance = new Float64Array(p * p);
  }

  errorShare(): number {
    this.guess ??= backfit(this.standard, this.structure, this.random.values);
    return this.guess.errorVariance;
  }

  start(point: Float64Array): Float64Array {
    this.standard.layout.factors.forEach(({ at, rows, columns }, group) => {
      rows.forEach((row, e) => {
        const variance = this.guess?.variances[this.structure.factors[group].column + row];
        if (variance && row === columns[e]) point[at + e] = Math.sqrt(variance);
      });
    });
    return point;
  }

  evaluate(point: Float64Array, gradient: Float64Array): number {
    const { standard, structure, precision, errors, restricted, loadings, whiteLoadings, effects, residuals } = this;
    const parameters = unpack(standard.layout, point);
    if (!errors.set(parameters)) return Number.NaN;
    const width = this.random.columns;
    const count = residuals.columns;
    fillLoadings(structure, standard.random, parameters.factors, loadings);
    const logVolume = errors.logDeterminant + precision.factor(errors.whiten(loadings, width, whiteLoadings));
    if (!Number.isFinite(logVolume)) return Number.NaN;
    errors.whiten(this.data.values, count, residuals.values);
    this.absorb(residuals, effects);
    const { squares, logNormal } = this.solveFixed();
    if (!(squares > 0)) return Number.NaN;

    precision.invert();
    precision.multiplyRows(loadings, this.responses);
    const freedom = restricted ? residuals.rows - count + 1 : residuals.rows;
    const { variance, serial } = standard.errors;
    const moments = this.secondMoments();
    gradient.fill(0);
    if (variance || serial) this.addErrorScore(moments, gradient);
    this.addFactorScore(moments, gradient);
    if (!variance && !serial) {
      // Scaling σ and Λ together scales V, whose derivative is known: that gives the one in log σ².
      const last = point.length - 1;
      gradient[last] = (squares - freedom) / 2;
      for (let k = 0; k < last; k++) gradient[last] -= (point[k] * gradient[k]) / 2;
    }
    this.last = { point: point.slice(), gradient: gradient.slice() };
    return -0.5 * (logVolume + squares + freedom * LOG_TWO_PI + (restricted ? logNormal : 0));
  }

  solution(): FixedSolution {
    return { estimates: this.contrast.slice(0, -1).map((value) => -value), covariance: this.covariance.slice() };
  }

  /** Writes the U of some whitened columns, and overwrites them with their E. */
  private absorb({ values, columns }: Matrix, effects: Matrix): void {
    const { structure, whiteLoadings } = this;
    this.precision.solve(sumByEffect(structure, whiteLoadings, values, columns, effects.values), columns);
    addEffects(structure, whiteLoadings, effects.values, columns, values, -1);
  }

  /** Generalized least squares: rᵀV⁻¹r and log|XᵀV⁻¹X|. */
  private solveFixed(): { squares: number; logNormal: number } {
    const { contrast } = this;
    const p = contrast.length - 1;
    const penalties = crossProduct(this.effects);
    const products = crossProduct(this.residuals).map((value, at) => value + penalties[at]);
    const normal = this.covariance.map((_, at) => products[at + Math.floor(at / p)]);
    if (!cholesky(normal, p)) return { squares: Number.NaN, logNormal: 0 };
    for (let c = 0; c <= p; c++) contrast[c] = c < p ? -products[p * (p + 1) + c] : 1;
    solve(normal, p, contrast);
    invert(normal, p, this.covariance);
    const squares = contrast.reduce((total, value, c) => total + value * products[p * (p + 1) + c], 0);
    return { squares, logNormal: logDeterminant(normal, p) };
  }

  /** The second moments Ω of (−β, 1): REML counts the uncertainty of β̂. */
  private secondMoments(): Float64Array {
    const { contrast, covariance, restricted } = this;
    const p = contrast.length - 1;
    const moments = new Float64Array((p + 1) ** 2);
    for (let c = 0; c <= p; c++) {
      for (let d = 0; d <= p; d++)
        moments[c * (p + 1) + d] =
          contrast[c] * contrast[d] + (restricted && c < p && d < p ? covariance[c * p + d] : 0);
    }
    return moments;
  }

  /** ∂ℓ/∂Λ = Σ over levels of (ZᵀE) Ω Uᵀ, less Σⱼ zⱼ(H⁻¹aⱼ)ᵀ. */
  private addFactorScore(moments: Float64Array, gradient: Float64Array): void {
    const { structure, errors, whiteRandom, responses } = this;
    const width = this.random.columns;
    const { values: effects, columns: count } = this.effects;
    errors.whiten(responses, width);
    errors.whiten(this.random.values, width, whiteRandom);
    const sums = sumByEffect(structure, whiteRandom, this.residuals.values, count, this.sums.values);
    this.standard.layout.factors.forEach(({ at, rows, columns }, group) => {
      const { column, firsts } = structure.factors[group];
      rows.forEach((row, e) => {
        let total = 0;
        for (const first of firsts)
          total += bilinear(moments, count, sums, (first + row) * count, effects, (first + columns[e]) * count);
        for (let j = column + row, gap = columns[e] - row; j < responses.length; j += width)
          total -= whiteRandom[j] * responses[j + gap];
        gradient[at + e] = total;
      });
    });
  }

  /** From the errors' second moments given the data. Serial neighbours share a cluster, and so all their effects. */
  private addErrorScore(moments: Float64Array, gradient: Float64Array): void {
    const { loadings, responses, errors } = this;
    const { rows, columns: count, values } = this.data;
    const width = this.random.columns;
    const residuals = addEffects(this.structure, loadings, this.effects.values, count, values.slice(), -1);
    const expectedProduct = (j: number, k: number): number => {
      let total = bilinear(moments, count, residuals, j * count, residuals, k * count);
      for (let a = 0; a < width; a++) total += responses[j * width + a] * loadings[k * width + a];
      return total;
    };
    const squares = errors.variances.map((_, j) => expectedProduct(j, j));
    const lags = errors.correlations.map((correlation, j) => correlation && expectedProduct(j, j - 1));
    errors.addScore(0, rows, squares, lags, gradient, this.standard.layout.variance.at);
  }

  /** The average of the observed and expected information, ½ fᵢᵀPfⱼ with fᵢ = (∂V/∂θᵢ)Py (Gilmour et al. 1995). */
  approximateInformation(): Float64Array | undefined {
    const { layout, errors } = this.standard;
    if (errors.serial) return undefined;
    const { size } = layout;
    const variates = this.workingVariates();
    const p = this.contrast.length - 1;
    const withFixed = new Float64Array(size * p);
    for (let j = 0, residuals = this.residuals.values; j < variates.rows; j++) {
      for (let i = 0; i < size; i++) {
        const value = variates.values[j * size + i];
        for (let c = 0; c < p; c++) withFixed[i * p + c] += value * residuals[j * (p + 1) + c];
      }
    }
    const effects = zeros(this.structure.size, size);
    this.absorb(variates, effects);
    const penalties = crossProduct(effects);
    const information = mirror(
      crossProduct(variates).map((value, at) => {
        const fixedPart = bilinear(
          this.covariance,
          p,
          withFixed,
          Math.floor(at / size) * p,
          withFixed,
          (at % size) * p,
        );
        return (value + penalties[at] - fixedPart) / 2;
      }),
      size,
    );
    return addBoundaryCurvature(this.standard, this.last, information);
  }

  /** For entry (r, c) of Λ, f = z_r û_c + a_c (ZᵀPy)_r; for a variance coefficient, Py times the slope of log σ²ⱼ. */
  private workingVariates(): Matrix {
    const { structure, whiteRandom, whiteLoadings, contrast } = this;
    const { layout, errors } = this.standard;
    const { size } = layout;
    const [modes, sums, residuals] = [this.effects, this.sums, this.residuals].map((part) => times(part, contrast));
    const variates = zeros(residuals.length, size);
    const { values } = variates;
    const { effects } = structure;
    const width = this.random.columns;
    layout.factors.forEach(({ at, rows, columns }, group) => {
      const { column } = structure.factors[group];
      rows.forEach((row, e) => {
        for (
          let to = at + e, r = column + row, c = column + columns[e];
          to < values.length;
          to += size, r += width, c += width
        )
          values[to] = whiteRandom[r] * modes[effects[c]] + whiteLoadings[c] * sums[effects[r]];
      });
    });
    const { variance, link, weights } = errors;
    for (let j = 0; j < residuals.length; j++) {
      const unit = variance && link === "identity" ? this.errors.variances[j] * (weights?.[j] ?? 1) : 1;
      for (let c = 0, count = layout.variance.size; c < count; c++)
        values[j * size + layout.variance.at + c] =
          (residuals[j] * (variance ? variance.values[j * count + c] : 1)) / unit;
    }
    return variates;
  }
}

/** xᵀMy, for vectors that start at the given places. */
function bilinear(matrix: Float64Array, size: number, x: Float64Array, xAt: number, y: Float64Array, yAt: number) {
  let total = 0;
  for (let c = 0; c < size; c++) {
    let inner = 0;
    for (let d = 0; d < size; d++) inner += matrix[c * size + d] * y[yAt + d];
    total += x[xAt + c] * inner;
  }
  return total;
}
