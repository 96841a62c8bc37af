import {
  type Batch,
  type BatchMemory,
  LANES,
  loadColumns,
  type SparseColumns,
  storeColumns,
} from "../../numeric/batch.js";
import { cholesky, logDeterminant, solveLower } from "../../numeric/cholesky.js";
import { sum } from "../../numeric/summary.js";
import type { SchurComplement } from "./schur-complement.js";

/** A factor with few levels has few probes' worth of information, so up to this many effects are treated exactly. */
const MOST_EXACT = 120;

/**
 * The directions of S̃ that are eliminated exactly, as the orthonormal columns of Q (deflation; Nicolaides 1987).
 *
 * Raising all the levels of one factor and lowering all those of another changes no fitted value, so S̃ has a tiny
 * eigenvalue near each factor's constant vector, which would slow the solves and dominate the probes' noise. Q has that
 * vector for each term of a large factor, and a unit vector for each effect of a small one. With Π = I − QQᵀ,
 * A = ΠS̃Π, Y = Q − A⁻¹ΠS̃Q and E = QᵀS̃Y, it holds that |S̃| = |A||E| and S̃⁻¹ = A⁻¹ + YE⁻¹Yᵀ.
 */
export class CoarseSpace {
  /** Whether each outer effect is a column of Q by itself. */
  readonly isExact: Uint8Array;
  /** tr(A − Π), which is −tr Qᵀ(S̃ − I)Q since S̃ has a unit diagonal. */
  firstOrderTrace = Number.NaN;
  private readonly count: number;
  private readonly basis: SparseColumns;
  private readonly coefficients: Batch;
  /** YL⁻ᵀ with LLᵀ = E, row-major. */
  private readonly inverseRoot: Float64Array;

  /** `columns` gives each outer effect's column among a row's effects. */
  constructor(
    private readonly memory: BatchMemory,
    private readonly schur: SchurComplement,
    columns: Int32Array,
  ) {
    const [innerCount] = schur.outer;
    const byColumn: number[][] = [];
    columns.forEach((column, i) => {
      byColumn[column] ??= [];
      byColumn[column].push(innerCount + i);
    });
    const terms = byColumn.filter(Boolean);
    const effectsUpTo = (levels: number) => sum(terms.map(({ length }) => (length <= levels ? length : 0)));
    const vectors = terms.flatMap((effects) =>
      effectsUpTo(effects.length) <= MOST_EXACT ? effects.map((effect) => [effect]) : [effects],
    );
    this.count = vectors.length;
    this.isExact = new Uint8Array(columns.length);
    const starts = new Int32Array(this.count + 1);
    vectors.forEach((effects, k) => {
      starts[k + 1] = starts[k] + effects.length;
      if (effects.length === 1) this.isExact[effects[0] - innerCount] = 1;
    });
    this.basis = memory.sparse({ starts, members: Int32Array.from(vectors.flat()) });
    this.coefficients = memory.batch([0, this.count]);
    this.inverseRoot = new Float64Array(columns.length * this.count);
  }

  /** Overwrites X with ΠX, and leaves QᵀX in `coefficients`. */
  project(x: Batch): void {
    const { memory, basis, coefficients } = this;
    memory.gather(basis, coefficients.range, x, coefficients);
    memory.scatter(basis, coefficients.range, coefficients, x, -1);
  }

  /** Returns log|E|, or NaN. `solve` overwrites a batch with its product by A⁻¹. */
  factor([vectors, product]: Batch[], solve: (x: Batch) => boolean): number {
    const { memory, schur, count, inverseRoot, coefficients } = this;
    this.scaleBasis();
    const reduced = new Float64Array(count * count);
    this.firstOrderTrace = count;
    for (let first = 0; first < count; first += LANES) {
      this.loadBasis(first, vectors);
      schur.multiply(vectors, product);
      this.project(product);
      for (let k = first; k < Math.min(first + LANES, count); k++)
        this.firstOrderTrace -= coefficients.values[k * LANES + k - first];
      // A second projection removes the rounding error of the first, along which A has no inverse.
      this.project(product);
      if (!memory.withVectors(count - first, () => solve(product))) return Number.NaN;
      memory.addScaled(vectors, product, -1, vectors);
      storeColumns(vectors, inverseRoot, count, first);
      schur.multiply(vectors, product);
      this.project(product);
      storeColumns(coefficients, reduced, count, first);
    }
    if (!cholesky(reduced, count)) return Number.NaN;
    for (let at = 0; at < inverseRoot.length; at += count) solveLower(reduced, count, inverseRoot, at);
    return logDeterminant(reduced, count);
  }

  /** Sets the first `lanes` vectors of `out` to YE⁻¹YᵀX. */
  solve(x: Batch, out: Batch, lanes: number): void {
    const { count, inverseRoot } = this;
    out.values.fill(0);
    for (let c = 0; c < lanes; c++) {
      for (let k = 0; k < count; k++) {
        let along = 0;
        for (let at = k, i = c; at < inverseRoot.length; at += count, i += LANES)
          along += inverseRoot[at] * x.values[i];
        for (let at = k, i = c; at < inverseRoot.length; at += count, i += LANES)
          out.values[i] += along * inverseRoot[at];
      }
    }
  }

  /** Gives YE⁻¹Yᵀ − QQᵀ, which is S̃⁻¹ − I less A⁻¹ − Π, as a sum of terms ±XXᵀ. */
  eachTerm(work: Batch, add: (x: Batch, sign: number) => void): void {
    for (let first = 0; first < this.count; first += LANES) {
      loadColumns(this.inverseRoot, this.count, first, work);
      add(work, 1);
      this.loadBasis(first, work);
      add(work, -1);
    }
  }

  /** A vector that is constant in the effects is proportional to 1/Rᵢᵢ on the scale of S̃. */
  private scaleBasis(): void {
    const { root } = this.schur;
    const { starts, members, values } = this.basis;
    for (let k = 0; k < this.count; k++) {
      let squares = 0;
      for (let at = starts[k]; at < starts[k + 1]; at++) {
        values[at] = 1 / root.values[root.starts[members[at]]];
        squares += values[at] ** 2;
      }
      for (let at = starts[k], length = Math.sqrt(squares); at < starts[k + 1]; at++) values[at] /= length;
    }
  }

  /** Sets `out` to eight columns of Q. */
  private loadBasis(first: number, out: Batch): void {
    const { coefficients } = this;
    coefficients.values.fill(0);
    for (let k = first; k < Math.min(first + LANES, this.count); k++) coefficients.values[k * LANES + k - first] = 1;
    out.values.fill(0);
    this.memory.scatter(this.basis, coefficients.range, coefficients, out);
  }
}
