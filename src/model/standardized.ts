import { errorDesign } from "../covariance/error-model.js";
import { InputError } from "../errors.js";
import { semidefiniteFactor } from "../numeric/cholesky.js";
import { dot, identity, type Matrix, multiply, project, times, transpose } from "../numeric/matrix.js";
import { enableSimd } from "../numeric/simd-product.js";
import { orthogonalize, standardizeCoefficients } from "../numeric/standardize.js";
import { mean } from "../numeric/summary.js";
import { type Clusters, factorsOf, primaryGroup, sortByCluster } from "./clusters.js";
import type { Design } from "./design.js";
import { layoutOf, type Parameters } from "./parameters.js";
import { responseRowsOf } from "./rows.js";
import type { Shard } from "./shard.js";

/** The affine map from standardized parameters to the user's: each part is T θ̃ × its unit + its origin. */
export interface Scaling {
  fixed: Matrix;
  zero: Matrix;
  random: Matrix[];
  variance: Matrix;
  /** The unit of the linear predictor, and of the variance coefficients. */
  unit: number;
  varianceUnit: number;
  fixedOrigin: Float64Array;
  varianceOrigin: Float64Array;
  serialOrigin: number;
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
  const observations = responseRowsOf(design, clusters.order);
  const { family, fixed, random, zero } = observations;
  const errors = errorDesign(design, clusters);
  const standard: StandardizedDesign = {
    ...observations,
    ...clusters,
    design,
    options: coding.options,
    layout: layoutOf(coding, true),
    primary,
    groups: random.length > 1 ? factorsOf(design, clusters.order) : [],
    weights: errors.weights,
    errors,
    scaling: {
      fixed: orthogonalize(fixed),
      zero: zero ? orthogonalize(zero) : identity(0),
      random: random.map((matrix, group) => orthogonalize(matrix, coding.groups[group].blocks)),
      variance: errors.variance ? orthogonalize(errors.variance) : identity(family.name === "gaussian" ? 1 : 0),
      unit: 1,
      varianceUnit: 1,
      fixedOrigin: new Float64Array(fixed.columns),
      varianceOrigin: new Float64Array(0),
      serialOrigin: 0,
    },
  };
  if (family.name === "gaussian") {
    standardizeResponse(standard);
    standardizeErrors(standard);
  }
  return standard;
}

/** The coefficients on orthonormal columns that come closest to a constant 1. */
export const constantCoefficients = (matrix: Matrix): Float64Array =>
  project(matrix, new Float64Array(matrix.rows).fill(1));

function standardizeResponse(standard: StandardizedDesign): void {
  const { y, offset, fixed, scaling } = standard;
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
    times(scaling.fixed, coefficients, scaling.fixedOrigin, scaling.fixedOrigin);
    squares = dot(y, y);
  }
  if (!(squares > 1e-28 * size)) {
    const { label } = standard.design.coding.response;
    throw new InputError(`The fixed effects determine ${label} exactly, so no variance is left to estimate.`);
  }
  scaling.unit = Math.sqrt(squares / y.length);
  for (let i = 0, inverse = 1 / scaling.unit; i < y.length; i++) y[i] *= inverse;
}

function standardizeErrors({ errors, scaling }: StandardizedDesign): void {
  const { count, weights, variance, link, serial } = errors;
  const meanWeight = weights ? mean(weights) : 1;
  if (weights) for (let i = 0; i < count; i++) weights[i] /= meanWeight;
  const unit = scaling.unit ** 2 * meanWeight;
  if (!variance) scaling.varianceOrigin = Float64Array.of(Math.log(unit));
  else if (link === "identity") {
    scaling.varianceUnit = unit;
    scaling.varianceOrigin = new Float64Array(variance.columns);
  } else {
    const shift = constantCoefficients(variance).map((value) => value * Math.log(unit));
    scaling.varianceOrigin = times(scaling.variance, shift);
    // What part of the unit the terms cannot express, for want of an intercept, goes into the weights.
    const rest = times(variance, shift).map((value) => Math.exp(Math.log(unit) - value));
    errors.weights = weights ? rest.map((value, i) => value * weights[i]) : rest;
  }
  if (serial?.kind === "car1") {
    const meanGap = typicalGap(serial.gaps);
    for (let i = 0; i < count; i++) serial.gaps[i] /= meanGap;
    scaling.serialOrigin = -Math.log(meanGap);
  }
}

/** The geometric mean distance between successive rows of a cluster. */
export function typicalGap(gaps: Float64Array): number {
  const finite = gaps.filter(Number.isFinite);
  return finite.length ? Math.exp(finite.reduce((total, gap) => total + Math.log(gap), 0) / finite.length) : 1;
}

/** Standardized parameters in the user's units. With `origin` 0, a direction instead. */
export function toUser(scaling: Scaling, parameters: Parameters, origin: 0 | 1 = 1): Parameters {
  const map = (transform: Matrix, values: Float64Array, unit: number, start: Float64Array) =>
    times(transform, values).map((value, i) => value * unit + origin * start[i]);
  return {
    fixed: parameters.fixed.length
      ? map(scaling.fixed, parameters.fixed, scaling.unit, scaling.fixedOrigin)
      : new Float64Array(scaling.fixed.rows),
    zero: times(scaling.zero, parameters.zero),
    factors: parameters.factors.map((factor, group) => {
      const product = multiply(scaling.random[group], factor);
      return { ...product, values: product.values.map((value) => value * scaling.unit) };
    }),
    variance: map(scaling.variance, parameters.variance, scaling.varianceUnit, scaling.varianceOrigin),
    logDispersion: parameters.logDispersion,
    serial: parameters.serial + origin * scaling.serialOrigin,
  };
}

/** The inverse of `toUser`. */
export function fromUser(scaling: Scaling, parameters: Parameters): Parameters {
  const map = (transform: Matrix, values: Float64Array, unit: number, start?: Float64Array) =>
    standardizeCoefficients(
      transform,
      values.map((value, i) => (value - (start?.[i] ?? 0)) / unit),
    );
  return {
    fixed: map(scaling.fixed, parameters.fixed, scaling.unit, scaling.fixedOrigin),
    zero: map(scaling.zero, parameters.zero, 1),
    factors: parameters.factors.map((factor, group) => {
      const turned = transpose(factor);
      for (let at = 0, size = factor.rows; at < turned.values.length; at += size) {
        turned.values.set(map(scaling.random[group], turned.values.slice(at, at + size), scaling.unit), at);
      }
      return transpose(turned);
    }),
    variance: map(scaling.variance, parameters.variance, scaling.varianceUnit, scaling.varianceOrigin),
    logDispersion: parameters.logDispersion,
    serial: parameters.serial - scaling.serialOrigin,
  };
}

/** The square, lower triangular Λ with the same ΛΛᵀ. */
export function triangular(factor: Matrix): Matrix {
  const size = factor.rows;
  const values = semidefiniteFactor(multiply(factor, transpose(factor)).values, size, Infinity);
  return values ? { rows: size, columns: size, values } : identity(size);
}
