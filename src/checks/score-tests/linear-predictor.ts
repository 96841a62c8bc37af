import { chooseFamily } from "../../families/index.js";
import { DISPERSION, MEAN, ZERO } from "../../families/point.js";
import type { Design, PredictorName } from "../../model/design.js";
import type { Parameters } from "../../model/parameters.js";
import { type Matrix, multiply, times, zeros } from "../../numeric/matrix.js";
import { addEffects } from "../../prediction/means.js";

/** Cluster i's effects are `means`ᵢ + `roots`ᵢ v, with v standard normal. Each matrix has a row for each cluster. */
export interface ClusterPriors {
  means: Matrix;
  roots: Matrix;
}

/** What the tests of one grouping factor take as known. */
export interface Conditions {
  /** Orders each cluster's rows. */
  time?: Float64Array;
  /** The effects of the other grouping factors. */
  others?: Matrix[];
  /** In place of N(0, D). */
  prior?: ClusterPriors;
  /** For a mixture of normals: the mean of the component that each cluster belongs to. */
  componentMeans?: Matrix;
}

/** Each row's linear predictor as `predictor` + `loadings`·v, where each cluster's v is standard normal. */
export interface PredictorRows {
  predictor: Float64Array;
  /** It has no columns if no effect acts on this predictor. */
  loadings: Matrix;
}

/** One of a design's predictors, the mean's by default, with its rows in the data's order. */
export function linearPredictorOf(
  design: Design,
  parameters: Parameters,
  group: number,
  { others, prior, componentMeans }: Conditions,
  name: PredictorName = "fixed",
): PredictorRows {
  const count = design.y.length;
  const own = name === "fixed" ? design : design[name];
  const predictor = own
    ? times(own.fixed, parameters[name], own.offset)
    : new Float64Array(count).fill(parameters[name][0]);
  const random = own?.random[group];
  if (!own || !random) return { predictor, loadings: zeros(count, 0) };
  others?.forEach((effects, g) => {
    if (g !== group) addEffects(predictor, own.random[g], design.groups[g].index, effects);
  });
  const { index } = design.groups[group];
  if (componentMeans) addEffects(predictor, random, index, componentMeans);
  if (!prior) return { predictor, loadings: multiply(random, parameters.factors[group]) };
  addEffects(predictor, random, index, prior.means);
  const { rows, columns: q, values } = random;
  const loadings = zeros(rows, q);
  for (let j = 0; j < rows; j++) {
    for (let a = 0, at = index[j] * q * q; a < q; a++)
      for (let b = 0; b < q; b++) loadings.values[j * q + b] += values[j * q + a] * prior.roots.values[at++];
  }
  return { predictor, loadings };
}

/** The predictors of a design's family that a formula can describe, each with its place in a `Point`. */
export function predictorNames({ coding }: Design): [place: number, name: PredictorName][] {
  const { dispersion, zeroModel } = chooseFamily(coding.options);
  const names: [number, PredictorName][] = [[MEAN, "fixed"]];
  if (dispersion) names.push([DISPERSION, dispersion.option]);
  if (zeroModel) names.push([ZERO, "zero"]);
  return names;
}

/** Overwrites η with y − η. */
export function subtractFrom(y: Float64Array, predictor: Float64Array): Float64Array {
  for (let j = 0; j < y.length; j++) predictor[j] = y[j] - predictor[j];
  return predictor;
}
