import { type Batch, BatchMemory, LANES, loadColumns, type SparseColumns, storeColumns } from "../../numeric/batch.js";
import { ConjugateGradients, type LanczosMatrix, logQuadraticForm } from "../../numeric/conjugate-gradients.js";
import { mean, sum } from "../../numeric/summary.js";
import { placeInColumn, type Sets } from "../../numeric/tile.js";
import { CoarseSpace } from "./coarse-space.js";
import type { PrecisionMatrix } from "./precision.js";
import { fillProbes, probeSeeds } from "./probes.js";
import { SchurComplement } from "./schur-complement.js";
import type { MatrixUse } from "./solver-choice.js";

/**
 * `noise`: the probes are made so many that the share of S̃⁻¹ that they must estimate, over the root of their number, is
 * this. A posterior needs each effect's own entries, and a fit only sums over them.
 * `fewest`: batches of probes. That share understates the noise where a few levels have most of the rows.
 * `tolerance`: the probes' relative residual. A Gaussian gradient may be differenced over 10⁻⁴ standard errors, which must
 * not see it. The other uses take longer differences, or none.
 */
const ACCURACY: Record<MatrixUse, { noise: number; fewest: number; tolerance: number }> = {
  linear: { noise: 0.02, fewest: 3, tolerance: 1e-7 },
  laplace: { noise: 0.02, fewest: 1, tolerance: 1e-4 },
  quadrature: { noise: 0.02, fewest: 1, tolerance: 1e-4 },
  effects: { noise: 0.007, fewest: 8, tolerance: 1e-7 },
};
/** Other solves are this much more accurate, since no averaging hides their errors. */
const SOLVE_SHARE = 0.01;
const MOST_BATCHES = 128;

/** What is known of the effects besides the pattern of their matrix. */
export interface EffectLayout {
  innerCount: number;
  /** For each effect, itself and the later effects of its level. */
  blocks: Sets;
  /** Each effect's column among a row's effects. */
  columns: Int32Array;
}

/**
 * The precision matrix of factors that cross too widely for a Cholesky factor, in memory linear in its entries.
 *
 * The inner effects are eliminated exactly, and so is a coarse space. That leaves A = ΠS̃Π, which is close to the
 * projection Π and is solved by conjugate gradients. For vectors z of random signs, E zᵀlog(A)z = log|A| and
 * E z(A⁻¹z)ᵀ = A⁻¹ (Hutchinson 1990; Ubaru, Chen and Saad 2017). The terms of order zero and one in A − Π are known, and
 * serve as control variates. The signs are fixed, so the results are smooth in the matrix and the same on every run.
 */
export class IterativeMatrix implements PrecisionMatrix {
  readonly isEstimated = true;
  readonly size: number;
  readonly values: Float64Array;
  determinantError = Number.NaN;
  private readonly memory: BatchMemory;
  private readonly matrix: SparseColumns;
  private readonly schur: SchurComplement;
  private readonly coarse: CoarseSpace;
  private readonly solver: ConjugateGradients;
  private readonly seeds: Int32Array;
  /** The control variate for the diagonal blocks of S⁻¹. */
  private readonly excess: SparseColumns;
  /** Work space: three batches with the outer rows, and two with all. */
  private readonly outer: Batch[];
  private readonly whole: Batch[];
  private readonly tolerance: number;
  private batches = 0;
  /** The part of log|H| that is exact; and all of it, once the probes have been solved for. */
  private exactPart = Number.NaN;
  private estimate: number | undefined;

  static bytesFor(pattern: Sets, { innerCount, blocks }: EffectLayout): number {
    const size = pattern.starts.length - 1;
    const batchRows = 4 * size + (4 + ConjugateGradients.BATCHES) * (size - innerCount);
    return 20 * (pattern.members.length + blocks.members.length + 2 * size) + 8 * LANES * batchRows + 2 ** 16;
  }

  constructor(
    pattern: Sets,
    layout: EffectLayout,
    private readonly use: MatrixUse,
  ) {
    const memory = new BatchMemory(IterativeMatrix.bytesFor(pattern, layout));
    this.memory = memory;
    this.tolerance = SOLVE_SHARE * ACCURACY[use].tolerance;
    this.size = pattern.starts.length - 1;
    this.matrix = memory.sparse(pattern);
    this.values = this.matrix.values;
    this.schur = new SchurComplement(memory, this.matrix, layout.blocks, layout.innerCount);
    const { outer, all, root } = this.schur;
    this.excess = { ...root, values: memory.numbers(root.values.length) };
    this.coarse = new CoarseSpace(memory, this.schur, layout.columns.subarray(layout.innerCount));
    this.solver = new ConjugateGradients(memory, outer, (x, out) => {
      this.schur.multiply(x, out);
      this.coarse.project(out);
    });
    this.seeds = probeSeeds(pattern, layout.columns, layout.innerCount);
    this.outer = [memory.batch(outer), memory.batch(outer), memory.batch(outer)];
    this.whole = [memory.batch(all), memory.batch(all)];
  }

  placeOf(i: number, j: number): number {
    return placeInColumn(this.matrix, Math.max(i, j), Math.min(i, j));
  }

  setIdentity(): void {
    const { values, starts } = this.matrix;
    values.fill(0);
    for (let j = 0; j < this.size; j++) values[starts[j]] = 1;
  }

  factor(): number {
    this.factorForSolves();
    return this.logDeterminant();
  }

  factorForSolves(): boolean {
    this.estimate = undefined;
    this.exactPart = this.schur.factor();
    if (Number.isFinite(this.exactPart))
      this.exactPart += this.coarse.factor(this.outer, (x) => Boolean(this.solver.solve(x, this.tolerance)));
    return Number.isFinite(this.exactPart);
  }

  logDeterminant(): number {
    Array.from(this.estimateInParts());
    return this.estimate ?? Number.NaN;
  }

  *estimateInParts(): Generator<void> {
    this.estimate ??= Number.isFinite(this.exactPart) ? this.exactPart + (yield* this.probe()) : Number.NaN;
  }

  /** The same probes give the determinant and the inverse. */
  invert(): void {
    this.logDeterminant();
  }

  solve(vectors: Float64Array, width = 1, tolerance = this.tolerance): Float64Array {
    const { schur, coarse, solver, memory } = this;
    const [[reduced, coarsePart], [x]] = [this.outer, this.whole];
    for (let first = 0; first < width; first += LANES) {
      loadColumns(vectors, width, first, x);
      schur.reduce(x, reduced);
      coarse.solve(reduced, coarsePart, Math.min(LANES, width - first));
      coarse.project(reduced);
      if (!memory.withVectors(width - first, () => solver.solve(reduced, tolerance))) return vectors.fill(Number.NaN);
      memory.addScaled(reduced, coarsePart, 1, reduced);
      schur.expand(reduced, x);
      storeColumns(x, vectors, width, first);
    }
    return vectors;
  }

  /** Returns log|A|, and leaves H⁻¹ in `values`. It yields before each batch. */
  private *probe(): Generator<void, number> {
    const { memory, schur, coarse, excess } = this;
    const [probes, solved, product] = this.outer;
    const samples: number[] = [];
    this.values.fill(0);
    excess.values.fill(0);
    for (let batch = 0; batch === 0 || batch < this.batches; batch++) {
      yield;
      fillProbes(this.seeds, coarse.isExact, batch, probes);
      // z((S̃ − I)z)ᵀ has diagonal blocks of mean zero, and cancels most of the noise in those of z(A⁻¹z)ᵀ.
      schur.multiply(probes, product);
      memory.addScaled(product, probes, -1, product);
      memory.gather(schur.root, schur.outer, probes, this.whole[0]);
      memory.gather(schur.root, schur.outer, product, this.whole[1]);

      coarse.project(probes);
      solved.values.set(probes.values);
      const lanczos = this.solver.solve(solved, ACCURACY[this.use].tolerance);
      if (!lanczos) return Number.NaN;
      samples.push(...lanczos.map(beyondFirstOrder));
      memory.addScaled(solved, probes, -1, product);
      if (batch === 0)
        this.chooseBatches(sum(memory.innerProducts(product, product)) / sum(memory.innerProducts(solved, solved)));
      const weight = 1 / (LANES * this.batches);
      memory.addOuterProducts(excess, schur.outer, this.whole[0], this.whole[1], weight);
      this.addToInverse(probes, product, weight);
    }
    coarse.eachTerm(probes, (vectors, sign) => this.addToInverse(vectors, vectors, sign));
    schur.addBlockInverse(excess.values);
    const average = mean(samples);
    const squares = sum(samples.map((sample) => (sample - average) ** 2));
    this.determinantError = Math.sqrt(squares / (samples.length - 1) / samples.length);
    return average + coarse.firstOrderTrace;
  }

  /** A change of the count makes the likelihood jump a little, so it is changed only when it is far from right. */
  private chooseBatches(squaredShare: number): void {
    const { noise, fewest } = ACCURACY[this.use];
    const needed = Math.ceil(squaredShare / noise ** 2 / LANES) || 0;
    const wanted = Math.min(Math.max(needed, fewest), MOST_BATCHES);
    if (wanted > 1.5 * this.batches || wanted < this.batches / 3) this.batches = wanted;
  }

  /** Adds what a term XYᵀ of S̃⁻¹ contributes to H⁻¹. */
  private addToInverse(x: Batch, y: Batch, weight: number): void {
    const { schur, whole } = this;
    for (const [k, vectors] of [x, y].entries()) {
      whole[k].values.fill(0);
      schur.expand(vectors, whole[k]);
    }
    this.memory.addOuterProducts(this.matrix, schur.all, whole[0], whole[1], weight);
  }
}

/** zᵀ[log A − (A − Π)]z. */
const beyondFirstOrder = (lanczos: LanczosMatrix): number =>
  logQuadraticForm(lanczos) - lanczos.squaredNorm * ((lanczos.diagonal[0] ?? 1) - 1);
