import type { Family } from "../../families/family.js";
import { chooseFamily } from "../../families/index.js";
import { type Clusters, sortByCluster } from "../../model/clusters.js";
import type { Design } from "../../model/design.js";
import { hasNormalErrors } from "../../model/effects.js";
import type { Parameters } from "../../model/parameters.js";
import { cholesky, invertLower } from "../../numeric/cholesky.js";
import { asColumn } from "../../numeric/columns.js";
import { addTransposed, copy, dot, dotAt, type Matrix, multiply, times, zeros } from "../../numeric/matrix.js";
import { orthogonalize } from "../../numeric/standardize.js";
import { type ClusterPriors, type Conditions, linearPredictorOf, subtractFrom } from "./linear-predictor.js";
import { linearize } from "./linearize.js";
import { PosteriorGrid } from "./posterior-grid.js";
import { SortedRows } from "./sorted-rows.js";
import { gaussianWhitener, scalingWhitener, type Whitener } from "./whitener.js";

/**
 * One response as independent clusters of one grouping factor, in the form that every score test takes.
 * Rows are sorted and whitened, so that the errors have variance 1; other families are scaled by the root of their
 * information. With Z̃ the whitened loadings, a cluster's precision is M = (I + Z̃Z̃ᵀ)⁻¹ = I − GGᵀ.
 * A column x is *reduced* to Mx followed by each cluster's Z̃ᵀMx, and the dot product of two such is xᵀMy.
 */
export class WorkingModel implements Clusters {
  readonly family: Family;
  readonly name: string;
  readonly order: Int32Array;
  readonly starts: Int32Array;
  readonly dimension: number;
  readonly prior: ClusterPriors | undefined;
  /** Absent for a Gaussian response, as are `scales`. */
  readonly grid: PosteriorGrid | undefined;
  readonly scales: Float64Array | undefined;
  /** G, and each cluster's L⁻¹, where LLᵀ = I + Z̃ᵀZ̃. */
  readonly basis: Matrix;
  readonly roots: Float64Array;
  /** X. Thresholds stand in for an intercept, so an ordinal model gets one more column, of ones. */
  readonly fixed: Matrix;
  /** H, the reduced columns of XR, which are orthonormal; and R, a root of the covariance of β̂. */
  readonly fixedBasis: Matrix;
  readonly fixedRoot: Matrix;
  /** The reduced residuals e, less their part along H, which is 0 at the estimates. */
  readonly residuals: Float64Array;
  private readonly whitener: Whitener;
  private knownLeverages: Float64Array | undefined;

  constructor(
    readonly design: Design,
    readonly parameters: Parameters,
    readonly group: number,
    conditions: Conditions = {},
  ) {
    const clusters = sortByCluster(design.groups[group], conditions.time);
    const linear = linearPredictorOf(design, parameters, group, conditions);
    const { predictor, loadings } = linear;
    this.family = chooseFamily(design.coding.options);
    this.name = design.coding.groups[group].name;
    this.order = clusters.order;
    this.starts = clusters.starts;
    this.prior = conditions.prior;
    this.dimension = loadings.columns;

    this.grid = hasNormalErrors(design.coding)
      ? undefined
      : posteriorGridOf(design, parameters, group, conditions, clusters);
    const linearized = this.grid && linearize(this.grid);
    this.scales = linearized?.scales;
    this.whitener = linearized
      ? scalingWhitener(this.order, linearized.scales)
      : gaussianWhitener(design, parameters, clusters);
    this.basis = this.whiten(loadings);
    this.roots = factorClusters(this.basis, this.starts);
    this.residuals = linearized?.residuals ?? this.reduce(subtractFrom(design.y, predictor));

    this.fixed = this.family.categorical ? withConstant(design.fixed) : design.fixed;
    this.fixedBasis = zeros(this.residuals.length, this.fixed.columns);
    const centring = this.whitener.writeOrthogonal(this.fixed, this.fixedBasis.values);
    this.reduceInPlace(this.fixedBasis.values, this.fixed.columns);
    this.fixedRoot = multiply(centring, orthogonalize(this.fixedBasis));
    // From a mean square of 1 to a length of 1.
    for (const { values } of [this.fixedBasis, this.fixedRoot]) scaleBy(values, 1 / Math.sqrt(this.residuals.length));
    const back = this.alongFixed(this.residuals).map((score) => -score);
    times(this.fixedBasis, back, this.residuals, this.residuals);
  }

  get clusterCount(): number {
    return this.starts.length - 1;
  }

  /** How far a discrete response is one of rare events: 0 for the tosses of a fair coin, and 1 for counts. */
  get rarity(): number {
    const { family, design, scales } = this;
    if (!scales || !family.discrete) return 0;
    if (!family.trials || design.weights) return 1;
    let fourths = 0;
    for (let j = 0; j < scales.length; j++) fourths += (scales[j] * scales[j]) ** 2;
    return Math.max(0, 1 - (4 * fourths) / dot(scales, scales));
  }

  /** Sorts and whitens rows in the data's order. */
  whiten(matrix: Matrix): Matrix {
    const white = zeros(matrix.rows, matrix.columns);
    this.whitener.write(matrix, white.values);
    return white;
  }

  /** Reduces a column in the data's order. */
  reduce(
    column: Float64Array,
    reduced: Float64Array = new Float64Array(column.length + this.clusterCount * this.dimension),
  ): Float64Array {
    this.whitener.write(asColumn(column), reduced);
    return this.reduceInPlace(reduced.fill(0, column.length));
  }

  /** Whitened rows of `width` columns become Mx = x − G(Gᵀx). The zeros after them become Z̃ᵀMx = L⁻ᵀ(Gᵀx). */
  reduceInPlace(values: Float64Array, width = 1): Float64Array {
    const { starts, dimension, roots } = this;
    const basis = this.basis.values;
    const along = new Float64Array(dimension);
    for (let i = 0, tail = this.order.length; i < starts.length - 1; i++, tail += dimension) {
      const from = starts[i];
      const to = starts[i + 1];
      for (let c = 0; c < width; c++) {
        for (let a = 0; a < dimension; a++) {
          let total = 0;
          for (let j = from; j < to; j++) total += basis[j * dimension + a] * values[j * width + c];
          along[a] = total;
        }
        for (let a = 0; a < dimension; a++) {
          const total = along[a];
          for (let j = from; j < to; j++) values[j * width + c] -= total * basis[j * dimension + a];
          for (let b = 0; b <= a; b++)
            values[(tail + b) * width + c] += total * roots[(i * dimension + a) * dimension + b];
        }
      }
    }
    return values;
  }

  /** Hᵀx for a reduced column. */
  alongFixed(reduced: Float64Array): Float64Array {
    return addTransposed(this.fixedBasis, reduced, new Float64Array(this.fixedBasis.columns));
  }

  /** Each cluster's xᵀMy, from reduced columns. */
  clusterProducts(first: Float64Array, second: Float64Array): Float64Array {
    const { starts, dimension } = this;
    const products = new Float64Array(starts.length - 1);
    for (let i = 0, tail = this.order.length; i < products.length; i++) {
      let total = 0;
      for (let j = starts[i], to = starts[i + 1]; j < to; j++) total += first[j] * second[j];
      for (let a = 0; a < dimension; a++, tail++) total += first[tail] * second[tail];
      products[i] = total;
    }
    return products;
  }

  /** Σᵢ (Hᵢᵀxᵢ)·(Hᵢᵀyᵢ) over the clusters, for each pair of reduced columns. A column in several pairs is projected once. */
  productsAlongFixed(pairs: Float64Array[][]): Float64Array {
    const { starts, dimension, fixedBasis } = this;
    const columns = [...new Set(pairs.flat())];
    const projections = columns.map(() => new Float64Array(fixedBasis.columns));
    const sides = pairs.map((pair) => pair.map((column) => projections[columns.indexOf(column)]));
    const totals = new Float64Array(pairs.length);
    for (let i = 0, tail = this.order.length; i < starts.length - 1; i++, tail += dimension) {
      for (let k = 0; k < columns.length; k++) {
        const out = projections[k];
        for (let c = 0; c < out.length; c++) out[c] = 0;
        addTransposed(fixedBasis, columns[k], out, starts[i], starts[i + 1]);
        addTransposed(fixedBasis, columns[k], out, tail, tail + dimension);
      }
      for (let k = 0; k < sides.length; k++) totals[k] += dot(sides[k][0], sides[k][1]);
    }
    return totals;
  }

  /** Each row's ‖hⱼ‖², the diagonal of HHᵀ, which every test of a variance needs. */
  leverages(): Float64Array {
    const leverages = this.knownLeverages ?? rowSquares(this.fixedBasis, this.order.length);
    if (this.fixedBasis.columns >= MANY_COLUMNS) this.knownLeverages = leverages;
    return leverages;
  }

  /** Each row's Var eⱼ, the diagonal of M − HHᵀ. */
  residualVariances(): Float64Array {
    const leverages = this.leverages();
    const variances = rowSquares(this.basis, leverages.length);
    for (let j = 0; j < variances.length; j++) variances[j] = 1 - variances[j] - leverages[j];
    return variances;
  }
}

/** With this many coefficients the leverages are slow to compute, and keeping them adds little to the memory of H. */
const MANY_COLUMNS = 16;

/** The sums of squares of a matrix's first rows. */
function rowSquares({ columns, values }: Matrix, count: number): Float64Array {
  const squares = new Float64Array(count);
  for (let j = 0, at = 0; j < count; j++, at += columns) squares[j] = dotAt(values, at, values, at, columns);
  return squares;
}

export function posteriorGridOf(
  design: Design,
  parameters: Parameters,
  group: number,
  conditions: Conditions,
  clusters: Clusters,
) {
  const describe = (cluster: number) => `${design.coding.groups[group].name} ${design.groups[group].levels[cluster]}`;
  return new PosteriorGrid(SortedRows.of(design, parameters, group, conditions, clusters), describe);
}

function withConstant({ rows, columns, values }: Matrix): Matrix {
  const wide = new Float64Array(rows * (columns + 1)).fill(1);
  for (let j = 0; j < rows; j++) copy(values, j * columns, columns, wide, j * (columns + 1));
  return { rows, columns: columns + 1, values: wide };
}

function scaleBy(values: Float64Array, factor: number): void {
  for (let k = 0; k < values.length; k++) values[k] *= factor;
}

/** Overwrites Z̃ with G = Z̃L⁻ᵀ, and returns each cluster's L⁻¹. */
export function factorClusters({ columns: size, values }: Matrix, starts: Int32Array): Float64Array {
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
