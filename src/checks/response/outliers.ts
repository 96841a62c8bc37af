import type { Family } from "../../families/family.js";
import { DISPERSION, MEAN, type Point } from "../../families/point.js";
import { hasMass, randomizedCdf } from "../../families/probability.js";
import { countUpTo, placesBeyond } from "../../numeric/columns.js";
import { criticalValue, normalDensity, twoSidedP } from "../../numeric/distributions.js";
import { dotAt } from "../../numeric/matrix.js";
import { type Evidence, evidenceOf, sumOfSquares } from "../score-tests/evidence.js";
import { PosteriorGrid } from "../score-tests/posterior-grid.js";
import type { SortedRows } from "../score-tests/sorted-rows.js";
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
/** The furthest value is listed at this larger p already, so that every flag names one. */
const LOOKED_INTO = 0.05;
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
  if (evidence.p > LOOKED_INTO) return { ...evidence, places: [], distance };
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
  if (family.trials && !design.weights) return undefined;
  const found = grid ? improbableRows(working, grid) : extremes(leftOutDeviates(working));
  if (typeof found !== "object") return "there are too few rows";
  const seen = new Set<number>();
  const isFirst = (row: number): boolean => {
    const cluster = clusterAt(starts, row);
    return starts[cluster + 1] - starts[cluster] > SMALL_CLUSTER || (!seen.has(cluster) && !!seen.add(cluster));
  };
  return { ...found, places: found.places.filter(isFirst) };
}

/** P(Y ≤ y) and P(Y ≥ y) at the point's predictors, added with a weight. */
function addTails(family: Family, point: Point, weight: number, tails: Float64Array): void {
  const atMost = randomizedCdf(family, point, 1);
  tails[0] += weight * atMost;
  tails[1] += weight * (1 - (hasMass(family, point) ? randomizedCdf(family, point, 0) : atMost));
}

/** Only the rows with the smallest tails at their cluster's mode are judged in earnest: this many, if under this tail. */
const CANDIDATES = 40;
const SUSPECT = 0.002;
/** A distribution function near 1 cannot tell smaller tails apart. */
const LEAST_TAIL = 1e-16;

/** Picks the rows that are least probable at their cluster's mode, and finds their tails given the other rows. */
function improbableRows({ order, design }: WorkingModel, grid: PosteriorGrid): Extremes {
  const { rows } = grid;
  const { family, starts } = rows;
  const tails = new Float64Array(2);
  let suspects: { row: number; tail: number }[] = [];
  let limit = SUSPECT;
  const trim = () => suspects.sort((a, b) => a.tail - b.tail).slice(0, CANDIDATES);
  for (let cluster = 0; cluster < starts.length - 1; cluster++) {
    const { mode } = grid.normalApproximation(cluster);
    for (let row = starts[cluster]; row < starts[cluster + 1]; row++) {
      addTails(family, rows.aim(row, mode, 0), 1, tails.fill(0));
      const tail = Math.min(tails[0], tails[1]);
      if (!(tail < limit) || suspects.push({ row, tail }) < 4 * CANDIDATES) continue;
      suspects = trim();
      limit = suspects[CANDIDATES - 1].tail;
    }
  }
  const judged = trim()
    .map(({ row }) => ({ row, tail: Math.max(tailWithout(rows, row, design.rows[order[row]] + 1), LEAST_TAIL) }))
    .sort((a, b) => a.tail - b.tail);
  const least = judged[0]?.tail ?? 0.5;
  return {
    ...evidenceOf(2 * order.length * least, 0),
    places: judged.filter(({ tail }, k) => 2 * order.length * tail < (k ? LISTED : LOOKED_INTO)).map(({ row }) => row),
    distance: Math.sqrt(evidenceOf(2 * least, 0).strength),
  };
}

/** The posterior without the row is taken as normal, and this much wider to cover its skewness. */
const WIDER = 1.1;

/** The smaller tail of a row given the other rows of its cluster. `number` is its 1-based row in the data. */
function tailWithout(rows: SortedRows, row: number, number: number): number {
  const { family, dimension } = rows;
  const rest = new PosteriorGrid(
    rows.without(row, clusterAt(rows.starts, row)),
    () => `the cluster without row ${number}`,
  );
  const { mode, root } = rest.normalApproximation(0);
  const sdOf = (place: number): number => {
    const { loadings } = rows.predictors.find((each) => each.place === place) ?? {};
    if (!loadings?.columns) return 0;
    const along = (a: number) => dotAt(root, a * dimension, loadings.values, row * dimension, dimension);
    return WIDER * Math.hypot(...Array.from({ length: dimension }, (_, a) => along(a)));
  };
  const [etaSd, dispersionSd] = [sdOf(MEAN), sdOf(DISPERSION)];
  const point = rows.aim(row, mode, 0);
  const { eta, logDispersion } = point;
  const tails = new Float64Array(2);
  // The trapezoid rule reaches far enough into the tails, where Gauss–Hermite nodes would be too few.
  const steps = (sd: number, step: number) =>
    sd > 0
      ? Array.from({ length: 16 / step + 1 }, (_, k) => k * step - 8).map((z) => [z * sd, step * normalDensity(z)])
      : [[0, 1]];
  for (const [stretch, outer] of steps(dispersionSd, 1)) {
    for (const [shift, inner] of steps(etaSd, 0.25)) {
      point.eta = eta + shift;
      point.logDispersion = logDispersion + stretch;
      addTails(family, point, outer * inner, tails);
    }
  }
  return Math.min(tails[0], tails[1]);
}
