import { crossProduct, type Matrix, multiply, rowsOf, transpose, zeros } from "../../numeric/matrix.js";
import { transposedProduct } from "../../numeric/product.js";
import { seededRandom } from "../../numeric/random.js";
import type { Structure } from "../sparse/structure.js";
import type { LinearSystem } from "./linear-system.js";
import type { FixedSolution } from "./sensitivity.js";

/** Columns that are solved for together. */
const WIDTH = 16;
/** The relative error that an iterative solve may leave in the information. */
const TOLERANCE = 1e-4;

/** A factor of L levels gets about `probes`/L sets, since the pairs of different levels matter less as L grows. */
export const countSets = (probes: number, levels: number): number =>
  Math.min(levels, Math.max(Math.ceil(probes / levels), Math.ceil(Math.sqrt(probes) / 8)));

/**
 * Derivatives of a Gaussian likelihood in a change Δ of the effects' covariance, V = σ²(I + A(I + Δ)Aᵀ), at Δ = 0.
 * They need no pass over the rows: only û, the coefficients U of X on the effects, and products by W = AᵀV⁻¹Aσ² = I − H⁻¹.
 * Under REML, P takes the place of V⁻¹ and W is less by UΦUᵀ, with Φ = Cov β̂/σ².
 *
 * Δ has a q × q block for each factor, repeated for each level. A vector of `size` numbers holds those blocks end to end.
 */
export class CovarianceDerivatives {
  readonly size: number;
  /** Where each factor's block starts in such a vector. */
  readonly offsets: number[] = [];
  readonly levels: number[];
  /** ½ Σ ûₗûₗᵀ/σ² and ½ Σ Wₗₗ over the levels. The gradient is the first less the second. */
  readonly squares: Float64Array;
  readonly traces: Float64Array;
  private readonly structure: Structure;
  /** U, and UΦ. */
  private readonly coefficients: Matrix;
  private readonly leverage: Matrix;
  /** For each factor, Wₗₗ as a row for each level. */
  private readonly diagonals: Matrix[];

  /** The system has just been solved, and its matrix inverted. */
  constructor(
    private readonly system: LinearSystem,
    private readonly sigma: number,
    covariance: Float64Array,
    private readonly restricted: boolean,
  ) {
    const { structure, effects, modes } = system;
    const p = effects.columns - 1;
    this.structure = structure;
    this.levels = structure.factors.map(({ firsts }) => firsts.length);
    this.coefficients = zeros(effects.rows, p);
    for (let i = 0; i < effects.rows; i++)
      for (let c = 0; c < p; c++) this.coefficients.values[i * p + c] = effects.values[i * (p + 1) + c];
    this.leverage = multiply(this.coefficients, { rows: p, columns: p, values: covariance });
    this.size = structure.factors.reduce((total, { dimension }, group) => {
      this.offsets[group] = total;
      return total + dimension ** 2;
    }, 0);
    this.squares = new Float64Array(this.size);
    this.traces = new Float64Array(this.size);
    this.diagonals = structure.factors.map(({ dimension: q, firsts }, group) => {
      const blocks = zeros(firsts.length, q * q);
      for (let level = 0, at = 0; level < firsts.length; level++) {
        for (let i = firsts[level], to = this.offsets[group]; i < firsts[level] + q; i++) {
          for (let j = firsts[level]; j < firsts[level] + q; j++, to++, at++) {
            blocks.values[at] = this.entry(i, j);
            this.traces[to] += blocks.values[at] / 2;
            this.squares[to] += (modes[i] * modes[j]) / (2 * sigma ** 2);
          }
        }
      }
      return blocks;
    });
  }

  /** Wᵢⱼ, for two effects of one level. */
  private entry(i: number, j: number): number {
    const { matrix } = this.structure;
    const { columns: p, values } = this.coefficients;
    let entry = +(i === j) - matrix.values[matrix.placeOf(i, j)];
    for (let c = 0; this.restricted && c < p; c++) entry -= this.leverage.values[i * p + c] * values[j * p + c];
    return entry;
  }

  /** WX; with `projected`, the W of REML. */
  private apply(vectors: Matrix, projected: boolean): Matrix {
    const { values, columns } = vectors;
    const product = this.structure.matrix.solve(values.slice(), columns, TOLERANCE);
    for (let at = 0; at < product.length; at++) product[at] = values[at] - product[at];
    if (projected && this.coefficients.columns) {
      const explained = multiply(this.leverage, transposedProduct(this.coefficients, vectors)).values;
      for (let at = 0; at < product.length; at++) product[at] -= explained[at];
    }
    return { ...vectors, values: product };
  }

  /**
   * The expected information ½ tr(WΔWΔ′), as a matrix over two such vectors. It is a sum over pairs of levels.
   *
   * A factor's levels are dealt into sets, by `countSets`, and W is multiplied by each set's sum with random signs. With
   * a set for each level that is exact. With fewer, the pairs of different levels are estimated without bias, and they
   * are a small part of the whole unless one factor is nested in another.
   */
  expected(probes: number): Matrix {
    const { factors } = this.structure;
    const information = zeros(this.size, this.size);
    for (const [group, { dimension: q, firsts }] of factors.entries()) {
      if (!q) continue;
      this.addPairs(information, group, group, this.diagonals[group]);
      const sets = countSets(probes, firsts.length);
      const { uniform } = seededRandom(1, group);
      const signs = firsts.map(() => (uniform() < 0.5 ? -1 : 1));
      const order = sets < firsts.length ? this.system.levelsByMode(group) : firsts.map((_, level) => level);
      for (let from = 0, step = Math.ceil(WIDTH / q); from < sets; from += step)
        this.addProbes(information, group, { order, signs }, { sets, from, count: Math.min(step, sets - from) });
    }
    return information;
  }

  /** Adds the pairs of a level in some of a factor's sets with any other level of that factor or of a larger one. */
  private addProbes(
    information: Matrix,
    group: number,
    { order, signs }: { order: Int32Array; signs: Int32Array },
    { sets, from, count }: { sets: number; from: number; count: number },
  ): void {
    const { factors, matrix } = this.structure;
    const { dimension: q, firsts } = factors[group];
    const width = count * q;
    const eachProbed = (visit: (level: number, corner: number, sign: number) => void) => {
      for (let k = 0; k < count; k++)
        for (let at = from + k; at < order.length; at += sets)
          visit(order[at], firsts[order[at]] * width + k * q, signs[at]);
    };
    const vectors = zeros(matrix.size, width);
    eachProbed((_, corner, sign) => {
      for (let a = 0; a < q; a++) vectors.values[corner + a * width + a] = sign;
    });
    const { values } = this.apply(vectors, this.restricted);
    const own = this.diagonals[group].values;
    eachProbed((level, corner, sign) => {
      for (let a = 0, at = level * q * q; a < q; a++)
        for (let b = 0; b < q; b++) values[corner + a * width + b] -= sign * own[at++];
    });
    for (const [other, { dimension: r, firsts: others }] of factors.entries()) {
      if (!r || (others.length - firsts.length || other - group) < 0) continue;
      const pairs = zeros(others.length * count, r * q);
      for (let level = 0, to = 0; level < others.length; level++)
        for (let k = 0; k < count; k++)
          for (let a = 0, at = others[level] * width + k * q; a < r; a++, at += width)
            for (let b = 0; b < q; b++) pairs.values[to++] = values[at + b];
      this.addPairs(information, other, group, pairs);
    }
  }

  /** Each row of `pairs` is a block of W between a level of the `left` factor and one of the `right`. */
  private addPairs({ values }: Matrix, left: number, right: number, pairs: Matrix): void {
    const { size, offsets } = this;
    const [r, q] = [left, right].map((group) => this.structure.factors[group].dimension);
    const products = crossProduct(pairs);
    for (let ab = 0; ab < r * r; ab++) {
      const [i, a, b] = [offsets[left] + ab, Math.floor(ab / r), ab % r];
      for (let c = 0, j = offsets[right]; c < q; c++) {
        for (let d = 0; d < q; d++, j++) {
          values[i * size + j] += products[(a * q + c) * r * q + b * q + d] / 2;
          if (left !== right) values[j * size + i] = values[i * size + j];
        }
      }
    }
  }

  /** ΔX, for X with a row for each effect. */
  private change(direction: Float64Array, { columns, values }: Matrix): Matrix {
    const changed = zeros(values.length / columns, columns);
    for (const [group, { dimension: q, firsts }] of this.structure.factors.entries()) {
      for (let ab = 0; ab < q * q; ab++) {
        const [scale, a, b] = [direction[this.offsets[group] + ab], Math.floor(ab / q), ab % q];
        for (let level = 0; scale && level < firsts.length; level++) {
          const [to, from] = [(firsts[level] + a) * columns, (firsts[level] + b) * columns];
          for (let c = 0; c < columns; c++) changed.values[to + c] += scale * values[from + c];
        }
      }
    }
    return changed;
  }

  /** The average of the observed and the expected information, ½ (Δû)ᵀW(Δ′û)/σ², between the rows of `directions`. */
  average(directions: Matrix): Matrix {
    const { modes } = this.system;
    const column = { rows: modes.length, columns: 1, values: modes.map((mode) => mode / this.sigma / Math.SQRT2) };
    const variates = zeros(directions.rows, modes.length);
    rowsOf(directions).forEach((direction, k) => {
      variates.values.set(this.change(direction, column).values, k * modes.length);
    });
    const turned = transpose(variates);
    return transposedProduct(turned, this.apply(turned, true));
  }

  /** The slopes of β̂ and of its covariance along a direction: −ΦUᵀΔû and σ²ΦUᵀΔUΦ. */
  fixedSlope(direction: Float64Array): FixedSolution {
    const { leverage, sigma } = this;
    const { modes } = this.system;
    if (!leverage.columns) return { estimates: leverage.values, covariance: leverage.values };
    const changed = this.change(direction, leverage);
    return {
      estimates: transposedProduct(changed, { rows: modes.length, columns: 1, values: modes }).values.map((x) => -x),
      covariance: transposedProduct(changed, leverage).values.map((value) => value * sigma ** 2),
    };
  }
}
