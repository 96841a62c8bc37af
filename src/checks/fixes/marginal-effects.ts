import { designsOf, type Fit, responsesOf } from "../../inference/fits.js";
import { stepAlong } from "../../numeric/boundary.js";
import { countUpTo, quantile, sortedSample } from "../../numeric/columns.js";
import { addTransposed, dot, type Matrix, rowsOf, times, zeros } from "../../numeric/matrix.js";
import { orthogonalize } from "../../numeric/standardize.js";
import { extent, mean } from "../../numeric/summary.js";
import { marginalMeans } from "../../prediction/means.js";

/** Some estimates with their standard errors. */
export interface Uncertain {
  estimates: Float64Array;
  errors: Float64Array;
}

/** The knots of a broken line, and the residuals that smear it. More change a comparison by under a hundredth of an SE. */
const KNOTS = 100;
const RESIDUALS = 40;
/** The step of a difference quotient, in standard errors. */
const STEP = 0.02;

/** The broken line through some points with ascending x, continued straight past its ends. */
function brokenLine(xs: number[], ys: number[]): (x: number) => number {
  return (x) => {
    const k = Math.max(1, Math.min(countUpTo(xs, x), xs.length - 1));
    return ys[k - 1] + ((x - xs[k - 1]) * (ys[k] - ys[k - 1])) / (xs[k] - xs[k - 1]);
  };
}

/**
 * Takes a mean of `own`, which is an increasing function of `first`, to the mean of `first`. The inverse function is
 * read off the data, and averaged over the marginal residuals, as in Duan's (1983) smearing estimate.
 */
function backTransformation(own: Float64Array, first: Float64Array, means: Float64Array): (mean: number) => number {
  if (own.every((value, j) => value === first[j])) return (value) => value;
  const [from, to] = [sortedSample(own), sortedSample(first)];
  const knots = new Map(
    Array.from({ length: KNOTS + 1 }, (_, k) => [quantile(from, k / KNOTS), quantile(to, k / KNOTS)]),
  );
  const inverse = brokenLine([...knots.keys()], [...knots.values()]);
  const sorted = sortedSample(own.map((value, j) => value - means[j]));
  const residuals = Array.from({ length: RESIDUALS }, (_, k) => quantile(sorted, (k + 0.5) / RESIDUALS));
  const [least, most] = extent(means);
  const margin = (from[from.length - 1] - from[0]) / KNOTS;
  const grid = Array.from({ length: KNOTS + 1 }, (_, k) => least - margin + (k * (most - least + 2 * margin)) / KNOTS);
  const smeared = grid.map((value) => mean(residuals.map((residual) => inverse(value + residual))));
  return brokenLine(grid, smeared);
}

/** The least-squares coefficients of a column on X, beside a constant if X does not span one. */
function regressionOn(fixed: Matrix): (column: Float64Array) => Float64Array {
  const basis = { ...fixed, values: fixed.values.slice() };
  const transform = orthogonalize(basis);
  const solve = (column: Float64Array) =>
    times(transform, addTransposed(basis, column, new Float64Array(basis.columns))).map((sum) => sum / basis.rows);
  const ofOnes = solve(new Float64Array(fixed.rows).fill(1));
  const left = times(fixed, ofOnes).map((fitted) => 1 - fitted);
  const squares = dot(left, left);
  return (column) => {
    const constant = squares > 1e-8 * fixed.rows ? dot(left, column) / squares : 0;
    return solve(column).map((value, c) => value - constant * ofOnes[c]);
  };
}

/**
 * What any model of a response says on the scale of the `first`: each row's marginal mean, and the coefficients of those
 * means in a regression on the first model's terms. For a linear model with those terms they are its own coefficients.
 * The standard errors are by the delta method.
 */
export function marginalSummary(fit: Fit, first: Fit, marker: number): { rows: Uncertain; effects: Uncertain } {
  const [design, reference] = [designsOf(fit)[marker], designsOf(first)[marker]];
  const { values, directions } = fit.estimates;
  const meansAt = (point: Float64Array): Float64Array => {
    const estimates = { values: point, directions: zeros(0, point.length) };
    const { family, parameters } = responsesOf({ ...fit, estimates })[marker];
    return marginalMeans(family, design, parameters);
  };
  const own = meansAt(values);
  const back = backTransformation(design.y, reference.y, own);
  const regress = regressionOn(reference.fixed);
  const means = own.map(back);
  const rows = { estimates: means, errors: new Float64Array(means.length) };
  const effects = { estimates: regress(means), errors: new Float64Array(reference.fixed.columns) };
  for (const direction of rowsOf(directions)) {
    const step = stepAlong(values, direction, STEP);
    const moved = meansAt(values.map((value, k) => value + step * direction[k]));
    const slopes = moved.map((value, j) => (back(value) - means[j]) / step);
    for (let j = 0; j < slopes.length; j++) rows.errors[j] += slopes[j] ** 2;
    for (const [c, slope] of regress(slopes).entries()) effects.errors[c] += slope ** 2;
  }
  for (const summary of [rows, effects]) summary.errors = summary.errors.map(Math.sqrt);
  return { rows, effects };
}
