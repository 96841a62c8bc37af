// Passes over the rows' loadings: the numbers by which the effects u enter the linear predictor, ηⱼ = xⱼβ + aⱼ·u.
import type { Matrix } from "../../numeric/matrix.js";
import type { Layout } from "../parameters.js";
import type { Structure } from "./structure.js";

/** Z for all factors side by side, as a row's effects are. */
export function sideBySide({ inner, outer, factors, effects }: Structure, random: Matrix[]): Float64Array {
  const joined = new Float64Array(effects.length);
  factors.forEach(({ column }, group) => {
    const { rows, columns, values } = random[group];
    for (let j = 0; j < rows; j++)
      for (let a = 0; a < columns; a++) joined[j * (inner + outer) + column + a] = values[j * columns + a];
  });
  return joined;
}

/** Writes each row's loadings aⱼ = Λᵀzⱼ. */
export function fillLoadings(
  { inner, outer, factors }: Structure,
  random: Float64Array,
  lambdas: Matrix[],
  out: Float64Array,
) {
  const width = inner + outer;
  factors.forEach(({ column, dimension: q }, group) => {
    const lambda = lambdas[group].values;
    for (let b = 0; b < q; b++) {
      for (let at = column, scale = lambda[b]; at < out.length; at += width) out[at + b] = random[at] * scale;
      for (let a = 1; a < q; a++) {
        const scale = lambda[a * q + b];
        if (scale) for (let at = column; at < out.length; at += width) out[at + b] += random[at + a] * scale;
      }
    }
  });
  return out;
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
export function addEffects(
  { inner, outer, effects }: Structure,
  loadings: Float64Array,
  vectors: Float64Array,
  count: number,
  out: Float64Array,
  sign = 1,
): Float64Array {
  const width = inner + outer;
  for (let row = 0, to = 0; row < effects.length; row += width) {
    for (let c = 0; c < count; c++) {
      let total = 0;
      for (let at = row; at < row + width; at++) total += loadings[at] * vectors[effects[at] * count + c];
      out[to++] += sign * total;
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
  layout: Layout,
  { inner, outer, factors }: Structure,
  random: Float64Array,
  byLoading: Float64Array,
  gradient: Float64Array,
): void {
  const width = inner + outer;
  layout.factors.forEach(({ at, rows, columns }, group) => {
    rows.forEach((row, e) => {
      let total = 0;
      for (let j = factors[group].column, column = columns[e]; j < random.length; j += width)
        total += random[j + row] * byLoading[j + column];
      gradient[at + e] += total;
    });
  });
}
