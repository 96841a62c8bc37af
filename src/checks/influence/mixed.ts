import { DISPERSION, MEAN } from "../../families/point.js";
import type { MixedFit } from "../../fit/result.js";
import { parametersOf } from "../../fit/result.js";
import { type Clusters, sortByCluster } from "../../model/clusters.js";
import { layoutOf } from "../../model/parameters.js";
import { cholesky, solveLower } from "../../numeric/cholesky.js";
import { crossProduct, dotAt, type Matrix, multiply, transpose, zeros } from "../../numeric/matrix.js";
import type { PosteriorGrid } from "../score-tests/posterior-grid.js";
import type { WorkingModel } from "../score-tests/working-model.js";
import type { Influence } from "./cluster-table.js";
import { type Deletion, deletionSteps } from "./deletion.js";
import { precisionSolver } from "./precision.js";

/** Each direction's part in β. */
function coefficientDirections({ design, estimates }: MixedFit): Matrix {
  const directions = estimates.modelDirections ?? estimates.directions;
  const size = design.fixed.columns;
  const part = zeros(directions.rows, size);
  for (let k = 0; k < directions.rows; k++)
    part.values.set(directions.values.subarray(k * directions.columns, k * directions.columns + size), k * size);
  return part;
}

/** The lower triangle of Cov β̂. */
export const coefficientCovariance = (fit: MixedFit): Float64Array => crossProduct(coefficientDirections(fit));

/** From each cluster's pull on the coefficients, as rows: without it they move by minus that. */
export function influenceOf({ rows, columns: size, values }: Matrix, covariance: Float64Array): Influence {
  const factor = covariance.slice();
  const regular = size > 0 && cholesky(factor, size);
  const errors = Float64Array.from({ length: size }, (_, c) => Math.sqrt(covariance[c * size + c]));
  const [influence, shift, mostMoved] = [new Float64Array(rows), new Float64Array(rows), new Int32Array(rows)];
  for (let i = 0, at = 0; i < rows; i++, at += size) {
    for (let c = 0; c < size; c++) {
      if (!(Math.abs(values[at + c] / errors[c]) > Math.abs(shift[i]))) continue;
      shift[i] = -values[at + c] / errors[c];
      mostMoved[i] = c;
    }
    if (regular) solveLower(factor, size, values, at);
    for (let c = 0; c < size; c++) influence[i] += regular ? values[at + c] ** 2 / size : Number.NaN;
  }
  return { influence, shift, mostMoved };
}

/** With one grouping factor. */
export const oneFactorInfluence = (fit: MixedFit, working: WorkingModel): Influence =>
  influenceOf(onePull(fit, working), coefficientCovariance(fit));

/** With several: for each, a function that measures its clusters' influence. They share one costly solve. */
export function multilevelInfluence(fit: MixedFit, modes: Matrix[]): (() => Influence)[] {
  const { design } = fit;
  let solved: ReturnType<typeof precisionSolver> | undefined;
  return design.groups.map((_, group) => () => {
    solved ??= precisionSolver(design, parametersOf(fit), modes);
    const { basis, residuals, root, loadings, indexes } = solved;
    const index = indexes[group];
    const { order, starts } = sortByCluster({ levels: design.groups[group].levels, index });
    const deletion = augmented({ order, starts }, basis, residuals, loadings[group]);
    return influenceOf(multiply(deletionSteps(deletion).whole, transpose(root)), coefficientCovariance(fit));
  });
}

/** Rows of V⁻¹X and V⁻¹r sorted by one factor's clusters, then each cluster's Z̃ᵀ times them, as a working model has them. */
function augmented(
  { order, starts }: Clusters,
  { columns: size, values }: Matrix,
  scores: Float64Array,
  loadings: Matrix,
): Deletion {
  const dimension = loadings.columns;
  const fixedBasis = zeros(order.length + (starts.length - 1) * dimension, size);
  const residuals = new Float64Array(fixedBasis.rows);
  for (let i = 0; i < starts.length - 1; i++) {
    for (let j = starts[i]; j < starts[i + 1]; j++) {
      const row = order[j];
      for (let a = -1; a < dimension; a++) {
        const to = a < 0 ? j : order.length + i * dimension + a;
        const weight = a < 0 ? 1 : loadings.values[row * dimension + a];
        residuals[to] += weight * scores[row];
        for (let c = 0; c < size; c++) fixedBasis.values[to * size + c] += weight * values[row * size + c];
      }
    }
  }
  return { starts, dimension, fixedBasis, residuals };
}

/**
 * The step is exact for β at fixed variances. Outside the Gaussian family β also follows the
 * variances, so there the first-order part is one Newton step in all parameters.
 */
function onePull(fit: MixedFit, working: WorkingModel): Matrix {
  const { first, whole } = deletionSteps(working);
  const back = transpose(working.fixedRoot);
  if (!working.grid || !working.scales) return multiply(whole, back);
  const scores = clusterScores(fit, working, working.grid);
  const pull = multiply(
    multiply(scores, transpose(fit.estimates.modelDirections ?? fit.estimates.directions)),
    coefficientDirections(fit),
  );
  const leverage = multiply({ ...whole, values: whole.values.map((value, k) => value - first.values[k]) }, back);
  return { ...pull, values: pull.values.map((value, k) => value + leverage.values[k]) };
}

/** Each cluster's score in the parameters as `Estimates` lays them out. */
function clusterScores(
  { design }: MixedFit,
  { order, family, clusterCount, dimension }: WorkingModel,
  grid: PosteriorGrid,
): Matrix {
  const { integrand } = grid;
  const layout = layoutOf(design.coding);
  const factor = layout.factors[0];
  const { fixed, zero, random, y, weights } = design;
  const result = zeros(clusterCount, layout.size);
  const add = (at: number, { columns, values }: Matrix, row: number, score: number): void => {
    for (let c = 0; c < columns; c++) result.values[at + c] += score * values[row * columns + c];
  };
  const byEffect = new Float64Array(dimension);
  grid.sweep((cluster, from, to, count) => {
    const { posterior, nodes, sums, point } = integrand;
    const at = cluster * layout.size;
    if (layout.dispersion.size)
      result.values[at + layout.dispersion.at] = dotAt(posterior, 0, sums.dispersionScores, 0, count);
    for (let j = from, first = 0; j < to; j++, first += count) {
      const row = order[j];
      add(at, fixed, row, dotAt(posterior, 0, sums.scores[MEAN], first, count));
      if (zero) add(at + layout.zero.at, zero.fixed, row, dotAt(posterior, 0, integrand.sums.zeroScores, first, count));
      if (family.dispersion) {
        point.clear();
        [point.y, point.weight] = [y[row], weights?.[row] ?? 1];
        family.addConstant(point);
        result.values[at + layout.dispersion.at] += point.weight * point.scores[DISPERSION];
      }
      for (let a = 0; a < dimension; a++) {
        byEffect[a] = 0;
        for (let k = 0; k < count; k++)
          byEffect[a] += posterior[k] * sums.scores[MEAN][first + k] * nodes[a * count + k];
      }
      for (let e = 0; e < factor.size; e++)
        result.values[at + factor.at + e] +=
          random[0].values[row * dimension + factor.rows[e]] * byEffect[factor.columns[e]];
    }
  });
  return result;
}
