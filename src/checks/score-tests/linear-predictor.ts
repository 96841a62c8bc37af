import type { Design } from "../../model/design.js";
import type { Parameters } from "../../model/parameters.js";
import { type Matrix, multiply, times, zeros } from "../../numeric/matrix.js";
import { addEffects } from "../../prediction/means.js";

/** Cluster i's effects are `means`ᵢ + `roots`ᵢ v, with v standard normal. Each matrix has a row for each cluster. */
export interface ClusterPriors {
  means: Matrix;
  roots: Matrix;
}

export interface Conditions {
  /** Orders each cluster's rows. */
  time?: Float64Array;
  /** The effects of the other grouping factors, which are then taken as known. */
  others?: Matrix[];
  /** In place of N(0, D). */
  prior?: ClusterPriors;
}

/** Rows in the data's order with η = `predictor` + `loadings`·v, where each cluster's v is standard normal. */
export interface LinearPredictor {
  predictor: Float64Array;
  loadings: Matrix;
}

export function linearPredictorOf(
  design: Design,
  parameters: Parameters,
  group: number,
  { others, prior }: Conditions,
): LinearPredictor {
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

/** Overwrites η with y − η. */
export function subtractFrom(y: Float64Array, predictor: Float64Array): Float64Array {
  for (let j = 0; j < y.length; j++) predictor[j] = y[j] - predictor[j];
  return predictor;
}
