import { liesWithin } from "../../model/clusters.js";
import { standardized } from "../../numeric/columns.js";
import type { CheckSubject } from "../diagnosis.js";
import {
  type CovarianceChange,
  offDiagonal,
  productsOf,
  type ReducedColumn,
  reducedColumn,
} from "../score-tests/covariance-change.js";
import type { CovarianceTest } from "../score-tests/covariance-test.js";
import {
  boundaryChiSquare,
  chiSquareSkewness,
  type Evidence,
  productDeviate,
  type ScoreCombination,
  sumOfSquares,
  unskewed,
} from "../score-tests/evidence.js";
import type { WorkingModel } from "../score-tests/working-model.js";
import type { CheckedResponse } from "./checked-response.js";
import { variesWithin } from "./covariates.js";

/** The test of a new random effect. `estimates` are twice its covariances with the others, then its variance. */
export interface ComponentTest extends Evidence {
  estimates: Float64Array;
  combination?: ScoreCombination;
}

/** A test with a smaller χ² than this is far from any flag, and is not worth a second pass over the clusters. */
const NOTABLE = 3;
/** Correct models give an observed variance of about 1.2, and seldom over this. Any more is the work of the fault itself. */
const MOST_OBSERVED = 2;

/**
 * Rare binary events leave the effects' posteriors far from normal, and the scores then vary more than the working model
 * says. Their variance is moved towards the one observed over the clusters: halfway, if the events are very rare.
 */
function forRareEvents({ components, observedVariances }: CovarianceTest, rarity: number): number[] {
  if (sumOfSquares(components) < NOTABLE) return components;
  return observedVariances().map(
    (variance, k) => components[k] / Math.sqrt(1 + (rarity * Math.max(0, Math.min(variance, MOST_OBSERVED) - 1)) / 2),
  );
}

/** Tests the covariances of new effects with the others, and then the one variance that their columns share. */
function componentTest(
  response: CheckedResponse,
  group: number,
  columns: ReducedColumn[],
  covariances: CovarianceChange[],
): ComponentTest | undefined {
  const working = response.workingModel(group);
  const variance = offDiagonal(columns.map((x): CovarianceChange["pairs"][0] => [x, x]));
  const test = response.covarianceTests(group).test([...covariances, variance]);
  const { places, estimates, combination } = test;
  if (places.at(-1) !== covariances.length) return undefined;
  const components = response.isBinary ? forRareEvents(test, working.rarity) : test.components;
  // The variance's score is about Σ λᵢχ²₁, where λᵢ is the information in cluster i.
  const skewness = chiSquareSkewness(columns.map((column) => productsOf(working, column, column)));
  // With one factor, the estimate of the other effect's variance scales the products, and keeps their sum normal.
  const isDrawn = response.design.groups.length > 1;
  const z = unskewed(components[components.length - 1], skewness);
  return {
    ...boundaryChiSquare(
      components.slice(0, -1).map((each) => (isDrawn ? productDeviate(each, 8 / skewness ** 2) : each)),
      z,
    ),
    estimates,
    combination,
  };
}

const UNIDENTIFIED = "the data cannot tell it from the model's other variances";

/** The test of a random slope in `values`. */
export function slopeTest(response: CheckedResponse, group: number, values: Float64Array, subject: CheckSubject) {
  const tests = response.covarianceTests(group);
  if (hasCellEffects(response, group, values)) return undefined;
  const slope = reducedColumn(response.workingModel(group), standardized(values).scores);
  const covariances = tests.effects.map((effect) => tests.covariance([[slope, effect]]));
  const test = componentTest(response, group, [slope], covariances);
  if (!test) response.skip(subject, UNIDENTIFIED);
  return test;
}

/** The cells of a factor's clusters, by another column: each row's cell within its cluster, or −1 if it is alone in it. */
function cellsOf({ order, starts }: WorkingModel, codes: ArrayLike<number>) {
  const places = new Int32Array(order.length).fill(-1);
  let [most, shared, all] = [0, 0, 0];
  const cells = new Map<number, { first: number; place: number }>();
  for (let i = 0; i < starts.length - 1; i++) {
    let count = 0;
    cells.clear();
    for (let j = starts[i]; j < starts[i + 1]; j++) {
      const row = order[j];
      const cell = cells.get(codes[row]);
      if (!cell) cells.set(codes[row], { first: row, place: -1 });
      else {
        if (cell.place < 0) cell.place = count++;
        places[row] = places[cell.first] = cell.place;
      }
    }
    most = Math.max(most, count);
    shared += count;
    all += cells.size;
  }
  return { places, most, shared, all };
}

/** Whether some grouping factor of the model has just these cells as its levels. */
function hasCellEffects(response: CheckedResponse, group: number, codes: ArrayLike<number>): boolean {
  const { groups } = response.design;
  const inner = groups.filter((each) => liesWithin(each, groups[group]) && !variesWithin(codes, each));
  const cells = inner.length > 0 ? cellsOf(response.workingModel(group), codes).all : 0;
  return inner.some(({ levels }) => levels.length === cells);
}

/** The test needs this many cells with several rows. */
const FEWEST_CELLS = 5;
/** Its work is the rows times the square of the most cells in a cluster. This much takes about a second. */
const MOST_WORK = 3e8;

/** The test of an effect for each cell of a factor's clusters by `codes`. There is none if no cell has two rows. */
export function cellTest(response: CheckedResponse, group: number, codes: ArrayLike<number>, subject: CheckSubject) {
  if (hasCellEffects(response, group, codes)) return undefined;
  const working = response.workingModel(group);
  const { places, most, shared } = cellsOf(working, codes);
  if (shared === 0) return undefined;
  const tooMany = most ** 2 * places.length > MOST_WORK && "its clusters have too many cells";
  const obstacle = shared < FEWEST_CELLS ? `fewer than ${FEWEST_CELLS} cells have several rows` : tooMany;
  // Clusters are independent, so the k-th cells of all of them can share a column.
  const columnOfCell = (_: unknown, k: number) =>
    reducedColumn(
      working,
      Float64Array.from(places, (place) => +(place === k)),
    );
  const test = obstacle ? undefined : componentTest(response, group, Array.from({ length: most }, columnOfCell), []);
  if (!test) response.skip(subject, obstacle || UNIDENTIFIED);
  return test;
}
