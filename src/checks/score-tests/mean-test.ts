import { fTail } from "../../numeric/distributions.js";
import { dot, times } from "../../numeric/matrix.js";
import {
  chiSquare,
  type EfficientScores,
  type Evidence,
  efficientScores,
  evidenceOf,
  favouring,
  MOST_CORRELATED_ROWS,
  type ScoreCombination,
} from "./evidence.js";
import { addProjections } from "./projections.js";
import type { WorkingModel } from "./working-model.js";

/** A reduced column in two parts, the rows' and the effects', with its projection on the fixed effects. */
interface AddedColumn {
  rows: Float64Array;
  effects: Float64Array;
  along: Float64Array;
  score: number;
}

const product = (first: AddedColumn, second: AddedColumn): number =>
  dot(first.rows, second.rows) + dot(first.effects, second.effects);

/** The covariance of two columns' scores, once β is estimated. */
const covariance = (first: AddedColumn, second: AddedColumn): number =>
  product(first, second) - dot(first.along, second.along);

/** Reduces the columns in place, and projects them on the fixed effects together, which reads H only once. */
function addedColumns(working: WorkingModel, columns: Float64Array[]): AddedColumn[] {
  const { residuals, fixedBasis, order } = working;
  const reduced = new Float64Array(residuals.length);
  const added = columns.map((rows) => {
    // Each column takes its own reduction back, so that a wide test needs no second set of them.
    rows.set(working.reduce(rows, reduced).subarray(0, rows.length));
    const along = new Float64Array(fixedBasis.columns);
    return { rows, effects: reduced.slice(rows.length), along, score: dot(reduced, residuals) };
  });
  const totals = added.map(({ along }) => along);
  addProjections(fixedBasis, 0, columns, totals);
  addProjections(
    fixedBasis,
    order.length,
    added.map(({ effects }) => effects),
    totals,
  );
  return added;
}

export interface MeanTest extends EfficientScores {
  combination?: ScoreCombination<AddedColumn>;
  /** The component that is nearest to the likeliest fault, if one was named. */
  lead?: number;
}

/**
 * The score test of adding these columns, in the data's order, to the fixed effects. `likeliest` is the shape that a
 * fault most often has, which they need only come near. It overwrites them all.
 */
export function meanTest(working: WorkingModel, columns: Float64Array[], likeliest?: Float64Array): MeanTest {
  const added = addedColumns(working, likeliest ? [...columns, likeliest] : columns);
  const shape = likeliest && added.pop();
  const scores = added.map(({ score }) => score);
  const lengths = added.map((column) => product(column, column));
  const test: MeanTest = efficientScores((i, j) => covariance(added[i], added[j]), scores, 0, lengths);
  if (shape && test.components.length > 1) {
    const covariances = added.map((column) => covariance(column, shape));
    const loadings = test.weights().map((weights) => dot(weights, covariances));
    test.lead = dot(loadings, test.components) / Math.hypot(...loadings) || 0;
  }
  if (working.order.length > MOST_CORRELATED_ROWS) return test;
  return {
    ...test,
    combination: { source: working, covariance, scores: added, nuisanceCount: 0, weights: test.weights },
  };
}

/** The change in each row's linear predictor if the columns came in, with β free to move. */
function gapOf(working: WorkingModel, columns: Float64Array[], { estimates }: EfficientScores): Float64Array {
  const gap = new Float64Array(working.order.length);
  columns.forEach((column, c) => {
    for (let j = 0; j < gap.length; j++) gap[j] += estimates[c] * column[j];
  });
  const absorbed = times(working.fixedRoot, working.alongFixed(working.reduce(gap)));
  const back = absorbed.map((value) => -value);
  return times(working.fixed, back, gap, gap);
}

/** The root mean square of that change. */
export function typicalGap(working: WorkingModel, columns: Float64Array[], test: EfficientScores): number {
  const gap = gapOf(working, columns, test);
  return Math.sqrt(dot(gap, gap) / gap.length);
}

/**
 * The same test if the covariance within clusters cannot be trusted. The statistic is divided by φ, the sandwich variance
 * of the score along the estimated change over its variance under the model, where that is above 1. Only the excess
 * φ − 1 is estimated, from about 1/Σhᵢ² clusters with leverages hᵢ, which gives Satterthwaite's degrees of freedom.
 */
function robustEvidence(working: WorkingModel, columns: Float64Array[], test: EfficientScores): Evidence {
  const change = working.reduce(gapOf(working, columns, test));
  const statistic = dot(change, change);
  const left = working.residuals.map((residual, j) => residual - change[j]);
  const scores = working.clusterProducts(change, left);
  const leverages = working.clusterProducts(change, change).map((part) => part / statistic);
  const inflation =
    scores.reduce((total, score, i) => total + score ** 2 / Math.max(1 - leverages[i], 0.1), 0) / statistic;
  if (!(inflation > 1)) return chiSquare(test.components);
  const df = Math.max(1, 1 / dot(leverages, leverages) - 1) / (1 - 1 / inflation) ** 2;
  const count = test.components.length;
  return evidenceOf(fTail(statistic / (count * inflation), count, df), statistic / inflation);
}

/**
 * Where a discrete response has few events along the change, (O − E)²/E is far too large in the upper tail. Dividing by
 * (O + 2E)/3 instead comes close to a deviance, and the squared residuals stand in for O. This is the factor between them.
 */
function rareEventFactor(working: WorkingModel, columns: Float64Array[], test: EfficientScores): number {
  const change = working.reduce(gapOf(working, columns, test));
  const { residuals } = working;
  let excess = 0;
  for (let j = 0; j < working.order.length; j++) excess += change[j] ** 2 * (residuals[j] ** 2 - 1);
  return 1 + Math.max(0, excess / (3 * dot(change, change)));
}

/** Tests with a p above this are not worth refining. */
const REFINED = 0.05;

/**
 * A test of the mean as a result holds it. `columns` makes them anew, so that a result keeps none of them. The test's
 * `components` may have been combined with others.
 */
export function meanEvidence(
  working: WorkingModel,
  columns: () => Float64Array[],
  test: MeanTest,
  components = test.components,
) {
  const evidenceOver = (sd: number): Evidence => {
    const scaled = components.map((z) => z / sd);
    return test.lead === undefined ? chiSquare(scaled) : favouring(test.lead / sd, scaled);
  };
  const factor = working.family.discrete && evidenceOver(1).p < REFINED ? rareEventFactor(working, columns(), test) : 1;
  return {
    ...evidenceOver(Math.sqrt(factor)),
    combination: components[0] === test.components[0] ? test.combination : undefined,
    robust: (): Evidence => robustEvidence(working, columns(), test),
  };
}
