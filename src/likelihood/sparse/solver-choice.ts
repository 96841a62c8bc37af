// Whether the effects' equations are factored or solved iteratively. The choice rests on counts of operations, never
// on a clock, so that it is the same on every machine.
import type { GroupingFactor } from "../../model/clusters.js";
import { dot } from "../../numeric/matrix.js";
import { seededRandom } from "../../numeric/random.js";

/** What a matrix is for: a Gaussian fit, the fit of another family, or one posterior of the effects. */
export type MatrixUse = "linear" | "laplace" | "quadrature" | "effects";

/** Operations that the kernel does in about a second, and about how many factorizations each use takes. */
const SECOND = 2.5e10;
const FACTORIZATIONS: Record<MatrixUse, number> = { linear: 5, laplace: 20, quadrature: 20, effects: 1 };
/** Operations of one iterative pass for each entry of the matrix: where the factors mix well, and at worst. */
const WELL_MIXED_COST = 4000;
const WORST_COST = 1e5;
/** A level with fewer rows is eliminated with little fill. */
const BUSY_ROWS = 5;
/** Steps of the random walk, after which only its slow modes are left. */
const WALK_STEPS = 8;

/** The most operations that a factorization may take, with its inverse, for a matrix with so many entries. */
export const factorizationBudget = (use: MatrixUse, entries: number, cost = WORST_COST): number =>
  Math.max(SECOND / FACTORIZATIONS[use], cost * entries);

/**
 * Whether some factor is so well mixed with the primary one that no ordering could make a factorization affordable.
 * This spares the search for an ordering, which would take longer than the iterative fit.
 */
export function isWidelyCrossed(
  groups: GroupingFactor[],
  dimensions: number[],
  starts: Int32Array,
  { use, entries }: { use: MatrixUse; entries: number },
): boolean {
  const budget = factorizationBudget(use, entries, WELL_MIXED_COST);
  return groups.some((group, g) => {
    const isTooDense = (levels: number) => (levels * dimensions[g]) ** 3 > budget;
    if (!isTooDense(group.levels.length)) return false;
    const rows = new Float64Array(group.levels.length);
    for (const level of group.index) rows[level]++;
    const busy = rows.reduce((count, own) => count + +(own >= BUSY_ROWS), 0);
    return isTooDense(busy) && isTooDense(busy / Math.max(1, countCommunities(group.index, rows, starts)));
  });
}

/**
 * About how many parts a factor falls into that the clusters barely join, less one. A random walk from level to cluster
 * to level forgets its start within a part, so after t steps each part keeps one unit of E‖Pᵗz‖² = tr P²ᵗ.
 */
function countCommunities(index: Int32Array, rows: Float64Array, starts: Int32Array): number {
  const { normal } = seededRandom();
  let values = rows.map((count) => normal() / Math.sqrt(count));
  for (let step = 0; step < WALK_STEPS; step++) {
    const sums = new Float64Array(rows.length);
    for (let cluster = 0; cluster < starts.length - 1; cluster++) {
      const [from, end] = [starts[cluster], starts[cluster + 1]];
      let total = 0;
      for (let j = from; j < end; j++) total += values[index[j]];
      for (let j = from; j < end; j++) sums[index[j]] += total / (end - from);
    }
    values = sums.map((total, level) => total / rows[level]);
  }
  const centre = dot(values, rows) / index.length;
  return values.reduce((total, value, level) => total + rows[level] * (value - centre) ** 2, 0);
}
