import { cholesky, invertLower } from "../../numeric/cholesky.js";
import { cliquesOf } from "./cliques.js";
import { addOuterRows, multiplyOuterRows } from "./loadings.js";
import { search, type Update } from "./sparse.js";
import type { Structure } from "./structure.js";

/**
 * The precision H = I + Σⱼ wⱼaⱼaⱼᵀ of all effects. Each cluster's inner block LLᵀ is eliminated on its own: with G the
 * cluster's outer-by-inner block times L⁻ᵀ, that takes GGᵀ from the outer block.
 */
export class Precision {
  /** Each cluster's L⁻¹, and a row of G for each slot. */
  private readonly roots: Float64Array;
  private readonly couplings: Float64Array;
  /** The blocks of H⁻¹ in the same places. */
  private readonly innerInverse: Float64Array;
  private readonly crossInverse: Float64Array;
  private readonly square: Float64Array;
  private readonly update: Update;

  constructor(private readonly structure: Structure) {
    const { starts, inner, slots } = structure;
    this.roots = new Float64Array((starts.length - 1) * inner * inner);
    this.couplings = new Float64Array(slots.members.length * inner);
    this.innerInverse = new Float64Array(this.roots.length);
    this.crossInverse = new Float64Array(this.couplings.length);
    this.square = new Float64Array(inner * inner);
    this.update = { cliques: cliquesOf(slots, structure.matrix.size), vectors: this.couplings, rank: inner };
  }

  /** Returns log |H|, which is not finite unless H is positive definite. */
  factor(loadings: Float64Array, weights?: Float64Array): number {
    const { structure, roots, couplings, square } = this;
    const { starts, inner: q, outer, slots, rowSlots, matrix } = structure;
    matrix.setIdentity();
    addOuterRows(structure, loadings, weights);
    couplings.fill(0);
    let logarithm = 0;
    for (let cluster = 0, root = 0; cluster < starts.length - 1; cluster++, root += q * q) {
      for (let a = 0; a < q; a++) for (let b = 0; b <= a; b++) square[a * q + b] = a === b ? 1 : 0;
      for (let j = starts[cluster], at = j * (q + outer); j < starts[cluster + 1]; j++, at += q + outer) {
        for (let a = 0; a < q; a++) {
          const scaled = weights ? weights[j] * loadings[at + a] : loadings[at + a];
          for (let b = 0; b <= a; b++) square[a * q + b] += scaled * loadings[at + b];
          for (let b = 0; b < outer; b++) couplings[rowSlots[j * outer + b] * q + a] += scaled * loadings[at + q + b];
        }
      }
      if (!cholesky(square, q)) return Number.NaN;
      invertLower(square, q, roots, root);
      const from = slots.starts[cluster];
      const to = slots.starts[cluster + 1];
      for (let a = q - 1; a >= 0; a--) {
        logarithm += Math.log(square[a * q + a]);
        for (let at = from * q; at < to * q; at += q) {
          let total = 0;
          for (let b = 0; b <= a; b++) total += roots[root + a * q + b] * couplings[at + b];
          couplings[at + a] = total;
        }
      }
    }
    return 2 * logarithm + matrix.factor(this.update);
  }

  /** Overwrites X, which has `width` columns, with H⁻¹X. */
  solve(vectors: Float64Array, width: number): Float64Array {
    const { roots, couplings } = this;
    const { inner: q, matrix } = this.structure;
    const { starts, members } = this.structure.slots;
    for (let cluster = 0; cluster < starts.length - 1; cluster++) {
      const own = (matrix.size + cluster * q) * width;
      for (let a = q - 1; a >= 0; a--) {
        for (let c = 0, root = (cluster * q + a) * q; c < width; c++) {
          let total = 0;
          for (let b = 0; b <= a; b++) total += roots[root + b] * vectors[own + b * width + c];
          vectors[own + a * width + c] = total;
          for (let at = starts[cluster], end = starts[cluster + 1]; at < end; at++)
            vectors[members[at] * width + c] -= couplings[at * q + a] * total;
        }
      }
    }
    matrix.solve(vectors, width);
    for (let cluster = 0; cluster < starts.length - 1; cluster++) {
      const own = (matrix.size + cluster * q) * width;
      for (let a = 0; a < q; a++) {
        for (let c = 0, root = (cluster * q + a) * q; c < width; c++) {
          let rest = vectors[own + a * width + c];
          for (let at = starts[cluster], end = starts[cluster + 1]; at < end; at++)
            rest -= couplings[at * q + a] * vectors[members[at] * width + c];
          vectors[own + a * width + c] = roots[root + a] * rest;
          for (let b = 0; b < a; b++) vectors[own + b * width + c] += roots[root + b] * rest;
        }
      }
    }
    return vectors;
  }

  /** With Σ the outer block of H⁻¹, a cluster's other blocks are −ΣGL⁻¹ and L⁻ᵀ(I + GᵀΣG)L⁻¹. */
  invert(): void {
    const { roots, couplings, innerInverse, crossInverse, square } = this;
    const { inner: q, slots, matrix } = this.structure;
    matrix.invert({ ...this.update, out: crossInverse.fill(0) });
    for (let cluster = 0, root = 0; cluster < slots.starts.length - 1; cluster++, root += q * q) {
      const from = slots.starts[cluster];
      const count = slots.starts[cluster + 1] - from;
      for (let b = 0; b < q; b++) {
        for (let at = from * q; at < (from + count) * q; at += q) {
          let total = 0;
          for (let c = b; c < q; c++) total -= crossInverse[at + c] * roots[root + c * q + b];
          crossInverse[at + b] = total;
        }
        for (let a = 0; a < q; a++) {
          let total = roots[root + a * q + b];
          for (let at = from * q; at < (from + count) * q; at += q) total -= couplings[at + a] * crossInverse[at + b];
          square[a] = total;
        }
        for (let a = 0; a < q; a++) {
          let total = 0;
          for (let c = a; c < q; c++) total += roots[root + c * q + a] * square[c];
          innerInverse[root + a * q + b] = total;
        }
      }
    }
  }

  /** After `invert`: writes H⁻¹aⱼ at the effects of row j, for every row, laid out as the loadings are. */
  multiplyRows(loadings: Float64Array, out: Float64Array): Float64Array {
    const { structure, innerInverse, crossInverse } = this;
    const { starts, inner: q, outer, rowSlots } = structure;
    multiplyOuterRows(structure, loadings, out);
    for (let cluster = 0; cluster < starts.length - 1; cluster++) {
      for (let j = starts[cluster], at = j * (q + outer); j < starts[cluster + 1]; j++, at += q + outer) {
        for (let a = 0; a < q; a++) {
          let total = 0;
          for (let b = 0; b < q; b++) total += innerInverse[(cluster * q + a) * q + b] * loadings[at + b];
          for (let b = 0; b < outer; b++) {
            const entry = crossInverse[rowSlots[j * outer + b] * q + a];
            total += entry * loadings[at + q + b];
            out[at + q + b] += entry * loadings[at + a];
          }
          out[at + a] = total;
        }
      }
    }
    return out;
  }

  /** After `invert`: an entry of H⁻¹. Those of effects that act on one row are known, and some others. */
  inverseAt(first: number, second: number): number | undefined {
    const { inner: q, slots, matrix } = this.structure;
    const low = Math.min(first, second);
    const high = Math.max(first, second) - matrix.size;
    if (high < 0) return matrix.values[matrix.placeOf(first, second)];
    const cluster = Math.floor(high / q);
    if (low >= matrix.size) {
      const within = low - matrix.size - cluster * q;
      return within >= 0 ? this.innerInverse[high * q + within] : undefined;
    }
    const at = search(slots.members, slots.starts[cluster], slots.starts[cluster + 1], low);
    return at < 0 ? undefined : this.crossInverse[at * q + (high % q)];
  }
}
