/** Σ log xᵢ over the first `count` values. A logarithm is taken only when their product is about to leave the range. */
export function logOfProduct(values: Float64Array, count = values.length): number {
  let logarithm = 0;
  let product = 1;
  for (let i = 0; i < count; i++) {
    product *= values[i];
    if (product > 1e-50 && product < 1e50) continue;
    logarithm += Math.log(product);
    product = 1;
  }
  return logarithm + Math.log(product);
}
