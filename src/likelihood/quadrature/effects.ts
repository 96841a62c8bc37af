import { InputError } from "../../errors.js";
import { sortByCluster } from "../../model/clusters.js";
import type { Design } from "../../model/design.js";
import type { Parameters } from "../../model/parameters.js";
import { responseRowsOf } from "../../model/rows.js";
import { hermiteGrid } from "../../numeric/grid.js";
import { NodeLadder } from "../../numeric/ladder.js";
import { zeros } from "../../numeric/matrix.js";
import type { Effects } from "../../posterior/effects.js";
import { affordableNodes } from "../clustered/node-limits.js";
import { EXACT, Integrand } from "./integrand.js";

/** The integrands of a one-factor design at given parameters, with each cluster's rows in order of `time`. */
export function integrandAt(design: Design, parameters: Parameters): { integrand: Integrand; order: Int32Array } {
  const { order, starts } = sortByCluster(design.groups[0], design.time);
  const rows = { ...responseRowsOf(design, order, parameters), starts };
  const integrand = new Integrand(rows, 0, parameters.factors[0].columns);
  integrand.set(parameters);
  return { integrand, order };
}

/** Finds every cluster's mode, and the node counts that make the sum of the log integrals good to `tolerance`. */
export function placeGrids(integrand: Integrand, levels: string[], tolerance?: number): NodeLadder {
  const { dimension, rows } = integrand;
  levels.forEach((level, cluster) => {
    if (!integrand.locate(cluster, EXACT))
      throw new InputError(`The parameters give cluster ${level} no finite likelihood.`);
  });
  const ladder = new NodeLadder(levels.length, dimension, 5, affordableNodes(rows.starts));
  if (tolerance)
    ladder.refine(tolerance, (cluster, count) => integrand.logIntegral(cluster, hermiteGrid(dimension, count)));
  return ladder;
}

export function integratedEffects(design: Design, parameters: Parameters, kind: "mode" | "mean"): Effects {
  const { integrand } = integrandAt(design, parameters);
  const { levels } = design.groups[0];
  const { dimension, modes, roots } = integrand;
  const ladder = placeGrids(integrand, levels, kind === "mean" ? 1e-6 * levels.length : undefined);
  const { rows: q, values: factor } = parameters.factors[0];
  const estimates = zeros(levels.length, q);
  const covariances = zeros(levels.length, q * q);
  const effect = new Float64Array(q);
  /** b = Λu, for the u whose coordinates are `stride` apart. */
  const transform = (values: Float64Array, at: number, stride: number): void => {
    for (let a = 0; a < q; a++) {
      effect[a] = 0;
      for (let b = 0; b < dimension; b++) effect[a] += factor[a * dimension + b] * values[at + b * stride];
    }
  };
  const addOuter = (cluster: number, weight: number): void => {
    for (let a = 0; a < q; a++)
      for (let b = 0; b < q; b++) covariances.values[(cluster * q + a) * q + b] += weight * effect[a] * effect[b];
  };

  for (let cluster = 0; cluster < levels.length; cluster++) {
    if (kind === "mode") {
      transform(modes, cluster * dimension, 1);
      for (let a = 0; a < q; a++) estimates.values[cluster * q + a] = effect[a];
      for (let b = 0; b < dimension; b++) {
        transform(roots, (cluster * dimension + b) * dimension, 1);
        addOuter(cluster, 1);
      }
      continue;
    }
    const grid = hermiteGrid(dimension, ladder.count(cluster));
    integrand.integrate(cluster, grid, false);
    const { nodes, posterior } = integrand;
    for (let k = 0; k < grid.count; k++) {
      transform(nodes, k, grid.count);
      for (let a = 0; a < q; a++) estimates.values[cluster * q + a] += posterior[k] * effect[a];
    }
    for (let k = 0; k < grid.count; k++) {
      transform(nodes, k, grid.count);
      for (let a = 0; a < q; a++) effect[a] -= estimates.values[cluster * q + a];
      addOuter(cluster, posterior[k]);
    }
  }
  return { estimates: [estimates], covariances: [covariances] };
}
