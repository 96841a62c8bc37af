import type { BlockName } from "../../model/blocks.js";
import type { CoefficientTerm } from "../../model/coefficients.js";
import type { FactorLayout, Layout, Span } from "../../model/parameters.js";
import type { ResponsePredictor } from "../../model/response-predictors.js";
import type { Matrix } from "../../numeric/matrix.js";

/** Where one response's parameters stand in the vector θ of an integrand. */
export interface ResponsePlaces extends Record<BlockName, Span> {
  /** The length of θ without its last entry, which is 1. */
  size: number;
  /** The grouping factor that is integrated over, its Λ, and this response's rows of that. */
  group: number;
  factor: FactorLayout;
  effects: Span;
  /** Other factors whose effects b are held at given values, and the place in θ of each one's first effect. */
  given?: { group: number; at: number }[];
}

/** The places of a mixed model's parameters, when one of its factors is integrated over. */
export function mixedPlaces(layout: Layout, group = 0): ResponsePlaces {
  const factor = layout.factors[group];
  return { ...layout, group, factor, effects: { at: 0, size: factor.effects } };
}

/** A predictor's Z has a column of zeros for each effect that belongs to another predictor. */
function isUsed({ columns, values }: Matrix, column: number): boolean {
  for (let at = column; at < values.length; at += columns) if (values[at] !== 0) return true;
  return false;
}

/** The matrices X and Z of one of a response's predictors, with the terms of Xβ + ZΛu over their columns. */
export function responseFeatures(
  { block, fixed, random }: ResponsePredictor,
  places: ResponsePlaces,
): { matrices: Matrix[]; terms: CoefficientTerm[] } {
  const { size: one, factor, effects, given = [] } = places;
  const matrices = [fixed];
  const terms = Array.from({ length: fixed.columns }, (_, c): CoefficientTerm => [c, 0, places[block].at + c, one]);
  if (random.length === 0) return { matrices, terms };
  let width = fixed.columns;
  for (const { group, at } of given) {
    matrices.push(random[group]);
    for (let c = 0; c < random[group].columns; c++) terms.push([width++, 0, at + c, one]);
  }
  const own = random[places.group];
  const used = Array.from({ length: own.columns }, (_, column) => isUsed(own, column));
  factor.rows.forEach((row, e) => {
    if (used[row - effects.at]) terms.push([width + row - effects.at, 1 + factor.columns[e], factor.at + e, one]);
  });
  // In a mixture, the mean of one component's effects stands at the start of that block: see `componentPoints`.
  for (let a = 0; places.mixture.size > 0 && a < own.columns; a++)
    if (used[a]) terms.push([width + a, 0, places.mixture.at + a, one]);
  return { matrices: [...matrices, own], terms };
}
