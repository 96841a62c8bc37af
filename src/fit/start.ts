import { InputError } from "../errors.js";
import { links } from "../families/links.js";
import { Point } from "../families/point.js";
import type { AuxiliaryName } from "../model/design.js";
import { effectsOn } from "../model/effects.js";
import { pack, unpack } from "../model/parameters.js";
import type { ResponseRows } from "../model/rows.js";
import { chooseRows, choosing } from "../model/rows.js";
import { constantCoefficients, type StandardizedDesign } from "../model/standardized.js";
import { addTransposed, crossProduct, dot, project, times } from "../numeric/matrix.js";
import type { Objective } from "../numeric/objective.js";
import { maximize } from "../numeric/optimizer.js";
import { mean } from "../numeric/summary.js";

/** A step that moves no linear predictor by more than this ends the regression. Under separation there is none. */
const SMALL_SHIFT = 0.05;
const START_SD = 0.7;

/** Where the search starts: the regression without random effects, and moderate variances. */
export async function generalizedStart(standard: StandardizedDesign): Promise<Float64Array> {
  const { layout, family, y, zero, design } = standard;
  const start = unpack(layout, new Float64Array(layout.size));
  // A hurdle's zeros say nothing about its mean, and a family of positive numbers cannot take them.
  const isPositive = family.zeroModel === "hurdle" && !family.discrete;
  const kept = isPositive ? Int32Array.from(y.keys()).filter((i) => y[i] > 0) : undefined;
  const { coefficients, logDispersion } = await startMean(
    standard,
    kept ? chooseRows(standard, choosing(kept)) : standard,
  );
  const level = (name: AuxiliaryName, value: number): Float64Array =>
    (standard[name] ? constantCoefficients(standard[name].fixed) : Float64Array.of(1)).map((one) => one * value);
  start.fixed = coefficients;
  if (family.dispersion) start[family.dispersion.option] = level(family.dispersion.option, logDispersion);
  if (family.shape) start.shape = family.shape.start(y, layout.shape.size);
  if (zero) {
    const share = (y.filter((value) => value === 0).length + 0.5) / (y.length + 1);
    start.zero = level("zero", links.logit.apply(family.zeroModel === "hurdle" ? share : share / 2));
  }
  // A precise continuous response on the scale of a link leaves room for only small effects.
  const isPrecise = !family.discrete && !family.units?.shifts;
  const spread = isPrecise ? Math.min(START_SD, Math.exp(-logDispersion / 2)) : START_SD;
  start.factors.forEach(({ rows, values }, g) => {
    const onMean = effectsOn(design.coding.groups[g], "fixed").size;
    for (let a = 0; a < rows; a++)
      values[a * rows + a] = a < onMean ? (a ? 0.5 : family.trials ? 1.5 : 1) * spread : START_SD / 2;
  });
  return pack(layout, start);
}

/** The coefficients of the regression on some rows, and the log dispersion that its residuals suggest. */
async function startMean(standard: StandardizedDesign, rows: ResponseRows) {
  const { family, y, fixed, offset } = rows;
  const average = mean(y);
  const working = new Float64Array(y.length);
  // Half-way to the mean keeps zeros and ones off the ends of the link.
  for (let i = 0, last = Number.NaN, eta = 0; i < y.length; last = y[i++]) {
    if (y[i] !== last) eta = family.link.apply((y[i] + average) / 2);
    working[i] = offset ? eta - offset[i] : eta;
  }
  const coefficients = await regress(standard, rows, project(fixed, working), working);
  if (!family.dispersion) return { coefficients, logDispersion: 0 };
  times(fixed, coefficients, offset, working);
  const variance = y.reduce((total, value, i) => total + (value - family.link.inverse(working[i])) ** 2, 0) / y.length;
  return { coefficients, logDispersion: Math.log(Math.min(family.dispersion.guess(average, variance), 1e12)) };
}

/** Newton's method for β alone. A dispersion is left at 1, which moves β little. */
async function regress(
  standard: StandardizedDesign,
  { y, weights, fixed, offset, family: own }: ResponseRows,
  start: Float64Array,
  scratch: Float64Array,
): Promise<Float64Array> {
  const family = own.simpler ?? own;
  const curvatures = new Float64Array(y.length);
  const point = new Point();
  const largestShift = (step: Float64Array) =>
    times(fixed, step, undefined, scratch).reduce((most, shift) => Math.max(most, Math.abs(shift)), 0);
  const objective: Objective = {
    newton: true,
    evaluate(coefficients, gradient) {
      times(fixed, coefficients, offset, scratch);
      let total = 0;
      for (let i = 0; i < y.length; i++) {
        const weight = weights ? weights[i] : 1;
        point.y = y[i];
        point.eta = scratch[i];
        family.evaluate(point);
        total += weight * point.logKernel;
        scratch[i] = weight * point.score;
        curvatures[i] = weight * point.curvature;
      }
      addTransposed(fixed, scratch, gradient.fill(0));
      return total;
    },
    information: () => crossProduct(fixed, curvatures),
    arrived: (decrement, step) =>
      decrement < 1e-7 || (dot(step, step) < SMALL_SHIFT ** 2 && largestShift(step) < SMALL_SHIFT),
  };
  const { point: estimates, evaluated, flat, value } = await maximize(objective, start);
  if (!Number.isFinite(value)) return start;
  const lastStep = estimates.map((estimate, i) => estimate - evaluated[i]);
  const runaway = flat[0] ?? (largestShift(lastStep) > SMALL_SHIFT ? lastStep : undefined);
  if (runaway && family.discrete) throw separation(standard, runaway);
  return estimates;
}

/** Names the columns that do the most in the direction along which the likelihood rises for ever. */
function separation({ design, scaling }: StandardizedDesign, direction: Float64Array): InputError {
  const { rows, columns, values } = design.fixed;
  const sizes = times(scaling.fixed.transform, direction).map((coefficient, j) => {
    let range = 0;
    for (let i = 0; i < rows; i++) range = Math.max(range, Math.abs(values[i * columns + j] - values[j]));
    return Math.abs(coefficient) * range;
  });
  const { fixed, response } = design.coding;
  const names = fixed.names.filter((_, j) => sizes[j] >= 0.3 * Math.max(...sizes));
  return new InputError(
    `${names.join(", ")} predicts ${response.label} perfectly in some or all rows (separation), so no finite estimate exists. Remove the term, or merge the levels in which ${response.label} never varies.`,
  );
}
