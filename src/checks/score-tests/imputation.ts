import { sortByCluster } from "../../model/clusters.js";
import type { Design } from "../../model/design.js";
import { hasNormalErrors } from "../../model/effects.js";
import { componentsOf } from "../../model/mixture.js";
import type { Parameters } from "../../model/parameters.js";
import { asColumn, columnOf, standardized } from "../../numeric/columns.js";
import { type Matrix, matrixOf, multiply, rowsOf, transpose, zeros } from "../../numeric/matrix.js";
import { type Random, seededRandom } from "../../numeric/random.js";
import { mean, sum } from "../../numeric/summary.js";
import { linearPredictorOf, subtractFrom } from "./linear-predictor.js";
import { gaussianWhitener } from "./whitener.js";
import { factorClusters, posteriorGridOf, WorkingModel } from "./working-model.js";

/** The draw starts at the posterior mode, so a few sweeps are enough to give it the posterior's spread. */
const SWEEPS = 4;
/** Nodes per dimension to draw from, by the number of effects. Past these, a posterior is taken as normal. */
const NODES = [0, 9, 5, 3, 3];

/** A stream that does not depend on the ids, the units or the order of the rows: it is chosen by a count of responses. */
function streamFor({ y }: Design): Random {
  const centre = mean(y);
  return seededRandom(y.reduce((count, value) => count + +(value > centre), 0));
}

/**
 * One draw of all factors' effects from their posterior, by Gibbs sweeps from its mode. The data and such a draw are
 * together distributed as the model says (Waagepetersen 2006), so with the other factors' effects held at it,
 * each factor's clusters are independent.
 */
export function imputeEffects(design: Design, parameters: Parameters, modes: Matrix[]): Matrix[] {
  const effects = [...modes];
  const random = streamFor(design);
  const turns = design.groups.map(({ levels }, group) => inOrderOf(modes[group], levels));
  const samplers = design.groups.map((_, group) =>
    (hasNormalErrors(design.coding) ? gaussianSampler : gridSampler)(design, parameters, group),
  );
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const [group, factor] of parameters.factors.entries()) {
      if (factor.columns === 0) continue;
      const draw = samplers[group](effects);
      const drawn = zeros(turns[group].length, factor.columns);
      const rows = rowsOf(drawn);
      for (const cluster of turns[group]) draw(cluster, random, rows[cluster]);
      effects[group] = multiply(drawn, transpose(factor));
    }
  }
  return effects;
}

/** Keys are compared to this many parts of their SD, so that rounding errors leave ties as ties. Ids break those. */
const RESOLUTION = 1e5;

/** The clusters in the order of a matrix's first column, in which they take their random numbers. */
function inOrderOf(matrix: Matrix, levels: string[]): Int32Array {
  const keys = standardized(columnOf(matrix, 0)).scores.map((score) => Math.round(score * RESOLUTION));
  return Int32Array.from(levels.keys()).sort((a, b) => keys[a] - keys[b] || (levels[a] < levels[b] ? -1 : 1));
}

/** Given the other factors' effects, the function that writes a draw of one cluster's v. */
type Sampler = (others: Matrix[]) => (cluster: number, random: Random, out: Float64Array) => void;

/** The place that a uniform number picks among some probabilities. */
function pick(probabilities: ArrayLike<number>, count: number, uniform: number): number {
  let k = 0;
  for (let left = uniform; k < count - 1 && left > probabilities[k]; k++) left -= probabilities[k];
  return k;
}

/** With whitened residuals r, the posterior is normal: v = L⁻ᵀ(Gᵀr + z) for standard normal z. */
function gaussianSampler(design: Design, parameters: Parameters, group: number): Sampler {
  const clusters = sortByCluster(design.groups[group]);
  const { starts } = clusters;
  const whitener = gaussianWhitener(design, parameters, clusters);
  const { loadings } = linearPredictorOf(design, parameters, group, {});
  const size = loadings.columns;
  const basis = zeros(loadings.rows, size);
  whitener.write(loadings, basis.values);
  const roots = factorClusters(basis, starts);
  const residuals = new Float64Array(loadings.rows);
  return (others) => {
    const { predictor } = linearPredictorOf(design, parameters, group, { others });
    whitener.write(asColumn(subtractFrom(design.y, predictor)), residuals);
    return (i, random, out) => {
      for (let a = 0; a < size; a++) {
        let along = random.normal();
        for (let j = starts[i]; j < starts[i + 1]; j++) along += basis.values[j * size + a] * residuals[j];
        for (let b = 0; b <= a; b++) out[b] += along * roots[(i * size + a) * size + b];
      }
    };
  };
}

function gridSampler(design: Design, parameters: Parameters, group: number): Sampler {
  const clusters = sortByCluster(design.groups[group]);
  return (others) => {
    const grid = posteriorGridOf(design, parameters, group, { others }, clusters);
    const size = grid.rows.dimension;
    return (i, random, out) => {
      if (size < NODES.length) {
        grid.integrate(i, false, NODES[size]);
        const k = pick(grid.posterior, grid.count, random.uniform());
        for (let a = 0; a < size; a++) out[a] = grid.nodes[a * grid.count + k];
        return;
      }
      const { mode, root } = grid.normalApproximation(i);
      out.set(mode);
      for (let a = 0; a < size; a++) {
        const noise = random.normal();
        for (let b = 0; b < size; b++) out[b] += noise * root[a * size + b];
      }
    };
  };
}

/** Each cluster's log-likelihood, up to a constant, if its effects have this mean. */
function logLikelihoods(design: Design, parameters: Parameters, componentMeans: Matrix): Float64Array {
  if (!hasNormalErrors(design.coding)) {
    const grid = posteriorGridOf(design, parameters, 0, { componentMeans }, sortByCluster(design.groups[0]));
    return new Float64Array(componentMeans.rows).map((_, cluster) => grid.integrate(cluster, false));
  }
  const working = new WorkingModel(design, parameters, 0);
  const reduced = working.reduce(
    subtractFrom(design.y, linearPredictorOf(design, parameters, 0, { componentMeans }).predictor),
  );
  return working.clusterProducts(reduced, reduced).map((squares) => -squares / 2);
}

/**
 * For effects that are a mixture of normals: the mean of one component for each cluster, drawn from its posterior.
 * Given those, the effects are normal, and are checked as any others are.
 */
export function imputeComponents(design: Design, parameters: Parameters): Matrix {
  const { levels } = design.groups[0];
  const components = componentsOf(parameters);
  const size = components[0].mean.length;
  const logs = components.map(({ weight, mean: own }) =>
    logLikelihoods(
      design,
      parameters,
      matrixOf(
        levels.map(() => own),
        size,
      ),
    ).map((value) => value + Math.log(weight)),
  );
  const random = streamFor(design);
  const chosen: Float64Array[] = [];
  for (const cluster of inOrderOf(asColumn(logs[0].map((value, i) => value - logs[1][i])), levels)) {
    const most = Math.max(...logs.map((each) => each[cluster]));
    const odds = logs.map((each) => Math.exp(each[cluster] - most));
    chosen[cluster] = components[pick(odds, odds.length, random.uniform() * sum(odds))].mean;
  }
  return matrixOf(chosen, size);
}
