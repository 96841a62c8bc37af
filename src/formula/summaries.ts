import { extent, mean, sum, valueAtRank } from "../numeric/summary.js";

/** A second pass takes out the rounding error of the first, as in R. */
export function exactMean(values: Float64Array): number {
  const rough = mean(values);
  return rough + mean(values.map((value) => value - rough));
}

export const varianceAbout = (values: Float64Array, centre: number): number =>
  values.reduce((total, value) => total + (value - centre) ** 2, 0) / (values.length - 1);

/** R's default quantiles, of type 7. */
export function quantiles(values: Float64Array, probabilities: number[]): number[] {
  const sorted = values.toSorted();
  return probabilities.map((p) => valueAtRank(sorted, (sorted.length - 1) * p));
}

/** The functions that make one number of a column, alone or as the `FUN` of `ave()`. */
export const SUMMARIES = new Map<string, (values: Float64Array) => number>([
  ["mean", exactMean],
  ["median", (values) => quantiles(values, [0.5])[0]],
  ["min", (values) => extent(values)[0]],
  ["max", (values) => extent(values)[1]],
  ["sum", sum],
  ["length", (values) => values.length],
  ["var", (values) => varianceAbout(values, exactMean(values))],
  ["sd", (values) => Math.sqrt(varianceAbout(values, exactMean(values)))],
  ["IQR", (values) => quantiles(values, [0.75, 0.25]).reduce((upper, lower) => upper - lower)],
]);
