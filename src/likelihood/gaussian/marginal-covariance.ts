import { ErrorModel } from "../../covariance/error-model.js";
import { factorsOf } from "../../model/clusters.js";
import type { Parameters } from "../../model/parameters.js";
import type { StandardizedDesign } from "../../model/standardized.js";
import type { Matrix } from "../../numeric/matrix.js";
import { addLoadedEffects, assemble, fillLoadings, sideBySide, sumByEffect } from "../sparse/loadings.js";
import { structureOf } from "../sparse/structure.js";

/**
 * A function that multiplies a matrix by V⁻¹, for any Gaussian model. With T the errors' whitening and A = TZΛ,
 * V⁻¹ = Tᵀ(I − A(I + AᵀA)⁻¹Aᵀ)T.
 */
export function inverseCovariance(standard: StandardizedDesign, parameters: Parameters): (matrix: Matrix) => Matrix {
  const errors = new ErrorModel(standard.errors);
  errors.set(parameters);
  const removeEffects =
    standard.random.some(({ columns }) => columns > 0) && effectRemover(standard, parameters, errors);
  return (matrix) => {
    const values = errors.whiten(matrix.values.slice(), matrix.columns);
    if (removeEffects) removeEffects(values, matrix.columns);
    return { ...matrix, values: errors.whitenTransposed(values, matrix.columns) };
  };
}

function effectRemover(standard: StandardizedDesign, { factors }: Parameters, errors: ErrorModel) {
  const structure = structureOf({ ...standard, groups: factorsOf(standard.design, standard.order) }, "effects");
  const random = errors.whiten(sideBySide(structure, standard.random), structure.width);
  const loadings = fillLoadings(structure, random, factors, new Float64Array(random.length));
  assemble(structure, loadings).factor();
  return (values: Float64Array, width: number): void => {
    const effects = sumByEffect(structure, loadings, values, width, new Float64Array(structure.matrix.size * width));
    structure.matrix.solve(effects, width);
    addLoadedEffects(structure, loadings, effects, width, values, -1);
  };
}
