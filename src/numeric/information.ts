import { heedSignal } from "./abort.js";
import { cholesky, invertLower } from "./cholesky.js";
import { symmetricEigen } from "./eigen.js";
import { dot, type Matrix, mirror } from "./matrix.js";

/** An information matrix H taken apart. */
export interface Inversion {
  /** Rows rₖ with Σ rₖ rₖᵀ = H⁻¹. Negative curvature counts by its size, and flat directions are left out. */
  root: Matrix;
  /** Unit directions in which the likelihood does not bend: what the data do not identify. */
  flat: Float64Array[];
  /** The direction of the most negative curvature, about one standard error long. */
  saddle?: Float64Array;
}

/** Curvature, relative to the diagonal, below which a direction counts as flat. */
const FLAT = 1e-9;

export function invertInformation(information: Float64Array, size: number): Inversion {
  const factor = information.slice();
  let regular = cholesky(factor, size);
  for (let i = 0; regular && i < size * size; i += size + 1) regular = factor[i] ** 2 > FLAT * information[i];
  if (regular) return { root: { rows: size, columns: size, values: invertLower(factor, size) }, flat: [] };

  const scales = Array.from({ length: size }, (_, i) => 1 / Math.sqrt(Math.abs(information[i * size + i]) + 1e-6));
  const scaled = information.map((value, at) => value * scales[at % size] * scales[Math.floor(at / size)]);
  const { values, vectors } = symmetricEigen(mirror(scaled, size), size);
  const lowest = Math.min(...values);
  const roots: number[] = [];
  const flat: Float64Array[] = [];
  let saddle: Float64Array | undefined;
  values.forEach((value, k) => {
    const direction = vectors.slice(k * size, (k + 1) * size).map((entry, i) => entry * scales[i]);
    const bends = Math.abs(value) > FLAT;
    const length = Math.sqrt(bends ? Math.abs(value) : dot(direction, direction));
    const sized = direction.map((entry) => entry / length);
    if (bends) roots.push(...sized);
    else flat.push(sized);
    if (value === lowest && value < -1e-5) saddle = sized;
  });
  return { root: { rows: size - flat.length, columns: size, values: Float64Array.from(roots) }, flat, saddle };
}

/** Σ rₖ (rₖ·g): the product H⁻¹g. */
export function applyRoot({ rows, columns, values }: Matrix, gradient: Float64Array): Float64Array {
  const step = new Float64Array(columns);
  for (let k = 0; k < rows; k++) {
    let along = 0;
    for (let i = 0; i < columns; i++) along += values[k * columns + i] * gradient[i];
    for (let i = 0; i < columns; i++) step[i] += along * values[k * columns + i];
  }
  return step;
}

/**
 * Fills the rows and columns of `information` listed in `indexes` by forward differences of the gradient.
 * Steps are `length` standard errors, as far as `guess` at the information tells it.
 */
export async function differenceInformation(
  evaluate: (point: Float64Array, gradient: Float64Array, index: number, step: number) => number | Promise<number>,
  {
    point,
    gradient,
    guess,
    length = 1e-4,
  }: { point: Float64Array; gradient: Float64Array; guess?: Float64Array; length?: number },
  indexes: number[] = Array.from(point, (_, i) => i),
  information: Float64Array = new Float64Array(point.length ** 2),
): Promise<Float64Array> {
  const size = point.length;
  const moved = new Float64Array(size);
  const done = new Uint8Array(size);
  for (const i of indexes) {
    await heedSignal(point);
    const nearby = point.slice();
    let step = length * Math.min(0.3, guess ? 1 / Math.sqrt(Math.abs(guess[i * size + i])) : 0.1);
    nearby[i] = point[i] + step;
    if (!Number.isFinite(await evaluate(nearby, moved, i, step))) {
      step = -step;
      nearby[i] = point[i] + step;
      await evaluate(nearby, moved, i, step);
    }
    for (let j = 0; j < size; j++) {
      const bend = (gradient[j] - moved[j]) / step;
      information[i * size + j] = done[j] ? (information[i * size + j] + bend) / 2 : bend;
      information[j * size + i] = information[i * size + j];
    }
    done[i] = 1;
  }
  return information;
}

/** Sums the scores sᵢ of independent clusters, and Σ (sᵢ − s̄)(sᵢ − s̄)ᵀ, which estimates the information. */
export class ScoreSums {
  readonly total: Float64Array;
  private readonly products: Float64Array;
  private count = 0;

  constructor(private readonly size: number) {
    this.total = new Float64Array(size);
    this.products = new Float64Array(size * size);
  }

  clear(): void {
    this.total.fill(0);
    this.products.fill(0);
    this.count = 0;
  }

  add(score: Float64Array): void {
    const { size, total, products } = this;
    for (let i = 0; i < size; i++) {
      total[i] += score[i];
      for (let j = 0; j <= i; j++) products[i * size + j] += score[i] * score[j];
    }
    this.count++;
  }

  /** Undefined when clusters are too few for the estimate to be of use. */
  information(): Float64Array | undefined {
    const { size, total, count } = this;
    if (count < 10 * size) return undefined;
    const centred = this.products.map((sum, at) => sum - (total[at % size] * total[Math.floor(at / size)]) / count);
    return mirror(centred, size);
  }
}
