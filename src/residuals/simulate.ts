import { errorDesign } from "../covariance/error-design.js";
import { ErrorModel } from "../covariance/error-model.js";
import { chooseFamily } from "../families/index.js";
import { Point } from "../families/point.js";
import { censorAt } from "../model/censoring.js";
import { sortByCluster } from "../model/clusters.js";
import type { Design } from "../model/design.js";
import { hasNormalErrors } from "../model/effects.js";
import type { JointParameters } from "../model/joint/parameters.js";
import { jointFactor } from "../model/joint/parameters.js";
import { componentsOf } from "../model/mixture.js";
import type { Parameters } from "../model/parameters.js";
import { type Matrix, multiply, rowsOf, transpose, zeros } from "../numeric/matrix.js";
import type { Random } from "../numeric/random.js";
import { aim, pluggedIn } from "../prediction/means.js";

/** b = Λu for each of `levels` clusters, as rows. */
export function drawEffects(factor: Matrix, levels: number, random: Random): Matrix {
  const standard = zeros(levels, factor.columns);
  for (let k = 0; k < standard.values.length; k++) standard.values[k] = random.normal();
  return multiply(standard, transpose(factor));
}

/** The place of the weight that a uniform draw falls in, among some that sum to 1. */
function drawComponent(weights: ArrayLike<number>, random: Random): number {
  let component = 0;
  for (let left = random.uniform() - weights[0]; left > 0 && component < weights.length - 1; )
    left -= weights[++component];
  return component;
}

/** Adds to each cluster's effects the mean of a component that is drawn for it, if they are a mixture. */
export function addComponentMeans(effects: Matrix, parameters: Parameters, random: Random): Matrix {
  if (parameters.mixture.length === 0) return effects;
  const components = componentsOf(parameters);
  const weights = components.map(({ weight }) => weight);
  for (const row of rowsOf(effects)) {
    for (const [a, value] of components[drawComponent(weights, random)].mean.entries()) row[a] += value;
  }
  return effects;
}

/** The effects of all markers, and the frailty, for each of some new subjects. */
export const drawJointEffects = (parameters: JointParameters, subjects: number, random: Random): Matrix =>
  addComponentMeans(drawEffects(jointFactor(parameters), subjects, random), parameters.markers[0], random);

/** A response for each row of the design, given the effects; by default, new ones. They are censored again. */
export function drawResponses(
  design: Design,
  parameters: Parameters,
  random: Random,
  effects = design.groups.map(({ levels }, group) =>
    addComponentMeans(drawEffects(parameters.factors[group], levels.length, random), parameters, random),
  ),
): Float64Array {
  const family = chooseFamily(design.coding.options);
  const linear = pluggedIn(design, parameters, effects);
  const { weights, serial } = design;
  const y = linear.eta;
  if (!hasNormalErrors(design.coding)) {
    const point = new Point();
    for (let i = 0; i < y.length; i++) {
      if (weights) point.weight = weights[i];
      y[i] = family.draw(aim(point, linear, i), random);
    }
    return design.limits ? censorAt(y, design.limits).y : y;
  }
  const clusters = serial && sortByCluster(design.groups[serial.group], serial.positions);
  const errors = new ErrorModel(errorDesign(design, clusters));
  errors.set(parameters);
  const drawn = errors.colour(
    y.map(() => random.normal()),
    1,
  );
  for (let j = 0; j < y.length; j++) y[clusters ? clusters.order[j] : j] += drawn[j];
  return y;
}
