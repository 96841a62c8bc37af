// Passes over the rows' loadings: the numbers by which the effects u enter the linear predictor, ηⱼ = xⱼβ + aⱼ·u.

import type { Layout } from "../../model/parameters.js";
import type { Matrix } from "../../numeric/matrix.js";
import type { Structure } from "./structure.js";

/** Z for all factors side by side, as a row's effects are. */
export function sideBySide({ width, factors, effects }: Structure, random: Matrix[]): Float64Array {
  const joined = new Float64Array(effects.length);
  for (const [group, { column }] of factors.entries()) {
    const { rows, columns, values } = random[group];
    for (let j = 0; j < rows; j++)
      for (let a = 0; a < columns; a++) joined[j * width + column + a] = values[j * columns + a];
  }
  return joined;
}

/** Writes each row's loadings aⱼ = Λᵀzⱼ. */
export function fillLoadings(
  { width, factors }: Structure,
  random: Float64Array,
  lambdas: Matrix[],
  out: Float64Array,
) {
  for (const [group, { column, dimension: q }] of factors.entries()) {
    const lambda = lambdas[group].values;
    for (let b = 0; b < q; b++) {
      for (let at = column, scale = lambda[b]; at < out.length; at += width) out[at + b] = random[at] * scale;
      for (let a = 1; a < q; a++) {
        const scale = lambda[a * q + b];
        if (scale) for (let at = column; at < out.length; at += width) out[at + b] += random[at + a] * scale;
      }
    }
  }
  return out;
}

/** Writes AᵀV, with a row for each effect. A has the rows' loadings, and V has `count` columns. */
export function sumByEffect(
  { width, effects }: Structure,
  loadings: Float64Array,
  vectors: Float64Array,
  count: number,
  out: Float64Array,
): Float64Array {
  out.fill(0);
  if (count === 1) {
    for (let at = 0, j = 0; at < effects.length; j++)
      for (const end = at + width, value = vectors[j]; at < end; at++) out[effects[at]] += loadings[at] * value;
    return out;
  }
  for (let at = 0, from = 0; at < effects.length; from += count) {
    for (const end = at + width; at < end; at++) {
      const loading = loadings[at];
      for (let c = 0, to = effects[at] * count; c < count; c++) out[to + c] += loading * vectors[from + c];
    }
  }
  return out;
}

/** Adds `sign` × AU to the rows of `out`. U has a row of `count` numbers for each effect. */
export function addLoadedEffects(
  { width, effects }: Structure,
  loadings: Float64Array,
  vectors: Float64Array,
  count: number,
  out: Float64Array,
  sign = 1,
): Float64Array {
  if (count === 1) {
    for (let at = 0, j = 0; at < effects.length; j++) {
      let total = 0;
      for (const end = at + width; at < end; at++) total += loadings[at] * vectors[effects[at]];
      out[j] += sign * total;
    }
    return out;
  }
  for (let at = 0, to = 0; at < effects.length; to += count) {
    for (const end = at + width; at < end; at++) {
      const loading = sign * loadings[at];
      for (let c = 0, from = effects[at] * count; c < count; c++) out[to + c] += loading * vectors[from + c];
    }
  }
  return out;
}

/** Sets `matrix` to H = I + Σⱼ wⱼaⱼaⱼᵀ. */
export function assemble(structure: Structure, loadings: Float64Array, weights?: Float64Array) {
  structure.matrix.setIdentity();
  return addRows(structure, loadings, weights);
}

/** Adds Σⱼ wⱼaⱼaⱼᵀ to `matrix`. */
export function addRows({ width, rowPlaces, matrix }: Structure, loadings: Float64Array, weights?: Float64Array) {
  const { values } = matrix;
  for (let j = 0, pair = 0, row = 0; row < loadings.length; j++, row += width) {
    for (let a = row; a < row + width; a++) {
      const scaled = weights ? weights[j] * loadings[a] : loadings[a];
      for (let b = row; b <= a; b++) values[rowPlaces[pair++]] += scaled * loadings[b];
    }
  }
  return matrix;
}

/** Once `matrix` is inverted: writes H⁻¹aⱼ at the effects of row j, for every row, laid out as the loadings are. */
export function multiplyRows({ width, rowPlaces, matrix }: Structure, loadings: Float64Array, out: Float64Array) {
  const { values } = matrix;
  for (let pair = 0, row = 0; row < loadings.length; row += width) {
    for (let a = row; a < row + width; a++) {
      let total = 0;
      for (let b = row; b < a; b++) {
        const entry = values[rowPlaces[pair++]];
        total += entry * loadings[b];
        out[b] += entry * loadings[a];
      }
      out[a] = total + values[rowPlaces[pair++]] * loadings[a];
    }
  }
  return out;
}

/** Adds to a gradient what follows from its slopes in the loadings. */
export function addFactorGradient(
  layout: Layout,
  { width, factors }: Structure,
  random: Float64Array,
  byLoading: Float64Array,
  gradient: Float64Array,
): void {
  for (const [group, { at, rows, columns }] of layout.factors.entries()) {
    const { column } = factors[group];
    for (let e = 0; e < rows.length; e++)
      gradient[at + e] += columnProduct(random, column + rows[e], byLoading, column + columns[e], width);
  }
}

/** The inner product of a column of one matrix with a column of another, both `width` wide. */
function columnProduct(left: Float64Array, first: number, right: Float64Array, second: number, width: number) {
  let total = 0;
  for (let row = 0; row < left.length; row += width) total += left[row + first] * right[row + second];
  return total;
}
