import { primaryGroup } from "../../model/clusters.js";
import type { Design } from "../../model/design.js";
import type { Parameters } from "../../model/parameters.js";
import { cholesky, invertLower } from "../../numeric/cholesky.js";
import { columnsOf } from "../../numeric/columns.js";
import { dot, type Matrix, multiply, transpose, zeros } from "../../numeric/matrix.js";
import { addEffects } from "../../prediction/means.js";
import { WorkingModel } from "../score-tests/working-model.js";

const MOST_STEPS = 200;

/**
 * V⁻¹XR and V⁻¹r for a model with several grouping factors, linearized at the effects' modes, where RRᵀ = (XᵀV⁻¹X)⁻¹.
 * Rows are whitened and sorted as the primary factor's working model has them. V = I + Σ Z̃Z̃ᵀ is solved by conjugate
 * gradients, with that factor's own precision as the preconditioner.
 */
export function precisionSolver(design: Design, parameters: Parameters, modes: Matrix[]) {
  const working = new WorkingModel(design, parameters, primaryGroup(design), { others: modes });
  const count = working.order.length;
  const loadings = design.random.map((random, g) => working.whiten(multiply(random, parameters.factors[g])));
  const indexes = design.groups.map(({ index }) => working.order.map((row) => index[row]));

  const timesCovariance = (x: Float64Array): Float64Array => {
    const product = x.slice();
    loadings.forEach((loading, g) => {
      const { columns, values } = loading;
      const index = indexes[g];
      const sums = zeros(design.groups[g].levels.length, columns);
      for (let j = 0; j < count; j++)
        for (let a = 0; a < columns; a++) sums.values[index[j] * columns + a] += values[j * columns + a] * x[j];
      addEffects(product, loading, index, sums);
    });
    return product;
  };
  const guess = new Float64Array(working.residuals.length);
  const solve = (column: Float64Array): Float64Array => {
    const [solution, left, direction] = [new Float64Array(count), column.slice(), new Float64Array(count)];
    for (let step = 0, before = 1, reached = 0; step < MOST_STEPS; step++) {
      guess.set(left);
      working.reduceInPlace(guess.fill(0, count));
      const size = dot(left, guess);
      if (!(size > 1e-8 * reached)) break;
      for (let j = 0; j < count; j++) direction[j] = guess[j] + (size / before) * direction[j];
      const image = timesCovariance(direction);
      const length = size / dot(direction, image);
      for (let j = 0; j < count; j++) {
        solution[j] += length * direction[j];
        left[j] -= length * image[j];
      }
      reached += length * size;
      before = size;
    }
    return solution;
  };

  const columns = columnsOf(working.whiten(multiply(working.fixed, working.fixedRoot)));
  const solutions = columns.map(solve);
  const size = columns.length;
  const information = Float64Array.from(
    columns.flatMap((column) => solutions.map((solution) => dot(column, solution))),
  );
  cholesky(information, size);
  const turn = transpose({ rows: size, columns: size, values: invertLower(information, size) });
  const solved = zeros(size, count);
  for (const [c, solution] of solutions.entries()) solved.values.set(solution, c * count);
  return {
    basis: multiply(transpose(solved), turn),
    residuals: working.residuals,
    root: multiply(working.fixedRoot, turn),
    loadings,
    indexes,
  };
}
