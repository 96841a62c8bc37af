import { diagonalize } from "./eigen.js";

/** Up to this many directions, Jacobi's rotations alone are as quick. */
const FEW_DIRECTIONS = 4;
/** A part of the form with less than this share of its squared size is rounding error. */
const ROUNDING = 1e-28;

/** Rotates directions rₐ among themselves until a symmetric form F is diagonal in them: rₐᵀF r_b = 0 for a ≠ b. */
export class PrincipalAxes {
  /** Each rₐᵀF rₐ, the largest in size first. */
  readonly values: Float64Array;
  private readonly image: Float64Array;
  private readonly products: Float64Array;

  constructor(private readonly size: number) {
    this.values = new Float64Array(size);
    this.image = new Float64Array(size);
    this.products = new Float64Array(size * size);
  }

  /** The directions are the rows of `root`. Those before `first`, and their values, are left as they are. */
  turn(root: Float64Array, form: Float64Array, first = 0): void {
    const { size, values, image, products } = this;
    if (size === 1 && first === 0) {
      values[0] = form[0] * root[0] * root[0];
      return;
    }
    for (let a = 0; a < size; a++) {
      for (let c = 0; c < size; c++) {
        let total = 0;
        for (let d = 0; d < size; d++) total += form[c * size + d] * root[a * size + d];
        image[c] = total;
      }
      for (let b = 0; b <= a; b++) {
        let total = 0;
        for (let c = 0; b >= first && c < size; c++) total += image[c] * root[b * size + c];
        products[a * size + b] = products[b * size + a] = total;
      }
    }
    if (size - first > FEW_DIRECTIONS) this.deflate(root, first);
    diagonalize(products, root, size);
    for (let a = first; a < size; a++) values[a] = products[a * size + a];
    for (let a = first; a < size; a++) {
      let largest = a;
      for (let b = a + 1; b < size; b++) if (Math.abs(values[b]) > Math.abs(values[largest])) largest = b;
      if (largest === a) continue;
      swap(values, a, largest);
      for (let c = 0; c < size; c++) swap(root, a * size + c, largest * size + c);
    }
  }

  /**
   * Reflects the directions so that the form is zero in all but as many as its rank, by Householder's method with pivoting.
   * A hazard bends only two of many markers' directions, and Jacobi's method then has one pair to rotate in place of dozens.
   */
  private deflate(root: Float64Array, first: number): void {
    const { size, products, image: normal } = this;
    for (let k = first, whole = 0; k < size; k++) {
      let [pivot, largest] = [first, 0];
      for (let b = first; b < size; b++) {
        let squares = 0;
        for (let a = k; a < size; a++) squares += products[a * size + b] * products[a * size + b];
        if (squares > largest) pivot = b;
        largest = Math.max(largest, squares);
      }
      whole ||= largest;
      if (largest <= ROUNDING * whole) {
        for (let a = k; a < size; a++)
          for (let b = 0; b < size; b++) products[a * size + b] = products[b * size + a] = 0;
        return;
      }
      // The reflection is I − nnᵀ, with ‖n‖² = 2.
      const [length, lead] = [Math.sqrt(largest), products[k * size + pivot]];
      const scale = 1 / Math.sqrt(largest + length * Math.abs(lead));
      for (let a = k; a < size; a++) normal[a] = scale * products[a * size + pivot];
      normal[k] += scale * (lead < 0 ? -length : length);
      reflect(products, normal, k, size, 1);
      reflect(products, normal, k, 1, size);
      reflect(root, normal, k, size, 1);
    }
  }
}

/** Applies I − nnᵀ to each column of a square matrix, or with the two strides exchanged to each row. n is zero before `from`. */
function reflect(matrix: Float64Array, normal: Float64Array, from: number, along: number, across: number): void {
  const { length } = normal;
  for (let at = 0; at < length * across; at += across) {
    let total = 0;
    for (let a = from; a < length; a++) total += normal[a] * matrix[at + a * along];
    for (let a = from; a < length; a++) matrix[at + a * along] -= total * normal[a];
  }
}

function swap(values: Float64Array, first: number, second: number): void {
  const kept = values[first];
  values[first] = values[second];
  values[second] = kept;
}
