import type { ErrorModel } from "../../covariance/error-model.js";
import { crossProduct, dot, type Matrix, times, zeros } from "../../numeric/matrix.js";
import { smallProduct } from "../../numeric/product.js";
import { addLoadedEffects, assemble, fillLoadings, sumByEffect } from "../sparse/loadings.js";
import type { Structure } from "../sparse/structure.js";

/** With a diagonal entry of Λ below this, dividing by Λ would lose digits. */
const SMALL_PIVOT = 1e-3;

/**
 * The mixed model equations on whitened rows, whose covariance is V = I + AAᵀ with A = ZΛ. With H = I + AᵀA and
 * U = H⁻¹Aᵀ[X y]: |V| = |H|, V⁻¹[X y] = [X y] − AU, and AᵀV⁻¹[X y] = U.
 */
export class LinearSystem {
  /** Z and [X y], whitened. */
  readonly random: Float64Array;
  readonly data: Matrix;
  /** What `reduce` leaves: A and U. After `solve`, ZᵀV⁻¹[X y] too. */
  readonly loadings: Float64Array;
  readonly effects: Matrix;
  readonly sums: Matrix;
  /** (−β̂, 1), which turns [X y] into r. */
  readonly contrast: Float64Array;
  /** û and V⁻¹r. */
  readonly modes: Float64Array;
  readonly residuals: Float64Array;
  /** Zᵀ[X y] and [X y]ᵀ[X y]: but for the residual, all that is needed of the rows' X. */
  private readonly totals: Float64Array;
  private readonly orders: Int32Array[] = [];
  private products: Float64Array = new Float64Array(0);

  constructor(
    readonly structure: Structure,
    private readonly given: { random: Float64Array; data: Matrix },
  ) {
    const { rows, columns } = given.data;
    this.random = new Float64Array(given.random.length);
    this.data = zeros(rows, columns);
    this.loadings = new Float64Array(given.random.length);
    this.effects = zeros(structure.matrix.size, columns);
    this.sums = zeros(structure.matrix.size, columns);
    this.contrast = new Float64Array(columns);
    this.modes = new Float64Array(structure.matrix.size);
    this.residuals = new Float64Array(rows);
    this.totals = new Float64Array(structure.matrix.size * columns);
  }

  whiten(errors: ErrorModel): void {
    const { structure, given, random, data } = this;
    errors.whiten(given.random, structure.width, random);
    errors.whiten(given.data.values, data.columns, data.values);
    sumByEffect(structure, random, data.values, data.columns, this.totals);
    this.products = crossProduct(data);
  }

  /** Factors H. False if rounding has left it not positive definite. */
  factor(lambdas: Matrix[]): boolean {
    const { structure, random, loadings } = this;
    return assemble(structure, fillLoadings(structure, random, lambdas, loadings)).factorForSolves();
  }

  /** After that: log|V| and [X y]ᵀV⁻¹[X y]; undefined if rounding has left a matrix that is not positive definite. */
  reduce(lambdas: Matrix[]): { logVolume: number; products: Float64Array } | undefined {
    const { structure, effects } = this;
    const width = effects.columns;
    const logVolume = structure.matrix.logDeterminant();
    if (!Number.isFinite(logVolume)) return undefined;
    const projected = this.project(lambdas, this.sums.values);
    effects.values.set(projected);
    structure.matrix.solve(effects.values, width);
    const products = new Float64Array(width * width);
    smallProduct(width, width, effects.rows, projected, 0, 1, width, effects.values, width, 1, products, 0);
    return { logVolume, products: products.map((explained, at) => this.products[at] - explained) };
  }

  /** Returns rᵀV⁻¹r at β̂, as a sum of explicit squares, which keeps its digits when the errors are small beside the effects. */
  solve(lambdas: Matrix[], estimates: Float64Array): number {
    const { structure, loadings, effects, contrast, modes, residuals } = this;
    contrast.set([...estimates.map((estimate) => -estimate), 1]);
    times(effects, contrast, undefined, modes);
    addLoadedEffects(structure, loadings, modes, 1, times(this.data, contrast, undefined, residuals), -1);
    this.findSums(lambdas);
    return dot(residuals, residuals) + dot(modes, modes);
  }

  /** A factor's levels in the order of their modes when first asked, which neither the rows' order nor the ids change. */
  levelsByMode(group: number): Int32Array {
    const { firsts } = this.structure.factors[group];
    const { modes } = this;
    this.orders[group] ??= Int32Array.from([...firsts.keys()].sort((a, b) => modes[firsts[a]] - modes[firsts[b]]));
    return this.orders[group];
  }

  /** Writes Aᵀ[X y]. */
  private project(lambdas: Matrix[], out: Float64Array): Float64Array {
    const { totals } = this;
    const width = this.effects.columns;
    out.fill(0);
    for (const [group, { dimension: q, firsts }] of this.structure.factors.entries()) {
      for (let a = 0; a < q; a++) {
        for (let b = 0; b <= a; b++) {
          const scale = lambdas[group].values[a * q + b];
          for (const first of firsts)
            for (let c = 0; c < width; c++) out[(first + b) * width + c] += scale * totals[(first + a) * width + c];
        }
      }
    }
    return out;
  }

  /** ZᵀV⁻¹[X y] is Λ⁻ᵀU, which spares a pass over the rows unless Λ is near singular. */
  private findSums(lambdas: Matrix[]): void {
    const { structure, effects } = this;
    const { values: sums, columns: width } = this.sums;
    if (
      lambdas.some(({ rows, values }) =>
        values.some((value, at) => at % (rows + 1) === 0 && Math.abs(value) < SMALL_PIVOT),
      )
    ) {
      const rest = addLoadedEffects(structure, this.loadings, effects.values, width, this.data.values.slice(), -1);
      sumByEffect(structure, this.random, rest, width, sums);
      return;
    }
    for (const [group, { dimension: q, firsts }] of structure.factors.entries()) {
      const lambda = lambdas[group].values;
      for (const first of firsts) {
        for (let a = q - 1; a >= 0; a--) {
          for (let c = 0; c < width; c++) {
            let rest = effects.values[(first + a) * width + c];
            for (let b = a + 1; b < q; b++) rest -= lambda[b * q + a] * sums[(first + b) * width + c];
            sums[(first + a) * width + c] = rest / lambda[a * q + a];
          }
        }
      }
    }
  }
}

/** xᵀMy, for vectors that start at the given places. */
export function bilinear(
  matrix: Float64Array,
  size: number,
  x: Float64Array,
  xAt: number,
  y: Float64Array,
  yAt: number,
) {
  let total = 0;
  for (let c = 0; c < size; c++) {
    let inner = 0;
    for (let d = 0; d < size; d++) inner += matrix[c * size + d] * y[yAt + d];
    total += x[xAt + c] * inner;
  }
  return total;
}
