import { type Family, Point } from "../families/family.js";
import { chooseFamily } from "../families/index.js";
import { type Clusters, sortByCluster } from "../mixed/clusters.js";
import type { Design } from "../mixed/design.js";
import { whitenInOrder } from "../mixed/gaussian/whitening.js";
import type { Parameters } from "../mixed/parameters.js";
import { cholesky, invertLower } from "../numeric/cholesky.js";
import { addTransposed, type Matrix, multiply, takeRows, times, zeros } from "../numeric/matrix.js";
import { orthogonalize } from "../numeric/standardize.js";
import { addEffects } from "../residuals/means.js";
import { type Linear, PosteriorGrid, sortedIntegrand } from "./grid.js";

/** Cluster i's effects are `means`ᵢ + `roots`ᵢ v, with v standard normal. Each matrix has a row for each cluster. */
export interface Prior {
  means: Matrix;
  roots: Matrix;
}

export interface Conditions {
  /** Orders each cluster's rows. */
  time?: Float64Array;
  /** The effects of the other grouping factors, which are then taken as known. */
  others?: Matrix[];
  /** In place of N(0, D). */
  prior?: Prior;
}

export const columnOf = (values: Float64Array): Matrix => ({ rows: values.length, columns: 1, values });

export function linearOf(design: Design, parameters: Parameters, group: number, { others, prior }: Conditions): Linear {
  const predictor = times(design.fixed, parameters.fixed, design.offset);
  others?.forEach((effects, g) => {
    if (g !== group) addEffects(predictor, design.random[g], design.groups[g].index, effects);
  });
  const random = design.random[group];
  if (!prior) return { predictor, loadings: multiply(random, parameters.factors[group]) };
  const { index } = design.groups[group];
  addEffects(predictor, random, index, prior.means);
  const { rows, columns: q, values } = random;
  const loadings = zeros(rows, q);
  for (let j = 0; j < rows; j++) {
    for (let a = 0, at = index[j] * q * q; a < q; a++)
      for (let b = 0; b < q; b++) loadings.values[j * q + b] += values[j * q + a] * prior.roots.values[at++];
  }
  return { predictor, loadings };
}

/**
 * One response as independent clusters of one grouping factor, in the form that every score test takes.
 * Rows are sorted and whitened, so that the errors have variance 1; other families are scaled by the root of their
 * information. With Z̃ the whitened loadings, a cluster's precision is M = (I + Z̃Z̃ᵀ)⁻¹ = I − GGᵀ.
 * A column x is *reduced* to Mx followed by each cluster's Z̃ᵀMx, and the dot product of two such is xᵀMy.
 */
export class Panel implements Clusters {
  readonly family: Family;
  readonly name: string;
  readonly order: Int32Array;
  readonly starts: Int32Array;
  readonly dimension: number;
  readonly prior: Prior | undefined;
  /** Absent for a Gaussian response, as are `scales`. */
  readonly grid: PosteriorGrid | undefined;
  readonly scales: Float64Array | undefined;
  /** G, and each cluster's L⁻¹, where LLᵀ = I + Z̃ᵀZ̃. */
  readonly basis: Matrix;
  readonly roots: Float64Array;
  /** H, the reduced columns of XR, which are orthonormal; and R, a root of the covariance of β̂. */
  readonly fixedBasis: Matrix;
  readonly fixedRoot: Matrix;
  /** The reduced residuals e, less their part along H; and that part, Hᵀe, which is 0 at the estimates. */
  readonly residuals: Float64Array;
  readonly fixedScores: Float64Array;
  /** Takes rows in the data's order. */
  readonly whiten: (matrix: Matrix) => Float64Array;

  constructor(
    readonly design: Design,
    readonly parameters: Parameters,
    readonly group: number,
    conditions: Conditions = {},
  ) {
    const clusters = sortByCluster(design.groups[group], conditions.time);
    const linear = linearOf(design, parameters, group, conditions);
    const { order, starts } = clusters;
    this.family = chooseFamily(design.coding.options);
    this.name = design.coding.groups[group].name;
    this.order = order;
    this.starts = starts;
    this.prior = conditions.prior;
    this.dimension = linear.loadings.columns;

    let working: ReturnType<typeof linearize> | undefined;
    if (this.family.name === "gaussian") this.whiten = whitenInOrder(design, parameters, clusters).apply;
    else {
      const integrand = sortedIntegrand(design, parameters, this.family, clusters, linear);
      this.grid = new PosteriorGrid(integrand, design.groups[group].levels);
      working = linearize(this.grid);
      const { scales } = working;
      this.scales = scales;
      this.whiten = (matrix) => scaleRows(takeRows(matrix, order), scales);
    }
    this.basis = { ...linear.loadings, values: this.whiten(linear.loadings) };
    this.roots = factorClusters(this.basis, starts);
    const { predictor } = linear;
    if (!working) for (let j = 0; j < predictor.length; j++) predictor[j] = design.y[j] - predictor[j];
    this.residuals = working?.residuals ?? this.reduce(this.whiten(columnOf(predictor)));

    const fixed = { ...design.fixed, values: design.fixed.values.slice() };
    const centring = orthogonalize(fixed);
    const rows = this.residuals.length;
    this.fixedBasis = { rows, columns: fixed.columns, values: this.reduce(this.whiten(fixed), fixed.columns) };
    this.fixedRoot = multiply(centring, orthogonalize(this.fixedBasis));
    for (const { values } of [this.fixedBasis, this.fixedRoot])
      for (let k = 0, unit = 1 / Math.sqrt(rows); k < values.length; k++) values[k] *= unit;
    this.fixedScores = this.alongFixed(this.residuals);
    const back = this.fixedScores.map((score) => -score);
    times(this.fixedBasis, back, this.residuals, this.residuals);
  }

  get clusterCount(): number {
    return this.starts.length - 1;
  }

  /** Reduces whitened rows of `width` columns. */
  reduce(white: Float64Array, width = 1): Float64Array {
    const { starts, dimension, roots } = this;
    const basis = this.basis.values;
    const clusters = starts.length - 1;
    const reduced = new Float64Array(white.length + clusters * dimension * width);
    reduced.set(white);
    for (let i = 0; i < clusters; i++) {
      const from = starts[i];
      const to = starts[i + 1];
      for (let c = 0; c < width; c++) {
        for (let a = 0; a < dimension; a++) {
          let along = 0;
          for (let j = from; j < to; j++) along += basis[j * dimension + a] * white[j * width + c];
          for (let j = from; j < to; j++) reduced[j * width + c] -= along * basis[j * dimension + a];
          for (let b = 0; b <= a; b++)
            reduced[white.length + (i * dimension + b) * width + c] +=
              along * roots[(i * dimension + a) * dimension + b];
        }
      }
    }
    return reduced;
  }

  /** Hᵀx for a reduced column. */
  alongFixed(reduced: Float64Array): Float64Array {
    return addTransposed(this.fixedBasis, reduced, new Float64Array(this.fixedBasis.columns));
  }

  /** Each cluster's xᵀMy. The second may be one `column` of a reduced matrix. */
  clusterProducts(first: Float64Array, second: Float64Array, width = 1, column = 0): Float64Array {
    const { starts, dimension } = this;
    const products = new Float64Array(starts.length - 1);
    for (let i = 0, tail = this.order.length; i < products.length; i++) {
      let total = 0;
      for (let j = starts[i], to = starts[i + 1]; j < to; j++) total += first[j] * second[j * width + column];
      for (let a = 0; a < dimension; a++, tail++) total += first[tail] * second[tail * width + column];
      products[i] = total;
    }
    return products;
  }

  /** Each row's Var eⱼ, the diagonal of M − HHᵀ. */
  residualVariances(): Float64Array {
    const variances = new Float64Array(this.order.length).fill(1);
    for (const { columns, values } of [this.basis, this.fixedBasis]) {
      for (let j = 0, at = 0; j < variances.length; j++)
        for (let c = 0; c < columns; c++, at++) variances[j] -= values[at] * values[at];
    }
    return variances;
  }
}

function scaleRows({ columns, values }: Matrix, scales: Float64Array): Float64Array {
  for (let j = 0, at = 0; j < scales.length; j++) for (let c = 0; c < columns; c++) values[at++] *= scales[j];
  return values;
}

/** Overwrites Z̃ with G = Z̃L⁻ᵀ, and returns each cluster's L⁻¹. */
function factorClusters({ columns: size, values }: Matrix, starts: Int32Array): Float64Array {
  const roots = new Float64Array((starts.length - 1) * size * size);
  const precision = new Float64Array(size * size);
  for (let i = 0; i < starts.length - 1; i++) {
    for (let a = 0; a < size; a++) {
      for (let b = 0; b <= a; b++) {
        let total = a === b ? 1 : 0;
        for (let j = starts[i]; j < starts[i + 1]; j++) total += values[j * size + a] * values[j * size + b];
        precision[a * size + b] = total;
      }
    }
    cholesky(precision, size);
    invertLower(precision, size, roots, i * size * size);
    for (let j = starts[i]; j < starts[i + 1]; j++) {
      for (let a = size - 1; a >= 0; a--) {
        let total = 0;
        for (let b = 0; b <= a; b++) total += roots[(i * size + a) * size + b] * values[j * size + b];
        values[j * size + a] = total;
      }
    }
  }
  return roots;
}

/**
 * A row's working residual is its exact score, E(s | y), over the root of its information. Where the curvature
 * depends on y, it is taken at the mean of y, so that a score and its standard error do not move together.
 */
function linearize(grid: PosteriorGrid): { scales: Float64Array; residuals: Float64Array } {
  const { scores, curvatures: scales, effects } = grid.means();
  const { dimension, predictor, loadings, rows } = grid.integrand;
  const { family, starts, weights, zero } = rows;
  const canonical = family.name === "poisson" || (family.name === "binomial" && family.link.name === "logit");
  const point = Object.assign(new Point(), { dispersion: grid.integrand.point.dispersion, needsKernel: false });
  const residuals = new Float64Array(scores.length + effects.length);
  residuals.set(effects, scores.length);
  for (let i = 0; i < starts.length - 1; i++) {
    for (let j = starts[i]; j < starts[i + 1]; j++) {
      if (zero) scales[j] = Math.max(scales[j], rows.y[j] === 0 ? scores[j] ** 2 / 2 : 0);
      else if (!canonical) {
        point.eta = predictor[j];
        for (let a = 0; a < dimension; a++)
          point.eta += loadings.values[j * dimension + a] * effects[i * dimension + a];
        point.y = family.link.inverse(point.eta);
        family.evaluate(point);
        const expected = point.curvature * (weights ? weights[j] : 1);
        if (expected > 0) scales[j] = family.name === "binomial" ? Math.max(expected, scales[j] / 2) : expected;
      }
      scales[j] = Math.sqrt(Math.max(scales[j], 1e-12));
      residuals[j] = scores[j] / scales[j];
    }
  }
  return { scales, residuals };
}
