// One model by each solver. This reaches into the source, since users cannot choose the solver.
import { fitGaussian } from "../../src/fit/gaussian.js";
import { fitGeneralized } from "../../src/fit/mixed.js";
import { toTable } from "../../src/index.js";
import { buildDesign } from "../../src/model/coding/build.js";
import { parameterTable } from "../../src/model/parameter-table.js";
import { responseModel } from "../../src/model/parameters.js";
import { standardize } from "../../src/model/standardized.js";
import { seededRandom } from "../../src/numeric/random.js";

/** Users who rate items at random. With `skew`, a few items get most ratings. With `towns`, nine in ten stay in theirs. */
export function ratings({ levels, rowsEach, sds = [1, 0.7], skew = 1, towns = 1, family }, seed) {
  const random = seededRandom(seed);
  const draw = (count, power = 1) => Math.floor(count * random.uniform() ** power);
  const [users, items, days] = [...sds, 0.2].map((sd) =>
    Array.from({ length: levels }, () => [sd * random.normal(), 0.4 * sd * random.normal()]),
  );
  return Array.from({ length: levels * rowsEach }, () => {
    const [user, day, x] = [draw(levels), draw(12), random.normal()];
    const town = random.uniform() < 0.9 ? user % towns : draw(towns);
    const item = town + towns * draw(levels / towns, skew);
    const [level, slope] = [0, 1].map((k) => users[user][k] + items[item][k] + days[day][k]);
    const eta = 0.2 + level + (0.5 + slope) * x;
    const y = family ? +(random.uniform() < 1 / (1 + Math.exp(-eta))) : eta + 0.7 * random.normal();
    return { user, item, day, x, y };
  });
}

/** How far the iterative fit is from the factored one: the worst estimate in SEs, the worst SE, and the log-likelihood. */
export async function compareSolvers(rows, options) {
  const design = buildDesign(toTable(rows), options);
  const solve = options.family ? fitGeneralized : fitGaussian;
  const fits = [];
  for (const isIterative of [false, true])
    fits.push(await solve({ ...standardize(design), isIterative }, undefined, {}));
  const [exact, iterative] = fits.map((fit) => parameterTable(responseModel(design.coding, fit)));
  const worst = (gap) => Math.max(...exact.map((row, i) => Math.abs(gap(row, iterative[i]))));
  return {
    converged: fits.every(({ converged }) => converged),
    estimate: worst((row, other) => (other.estimate - row.estimate) / row.se),
    se: worst((row, other) => other.se / row.se - 1),
    logLik: fits[1].logLik - fits[0].logLik,
    integration: fits[1].integration,
  };
}
