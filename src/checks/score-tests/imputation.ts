import { chooseFamily } from "../../families/index.js";
import { ROUGH } from "../../likelihood/quadrature/integrand.js";
import { sortByCluster } from "../../model/clusters.js";
import type { Design } from "../../model/design.js";
import type { Parameters } from "../../model/parameters.js";
import { asColumn, columnOf, gatherRows, standardized } from "../../numeric/columns.js";
import { hermiteGrid } from "../../numeric/grid.js";
import { type Matrix, multiply, transpose, zeros } from "../../numeric/matrix.js";
import { type Random, seededRandom } from "../../numeric/random.js";
import { mean } from "../../numeric/summary.js";
import { linearPredictorOf, subtractFrom } from "./linear-predictor.js";
import { sortedIntegrand } from "./posterior-grid.js";
import { gaussianWhitener } from "./whitener.js";

const SWEEPS = 4;
/** Nodes per dimension to draw from, by the number of effects. Past these, a posterior is taken as normal. */
const NODES = [0, 9, 5, 3, 3];

/**
 * One draw of all factors' effects from their posterior, by Gibbs sweeps from its mode. The data and such a draw are
 * together distributed as the model says (Waagepetersen 2006), so with the other factors' effects held at it,
 * each factor's clusters are independent. The draw must not depend on the ids, the units or the order of the rows, so
 * the stream is chosen by a count of the responses, and runs over the clusters in the order of their modes.
 */
export function imputeEffects(design: Design, parameters: Parameters, modes: Matrix[]): Matrix[] {
  const effects = [...modes];
  const centre = mean(design.y);
  const random = seededRandom(design.y.reduce((count, y) => count + +(y > centre), 0));
  const samplers = design.groups.map(({ levels }, group) =>
    sampler(design, parameters, group, random, inOrderOfModes(levels, modes[group])),
  );
  for (let sweep = 0; sweep < SWEEPS; sweep++)
    for (const [group, draw] of samplers.entries()) effects[group] = draw(effects);
  return effects;
}

/** Modes are compared to this many parts of their SD, so that rounding errors leave ties as ties. Ids break those. */
const RESOLUTION = 1e5;

function inOrderOfModes(levels: string[], modes: Matrix): Int32Array {
  const keys = standardized(columnOf(modes, 0)).scores.map((score) => Math.round(score * RESOLUTION));
  return Int32Array.from(levels.keys()).sort((a, b) => keys[a] - keys[b] || (levels[a] < levels[b] ? -1 : 1));
}

function sampler(
  design: Design,
  parameters: Parameters,
  group: number,
  random: Random,
  turns: Int32Array,
): (others: Matrix[]) => Matrix {
  const { levels } = design.groups[group];
  const family = chooseFamily(design.coding.options);
  const clusters = sortByCluster(design.groups[group]);
  const linear = linearPredictorOf(design, parameters, group, {});
  const size = linear.loadings.columns;
  const integrand = sortedIntegrand(design, parameters, family, clusters, linear);
  // Gaussian rows are whitened, and then stand as residuals y − xβ of variance 1 about their loadings·v.
  const whitener = family.name === "gaussian" ? gaussianWhitener(design, parameters, clusters) : undefined;
  if (whitener) {
    whitener.write(linear.loadings, integrand.loadings.values);
    integrand.predictor.fill(0);
    integrand.rows.weights = undefined;
  }
  const grid = whitener || size >= NODES.length ? undefined : hermiteGrid(size, NODES[size]);

  return (others) => {
    const { predictor } = linearPredictorOf(design, parameters, group, { others });
    if (whitener) whitener.write(asColumn(subtractFrom(design.y, predictor)), integrand.rows.y);
    else gatherRows(asColumn(predictor), clusters.order, integrand.predictor);
    const drawn = zeros(levels.length, size);
    for (const i of turns) {
      if (!integrand.locate(i, ROUGH)) continue;
      if (grid) {
        integrand.integrate(i, grid, false);
        let k = 0;
        for (let left = random.uniform(); k < grid.count - 1 && left > integrand.posterior[k]; k++)
          left -= integrand.posterior[k];
        for (let a = 0; a < size; a++) drawn.values[i * size + a] = integrand.nodes[a * grid.count + k];
        continue;
      }
      for (let a = 0; a < size; a++) {
        const noise = random.normal();
        drawn.values[i * size + a] += integrand.modes[i * size + a];
        for (let b = 0; b <= a; b++) drawn.values[i * size + b] += noise * integrand.roots[(i * size + a) * size + b];
      }
    }
    return multiply(drawn, transpose(parameters.factors[group]));
  };
}
