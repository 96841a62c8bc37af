import { diagonalize } from "./eigen.js";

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
}

function swap(values: Float64Array, first: number, second: number): void {
  const kept = values[first];
  values[first] = values[second];
  values[second] = kept;
}
