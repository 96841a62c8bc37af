import { exp } from "../numeric/exp.js";
import type { NodeRule } from "../numeric/grid.js";
import { Grid, SAFE_EXPONENT } from "../numeric/grid.js";
import { withRoom } from "../numeric/matrix.js";
import { type Family, predictorsOf } from "./family.js";
import { MOST_PAIRS, MOST_PREDICTORS, type Point, pairsAmong } from "./point.js";

const noValues = (length: number): Float64Array[] => Array.from({ length }, () => new Float64Array(0));

/** The log kernels of one cluster's rows, summed at each node of a grid. The sum at node k is logsₖ − log divisorsₖ. */
export class NodeSums {
  count = 0;
  logs: Float64Array = new Float64Array(0);
  /** A family's sweep may multiply these by 1 + e^η in place of taking a logarithm. */
  divisors: Float64Array = this.logs;

  /** The current row's e^η at node k is `level` × `factors`ₖ. Under the identity link, `factors` hold η itself. */
  level = 0.5;
  factors: Float64Array = this.logs;

  /** If true, the weighted derivatives of row j at node k are kept at j × count + k. The current row's start at `at`. */
  derivatives = false;
  at = 0;
  /** For each predictor and each pair of predictors, in the places that they have in a `Point`. */
  readonly scores = noValues(MOST_PREDICTORS);
  readonly curvatures = noValues(MOST_PAIRS);

  private readonly predictors: number[];
  private readonly pairs: number[];
  /** The predictors besides η that differ from node to node in the current row, with their values there. */
  private readonly varied: number[] = [];
  readonly variedValues = noValues(MOST_PREDICTORS);
  private grid: NodeRule = Grid.point;
  /** The slopes that `factors` hold. A random intercept's are the same in every row. */
  private readonly factored: Float64Array;
  /** The part that is linear in η, which the families' sweeps leave out: its slopes, and its value at the origin. */
  private readonly linear: Float64Array;
  private linearLevel = 0.5;
  /** A bound on the logarithms of `divisors`. */
  private exponent = 0.5;

  constructor(
    private readonly family: Family,
    dimension: number,
  ) {
    this.predictors = predictorsOf(family);
    this.pairs = pairsAmong(this.predictors);
    this.factored = new Float64Array(dimension);
    this.linear = new Float64Array(dimension);
  }

  /** Starts a cluster of so many rows, whose sums are added to `logs`. */
  begin(grid: NodeRule, logs: Float64Array, rows: number, derivatives: boolean): void {
    const { count } = grid;
    const { scores, curvatures } = this;
    this.grid = grid;
    this.count = count;
    this.logs = logs;
    this.derivatives = derivatives;
    if (this.factors.length < count) {
      this.factors = withRoom(this.factors, count);
      this.divisors = this.factors.slice();
    }
    if (derivatives && scores[0].length < rows * count) {
      for (const k of this.predictors) scores[k] = withRoom(scores[k], rows * count);
      for (const pair of this.pairs) curvatures[pair] = withRoom(curvatures[pair], rows * count);
    }
    const { divisors, linear } = this;
    for (let k = 0; k < count; k++) divisors[k] = 1;
    for (let a = 0; a < linear.length; a++) linear[a] = 0;
    this.at = this.linearLevel = this.exponent = 0;
    this.factored[0] = Number.NaN;
  }

  /** Says that another predictor of the next row is `level` + `slopes`·x. */
  vary(predictor: number, level: number, slopes: Float64Array): void {
    const values = withRoom(this.variedValues[predictor], this.count);
    this.variedValues[predictor] = values;
    values[0] = level;
    this.grid.spreadLinear(slopes, values, 0);
    if (!this.varied.includes(predictor)) this.varied.push(predictor);
  }

  /** Adds the next row, whose η is `point.eta` + `slopes`·x. */
  add(point: Point, slopes: Float64Array): void {
    const { family, grid, linear } = this;
    const isPlain = family.link.name === "identity";
    const reach = isPlain ? 0 : Math.abs(point.eta) + grid.reach(slopes) + 1;
    const sweep = this.varied.length > 0 ? family.sweepWithDispersion : family.sweep;
    if (!sweep || reach > SAFE_EXPONENT) this.addByPoint(point, slopes);
    else {
      if (this.exponent + reach > 2 * SAFE_EXPONENT) this.relieveDivisors();
      this.exponent += reach;
      if (isPlain) this.spread(point.eta, slopes);
      else this.factor(point.eta, slopes);
      const coefficient = sweep(point, this);
      for (let a = 0; a < grid.dimension; a++) linear[a] += coefficient * slopes[a];
      this.linearLevel += coefficient * point.eta;
    }
    this.at += this.count;
  }

  /** Completes the sums but for a term that is the same at every node, which is returned. */
  end(): number {
    const { count, logs, factors } = this;
    factors[0] = 0;
    this.grid.spreadLinear(this.linear, factors, 0);
    for (let k = 0; k < count; k++) logs[k] += factors[k];
    return this.linearLevel;
  }

  /** Moves the divisors into the logarithms. */
  private takeDivisors(): void {
    const { count, logs, divisors } = this;
    for (let k = 0; k < count; k++) {
      if (divisors[k] !== 1) logs[k] -= Math.log(divisors[k]);
      divisors[k] = 1;
    }
    this.exponent = 0;
  }

  /** The bound is loose, so the logarithms are taken only if the divisors are really large. */
  private relieveDivisors(): void {
    const { count, divisors } = this;
    let largest = 1;
    for (let k = 0; k < count; k++) largest = Math.max(largest, divisors[k]);
    if (largest < 1e100) this.exponent = Math.log(largest);
    else this.takeDivisors();
  }

  private spread(eta: number, slopes: Float64Array): void {
    this.factors[0] = eta;
    this.grid.spreadLinear(slopes, this.factors, 0);
    this.factored[0] = Number.NaN;
  }

  private factor(eta: number, slopes: Float64Array): void {
    this.level = exp(eta);
    const { grid, factored, factors } = this;
    const { dimension: length } = grid;
    let repeated = length > 0;
    for (let a = 0; a < length; a++) {
      repeated &&= factored[a] === slopes[a];
      factored[a] = slopes[a];
    }
    if (repeated) return;
    factors[0] = 1;
    grid.spreadExponential(slopes, factors, 0);
  }

  /** For a family with no sweep of its own, or an η too large for one. */
  private addByPoint(point: Point, slopes: Float64Array): void {
    const {
      family,
      count,
      logs,
      at,
      scores,
      curvatures,
      predictors,
      pairs,
      varied,
      variedValues,
      factors: etas,
    } = this;
    const { weight, needsCurvatures } = point;
    this.spread(point.eta, slopes);
    for (let k = 0; k < count; k++) {
      point.eta = etas[k];
      for (let i = 0; i < varied.length; i++) point.setPredictor(varied[i], variedValues[varied[i]][k]);
      family.evaluate(point);
      logs[k] += weight * point.logKernel;
      if (!this.derivatives) continue;
      // A node with no weight must not bring infinities into the sums.
      const kept = point.logKernel > -1e100;
      for (let i = 0; i < predictors.length; i++)
        scores[predictors[i]][at + k] = kept ? weight * point.scores[predictors[i]] : 0;
      for (let i = 0; i < (needsCurvatures ? pairs.length : 1); i++)
        curvatures[pairs[i]][at + k] = kept ? weight * point.curvatures[pairs[i]] : 0;
    }
  }
}

/** What a sweep under the identity link reads and writes. */
export type SweptNodes = Pick<NodeSums, "count" | "factors" | "logs" | "derivatives" | "at" | "scores" | "curvatures">;

/** The `evaluate` of a family with the identity link, as its `sweep` over a single node, so that it has one formula. */
export function evaluateBySweep(sweep: (point: Point, nodes: SweptNodes) => void): Family["evaluate"] {
  const single = (length: number) => Array.from({ length }, () => new Float64Array(1));
  const [factors, logs] = single(2);
  const [scores, curvatures] = [single(MOST_PREDICTORS), single(MOST_PAIRS)];
  const node = { count: 1, factors, logs, derivatives: true, at: 0, scores, curvatures };
  return (point) => {
    const perWeight = 1 / point.weight;
    factors[0] = point.eta;
    logs[0] = 0;
    sweep(point, node);
    point.logKernel = logs[0] * perWeight;
    for (let k = 0; k < MOST_PREDICTORS; k++) point.scores[k] = scores[k][0] * perWeight;
    for (let pair = 0; pair < (point.needsCurvatures ? MOST_PAIRS : 1); pair++)
      point.curvatures[pair] = curvatures[pair][0] * perWeight;
  };
}
