// Passes over the rows' loadings: the numbers by which the effects u enter the linear predictor, ηⱼ = xⱼβ + aⱼ·u.
import { type Matrix, zeros } from "../../numeric/matrix.js";
import type { Standard } from "../standard.js";
import type { Structure } from "./structure.js";

/** Writes each row's loadings aⱼ = Λᵀzⱼ, all factors side by side. */
export function fillLoadings(
  { inner, outer, factors }: Structure,
  random: Matrix[],
  lambdas: Matrix[],
  out: Float64Array,
) {
  const width = inner + outer;
  factors.forEach(({ column, dimension }, group) => {
    const { rows, columns, values } = random[group];
    const lambda = lambdas[group].values;
    for (let b = 0; b < dimension; b++) {
      for (let j = 0, to = column + b, scale = lambda[b]; j < rows; j++, to += width)
        out[to] = values[j * columns] * scale;
      for (let a = 1; a < columns; a++) {
        const scale = lambda[a * dimension + b];
        for (let j = 0, to = column + b; scale && j < rows; j++, to += width)
          out[to] += values[j * columns + a] * scale;
      }
    }
  });
  return out;
}

/** Z for all factors, side by side as loadings are. */
export function sideBySide({ inner, outer, factors }: Structure, random: Matrix[]): Matrix {
  const joined = zeros(random[0].rows, inner + outer);
  factors.forEach(({ column }, group) => {
    const { rows, columns, values } = random[group];
    for (let j = 0; j < rows; j++)
      for (let a = 0; a < columns; a++) joined.values[j * joined.columns + column + a] = values[j * columns + a];
  });
  return joined;
}

/** Writes AᵀV, with a row for each effect. A has the rows' loadings, and V has `count` columns. */
export function sumByEffect(
  { inner, outer, effects }: Structure,
  loadings: Float64Array,
  vectors: Float64Array,
  count: number,
  out: Float64Array,
): Float64Array {
  const width = inner + outer;
  out.fill(0);
  for (let at = 0, from = 0; at < effects.length; from += count) {
    for (const end = at + width; at < end; at++) {
      const loading = loadings[at];
      for (let c = 0, to = effects[at] * count; c < count; c++) out[to + c] += loading * vectors[from + c];
    }
  }
  return out;
}

/** Adds `sign` × AU to the rows of `out`. U has a row of `count` numbers for each effect. */
export function addEffects(
  { inner, outer, effects }: Structure,
  loadings: Float64Array,
  vectors: Float64Array,
  count: number,
  out: Float64Array,
  sign = 1,
): Float64Array {
  const width = inner + outer;
  for (let at = 0, to = 0; at < effects.length; to += count) {
    for (const end = at + width; at < end; at++) {
      const loading = sign * loadings[at];
      for (let c = 0, from = effects[at] * count; c < count; c++) out[to + c] += loading * vectors[from + c];
    }
  }
  return out;
}

/** Adds Σⱼ wⱼaⱼaⱼᵀ over the outer effects to `matrix`. */
export function addOuterRows(structure: Structure, loadings: Float64Array, weights?: Float64Array): void {
  const { inner, outer, rowPlaces } = structure;
  const { values } = structure.matrix;
  for (let j = 0, pair = 0, at = inner; pair < rowPlaces.length; j++, at += inner + outer) {
    for (let a = 0; a < outer; a++) {
      const scaled = weights ? weights[j] * loadings[at + a] : loadings[at + a];
      for (let b = 0; b <= a; b++) values[rowPlaces[pair++]] += scaled * loadings[at + b];
    }
  }
}

/** Writes each row's outer loadings, multiplied by their entries in `matrix`, to the same places in `out`. */
export function multiplyOuterRows(structure: Structure, loadings: Float64Array, out: Float64Array): void {
  const { inner, outer, rowPlaces } = structure;
  const { values } = structure.matrix;
  for (let pair = 0, at = inner; pair < rowPlaces.length; at += inner + outer) {
    for (let a = 0; a < outer; a++) {
      let total = 0;
      for (let b = 0; b < a; b++) {
        const entry = values[rowPlaces[pair++]];
        total += entry * loadings[at + b];
        out[at + b] += entry * loadings[at + a];
      }
      out[at + a] = total + values[rowPlaces[pair++]] * loadings[at + a];
    }
  }
}

/** Adds to a gradient what follows from its slopes in the loadings. */
export function addFactorGradient(
  { layout, random }: Standard,
  { inner, outer, factors }: Structure,
  byLoading: Float64Array,
  gradient: Float64Array,
): void {
  const width = inner + outer;
  layout.factors.forEach(({ at, rows, columns, effects: q }, group) => {
    const z = random[group].values;
    rows.forEach((row, e) => {
      let total = 0;
      for (let from = row, to = factors[group].column + columns[e]; from < z.length; from += q, to += width)
        total += z[from] * byLoading[to];
      gradient[at + e] += total;
    });
  });
}
