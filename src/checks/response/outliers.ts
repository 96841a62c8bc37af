import type { Family } from "../../families/family.js";
import type { Point } from "../../families/point.js";
import { type Integrand, ROUGH } from "../../likelihood/quadrature/integrand.js";
import { countUpTo, placesBeyond } from "../../numeric/columns.js";
import { criticalValue, normalDensity, twoSidedP } from "../../numeric/distributions.js";
import { type Evidence, evidenceOf, sumOfSquares } from "../score-tests/evidence.js";
import { type PosteriorGrid, sortedIntegrand } from "../score-tests/posterior-grid.js";
import type { WorkingModel } from "../score-tests/working-model.js";

/** The most extreme of many values, allowing for their number. */
export interface Extremes extends Evidence {
  /** The places of those that stand out, the furthest first. */
  places: number[];
  /** How far out the furthest is, as a normal deviate. */
  distance: number;
}

/** Values are listed while as extreme a one would arise in no more than this share of data sets. */
const LISTED = 0.02;
const FEWEST_FREE = 6;

/** What the deviates are known to be. */
interface Deviates {
  /** How many degrees of freedom the fitted mean has taken from them. */
  spent?: number;
  /** Their scale is never taken below this. */
  leastScale?: number;
}

/**
 * Grubbs's test on normal deviates, NaN where there is none. Their scale is estimated anew without those that stand
 * out, which would otherwise hide each other. Of n deviates with p spent, leaving out k whose squares sum to s gives
 * the variance ((n − p)/n × Σd² − s)/(n − p − k), which makes the furthest a t on n − p − 1 degrees of freedom.
 */
export function extremes(deviates: Float64Array, { spent = 1, leastScale = 0 }: Deviates = {}): Extremes | undefined {
  let [count, total, top] = [0, 0, -1];
  for (let j = 0; j < deviates.length; j++) {
    if (Number.isNaN(deviates[j])) continue;
    count++;
    total += deviates[j] ** 2;
    if (top < 0 || Math.abs(deviates[j]) > Math.abs(deviates[top])) top = j;
  }
  const free = count - spent;
  if (free < FEWEST_FREE || !(total > 0)) return undefined;
  const squares = free * Math.max(total / count, leastScale ** 2);
  const scaleWithout = (places: number[]) => {
    const left = squares - sumOfSquares(places.map((j) => deviates[j]));
    return Math.sqrt(Math.max(left, 1e-12 * squares) / (free - places.length));
  };
  const distance = Math.abs(deviates[top]) / scaleWithout([top]);
  const evidence = evidenceOf(count * twoSidedP(distance, free - 1), distance ** 2);
  if (evidence.p > LISTED * 2.5) return { ...evidence, places: [], distance };
  const critical = criticalValue(1 - LISTED / count, free - 1);
  let places = [top];
  for (let round = 0, before = 0; round < 4 && places.length > before && places.length < free / 10; round++) {
    before = places.length;
    const limit = critical * scaleWithout(places);
    places = [top, ...placesBeyond(deviates, limit).filter((j) => j !== top)];
  }
  return { ...evidence, places, distance };
}

/** The cluster of a sorted row. */
export const clusterAt = (starts: Int32Array, row: number): number => countUpTo(starts, row) - 1;

/** In a cluster up to this size, one wild row drags the others' residuals with it. */
export const SMALL_CLUSTER = 30;

/** Each Gaussian residual over its SD; NaN where the fit passes through the row. */
function leftOutDeviates(working: WorkingModel): Float64Array {
  const { residuals } = working;
  const deviates = working.residualVariances();
  for (let j = 0; j < deviates.length; j++)
    deviates[j] = deviates[j] > 1e-6 ? residuals[j] / Math.sqrt(deviates[j]) : Number.NaN;
  return deviates;
}

/** Rows that are far from what all other rows predict. Of a small cluster, only the furthest is listed.
 * It gives the reason if they cannot be looked for, and nothing for a binary response, where no single row is improbable. */
export function outlyingRows(working: WorkingModel): Extremes | string | undefined {
  const { grid, starts, family, design } = working;
  if (family.name === "binomial" && !design.weights) return undefined;
  const found = grid ? improbableRows(working, grid) : extremes(leftOutDeviates(working));
  if (typeof found !== "object") return found ?? "there are too few rows";
  const seen = new Set<number>();
  const isFirst = (row: number): boolean => {
    const cluster = clusterAt(starts, row);
    return starts[cluster + 1] - starts[cluster] > SMALL_CLUSTER || (!seen.has(cluster) && !!seen.add(cluster));
  };
  return { ...found, places: found.places.filter(isFirst) };
}

/** P(Y ≤ y) and P(Y ≥ y) at the point's η, added with a weight. */
function addTails(family: Family, point: Point, weight: number, tails: Float64Array): void {
  const { y } = point;
  const below = family.cdf(point);
  tails[0] += weight * below;
  if (family.discrete && y > 0) point.y = y - (family.name === "binomial" ? 1 / point.weight : 1);
  tails[1] += weight * (!family.discrete ? 1 - below : y > 0 ? 1 - family.cdf(point) : 1);
  point.y = y;
}

const CANDIDATES = 40;
const SUSPECT = 0.002;

/** Picks the rows that are least probable at their cluster's mode, and finds their tails given the other rows. */
function improbableRows(working: WorkingModel, { integrand }: PosteriorGrid): Extremes | string {
  const { family, starts, order } = working;
  const tails = new Float64Array(2);
  let suspects: { row: number; tail: number }[] = [];
  let limit = SUSPECT;
  const trim = () => suspects.sort((a, b) => a.tail - b.tail).slice(0, CANDIDATES);
  for (let cluster = 0; cluster < starts.length - 1; cluster++) {
    for (let row = starts[cluster]; row < starts[cluster + 1]; row++) {
      addTails(family, integrand.select(cluster, row), 1, tails.fill(0));
      const tail = Math.min(tails[0], tails[1]);
      if (!(tail < limit) || suspects.push({ row, tail }) < 4 * CANDIDATES) continue;
      suspects = trim();
      limit = suspects[CANDIDATES - 1].tail;
    }
  }
  const judged = trim()
    .map(({ row }) => ({ row, tail: Math.max(tailWithout(working, integrand, row), 1e-16) }))
    .sort((a, b) => a.tail - b.tail);
  const failed = judged.find(({ tail }) => Number.isNaN(tail));
  if (failed)
    return `the effects of its cluster could not be found without row ${working.design.rows[order[failed.row]] + 1}`;
  const least = judged[0]?.tail ?? 0.5;
  return {
    ...evidenceOf(2 * order.length * least, 0),
    places: judged.filter(({ tail }, k) => 2 * order.length * tail < (k ? 1 : 2.5) * LISTED).map(({ row }) => row),
    distance: Math.sqrt(evidenceOf(2 * least, 0).strength),
  };
}

/** The posterior without the row is taken as normal, and a tenth wider to cover its skewness. */
function tailWithout(working: WorkingModel, integrand: Integrand, row: number): number {
  const { family, starts, parameters, dimension } = working;
  const cluster = clusterAt(starts, row);
  const from = starts[cluster];
  const order = new Int32Array(starts[cluster + 1] - from - 1).map((_, k) => from + k + +(from + k >= row));
  const rest = sortedIntegrand(
    integrand.rows,
    parameters,
    family,
    { order, starts: Int32Array.of(0, order.length) },
    integrand,
  );
  if (!rest.locate(0, ROUGH)) return Number.NaN;
  const loadings = integrand.loadings.values.subarray(row * dimension);
  let [mean, variance] = [integrand.predictor[row], 0];
  for (let a = 0; a < dimension; a++) {
    mean += loadings[a] * rest.modes[a];
    let along = 0;
    for (let b = 0; b <= a; b++) along += rest.roots[a * dimension + b] * loadings[b];
    variance += along * along;
  }
  const point = integrand.select(cluster, row);
  const tails = new Float64Array(2);
  for (let z = -8; z <= 8; z += 0.25) {
    point.eta = mean + 1.1 * z * Math.sqrt(variance);
    addTails(family, point, 0.25 * normalDensity(z), tails);
  }
  return Math.min(tails[0], tails[1]);
}
