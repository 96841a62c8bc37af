import { dot } from "../numeric/matrix.js";
import type { Contrasts } from "../options/model.js";
import type { Input } from "./coding.js";

/** Contrasts whose columns each sum to zero over the levels. Treatment contrasts are indicators, and need no matrix. */
export type CentredContrasts = Exclude<Contrasts, "treatment">;

/**
 * Polynomials of degree 1 to k − 1 that are orthonormal on k equally spaced points. Each is x times the one before,
 * less its projections on all earlier ones: the three-term recurrence alone loses its accuracy at high degrees.
 */
function polynomials(levelCount: number): Float64Array[] {
  const columns = [new Float64Array(levelCount).fill(1 / Math.sqrt(levelCount))];
  for (let degree = 1; degree < levelCount; degree++) {
    const next = columns[degree - 1].map((value, level) => value * (level - (levelCount - 1) / 2));
    for (const earlier of columns.toReversed()) {
      const projection = dot(earlier, next);
      for (let level = 0; level < levelCount; level++) next[level] -= projection * earlier[level];
    }
    const length = Math.sqrt(dot(next, next));
    columns.push(next.map((value) => value / length));
  }
  return columns.slice(1);
}

/** The k − 1 columns of R's `contr.sum`, `contr.helmert` or `contr.poly`, each with a value for each of k levels. */
export function contrastColumns(kind: CentredContrasts, levelCount: number): Float64Array[] {
  if (kind === "poly") return polynomials(levelCount);
  return Array.from({ length: levelCount - 1 }, (_, j) => {
    const column = new Float64Array(levelCount);
    if (kind === "sum") return column.fill(1, j, j + 1).fill(-1, levelCount - 1);
    return column.fill(-1, 0, j + 1).fill(j + 1, j + 1, j + 2);
  });
}

/** What R puts after a factor's name for its contrast number `j`, from 1. */
export function contrastSuffix(kind: CentredContrasts, j: number): string {
  return kind === "poly" ? ([".L", ".Q", ".C"][j - 1] ?? `^${j}`) : String(j);
}

/**
 * For each of a factor's slots in a term, the value that its column takes at each level. With contrasts the first slot
 * has no column, and holds zeros.
 */
export function slotValues({ levels = [], contrasts }: Input, isCentred: boolean): Float64Array[] {
  if (contrasts && isCentred) return [new Float64Array(levels.length), ...contrastColumns(contrasts, levels.length)];
  return levels.map((_, level) => new Float64Array(levels.length).fill(1, level, level + 1));
}

/** For each slot of a factor with contrasts, the weights of the levels' means that give its coefficient. */
export function coefficientWeights(input: Input): Float64Array[] {
  const columns = slotValues(input, true);
  if (!input.contrasts) return columns.map((column) => column.fill(-1, 0, 1));
  // A sum contrast is a level's mean less the mean of all levels. The other kinds have orthogonal columns.
  if (input.contrasts === "sum") {
    return columns.map((column, slot) => column.map((_, level) => Number(level === slot - 1) - 1 / columns.length));
  }
  return columns.map((column) => column.map((value) => value / (dot(column, column) || 1)));
}
