import { limits } from "../../limits.js";
import type { Batch, BatchMemory, IndexRange, SparseColumns } from "../../numeric/batch.js";
import { cholesky, invertLower } from "../../numeric/cholesky.js";
import { logOfProduct } from "../../numeric/log-product.js";
import type { Sets } from "../../numeric/tile.js";

/**
 * Block elimination of H = [[D, B], [Bᵀ, C]], where D belongs to the inner effects and has a block for each level.
 *
 * The Schur complement S = C − BᵀD⁻¹B is only ever multiplied by, never formed. R is block diagonal and lower
 * triangular, with RᵀR the inverse of a level's block of D or of S. So S̃ = RSRᵀ has identity blocks on its diagonal
 * (block Jacobi preconditioning), and log|H| = −2 log|R| + log|S̃|.
 */
export class SchurComplement {
  readonly inner: IndexRange;
  readonly outer: IndexRange;
  readonly all: IndexRange;
  /** R. Column j has the rows from j to the end of its level, as every column of H begins. */
  readonly root: SparseColumns;
  /** On the pattern of H: RB in the inner columns, and C with half its diagonal in the outer ones. */
  private readonly parts: SparseColumns;
  /** The number of entries in each column of R. */
  private readonly heights: Int32Array;
  private readonly spread: Batch;
  private readonly sums: Batch;

  /** `blocks` is the pattern of R, and the first `innerCount` effects are the inner ones. */
  constructor(
    private readonly memory: BatchMemory,
    private readonly matrix: SparseColumns,
    blocks: Sets,
    innerCount: number,
  ) {
    const size = matrix.starts.length - 1;
    [this.inner, this.outer, this.all] = [
      [0, innerCount],
      [innerCount, size],
      [0, size],
    ];
    this.root = memory.sparse(blocks);
    this.parts = { ...matrix, values: memory.numbers(matrix.values.length) };
    this.heights = blocks.starts.slice(1).map((end, j) => end - blocks.starts[j]);
    [this.spread, this.sums] = [memory.batch(this.all), memory.batch(this.all)];
  }

  /** Reads H. Returns −2 log|R|, which is not finite unless every block is positive definite. */
  factor(): number {
    const { root, parts, heights, inner, outer } = this;
    const { starts, values } = parts;
    values.set(this.matrix.values);
    for (let j = 0; j < heights.length; j++)
      for (let a = 0; a < heights[j]; a++) root.values[root.starts[j] + a] = values[starts[j] + a];
    this.invertBlocks(inner);
    for (let first = 0; first < inner[1]; first += heights[first]) this.eliminate(first);
    this.invertBlocks(outer);
    for (let j = outer[0]; j < outer[1]; j++) values[starts[j]] /= 2;
    const diagonal = new Float64Array(heights.length);
    for (let j = 0; j < heights.length; j++) diagonal[j] = root.values[root.starts[j]];
    return -2 * logOfProduct(diagonal, diagonal.length);
  }

  /** Replaces each block of `root` in a range of effects by the inverse of its Cholesky factor. */
  private invertBlocks([from, end]: IndexRange): void {
    const { heights } = this;
    const { starts, values } = this.root;
    for (let first = from; first < end; first += heights[first]) {
      const q = heights[first];
      if (q === 1) {
        values[starts[first]] = 1 / Math.sqrt(values[starts[first]]);
        continue;
      }
      for (let b = 0, at = starts[first]; b < q; b++) for (let a = b; a < q; a++) block[a * q + b] = values[at++];
      if (cholesky(block, q)) invertLower(block, q, inverse);
      else inverse.fill(Number.NaN);
      for (let b = 0, at = starts[first]; b < q; b++) for (let a = b; a < q; a++) values[at++] = inverse[a * q + b];
    }
  }

  /** For the inner level that starts at `first`: turns B into RB, and takes (RB)ᵀRB from the outer blocks. */
  private eliminate(first: number): void {
    const { root, heights } = this;
    const { starts, members, values } = this.parts;
    const q = heights[first];
    for (let a = q - 1; a >= 0; a--) {
      const from = starts[first + a] + q - a;
      const end = starts[first + a + 1];
      values.fill(0, starts[first + a], from);
      for (let at = from, scale = root.values[root.starts[first + a]]; at < end; at++) values[at] *= scale;
      for (let b = 0; b < a; b++) {
        const scale = root.values[root.starts[first + b] + a - b];
        for (let at = from, gap = starts[first + b + 1] - end; at < end; at++) values[at] += scale * values[at + gap];
      }
      for (let at = from; at < end; at++) {
        const effect = members[at];
        for (let c = 0, to = root.starts[effect]; c < heights[effect]; c++)
          root.values[to + c] -= values[at] * values[at + c];
      }
    }
  }

  /** Sets `out` to S̃X. Both have the outer rows. */
  multiply(x: Batch, out: Batch): void {
    const { memory, root, parts, spread, sums, inner, outer, all } = this;
    memory.gather(root, outer, x, spread);
    memory.gather(parts, all, spread, sums);
    memory.scatter(parts, outer, spread, sums);
    memory.scatter(parts, inner, sums, sums, -1);
    out.values.fill(0);
    memory.scatter(root, outer, sums, out);
  }

  /** Forward substitution: `reduced` gets the right side of the equations in S̃, and X keeps RX in its inner rows. */
  reduce(x: Batch, reduced: Batch): void {
    const { memory, root, parts, sums, inner, outer } = this;
    sums.values.fill(0);
    memory.scatter(root, inner, x, sums);
    memory.scatter(parts, inner, sums, x, -1);
    reduced.values.fill(0);
    memory.scatter(root, outer, x, reduced);
    x.values.set(sums.values);
  }

  /** Back substitution: overwrites what `reduce` left in X, or zeros, with the whole solution. */
  expand(solved: Batch, x: Batch): void {
    const { memory, root, parts, sums, inner, outer } = this;
    memory.gather(root, outer, solved, x);
    memory.gather(parts, inner, x, sums);
    memory.addScaled(x, sums, -1, { ...sums, range: inner });
    memory.gather(root, inner, sums, x);
  }

  /** Adds to the matrix what H⁻¹ would be if S⁻¹ were block diagonal: RᵀR + `excess`, which has the pattern of R. */
  addBlockInverse(excess: Float64Array): void {
    const { root, heights, inner, outer } = this;
    const { starts, values } = this.matrix;
    for (let j = outer[0]; j < outer[1]; j++) {
      for (let a = 0, at = root.starts[j]; a < heights[j]; a++) {
        for (let k = a; k < heights[j]; k++)
          excess[at + a] += root.values[at + k] * root.values[root.starts[j + a] + k - a];
        values[starts[j] + a] += excess[at + a];
      }
    }
    for (let first = 0; first < inner[1]; first += heights[first]) this.addInnerInverse(first, excess);
  }

  /** With Δ those outer blocks and G = RB, an inner level's columns gain −RᵀGΔ, and its block Rᵀ(I + GΔGᵀ)R. */
  private addInnerInverse(first: number, outerBlocks: Float64Array): void {
    const { root, heights } = this;
    const { starts, members, values: eliminated } = this.parts;
    const { values } = this.matrix;
    const q = heights[first];
    const rootAt = (a: number, b: number) => root.values[root.starts[first + b] + a - b];
    for (let a = 0; a < q; a++) {
      const end = starts[first + a + 1];
      for (let b = 0; b < q; b++) block[a * q + b] = +(a === b);
      for (let level = starts[first + a] + q - a; level < end; level += heights[members[level]]) {
        const effect = members[level];
        for (let c = 0; c < heights[effect]; c++) {
          let product = 0;
          for (let d = 0; d < heights[effect]; d++)
            product += eliminated[level + d] * outerBlocks[root.starts[effect + Math.min(c, d)] + Math.abs(c - d)];
          for (let b = 0; b < q; b++) {
            const at = level + c + starts[first + b + 1] - end;
            block[a * q + b] += product * eliminated[at];
            if (b <= a) values[at] -= rootAt(a, b) * product;
          }
        }
      }
    }
    for (let b = 0; b < q; b++)
      for (let a = b, to = starts[first + b]; a < q; a++, to++)
        for (let k = a; k < q; k++)
          for (let l = b; l < q; l++) values[to] += rootAt(k, a) * block[k * q + l] * rootAt(l, b);
  }
}

/** Room for one level's block, and its inverse. */
const block = new Float64Array(limits.randomEffects ** 2);
const inverse = new Float64Array(limits.randomEffects ** 2);
