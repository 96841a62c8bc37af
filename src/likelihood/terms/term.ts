import { smallProduct } from "../../numeric/product.js";
import type { AdaptedGrid } from "../clustered/grid.js";
import type { ScoreNodes } from "../clustered/score-nodes.js";
import type { LinearPredictor } from "./predictor.js";

/** A log density of u to second order: its gradient, and minus its Hessian (both triangles). */
export interface Expansion {
  gradient: Float64Array;
  curvature: Float64Array;
}

/** Each history's first row, and the row after its last. */
export interface RowRanges {
  from: Int32Array;
  to: Int32Array;
}

/** How many derivatives of the rows' log densities a sweep over the nodes must keep. */
export type DerivativeOrder = 0 | 1 | 2;

/**
 * One factor of a cluster's integrand: a response's rows, or one cause's hazard. Its logarithm is a sum over rows of a
 * function of one or more linear predictors. A row's derivative in predictor k is its score sₖ, and minus its second
 * derivative in predictors k and l is its curvature cₖₗ.
 */
export abstract class Term {
  /** Whether it is concave in u for all data. If not, the search for the mode must compare values. */
  readonly isConcave: boolean = true;
  /** Whether it is a response whose errors are not normal, even given their dispersion. */
  readonly isNonNormalResponse: boolean = false;
  /** The place of a parameter log σ² that divides its whole logarithm, or −1. */
  readonly scale: number = -1;
  /** The places of parameters that act through none of its predictors, and whose information needs differences. */
  readonly uncovered: number[] = [];

  constructor(
    readonly predictors: LinearPredictor[],
    protected readonly grid: AdaptedGrid,
  ) {}

  /** The number of rows in the history last loaded. */
  get count(): number {
    return this.predictors[0].count;
  }

  /** Takes the parameters. Returns what of all its rows' log-likelihood is in no integrand, or NaN if they are impossible. */
  set(theta: Float64Array): number {
    for (const { coefficients } of this.predictors) coefficients.set(theta);
    return 0;
  }

  /** Selects the rows of one history, and adds what is exactly quadratic in u, expanded at 0. */
  abstract load(history: number, exact: Expansion): void;

  /**
   * Adds the rest, expanded at the grid's mode. With `forceConcave`, curvature of the wrong sign counts by its size.
   * It returns the value there if `needsValue`.
   */
  abstract expand(rest: Expansion, forceConcave: boolean, needsValue: boolean): number;

  /** Moves the lines' origin to the mode, and returns the value there of what is exactly quadratic. */
  centre(): number {
    const { predictors } = this;
    for (let k = 0; k < predictors.length; k++) predictors[k].centre(this.grid.mode);
    return 0;
  }

  /**
   * Once centred: the rows whose density bends the wrong way at the mode, as an outlier's does under heavy tails. Each
   * has the gradient of its η in u, and the shift in η that would fit it best. Another peak may lie there.
   */
  discordantRows(): { slopes: Float64Array; shift: number }[] {
    return [];
  }

  /** The gradient in u of the rows' mean log dispersion, if that depends on u. */
  dispersionGradient(): Float64Array | undefined {
    return undefined;
  }

  /** Adds the rest to the grid's `logs`, and keeps the derivatives asked for. */
  abstract sweep(order: DerivativeOrder): void;

  /** After a sweep: cₖₗ of row j at node m, at j × nodes + m. Undefined if it is 1 in every row and at every node. */
  abstract curvaturesOf(k: number, l: number): Float64Array | undefined;

  /** Adds the posterior mean of the score, once the grid is summarized. */
  abstract addScore(theta: Float64Array, score: Float64Array): void;

  /** Writes Σⱼ sⱼₖFⱼ at each of the `nodes`, with a row for each feature of predictor k. */
  abstract featureScores(k: number, nodes: ScoreNodes, out: Float64Array, scratch: Float64Array): void;
}

/** A term that is not quadratic in u, and so keeps its rows' scores at every node. */
export abstract class SweptTerm extends Term {
  /** After a sweep: sₖ of row j at node m, at j × nodes + m. */
  abstract scoresOf(k: number): Float64Array;

  addScore(theta: Float64Array, score: Float64Array): void {
    const { predictors, grid } = this;
    for (let k = 0; k < predictors.length; k++) {
      const { count, lineWidth, expected } = predictors[k];
      smallProduct(
        count,
        lineWidth,
        grid.count,
        this.scoresOf(k),
        0,
        grid.count,
        1,
        grid.weighted,
        1,
        grid.count,
        expected,
        0,
      );
      predictors[k].addScore(theta, grid.mode, score);
    }
  }

  featureScores(k: number, { count, isGrid, sources }: ScoreNodes, out: Float64Array, scratch: Float64Array): void {
    const predictor = this.predictors[k];
    const { count: own } = this.grid;
    predictor.sumFeatures(this.scoresOf(k), own, isGrid ? out : scratch);
    for (let f = 0; !isGrid && f < predictor.coefficients.width; f++) {
      for (let m = 0; m < count; m++) out[f * count + m] = scratch[f * own + sources[m]];
    }
  }
}

/** Adds a row with derivative `score` and curvature `curvature` in η, whose gradient in u starts at `at`. */
export function addRow(expansion: Expansion, lines: Float64Array, at: number, score: number, curvature: number): void {
  const { gradient, curvature: matrix } = expansion;
  const size = gradient.length;
  for (let a = 0; a < size; a++) {
    gradient[a] += score * lines[at + a];
    const scaled = curvature * lines[at + a];
    for (let b = 0; b < size; b++) matrix[a * size + b] += scaled * lines[at + b];
  }
}
