import type { Family } from "../families/family.js";
import { chooseFamily } from "../families/index.js";
import { DISPERSION, Point } from "../families/point.js";
import { hasMass, randomizedCdf } from "../families/probability.js";
import type { Design } from "../model/design.js";
import type { Parameters } from "../model/parameters.js";
import { normalQuantile } from "../numeric/distributions.js";
import { exp } from "../numeric/exp.js";
import { Grid } from "../numeric/grid.js";
import { copy, dotAt, identity, type Matrix, withRoom, zeros } from "../numeric/matrix.js";
import type { Random } from "../numeric/random.js";
import { sharesOf } from "../numeric/special.js";
import type { EffectsGrid } from "../posterior/normal-posterior.js";
import type { Posteriors } from "../posterior/posteriors.js";
import { aim, type LinearPredictors, placedPredictors, zeroEffect } from "../prediction/means.js";
import { LEAST_NODE_WEIGHT, meanAcrossStep, steppingAxis } from "./step-mean.js";

/** A success probability cannot pass for a step while η has a variance below this. */
const GENTLE_VARIANCE = 0.8;
/** A residual past this may come from an outlier, which can rival the rows before it while they are few. */
const SURPRISING = 1.5;
const FEW_ROWS = 10;
/** Scattered nodes are replaced once their weights are worth fewer than this share of as many equal ones. */
const EFFECTIVE_SHARE = 0.25;

/** Φ⁻¹ of a probability, kept finite where it rounds to 0 or 1. */
export const normalScore = (probability: number): number =>
  normalQuantile(Math.min(Math.max(probability, 1e-16), 1 - 1e-16));

/** A predictor with random effects: its Z, and for the current row its slopes along the grid's axes and its values. */
interface RandomPredictor {
  place: number;
  z: Matrix;
  slopes: Float64Array;
  values: Float64Array;
}

/**
 * Sequential residuals Φ⁻¹ P(Y ≤ y | a history) for any family, in mixed and joint models. Where y has a probability
 * and not a density, the residual is drawn from its interval (Dunn and Smyth 1996).
 *
 * A row can be taken into the weights of the grid that it was scored on. The next row of its cluster then needs no new
 * grid until the posterior outgrows this one, which keeps the work linear in a cluster's rows.
 */
export class SequentialResiduals {
  private readonly family: Family;
  private readonly linear: LinearPredictors;
  /** The mean's predictor comes first. */
  private readonly predictors: RandomPredictor[];
  private readonly everyDirection: Matrix;
  private readonly point = new Point();
  private grids: EffectsGrid[] = [];
  private isOutgrown = true;
  /** Of the current cluster. */
  private rowsTaken = 0;
  /** How far along its interval the current row's residual lies. */
  private uniform = 0.5;
  /** At each node: P(Y ≤ y) as drawn, and the row's likelihood. */
  private probabilities: Float64Array = new Float64Array(0);
  private likelihoods: Float64Array = this.probabilities;

  /** The response's effects start at `firstEffect` among all the effects of the posteriors. */
  constructor(
    private readonly design: Design,
    parameters: Parameters,
    private readonly random: Random,
    private readonly firstEffect = 0,
  ) {
    this.family = chooseFamily(design.coding.options);
    this.linear = zeroEffect(design, parameters);
    this.everyDirection = identity(parameters.factors[0].columns);
    const slopes = () => new Float64Array(this.everyDirection.rows);
    this.predictors = placedPredictors(design).flatMap(({ place, random: [z] }) =>
      z ? { place, z, slopes: slopes(), values: new Float64Array(0) } : [],
    );
  }

  /** A row's residual given a history of its own. */
  given(row: number, posteriors: Posteriors<unknown>, history: number): number {
    this.grids = posteriors.grids(history, [this.gradientsOf(row)]);
    return this.score(row);
  }

  /** A row's residual given a history that is empty if `isFirst`, and else is the last call's with its row added. */
  next(row: number, posteriors: Posteriors<unknown>, history: number, isFirst: boolean): number {
    if (isFirst || this.isOutgrown) {
      // Later rows may depend on any direction. With several, the grid turns first to those of this row.
      const { everyDirection } = this;
      const gradients = everyDirection.rows > 1 ? [this.gradientsOf(row), everyDirection] : [everyDirection];
      this.grids = posteriors.grids(history, gradients);
    }
    const residual = this.score(row);
    this.rowsTaken = isFirst ? 1 : this.rowsTaken + 1;
    // A row that disagrees with the few before it can raise a second peak, beyond the reach of this grid.
    if (!this.family.logConcave && this.rowsTaken <= FEW_ROWS && Math.abs(residual) > SURPRISING)
      this.isOutgrown = true;
    return residual;
  }

  /** Each predictor's gradient in b. */
  private gradientsOf(row: number): Matrix {
    const gradients = zeros(this.predictors.length, this.everyDirection.rows);
    for (const [k, { z }] of this.predictors.entries())
      copy(z.values, row * z.columns, z.columns, gradients.values, k * gradients.columns + this.firstEffect);
    return gradients;
  }

  private score(row: number): number {
    const { point, grids } = this;
    const { y, weights, censoring } = this.design;
    point.y = y[row];
    if (weights) point.weight = weights[row];
    if (censoring) point.censoring = censoring[row];
    if (hasMass(this.family, point)) this.uniform = 1 - this.random.uniform();
    this.isOutgrown = false;
    if (grids.length === 1) return normalScore(this.takeIn(row, grids[0]));
    const shares = sharesOf(grids.map(({ logMass }) => logMass));
    return normalScore(grids.reduce((total, grid, k) => total + shares[k] * this.takeIn(row, grid), 0));
  }

  /** P(Y ≤ y) as drawn, averaged over a grid, whose weights then take the row in. */
  private takeIn(row: number, grid: EffectsGrid): number {
    const { family, point } = this;
    const { weights, nodes } = grid;
    const variance = this.spreadPredictors(row, grid);
    const isSingleTrial = family.trials && point.weight === 1;
    if (isSingleTrial) this.evaluateTrial(nodes.count);
    else this.evaluate(grid);
    const probability = dotAt(weights, 0, this.probabilities, 0, nodes.count);
    const isSteep = nodes instanceof Grid && !(isSingleTrial && variance < GENTLE_VARIANCE);
    const axis = isSteep ? steppingAxis(nodes, weights, this.probabilities, probability) : -1;
    // A likelihood with a step in it leaves weights that the next row could not interpolate.
    if (isSteep && axis >= 0) {
      this.isOutgrown = true;
      return meanAcrossStep(nodes, weights, this.probabilities, axis, probability, (node, distance) => {
        for (const { place, values, slopes } of this.predictors)
          point.setPredictor(place, values[node] + distance * slopes[axis]);
        return randomizedCdf(family, point, this.uniform);
      });
    }
    if (!reweigh(grid, this.likelihoods)) this.isOutgrown = true;
    return probability;
  }

  /** Writes the row's predictors at every node, and returns the variance that η had when the grid was placed. */
  private spreadPredictors(row: number, { centre, axes, nodes }: EffectsGrid): number {
    const { firstEffect, predictors } = this;
    const point = aim(this.point, this.linear, row);
    if (this.probabilities.length < nodes.count) {
      this.probabilities = withRoom(this.probabilities, nodes.count);
      this.likelihoods = this.probabilities.slice();
      for (const predictor of predictors) predictor.values = this.probabilities.slice();
    }
    for (let k = 0; k < predictors.length; k++) {
      const { place, z, slopes, values } = predictors[k];
      const at = row * z.columns;
      for (let a = 0; a < nodes.dimension; a++)
        slopes[a] = dotAt(z.values, at, axes.values, a * axes.columns + firstEffect, z.columns);
      values[0] = point.predictor(place) + dotAt(z.values, at, centre, firstEffect, z.columns);
      nodes.spreadLinear(slopes, values, 0);
    }
    return dotAt(predictors[0].slopes, 0, predictors[0].slopes, 0, nodes.dimension);
  }

  private evaluate({ weights, nodes }: EffectsGrid): void {
    const { family, point, predictors, probabilities, likelihoods, uniform } = this;
    const { weight } = point;
    // A number of trials is part of the distribution, but any other weight is not.
    const isMass = hasMass(family, point) && !point.censoring && (weight === 1 || family.trials);
    const isConstantShared = predictors.every(({ place }) => place !== DISPERSION);
    point.clear();
    if (isConstantShared) family.addConstant(point);
    const constant = weight * point.logKernel;
    for (let k = 0; k < nodes.count; k++) {
      if (weights[k] < LEAST_NODE_WEIGHT) {
        likelihoods[k] = probabilities[k] = 0;
        continue;
      }
      for (let i = 0; i < predictors.length; i++) point.setPredictor(predictors[i].place, predictors[i].values[k]);
      family.evaluate(point);
      if (!isConstantShared) family.addConstant(point);
      likelihoods[k] = Math.exp(constant + weight * point.logKernel);
      probabilities[k] = isMass
        ? family.cdf(point) - (1 - uniform) * likelihoods[k]
        : randomizedCdf(family, point, uniform);
    }
  }

  /** A single trial needs only the probability of success. */
  private evaluateTrial(count: number): void {
    const { probabilities, likelihoods, uniform } = this;
    const { link } = this.family;
    const { y } = this.point;
    const etas = this.predictors[0].values;
    const isLogit = link.name === "logit";
    for (let k = 0; k < count; k++) {
      const success = isLogit ? 1 / (1 + exp(-etas[k])) : link.inverse(etas[k]);
      likelihoods[k] = y ? success : 1 - success;
      probabilities[k] = y ? 1 - (1 - uniform) * success : uniform * (1 - success);
    }
  }
}

/**
 * Multiplies a grid's weights by a likelihood. It returns whether the grid still fits them: K nodes on an axis follow
 * a posterior until it is K/5 times as precise as when they were placed, or is as far off centre.
 */
function reweigh(grid: EffectsGrid, likelihoods: Float64Array): boolean {
  const { weights, nodes } = grid;
  const { count } = nodes;
  const total = dotAt(weights, 0, likelihoods, 0, count);
  if (!(total > 1e-280 && total < 1e280)) return false;
  grid.logMass += Math.log(total);
  for (let k = 0, inverse = 1 / total; k < count; k++) weights[k] *= likelihoods[k] * inverse;
  if (!(nodes instanceof Grid)) return dotAt(weights, 0, weights, 0, count) * count * EFFECTIVE_SHARE < 1;
  const { axes, coordinates } = nodes;
  for (let a = 0; a < axes.length; a++) {
    let mean = 0;
    let square = 0;
    for (let k = 0; k < count; k++) {
      const weighted = weights[k] * coordinates[a * count + k];
      mean += weighted;
      square += weighted * coordinates[a * count + k];
    }
    const capacity = Math.max(axes[a].length / 5, 1.5);
    const variance = square - mean * mean;
    if (variance * capacity < 1 || square > 1 + capacity) return false;
  }
  return true;
}
