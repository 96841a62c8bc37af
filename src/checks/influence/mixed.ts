import { logDensity, predictorsOf } from "../../families/family.js";
import { MOST_PREDICTORS, SHAPE } from "../../families/point.js";
import type { MixedFit } from "../../fit/result.js";
import { parametersOf } from "../../fit/result.js";
import { type Clusters, sortByCluster } from "../../model/clusters.js";
import { componentCount } from "../../model/mixture.js";
import { layoutOf } from "../../model/parameters.js";
import { cholesky, solveLower } from "../../numeric/cholesky.js";
import { columnRange } from "../../numeric/columns.js";
import { crossProduct, type Matrix, multiply, transpose, zeros } from "../../numeric/matrix.js";
import { predictorNames } from "../score-tests/linear-predictor.js";
import { NEGLIGIBLE_WEIGHT, type PosteriorGrid } from "../score-tests/posterior-grid.js";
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

/** The transpose of a root of Cov β̂, without the constant that a working model adds for thresholds. */
const ownColumns = ({ design }: MixedFit, root: Matrix): Matrix =>
  columnRange(transpose(root), { at: 0, size: design.fixed.columns });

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
    return influenceOf(multiply(deletionSteps(deletion).whole, ownColumns(fit, root)), coefficientCovariance(fit));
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
  const back = ownColumns(fit, working.fixedRoot);
  if (!working.grid || componentCount(fit.design.coding) > 1) return multiply(whole, back);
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
  { order, family, clusterCount }: WorkingModel,
  grid: PosteriorGrid,
): Matrix {
  const layout = layoutOf(design.coding);
  const [factor] = layout.factors;
  const { dimension, shape } = grid.rows;
  const result = zeros(clusterCount, layout.size);
  const names = predictorNames(design);
  const places = predictorsOf(family);
  /** For each predictor, the posterior mean of a row's score, and then of that times each coordinate of v. */
  const means = new Float64Array(MOST_PREDICTORS * (1 + dimension));
  const add = (cluster: number, place: number, score: number) => {
    result.values[cluster * layout.size + place] += score;
  };
  grid.sweep((cluster, from, to, count) => {
    for (let j = from; j < to; j++) {
      means.fill(0);
      for (let k = 0; k < count; k++) {
        if (!(grid.posterior[k] > NEGLIGIBLE_WEIGHT)) continue;
        const point = places.length > 1 ? grid.aim(j, k) : undefined;
        if (point) logDensity(family, point);
        for (const place of places) {
          const score =
            grid.posterior[k] * (point ? point.weight * point.scores[place] : grid.scores[(j - from) * count + k]);
          means[place * (1 + dimension)] += score;
          for (let a = 0; a < dimension; a++)
            means[place * (1 + dimension) + 1 + a] += score * grid.nodes[a * count + k];
        }
      }
      for (const [place, name] of names) {
        const at = place * (1 + dimension);
        const { fixed, random } = (name === "fixed" ? design : design[name]) ?? {};
        for (let c = 0; c < layout[name].size; c++)
          add(cluster, layout[name].at + c, means[at] * (fixed ? fixed.values[order[j] * fixed.columns + c] : 1));
        for (let e = 0; random?.[0] && e < factor.size; e++)
          add(
            cluster,
            factor.at + e,
            random[0].values[order[j] * dimension + factor.rows[e]] * means[at + 1 + factor.columns[e]],
          );
      }
      for (let place = SHAPE; places.includes(place); place++) {
        const entry = family.shape?.entryOf?.(grid.rows.y[j], place - SHAPE, shape.length) ?? 0;
        if (entry >= 0) add(cluster, layout.shape.at + entry, means[place * (1 + dimension)]);
      }
    }
  }, places.length === 1);
  return result;
}
