import { dot } from "../../numeric/matrix.js";
import type { WorkingModel } from "../score-tests/working-model.js";
import type { PosteriorMoments } from "./shape.js";

/** Each cluster's posterior of one effect over its SD in D: the mean, 1 less the variance, and two Hermite moments. */
export interface EffectMoments extends PosteriorMoments {
  shares: Float64Array;
  /** For a Gaussian response: the part of each share that estimating β takes from the mean's variance. */
  absorbed?: Float64Array;
}

/** ‖Hᵢᵀl‖², with Hᵢ the rows of H for cluster i's v, and l the effect's loadings on v. */
function absorbedShares(working: WorkingModel, loading: (cluster: number, a: number) => number): Float64Array {
  const { dimension, clusterCount, order } = working;
  const { columns, values } = working.fixedBasis;
  const absorbed = new Float64Array(clusterCount);
  for (let i = 0, row = order.length; i < clusterCount; i++, row += dimension) {
    for (let c = 0; c < columns; c++) {
      let along = 0;
      for (let a = 0; a < dimension; a++) along += loading(i, a) * values[(row + a) * columns + c];
      absorbed[i] += along * along;
    }
  }
  return absorbed;
}

/** Undefined for an effect whose variance is 0. */
export function effectMoments(working: WorkingModel, effect: number): EffectMoments | undefined {
  const { dimension, prior, grid, roots, residuals, clusterCount, parameters, group, order } = working;
  const factor = parameters.factors[group];
  const row = factor.values.subarray(effect * factor.columns, (effect + 1) * factor.columns);
  const sd = Math.sqrt(dot(row, row));
  if (!(sd > 0)) return undefined;
  const loading = (i: number, a: number) =>
    (prior ? prior.roots.values[(i * dimension + effect) * dimension + a] : row[a]) / sd;
  const means = new Float64Array(clusterCount);
  for (let i = 0; prior && i < clusterCount; i++) means[i] = prior.means.values[i * dimension + effect] / sd;
  const shares = new Float64Array(clusterCount).fill(1);
  if (!grid) {
    for (let i = 0; i < clusterCount; i++) {
      for (let a = 0; a < dimension; a++) {
        means[i] += loading(i, a) * residuals[order.length + i * dimension + a];
        let along = 0;
        for (let b = 0; b <= a; b++) along += roots[(i * dimension + a) * dimension + b] * loading(i, b);
        shares[i] -= along * along;
      }
    }
    return { means, shares, absorbed: absorbedShares(working, loading) };
  }
  const [third, fourth] = [new Float64Array(clusterCount), new Float64Array(clusterCount)];
  grid.sweep((i, _from, _to, count) => {
    const { nodes, posterior } = grid;
    let first = 0;
    let second = 0;
    for (let k = 0; k < count; k++) {
      let x = means[i];
      for (let a = 0; a < dimension; a++) x += loading(i, a) * nodes[a * count + k];
      first += posterior[k] * x;
      second += posterior[k] * x * x;
      third[i] += posterior[k] * x * (x * x - 3);
      fourth[i] += posterior[k] * (x * x * (x * x - 6) + 3);
    }
    means[i] = first;
    shares[i] = Math.max(1e-6, 1 - second + first * first);
  });
  return { means, shares, third, fourth };
}

/** Below this mean share of their variance, the data show too little of the effects to tell their shape. */
export const VISIBLE = 0.1;
export const TOO_LITTLE = "the data show too little of these effects";

/** "the random intercepts in id". */
export const describeEffects = (term: string, group: string): string =>
  `the random ${term === "(Intercept)" ? "intercepts" : `effects of ${term}`} in ${group}`;
