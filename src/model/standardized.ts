import { errorDesign, typicalInterval } from "../covariance/error-design.js";
import { CovarianceLayout, isContinuous } from "../covariance/structures.js";
import { InputError } from "../errors.js";
import type { Family } from "../families/family.js";
import { semidefiniteFactor } from "../numeric/cholesky.js";
import { addUp, dot, identity, type Matrix, multiply, project, rowsOf, times, transpose } from "../numeric/matrix.js";
import { enableSimd } from "../numeric/simd-product.js";
import { orthogonalize, standardizeCoefficients } from "../numeric/standardize.js";
import { mean } from "../numeric/summary.js";
import type { BlockName } from "./blocks.js";
import { blocksOf, mapBlocks } from "./blocks.js";
import { type Clusters, factorsOf, primaryGroup, sortByCluster } from "./clusters.js";
import type { Design, MixedCoding } from "./design.js";
import { AUXILIARY_NAMES, mapAuxiliary } from "./design.js";
import { effectsOn, keepEffects } from "./effects.js";
import { mixtureTransform } from "./mixture.js";
import { layoutOf, type Parameters } from "./parameters.js";
import type { ResponseRows } from "./rows.js";
import { responseRowsOf } from "./rows.js";
import type { Shard } from "./shard.js";
import { mixableBlocks } from "./tied-terms.js";

/** θ = Tθ̃ + origin, with T upper triangular. */
export interface AffineMap {
  transform: Matrix;
  origin: Float64Array;
}

/** The map from standardized parameters to the user's. */
export interface Scaling extends Record<BlockName, AffineMap> {
  /** A model with thresholds has no intercept, so X is centred, and these means times β move into the thresholds. */
  centres?: Float64Array;
  /** Λ = TΛ̃ for each grouping factor. */
  random: Matrix[];
  /** The unit of the mean's predictor. The transforms include it. */
  unit: number;
  /** What turns the log-likelihood of the standardized responses into that of the user's. */
  logJacobian: number;
}

/**
 * A design as the likelihoods take it: rows sorted by the clusters of the `primary` factor, every matrix with
 * orthogonal columns of mean square 1, and a Gaussian response replaced by its least-squares residual of mean square 1.
 */
export interface StandardizedDesign extends Shard, Clusters {
  design: Design;
  scaling: Scaling;
}

export function standardize(design: Design): StandardizedDesign {
  enableSimd();
  const { coding } = design;
  const primary = primaryGroup(design);
  const clusters = sortByCluster(design.groups[primary], design.serial?.positions);
  const rows = responseRowsOf(design, clusters.order);
  const blocks = blocksOf(coding);
  const centres = rows.family.categorical ? centreColumns(rows.fixed) : undefined;
  const matrices: Partial<Record<BlockName, Matrix>> = {
    fixed: rows.fixed,
    ...mapAuxiliary((name) => rows[name]?.fixed),
  };
  const maps = mapBlocks((name): AffineMap => {
    const { length } = blocks[name].terms;
    const matrix = matrices[name];
    return { transform: matrix ? orthogonalize(matrix) : identity(length), origin: new Float64Array(length) };
  });
  const errors = errorDesign({ ...design, weights: undefined, variance: undefined }, clusters);
  const standard: StandardizedDesign = {
    ...rows,
    ...clusters,
    design,
    options: coding.options,
    layout: layoutOf(coding, true),
    primary,
    groups: design.groups.length > 1 ? factorsOf(design, clusters.order) : [],
    errors: { ...errors, weights: rows.weights, variance: matrices.variance },
    scaling: { ...maps, centres, random: standardizeEffects(rows, coding), unit: 1, logJacobian: 0 },
  };
  if (rows.family.units) standardizeUnits(standard, rows.family.units);
  standard.scaling.mixture.transform = mixtureTransform(coding, standard.scaling.random[0]);
  if (errors.serial && isContinuous(errors.serial.shape)) {
    const { gaps, shape } = errors.serial;
    const meanGap = typicalInterval(gaps);
    for (let i = 0; i < gaps.length; i++) gaps[i] /= meanGap;
    standard.scaling.correlation.origin.fill(-Math.log(meanGap), new CovarianceLayout(shape).ratioCount);
  }
  return standard;
}

/** Subtracts each column's mean, in place, and returns the means. */
function centreColumns(matrix: Matrix): Float64Array {
  const centres = constantCoefficients(matrix);
  for (let i = 0; i < matrix.values.length; i++) matrix.values[i] -= centres[i % matrix.columns];
  return centres;
}

/** What centring X took out of the thresholds, for coefficients in the user's units. */
const thresholdShift = ({ centres }: Scaling, fixed: Float64Array): number => (centres ? dot(centres, fixed) : 0);

/** Makes the columns of each block of effects orthogonal, in every predictor's Z, and returns each factor's T. */
function standardizeEffects(rows: ResponseRows, coding: MixedCoding): Matrix[] {
  const others = AUXILIARY_NAMES.flatMap((name) => (rows[name]?.random.length ? [{ name, own: rows[name] }] : []));
  return coding.groups.map((group, g) => {
    // Each column is zero in all predictors but one, so their sum has the columns of all the effects.
    const all = {
      ...rows.random[g],
      values: addUp([rows, ...others.map(({ own }) => own)].map(({ random }) => random[g].values)),
    };
    const transform = orthogonalize(all, mixableBlocks(group));
    rows.random[g] = keepEffects(all, group, "fixed");
    for (const { name, own } of others) own.random[g] = keepEffects(all, group, name);
    return transform;
  });
}

/** The coefficients on orthonormal columns that come closest to a constant 1. */
export const constantCoefficients = (matrix: Matrix): Float64Array =>
  project(matrix, new Float64Array(matrix.rows).fill(1));

/** Divides the response by its unit, where η is in the units of y. */
function standardizeUnits(standard: StandardizedDesign, { power, shifts }: NonNullable<Family["units"]>): void {
  const { y, censoring, family, scaling, design } = standard;
  const unit = Math.sqrt((shifts ? subtractRegression(standard) : dot(y, y)) / y.length);
  const multiplyBy = (factor: number, values: Float64Array = new Float64Array(0)): void => {
    for (let i = 0; i < values.length; i++) values[i] *= factor;
  };
  multiplyBy(1 / unit, y);
  multiplyBy(1 / unit, standard.offset);
  multiplyBy(unit, scaling.fixed.transform.values);
  scaling.random.forEach(({ columns, values }, g) => {
    multiplyBy(unit, values.subarray(0, columns * effectsOn(design.coding.groups[g], "fixed").size));
  });
  scaling.unit = unit;
  // A censored row and a hurdle's zero have a probability and not a density. A weight that is no precision repeats a row.
  const densities = y.reduce((total, value, i) => {
    if (censoring?.[i] || (family.zeroModel && value === 0)) return total;
    return total + (shifts || !standard.weights ? 1 : standard.weights[i]);
  }, 0);
  scaling.logJacobian = -densities * Math.log(unit);
  if (family.dispersion && power) standardizeDispersion(standard, family.dispersion.option, unit ** power);
}

/** Replaces y by its residual from least squares on X, and returns the sum of squares that is left. */
function subtractRegression(standard: StandardizedDesign): number {
  const { y, offset, fixed } = standard;
  const { transform, origin } = standard.scaling.fixed;
  if (offset) for (let i = 0; i < y.length; i++) y[i] -= offset[i];
  standard.offset = undefined;
  const size = dot(y, y);
  let squares = size;
  // The columns are orthogonal only to rounding, so a response far from zero is projected again.
  for (let before = Number.POSITIVE_INFINITY; squares < 1e-8 * before && squares > 1e-30 * size; ) {
    before = squares;
    const coefficients = project(fixed, y);
    const negated = coefficients.map((value) => -value);
    times(fixed, negated, y, y);
    times(transform, coefficients, origin, origin);
    squares = dot(y, y);
  }
  if (squares > 1e-28 * size) return squares;
  const { label } = standard.design.coding.response;
  throw new InputError(`The fixed effects determine ${label} exactly, so no variance is left to estimate.`);
}

/** Takes a unit out of the dispersion. A weight divides the variance, so the weights' mean goes with it. */
function standardizeDispersion(standard: StandardizedDesign, name: "variance" | "dispersion", own: number): void {
  const { errors, weights, family, scaling } = standard;
  const meanWeight = weights && family.units?.shifts ? mean(weights) : 1;
  if (weights) for (let i = 0; i < weights.length; i++) weights[i] /= meanWeight;
  const unit = own * meanWeight ** ((family.units?.power ?? 2) / 2);
  const [predictor, map] = [standard[name], scaling[name]];
  if (!predictor) map.origin[0] = Math.log(unit);
  else if (errors.link === "identity") map.transform.values = map.transform.values.map((value) => value * unit);
  else {
    const shift = constantCoefficients(predictor.fixed).map((value) => value * Math.log(unit));
    map.origin = times(map.transform, shift);
    // What part of the unit the terms cannot express, for want of an intercept, becomes an offset.
    predictor.offset = times(predictor.fixed, shift).map((value) => value - Math.log(unit));
    errors.weights = predictor.offset.map((value, i) => Math.exp(-value) * (weights ? weights[i] : 1));
  }
}

/** Standardized parameters in the user's units. With `origin` 0, a direction instead. */
export function toUser(scaling: Scaling, parameters: Parameters, origin: 0 | 1 = 1): Parameters {
  const blocks = mapBlocks((name) => {
    const { transform, origin: start } = scaling[name];
    if (transform.rows === 0) return parameters[name];
    // The optimizer's point for a linear model has no β.
    if (parameters[name].length === 0) return new Float64Array(transform.rows);
    return times(transform, parameters[name], origin ? start : undefined);
  });
  const shift = thresholdShift(scaling, blocks.fixed);
  if (shift) blocks.shape = blocks.shape.map((value) => value + shift);
  return { ...blocks, factors: parameters.factors.map((factor, group) => multiply(scaling.random[group], factor)) };
}

/** The inverse of `toUser`. */
export function fromUser(scaling: Scaling, parameters: Parameters): Parameters {
  const blocks = mapBlocks((name) => {
    const { transform, origin } = scaling[name];
    return standardizeCoefficients(
      transform,
      parameters[name].map((value, i) => value - origin[i]),
    );
  });
  const shift = thresholdShift(scaling, parameters.fixed);
  blocks.shape = blocks.shape.map((value) => value - shift);
  const factors = parameters.factors.map((factor, group) => {
    const turned = transpose(factor);
    for (const column of rowsOf(turned)) standardizeCoefficients(scaling.random[group], column);
    return transpose(turned);
  });
  return { ...blocks, factors };
}

/** The square, lower triangular Λ with the same ΛΛᵀ. */
export function triangular(factor: Matrix): Matrix {
  const size = factor.rows;
  const values = semidefiniteFactor(multiply(factor, transpose(factor)).values, size, Infinity);
  return values ? { rows: size, columns: size, values } : identity(size);
}
