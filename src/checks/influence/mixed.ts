import type { MixedFit } from "../../fit/result.js";
import { parametersOf } from "../../fit/result.js";
import { mixedScores } from "../../likelihood/clustered/cluster-scores.js";
import { type Clusters, sortByCluster } from "../../model/clusters.js";
import { componentCount } from "../../model/mixture.js";
import { pack, unpack } from "../../model/parameters.js";
import { fromUser, standardize, toUser, triangular } from "../../model/standardized.js";
import { cholesky, solveLower } from "../../numeric/cholesky.js";
import { columnRange } from "../../numeric/columns.js";
import { invertInformation } from "../../numeric/information.js";
import { crossProduct, type Matrix, matrixOf, multiply, rowsOf, transpose, zeros } from "../../numeric/matrix.js";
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
export const oneFactorInfluence = async (fit: MixedFit, working: WorkingModel): Promise<Influence> =>
  influenceOf(await onePull(fit, working), coefficientCovariance(fit));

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
async function onePull(fit: MixedFit, working: WorkingModel): Promise<Matrix> {
  const { first, whole } = deletionSteps(working);
  const back = ownColumns(fit, working.fixedRoot);
  if (!working.grid || fit.unbounded || componentCount(fit.design.coding) > 1) return multiply(whole, back);
  const pull = await newtonPull(fit);
  const leverage = multiply({ ...whole, values: whole.values.map((value, k) => value - first.values[k]) }, back);
  return { ...pull, values: pull.values.map((value, k) => value + leverage.values[k]) };
}

/** The coefficients' part of I⁻¹ times each cluster's score. */
async function newtonPull(fit: MixedFit): Promise<Matrix> {
  const standard = standardize(fit.design);
  const { layout, scaling } = standard;
  const estimates = fromUser(scaling, parametersOf(fit));
  const { scores, information } = await mixedScores(
    standard,
    pack(layout, { ...estimates, factors: estimates.factors.map(triangular) }),
  );
  const { root } = invertInformation(information, layout.size);
  const directions = rowsOf(root).map((row) => toUser(scaling, unpack(layout, row), 0).fixed);
  return multiply(scores, multiply(transpose(root), matrixOf(directions, fit.design.fixed.columns)));
}
