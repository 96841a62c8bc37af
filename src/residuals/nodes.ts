import type { Integrand } from "../likelihood/quadrature/integrand.js";

/** Writes a row's η at each of the `count` nodes on which its cluster was last integrated. */
export function predictorAtNodes(integrand: Integrand, row: number, count: number, etas: Float64Array): Float64Array {
  const { dimension, nodes, predictor, loadings } = integrand;
  for (let k = 0; k < count; k++) etas[k] = predictor[row];
  for (let a = 0; a < dimension; a++) {
    const loading = loadings.values[row * dimension + a];
    for (let k = 0; k < count; k++) etas[k] += loading * nodes[a * count + k];
  }
  return etas;
}
