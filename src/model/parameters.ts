import type { Family } from "../families/family.js";
import { chooseFamily } from "../families/index.js";
import { type Matrix, rowsOf, zeros } from "../numeric/matrix.js";
import type { BlockName } from "./blocks.js";
import { BLOCK_NAMES, blocksOf, mapBlocks } from "./blocks.js";
import type { DfBasis } from "./degrees-of-freedom.js";
import type { MixedCoding } from "./design.js";
import { correlationKeys, factorEntries, isLinear } from "./effects.js";

/**
 * The parameters of one response, block by block, on scales where any value is allowed. A block that the model lacks
 * is empty. `variance` and `dispersion` hold the coefficients of their formula, or else one logarithm.
 */
export interface Parameters extends Record<BlockName, Float64Array> {
  /** Λ for each grouping factor, with D = ΛΛᵀ and b = Λu. It has a row for each effect, and any number of columns. */
  factors: Matrix[];
}

/**
 * Estimates with their uncertainty, in the user's units. The rows dₖ of `directions` are a root of the covariance,
 * Σ dₖdₖᵀ: the variance of a function is the sum of its squared slopes along them, and `values` + Σ zₖdₖ is a draw.
 */
export interface Estimates {
  values: Float64Array;
  directions: Matrix;
  /** A root of the inverse information, where the options `df` or `se` have made `directions` something else. */
  modelDirections?: Matrix;
}

/**
 * A coefficient or a threshold with no finite estimate, as in a cell of all zeros. Among the parameters it has a value
 * far along the way to its limit, and a vast standard error.
 */
export interface Unbounded {
  block: "fixed" | "shape" | "zero" | "mixture";
  /** Its place in the block, or in a mixture among the components' means. */
  index: number;
  /** ±1 if it grows without limit, and 0 if the data leave it open altogether. */
  sign: number;
  /** The finite end of its 95% profile-likelihood interval. */
  limit?: number;
}

/** All that predicts one response, of a mixed model or of a marker. It needs no row of the data. */
export interface ResponseModel {
  coding: MixedCoding;
  family: Family;
  parameters: Parameters;
  /** A root of the parameters' covariance; empty when that is unknown. */
  directions: Parameters[];
  /** Of a linear model. Without it, tests are normal or χ². */
  dfBasis?: DfBasis;
  unbounded?: Unbounded[];
}

/** Some successive places in a flat vector. */
export interface Span {
  at: number;
  size: number;
}

export const indexesOf = ({ at, size }: Span): number[] => Array.from({ length: size }, (_, i) => at + i);

/** Hands out the places of a vector in turn. */
export function spans(): (size: number) => Span {
  let end = 0;
  return (size) => {
    end += size;
    return { at: end - size, size };
  };
}

/** The entries of a Λ, `effects` square, that a vector holds, in order. */
export interface FactorLayout extends Span {
  effects: number;
  rows: number[];
  columns: number[];
}

/** Where each parameter stands in a flat vector. A block that is absent has size 0. */
export interface Layout extends Record<BlockName, Span> {
  size: number;
  factors: FactorLayout[];
}

/**
 * The layout of `Estimates`, or of the optimizer's point if `free`. There Λ is lower triangular, and a linear model
 * has no β, which is solved for. The blocks are in the order of `BLOCK_NAMES`, with the factors before the dispersion.
 */
export function layoutOf(coding: MixedCoding, free = false): Layout {
  const blocks = blocksOf(coding);
  const span = spans();
  const factors: FactorLayout[] = [];
  const places = mapBlocks((name) => {
    if (name === "dispersion")
      factors.push(...coding.groups.map((group) => factorLayout(correlationKeys(group), free, span)));
    return span(name === "fixed" && free && isLinear(coding) ? 0 : blocks[name].terms.length);
  });
  return { size: span(0).at, factors, ...places };
}

/** Gives the next places to the entries of a Λ whose effects correlate if they have equal keys. */
export function factorLayout(keys: unknown[], free: boolean, span: (size: number) => Span): FactorLayout {
  const { rows, columns } = factorEntries(keys, free);
  return { at: span(rows.length).at, size: rows.length, effects: keys.length, rows, columns };
}

/** The places of the diagonal entries of every Λ. */
export const diagonalOf = (factors: FactorLayout[]): number[] =>
  factors.flatMap(({ at, rows, columns }) => rows.flatMap((row, e) => (row === columns[e] ? at + e : [])));

export function unpackFactor({ at, size, effects, rows, columns }: FactorLayout, values: Float64Array): Matrix {
  const factor = zeros(effects, effects);
  for (let k = 0; k < size; k++) factor.values[rows[k] * effects + columns[k]] = values[at + k];
  return factor;
}

export function packFactor(
  { at, size, effects, rows, columns }: FactorLayout,
  factor: Matrix,
  out: Float64Array,
): void {
  for (let k = 0; k < size; k++) out[at + k] = factor.values[rows[k] * effects + columns[k]];
}

/** A model lacks most blocks, and in a small fit making an empty array for each would cost a tenth of the time. */
const NO_VALUES = new Float64Array(0);

export const unpackBlocks = (places: Record<BlockName, Span>, values: Float64Array) =>
  mapBlocks((name): Float64Array => {
    const { at, size } = places[name];
    return size > 0 ? values.slice(at, at + size) : NO_VALUES;
  });

export function packBlocks(places: Record<BlockName, Span>, parameters: Parameters, out: Float64Array): void {
  for (const name of BLOCK_NAMES) if (places[name].size) out.set(parameters[name], places[name].at);
}

/** Linear, so a direction unpacks as a point does. */
export function unpack(layout: Layout, values: Float64Array): Parameters {
  const factors = layout.factors.map((factor) => unpackFactor(factor, values));
  return Object.assign(unpackBlocks(layout, values), { factors });
}

export function pack(layout: Layout, parameters: Parameters): Float64Array {
  const values = new Float64Array(layout.size);
  packBlocks(layout, parameters, values);
  for (const [group, factor] of layout.factors.entries()) packFactor(factor, parameters.factors[group], values);
  return values;
}

export function responseModel(
  coding: MixedCoding,
  { estimates, dfBasis, unbounded }: { estimates: Estimates } & Pick<ResponseModel, "dfBasis" | "unbounded">,
): ResponseModel {
  const layout = layoutOf(coding);
  const directions = rowsOf(estimates.directions).map((row) => unpack(layout, row));
  return {
    coding,
    family: chooseFamily(coding.options),
    parameters: unpack(layout, estimates.values),
    directions,
    dfBasis,
    unbounded,
  };
}
