import type { Layout } from "../../model/parameters.js";
import { indexesOf } from "../../model/parameters.js";
import type { Shard } from "../../model/shard.js";
import { crossProduct, mirror, zeros } from "../../numeric/matrix.js";
import { addLoadedEffects, sumByEffect } from "../sparse/loadings.js";
import type { EffectsDensity, RowPredictor } from "./effects-density.js";

/**
 * A stand-in for the information: the average information of the linear model that matches the density at `effects`,
 * where it is factored. β has the columns of X, and entry (r, c) of Λ the column √2 z_r u_c. The other predictors
 * have the products of their rows' `scores`.
 */
export function workingInformation(
  shard: Shard,
  density: EffectsDensity,
  effects: Float64Array,
  scores: Float64Array[],
): Float64Array {
  const { layout, fixed, random } = shard;
  const { structure } = density;
  const { loadings } = density.varying[0];
  const { size } = layout;
  const { width } = structure;
  const weights = density.curvatures[0].map((curvature) => Math.max(curvature, 0));
  const columns = zeros(fixed.rows, size);
  const { values } = columns;
  for (let j = 0, p = fixed.columns; j < fixed.rows; j++)
    for (let c = 0; c < p; c++) values[j * size + c] = fixed.values[j * p + c];
  for (const [group, { at, rows, columns: coordinates, effects: q }] of layout.factors.entries()) {
    const z = random[group].values;
    for (const [e, row] of rows.entries()) {
      const column = structure.factors[group].column + coordinates[e];
      for (let j = 0; j < fixed.rows; j++)
        values[j * size + at + e] = Math.SQRT2 * z[j * q + row] * effects[structure.effects[j * width + column]];
    }
  }

  const absorbed = zeros(structure.matrix.size, size);
  const weighted = new Float64Array(loadings.length);
  for (let j = 0, at = 0; j < fixed.rows; j++)
    for (let a = 0; a < width; a++, at++) weighted[at] = weights[j] * loadings[at];
  structure.matrix.solve(sumByEffect(structure, weighted, values, size, absorbed.values), size, 1e-3);
  addLoadedEffects(structure, loadings, absorbed.values, size, values, -1);
  const penalties = crossProduct(absorbed);
  const information = crossProduct(columns, weights).map((value, at) => value + penalties[at]);
  // β and Λ are near orthogonal in expectation, and their observed cross terms mislead a long step.
  for (let i = fixed.columns; i < size; i++) information.fill(0, i * size, i * size + fixed.columns);
  addScoreProducts(shard, density.predictors.slice(1), scores.slice(1), information);
  return mirror(information, size);
}

/** Adds Σⱼ SⱼSⱼᵀ, where Sⱼ is row j's score in the coefficients of some predictors. A prior weight repeats its row. */
function addScoreProducts(
  { layout, y, weights, family }: Shard,
  predictors: RowPredictor[],
  scores: Float64Array[],
  information: Float64Array,
): void {
  const places = [...new Set(predictors.flatMap(({ block }) => indexesOf(layout[block])))];
  const rows = zeros(y.length, places.length);
  predictors.forEach(({ block, fixed: { columns, values } }, k) => {
    for (let j = 0, at = places.indexOf(layout[block].at); j < y.length; j++, at += rows.columns)
      for (let c = 0; c < columns; c++) rows.values[at + c] += scores[k][j] * values[j * columns + c];
  });
  const products = crossProduct(
    rows,
    family.trials || family.units?.shifts ? undefined : weights?.map((weight) => 1 / weight),
  );
  for (const [a, i] of places.entries())
    for (const [b, j] of places.entries()) information[i * layout.size + j] += products[a * places.length + b];
}

/**
 * Mends an average information I where it would make a poor step. Were m effects known, with mean square s, the best
 * λ would be √s, and the curvature that leads there is μ + √(μI/2), with μ = m/λ² = I/2 − (∂ℓ/∂λ)/λ. That is I at the
 * optimum, and also right as a variance falls to zero, where I vanishes.
 */
export function steerVariances(
  { size, factors }: Layout,
  { point, gradient }: { point: Float64Array; gradient: Float64Array },
  information: Float64Array,
): Float64Array {
  for (const { at, rows, columns } of factors) {
    for (let e = 0, i = at; e < rows.length; e++, i++) {
      const average = information[i * size + i];
      const level = Math.max(average / 2 - (gradient[i] / point[i] || 0), average / 4);
      const steered = level + Math.sqrt((level * average) / 2);
      if (rows[e] === columns[e] && steered > average) information[i * size + i] = steered;
      else if (rows[e] === columns[e] && average > 0) {
        for (let j = 0, scale = Math.sqrt(steered / average); j < size; j++) {
          information[i * size + j] *= scale;
          information[j * size + i] *= scale;
        }
      }
    }
  }
  return information;
}
