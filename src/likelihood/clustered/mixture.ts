import type { ComponentPoint } from "../../model/mixture.js";
import { blockComponents, componentPoints, slopesOfComponents } from "../../model/mixture.js";
import type { Span } from "../../model/parameters.js";
import { indexesOf } from "../../model/parameters.js";
import { differenceInformation } from "../../numeric/information.js";
import type { Matrix } from "../../numeric/matrix.js";
import {
  addTransposed,
  addUp,
  copy,
  dotAt,
  identity,
  matrixOf,
  mirror,
  rowsOf,
  transpose,
} from "../../numeric/matrix.js";
import type { Position } from "../../numeric/objective.js";
import { logSumExp } from "../../numeric/special.js";
import { sum } from "../../numeric/summary.js";
import { type ClusteredLikelihood, combineReports, type NodeReport, type Quadrature } from "./likelihood.js";

/** The likelihood that `make` gives, or if the block `mixture` is not empty, that of a mixture with one for each normal. */
export function overComponents(mixture: Span, effects: number, make: () => ClusteredLikelihood): Quadrature {
  if (mixture.size === 0) return make();
  return new MixtureLikelihood(mixture, effects, Array.from({ length: 1 + mixture.size / (1 + effects) }, make));
}

/** One component's likelihood, with each history's log integral and score from its last pass. */
interface Integrated {
  likelihood: ClusteredLikelihood;
  values: Float64Array;
  scores: Float64Array[];
}

/**
 * ℓ = Σᵢ log Σₖ wₖ Lᵢₖ, where Lᵢₖ is cluster i's ordinary integral with the effects' mean at μₖ. The component is one more
 * missing value, so Louis's identity holds again. With τᵢₖ its posterior probability and sᵢₖ the gradient of log wₖLᵢₖ,
 * the score is Σₖ τᵢₖsᵢₖ, and the information is Σₖ τᵢₖ(−s′ᵢₖ) less the variance of sᵢₖ over the components.
 */
class MixtureLikelihood implements Quadrature {
  readonly newton: boolean;
  readonly refineWithin: number | undefined;
  readonly clusters: number;
  onScore: Quadrature["onScore"];
  private readonly parts: Integrated[];
  /** The point last evaluated, and its components. */
  private point: Float64Array | undefined;
  private components: ComponentPoint[] = [];

  constructor(
    private readonly mixture: Span,
    private readonly effects: number,
    likelihoods: ClusteredLikelihood[],
  ) {
    ({ newton: this.newton, refineWithin: this.refineWithin, clusters: this.clusters } = likelihoods[0]);
    this.parts = likelihoods.map((likelihood) => {
      const part: Integrated = { likelihood, values: likelihood.weights.slice(), scores: [] };
      likelihood.onHistory = (history, value, score) => {
        part.values[history] = value;
        if (!score) return;
        part.scores[history] ??= score.slice(0, -1);
        copy(score, 0, score.length - 1, part.scores[history], 0);
      };
      return part;
    });
  }

  get noise(): number {
    return Math.max(...this.parts.map(({ likelihood }) => likelihood.noise));
  }

  /** The information needs the τ of a finished pass, so it always takes a pass of its own. */
  expectInformation(): void {}

  evaluate(point: Float64Array, gradient: Float64Array): number {
    const total = this.combine(point, (likelihood, own) => likelihood.pass(own, gradient, false));
    if (!Number.isFinite(total)) return Number.NaN;
    this.point = point;
    const { clusters, parts } = this;
    const slopes = this.slopesAt(point);
    const [score, own] = [gradient.slice(), gradient.slice()];
    gradient.fill(0);
    for (let cluster = 0; cluster < clusters; cluster++) {
      score.fill(0);
      for (let history = cluster; history < parts[0].values.length; history += clusters) {
        for (let k = 0; k < parts.length; k++) {
          this.writeScore(parts[k].scores[history], 1, slopes[k], own);
          for (let i = 0; i < own.length; i++) score[i] += parts[k].likelihood.weights[history] * own[i];
        }
      }
      for (let i = 0; i < score.length; i++) gradient[i] += score[i];
      this.onScore?.(cluster, score);
    }
    return total;
  }

  valueOn(point: Float64Array, count: number): number {
    return this.combine(point, (likelihood, own) => likelihood.valueOn(own, count));
  }

  /** Integrates every component, and returns ℓ. It leaves τ in their `weights`, negated where a history is conditioned on. */
  private combine(
    point: Float64Array,
    integrate: (likelihood: ClusteredLikelihood, own: Float64Array) => number,
  ): number {
    const { parts, clusters } = this;
    this.point = undefined;
    this.components = componentPoints(point, this.mixture, this.effects);
    const totals = parts.map(({ likelihood }, k) => integrate(likelihood, this.components[k].point));
    if (!totals.every(Number.isFinite)) return Number.NaN;
    const logWeights = this.components.map(({ weight }) => Math.log(weight));
    // What is in no history's integral is the same for every component.
    let total = totals[0];
    for (let history = 0; history < parts[0].values.length; history++) {
      const sign = history < clusters ? 1 : -1;
      const logs = parts.map(({ values }, k) => logWeights[k] + values[history]);
      const value = logSumExp(logs);
      total += sign * (value - parts[0].values[history]);
      for (let k = 0; k < parts.length; k++) parts[k].likelihood.weights[history] = sign * Math.exp(logs[k] - value);
    }
    return total;
  }

  /** For each component, a row for each entry of the block: the derivative of log w in that entry, and then of μ. */
  private slopesAt(point: Float64Array): Matrix[] {
    const { at, size } = this.mixture;
    const components = blockComponents(point.subarray(at, at + size), this.effects);
    const slopes = rowsOf(identity(size)).map((direction) => slopesOfComponents(components, direction));
    return components.map(({ weight }, k) =>
      matrixOf(
        slopes.map((slope) => [slope[k].weight / weight, ...slope[k].mean]),
        1 + this.effects,
      ),
    );
  }

  /** Writes the gradient of `count` × log w + log L, given that of log L in the parameters of the component's integrand. */
  private writeScore(own: Float64Array, count: number, { columns, values }: Matrix, out: Float64Array): Float64Array {
    const { at, size } = this.mixture;
    copy(own, 0, out.length, out, 0);
    for (let j = 0; j < size; j++)
      out[at + j] = count * values[j * columns] + dotAt(values, j * columns + 1, own, at, this.effects);
    return out;
  }

  async information({ point }: Pick<Position, "point">): Promise<Float64Array> {
    const size = point.length;
    if (this.point !== point) this.evaluate(point, new Float64Array(size));
    const slopes = this.slopesAt(point);
    const pieces = [this.negatedVariance(slopes, size), await this.curvatureOfBlock(point)];
    for (const [k, { likelihood }] of this.parts.entries()) {
      const carry = (matrix: Matrix): Matrix =>
        transpose(
          matrixOf(
            rowsOf(matrix).map((row) => this.writeScore(row, 0, slopes[k], row.slice())),
            size,
          ),
        );
      const values = await likelihood.information({ point: this.components[k].point });
      pieces.push(carry(carry({ rows: size, columns: size, values })).values);
    }
    // Those passes have overwritten the scores.
    this.point = undefined;
    return addUp(pieces);
  }

  /** Minus the sum over the histories of the variance of sᵢₖ. */
  private negatedVariance(slopes: Matrix[], size: number): Float64Array {
    const { parts } = this;
    const total = new Float64Array(size * size);
    const scores = parts.map(() => new Float64Array(size));
    for (let history = 0; history < parts[0].values.length; history++) {
      for (let k = 0; k < parts.length; k++) {
        const own = this.writeScore(parts[k].scores[history], 1, slopes[k], scores[k]);
        // A variance is the sum over pairs of τₖτₗ(sₖ − sₗ)², in which nothing cancels.
        for (let l = 0; l < k; l++) {
          const weight = parts[k].likelihood.weights[history] * Math.abs(parts[l].likelihood.weights[history]);
          for (let i = 0, other = scores[l]; i < size; i++)
            for (let j = 0; j <= i; j++) total[i * size + j] -= weight * (own[i] - other[i]) * (own[j] - other[j]);
        }
      }
    }
    return mirror(total, size);
  }

  /** The information that comes from log w and μ being curved functions of the block. It needs no pass over the data. */
  private curvatureOfBlock(point: Float64Array): Promise<Float64Array> {
    const sums = this.parts.map(({ likelihood: { weights }, scores }) => ({
      count: sum(weights),
      score: addTransposed(matrixOf(scores, point.length), weights, new Float64Array(point.length)),
    }));
    const evaluate = (nearby: Float64Array, gradient: Float64Array): number => {
      const slopes = this.slopesAt(nearby);
      gradient.set(addUp(sums.map(({ count, score }, k) => this.writeScore(score, count, slopes[k], score.slice()))));
      return 0;
    };
    const gradient = new Float64Array(point.length);
    evaluate(point, gradient);
    return differenceInformation(evaluate, { point, gradient }, indexesOf(this.mixture));
  }

  async refine({ point, value }: Pick<Position, "point" | "value">): Promise<boolean> {
    const components = componentPoints(point, this.mixture, this.effects);
    this.point = undefined;
    let hasMoved = false;
    for (const [k, { likelihood }] of this.parts.entries())
      if (await likelihood.refine({ point: components[k].point, value })) hasMoved = true;
    return hasMoved;
  }

  summary(): NodeReport {
    return combineReports(this.parts.map(({ likelihood }) => likelihood.summary()));
  }
}
