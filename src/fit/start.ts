import { binomial } from "../families/binomial.js";
import { links } from "../families/links.js";
import { momentGuess } from "../likelihood/gaussian/moment-guess.js";
import { Reduction } from "../likelihood/gaussian/reduction.js";
import type { AuxiliaryName } from "../model/design.js";
import { effectsOn } from "../model/effects.js";
import { pack, unpack } from "../model/parameters.js";
import { chooseRows, choosing, type ResponseRows } from "../model/rows.js";
import { constantCoefficients, type StandardizedDesign } from "../model/standardized.js";
import { semidefiniteFactor } from "../numeric/cholesky.js";
import { project, times } from "../numeric/matrix.js";
import { mean } from "../numeric/summary.js";
import { regress } from "./regression.js";
import { separableOf, separationError } from "./separation.js";

const START_SD = 0.7;
/** A probability under the log link has little room above it. */
const CAPPED_SD = 0.2;
/** A smaller share of the response's variance is rounding, which no search should start from. */
const LEAST_ERROR_SHARE = 1e-12;

/** Where the search starts: the regression without random effects, and moderate variances. */
export async function generalizedStart(standard: StandardizedDesign): Promise<Float64Array> {
  const { layout, family, y, zero, design } = standard;
  const start = unpack(layout, new Float64Array(layout.size));
  const normal = normalGuess(standard);
  const { coefficients, thresholds, logDispersion } = await startMean(standard, normal?.errorShare);
  const level = (name: AuxiliaryName, value: number): Float64Array =>
    (standard[name] ? constantCoefficients(standard[name].fixed) : Float64Array.of(1)).map((one) => one * value);
  start.fixed = coefficients;
  if (family.dispersion) start[family.dispersion.option] = level(family.dispersion.option, logDispersion);
  if (family.shape) start.shape = family.categorical ? thresholds : family.shape.start(y, layout.shape.size);
  if (zero) {
    await checkZeroPart(standard);
    const share = (y.filter((value) => value === 0).length + 0.5) / (y.length + 1);
    start.zero = level("zero", links.logit.apply(family.zeroModel === "hurdle" ? share : share / 2));
  }
  // A precise continuous response on the scale of a link leaves room for only small effects.
  const isPrecise = !family.discrete && !family.massAtZero && !family.units?.shifts;
  const spread = isPrecise ? Math.min(START_SD, Math.exp(-logDispersion / 2)) : family.range ? CAPPED_SD : START_SD;
  start.factors.forEach(({ rows, values }, g) => {
    const onMean = effectsOn(design.coding.groups[g], "fixed").size;
    for (let a = 0; a < rows; a++)
      values[a * rows + a] =
        a < onMean ? (a ? 0.5 : family.trials || family.categorical ? 1.5 : 1) * spread : START_SD / 2;
  });
  for (let a = 0; normal && a < normal.effects; a++)
    start.factors[0].values.set(
      normal.factor.subarray(a * normal.effects, (a + 1) * normal.effects),
      a * start.factors[0].rows,
    );
  return pack(layout, start);
}

/** For a response that is its predictor plus an error: the moments' guess at the errors' variance and the mean's Λ, if any. */
function normalGuess({ family, random, design, starts, fixed, y }: StandardizedDesign) {
  const [group] = design.coding.groups;
  const effects = effectsOn(group, "fixed").size;
  if (!family.units?.shifts || random.length > 1 || group.blocks[0] !== effects) return undefined;
  const { columns, values } = random[0];
  const reduction = new Reduction(starts, effects, fixed.columns + 1);
  reduction.reduce(
    values.filter((_, at) => at % columns < effects),
    fixed.values,
    y,
  );
  const { errorShare, covariance } = momentGuess(reduction, y.length);
  const factor = covariance && errorShare > LEAST_ERROR_SHARE && semidefiniteFactor(covariance, effects);
  return factor ? { errorShare, factor, effects } : undefined;
}

/**
 * The rows that say something about the mean, unless all do. A hurdle's zeros do not, and nor does a row that its
 * offset has taken to the limit of a fit.
 */
function informingRows({ family, y, design, order }: StandardizedDesign): Int32Array | undefined {
  const isHurdle = family.zeroModel === "hurdle";
  if (!isHurdle && !design.limitRows?.fixed) return undefined;
  return Int32Array.from(y.keys()).filter((i) => !(isHurdle && y[i] === 0) && !design.limitRows?.fixed?.[order[i]]);
}

/**
 * Throws if the terms of the zero part tell perfectly, in some rows, whether the response is zero, and the fit has a
 * limit there. With inflation, a zero that the limit of the mean already explains says nothing about that part.
 */
async function checkZeroPart(standard: StandardizedDesign): Promise<void> {
  const { family, y, design, order } = standard;
  const { fixed: meanMoves, zero: zeroMoves } = design.limitRows ?? {};
  const zero = separableOf(standard, "zero");
  if (zeroMoves || (zero.fixed.columns < 2 && !zero.offset)) return;
  const isExplained = (i: number) => family.zeroModel === "inflated" && y[i] === 0 && meanMoves?.[order[i]];
  const kept = Int32Array.from(y.keys()).filter((i) => !isExplained(i));
  const isZero = { ...zero, random: [], y: y.map((value) => +(value === 0)), family: binomial(links.logit) };
  const found = await regress(chooseRows(isZero, choosing(kept)), new Float64Array(zero.fixed.columns));
  const { estimates: drift, runaway, certain } = found;
  const error = runaway && certain && separationError(standard, { block: "zero", rows: kept, runaway, drift, certain });
  if (error?.open) throw error;
}

/** A first guess at β, followed by any thresholds. */
function roughCoefficients({ family, y, fixed, offset }: ResponseRows, thresholds: number): Float64Array {
  if (family.shape && family.categorical) {
    const shift = offset ? mean(offset) : 0;
    const values = new Float64Array(fixed.columns + thresholds);
    values.set(
      family.shape.start(y, thresholds).map((value) => value + shift),
      fixed.columns,
    );
    return values;
  }
  const average = mean(y);
  const working = new Float64Array(y.length);
  // Half-way to the mean keeps zeros and ones off the ends of the link. The mean itself is within any link's range.
  for (let i = 0, last = Number.NaN, eta = 0; i < y.length; last = y[i++]) {
    if (y[i] !== last) eta = family.link.apply(family.range ? average : (y[i] + average) / 2);
    working[i] = offset ? eta - offset[i] : eta;
  }
  return project(fixed, working);
}

/** The coefficients and thresholds of the regression, and the log dispersion that the errors' variance or its residuals suggest. */
async function startMean(standard: StandardizedDesign, errorVariance?: number) {
  const kept = informingRows(standard);
  const rows = kept ? chooseRows(standard, choosing(kept)) : standard;
  const { family, y, fixed, offset } = rows;
  const average = mean(y);
  // The Poisson likelihood that stands in for that of amounts must not depend on their unit.
  const weights = family.massAtZero ? y.map((_, i) => (rows.weights?.[i] ?? 1) / average) : rows.weights;
  const rough = roughCoefficients(rows, standard.layout.shape.size);
  const { estimates, runaway, certain } = await regress({ ...rows, weights, family: family.simpler ?? family }, rough);
  if (runaway && certain && (family.discrete || family.massAtZero || family.censored || kept)) {
    const drift = estimates.map((estimate, j) => estimate - rough[j]);
    throw separationError(standard, {
      block: "fixed",
      rows: kept ?? Int32Array.from(y.keys()),
      runaway,
      drift,
      certain,
    });
  }
  const found = { coefficients: estimates.slice(0, fixed.columns), thresholds: estimates.slice(fixed.columns) };
  if (!family.dispersion) return { ...found, logDispersion: 0 };
  const etas = times(fixed, estimates, offset);
  const variance = y.reduce((total, value, i) => total + (value - family.link.inverse(etas[i])) ** 2, 0) / y.length;
  return {
    ...found,
    logDispersion: Math.log(Math.min(family.dispersion.guess(average, errorVariance ?? variance), 1e12)),
  };
}
