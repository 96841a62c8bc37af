// A population's average with some columns set in every row.
import { meanScale } from "../families/levels.js";
import { undeterminedRows } from "../formula/apply.js";
import { codePredictors, forMeans } from "../model/coding/rows.js";
import type { Design, Predictors } from "../model/design.js";
import type { ResponseModel } from "../model/parameters.js";
import { originalMeanSlopes } from "../prediction/original-scale.js";
import type { Transformation } from "../prediction/transformation.js";
import { requireColumn } from "../table/lookup.js";
import { averageSlope, type SlopeColumn } from "./average-slope.js";
import type { Cell } from "./cells.js";
import { type Linearized, mapped } from "./linearized.js";
import { meanOfRows, weightedMean } from "./mean-of-rows.js";
import type { Population } from "./population.js";
import { columnLike } from "./variables.js";

/** The population with the cell's values set. Its weights are NaN if the fitted data do not determine some row's mean. */
export function inCell({ coding, table: data }: Design, population: Population, cell: Cell): Population {
  const table = { ...population.table, columns: new Map(population.table.columns) };
  for (const [name, value] of Object.entries(cell)) {
    table.columns.set(name, columnLike(requireColumn(data, name), [value], table.rowCount));
  }
  const isUndetermined = [coding.fixed, coding.zero].some(
    (part) => part && undeterminedRows(part, { table }).length > 0,
  );
  return { table, weights: isUndetermined ? population.weights.map(() => Number.NaN) : population.weights };
}

/** Under separation a mean is held about e⁻¹⁰⁰ from the end of its range. Any that comes this near has reached it. */
const AT_LIMIT = 1e-12;

/** A mean that separation has taken to 0, or to a probability of 1, is exactly that and has no standard error. */
function settled(mean: Linearized, { family, parameters, unbounded }: ResponseModel): Linearized {
  const ends = [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY].map(meanScale(family, parameters.shape).inverse);
  const end = unbounded && ends.find((own) => Math.abs(mean.value - own) < AT_LIMIT);
  return end === undefined ? mean : mapped(mean, end, Number.NaN);
}

/** The average marginal mean, or that average's slope in a column. */
export function averageOf(model: ResponseModel, { table, weights }: Population, slope?: SlopeColumn): Linearized {
  const average = (predictors: Predictors) => meanOfRows(model, predictors, weights);
  return slope
    ? averageSlope(average, forMeans(model.coding), table, slope)
    : settled(average(codePredictors(model.coding, table)), model);
}

/** The average marginal mean of the column that the response was transformed from. */
export function originalAverageOf(
  model: ResponseModel,
  { table, weights }: Population,
  transformation: Transformation,
): Linearized {
  const predictors = codePredictors(model.coding, table);
  const treatments = predictors.random.map(() => "average" as const);
  return weightedMean(model, originalMeanSlopes(model, transformation, { table }, predictors, treatments), weights);
}
